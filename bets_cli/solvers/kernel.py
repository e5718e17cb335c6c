"""How every numba kernel is compiled: without the GIL, and once for everyone who shares a cache folder.

numba's own `cache=True` does not suit a cluster. It misses edits to a callee in another file, every task of
a job array compiles for itself, and two processes that save at once number their data files from the same
index, so that a node can be handed another processor's code. Here each compiled kernel is one file, named
after everything that it depends on and renamed into place, and one process compiles while the rest wait.
"""

import ast
import contextlib
import functools
import hashlib
import inspect
import logging
import os
import pickle
import sys
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys
from numba.extending import is_jitted
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

logger = logging.getLogger(__name__)

OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
# Past this, the process that holds the lock is taken to be stuck, and we compile for ourselves.
LONGEST_WAIT_SECONDS = 300


def kernel(**options: Any) -> Callable[[Function], Function]:
    """`numba.njit` with the project's options and cache."""

    def decorate(function: Function) -> Function:
        dispatcher = numba.njit(**(OPTIONS | options))(function)
        if is_jitted(dispatcher):  # not so under NUMBA_DISABLE_JIT
            _DiskCache(dispatcher)
        return cast(Function, dispatcher)

    return decorate


class _DiskCache(NullCache):
    """Takes over a dispatcher's cache, and makes its compilations take turns with other processes."""

    _compiling = False  # so a callee compiles in its caller's turn; guarded by numba's compiler lock

    def __init__(self, dispatcher: Any) -> None:
        function = dispatcher.py_func
        self._name = function.__qualname__
        self._sources = _fingerprint(Path(inspect.getfile(function)))
        self._dispatcher = dispatcher
        self._compile = dispatcher.compile
        dispatcher._cache = self
        dispatcher.compile = self._compile_in_turn

    def _compile_in_turn(self, signature: Any) -> Any:
        file = self._file(signature)
        with global_compiler_lock:
            if not _DiskCache._compiling and not os.access(file, os.R_OK):
                with _turn(file.parent):
                    if not os.access(file, os.R_OK):  # unless the process ahead of us has saved it
                        return self._compile_afresh(signature)
            return self._compile(signature)

    def _compile_afresh(self, signature: Any) -> Any:
        _say_once(
            logging.INFO, "Compiling numerical kernels for this processor: once only, in under a minute."
        )
        _DiskCache._compiling = True
        try:
            return self._compile(signature)
        finally:
            _DiskCache._compiling = False

    def _file(self, signature: Any) -> Path:
        processor = self._dispatcher.targetctx.codegen().magic_tuple()
        platform = _digest(processor, numba.__version__, sys.version, os.environ.get("NUMBA_BOUNDSCHECK"))
        return _cache_folder() / platform / f"{self._name}-{_digest(self._sources, signature)}"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            saved = pickle.loads(self._file(sig).read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):  # absent, or cut short by a crash of the node
            return None
        rtsys.initialize(target_context)
        return CompileResult._rebuild(target_context, *saved)

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # holds addresses that are valid in this process only
            return
        file = self._file(sig)
        draft = file.with_suffix(f".{uuid.uuid4().hex}")
        try:
            draft.write_bytes(serialize.dumps(cres._reduce()))
            draft.replace(file)
        except OSError:
            _say_once(
                logging.WARNING,
                f"Cannot save compiled kernels in {_cache_folder()}, so every run compiles them. "
                "Set NUMBA_CACHE_DIR to a folder that you can write to.",
            )


def _cache_folder() -> Path:
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    return Path(chosen) / "bets" if chosen else user_cache_path("bets") / "kernels"


@contextlib.contextmanager
def _turn(folder: Path) -> Iterator[None]:
    """Hold the folder's lock. It only saves work, so where it cannot be had we go on without it."""
    from filelock import FileLock, Timeout

    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError, NotImplementedError):
            folder.mkdir(parents=True, exist_ok=True)
            lock = FileLock(folder / "lock")
            try:
                stack.enter_context(lock.acquire(timeout=1))
            except Timeout:
                _say_once(logging.INFO, "Waiting for another process to prepare the numerical kernels.")
                stack.enter_context(lock.acquire(timeout=LONGEST_WAIT_SECONDS, poll_interval=0.25))
        yield


@functools.cache
def _say_once(level: int, message: str) -> None:
    logger.log(level, message)


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


@functools.cache
def _fingerprint(module: Path) -> str:
    """A digest of a module's source and of every module of its package that it imports, at any remove."""
    found = [module]
    for file in found:
        found.extend(imported for imported in _read(file)[1] if imported not in found)
    return _digest([_read(file)[0] for file in found])


@functools.cache
def _read(module: Path) -> tuple[bytes, list[Path]]:
    """A module's source, and the files of its own top-level package that it imports."""
    source = module.read_bytes()
    root = next(folder for folder in module.parents if not (folder / "__init__.py").exists())
    stems: list[Path] = []
    for statement in ast.parse(source).body:
        if isinstance(statement, ast.Import):
            stems += [root.joinpath(*alias.name.split(".")) for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom):
            start = module.parents[statement.level - 1] if statement.level else root
            parent = start.joinpath(*(statement.module or "").split("."))
            stems += [parent, *(parent / alias.name for alias in statement.names)]
    files = [file for stem in stems for file in (stem.with_suffix(".py"), stem / "__init__.py")]
    own = root / module.relative_to(root).parts[0] if module.parent != root else root
    return source, [file for file in dict.fromkeys(files) if file.is_relative_to(own) and file.is_file()]
