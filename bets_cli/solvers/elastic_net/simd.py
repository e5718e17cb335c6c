"""A 64-byte vector type for kernels. LLVM maps it to whatever registers the processor has.

The solvers' loops are 5 to 10 vectors long, too short for a compiler's own vectoriser to pay off. An index is
an integer or a tuple of them. It is not checked, so arrays are padded to whole vectors (see `padded`).
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from bets_cli.solvers.kernel import kernel

# Typed loosely because callers leave out the first parameter, which is numba's.
intrinsic: Callable[[Callable[..., Any]], Any] = extending.intrinsic

BYTES = 64
LANES = BYTES // 8  # of float64

# These kernels allocate nothing, and without reference counts a call between them costs next to nothing.
entry = kernel(_nrt=False)
inner = kernel(_nrt=False, no_cpython_wrapper=True)
inlined = kernel(_nrt=False, no_cpython_wrapper=True, forceinline=True)


def padded(*shape: int, dtype: type = np.float64, zeroed: bool = True) -> np.ndarray:
    """An array whose rows start on a vector's boundary and are lengthened to whole vectors."""
    size = np.dtype(dtype).itemsize
    shape = (*shape[:-1], -(-shape[-1] * size // BYTES) * BYTES // size)
    length = math.prod(shape) * size
    memory = (np.zeros if zeroed else np.empty)(length + BYTES, np.uint8)
    start = -memory.ctypes.data % BYTES
    return memory[start : start + length].view(dtype).reshape(shape)


class Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        self.lanes = 8 * BYTES // dtype.bitwidth
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Of the element that the first two arguments, an array and an index, name."""
    array, index = signature.args[:2]
    if isinstance(index, types.BaseTuple):
        parts = zip(cgutils.unpack_tuple(builder, arguments[1]), signature.args[1], strict=True)
    else:
        parts = zip([arguments[1]], [index], strict=True)
    indices = [context.cast(builder, value, kind, types.intp) for value, kind in parts]
    view = context.make_array(array)(context, builder, arguments[0])
    return cgutils.get_item_pointer(context, builder, array, view, indices)


def _shuffle(builder: Any, first: Any, second: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(
        first, second, ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), lanes)
    )


def _repeat(builder: Any, value: Any, lanes: int) -> Any:
    vector = builder.insert_element(ir.VectorType(value.type, lanes)(ir.Undefined), value, ir.IntType(32)(0))
    return _shuffle(builder, vector, vector, [0] * lanes)


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    kind = vectors[0].type
    suffix = f"v{kind.count}f{64 if kind.element == ir.DoubleType() else 32}"
    signature = ir.FunctionType(kind, [kind] * len(vectors))
    return builder.call(
        cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}"), vectors
    )


def _fold(builder: Any, first: Any, second: Any) -> Any:
    """Sums of neighbouring lanes: those of `first`, then those of `second`."""
    even, odd = (list(range(start, 2 * first.type.count, 2)) for start in (0, 1))
    return builder.fadd(_shuffle(builder, first, second, even), _shuffle(builder, first, second, odd))


def _halve(builder: Any, vector: Any) -> Any:
    """The sum of a vector's two halves."""
    half = vector.type.count // 2
    low, high = (_shuffle(builder, vector, vector, list(range(start, start + half))) for start in (0, half))
    return builder.fadd(low, high)


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """The vector that starts at `array[index]`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = context.get_value_type(signature.return_type)
        address = builder.bitcast(_address(context, builder, signature, arguments), kind.as_pointer())
        return builder.load(address, align=1, typ=kind)

    return Vector(array.dtype)(array, index), build


@intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        builder.store(arguments[2], builder.bitcast(address, arguments[2].type.as_pointer()), align=1)

    return types.void(array, index, vector), build


@intrinsic
def item(typing: Any, array: Any, index: Any) -> Any:
    """`array[index]`, without the test for a negative index."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments))

    return array.dtype(array, index), build


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    """One value in every lane."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _repeat(builder, arguments[0], signature.return_type.lanes)

    return Vector(value)(value), build


@intrinsic
def fma(typing: Any, first: Any, second: Any, addend: Any) -> Any:
    """first * second + addend"""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, "fmuladd", *arguments)

    return first(first, second, addend), build


@intrinsic
def total(typing: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = arguments[0]
        while sums.type.count > 1:
            sums = _halve(builder, sums)
        return builder.extract_element(sums, ir.IntType(32)(0))

    return vector.dtype(vector), build


@intrinsic
def store_totals(typing: Any, array: Any, index: Any, four_vectors: Any) -> Any:
    """Write the totals of four vectors from `array[index]` on, for little more than the cost of one."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        a, b, c, d = (_halve(builder, vector) for vector in cgutils.unpack_tuple(builder, arguments[2]))
        sums = _fold(builder, _fold(builder, a, b), _fold(builder, c, d))
        address = _address(context, builder, signature, arguments)
        builder.store(sums, builder.bitcast(address, sums.type.as_pointer()), align=1)

    return types.void(array, index, four_vectors), build


@intrinsic
def where_beyond(typing: Any, vector: Any, limit: Any, value: Any) -> Any:
    """`value` in the lanes where |vector| > limit, and zero elsewhere."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        outside = builder.fcmp_ordered(">", _call(builder, "fabs", arguments[0]), arguments[1])
        return builder.select(outside, arguments[2], arguments[2].type(None))

    return value(vector, limit, value), build


@intrinsic
def with_sign(typing: Any, magnitude: Any, sign: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, "copysign", *arguments)

    return magnitude(magnitude, sign), build


def _bits_above(builder: Any, vector: Any, limit: Any) -> Any:
    lanes = builder.fcmp_ordered(">", vector, limit)
    return builder.zext(builder.bitcast(lanes, ir.IntType(vector.type.count)), ir.IntType(64))


@intrinsic
def above(typing: Any, vector: Any, limit: Any) -> Any:
    """An integer with one bit set for each lane where vector > limit."""
    return types.int64(vector, limit), lambda context, builder, _, pair: _bits_above(builder, *pair)


@intrinsic
def beyond(typing: Any, vector: Any, limit: Any) -> Any:
    """An integer with one bit set for each lane where |vector| > limit."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _bits_above(builder, _call(builder, "fabs", arguments[0]), arguments[1])

    return types.int64(vector, limit), build


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(1))

    return bits(bits), build


def _define(operation: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        return left(left, right), lambda context, builder, _, pair: getattr(builder, instruction)(*pair)

    @overload(operation, jit_options={"forceinline": True})
    def _(left: Any, right: Any) -> Any:
        if not isinstance(left, Vector):
            return None

        def implementation(left: Any, right: Any) -> Any:
            return apply(left, right)

        return implementation


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
