"""How every numba kernel is compiled: without the GIL, and cached on disk."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(**options: Any) -> Callable[[Function], Function]:
    """`numba.njit` with the project's options."""

    def decorate(function: Function) -> Function:
        return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function))

    return decorate
