"""Compiler options, set once for every kernel."""

import inspect
import logging
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they can do without reference counts on their arrays.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


class _LeanCache(FunctionCache):  # type: ignore[misc]
    """Loads machine code without first importing the compiler: 0.3 s and 60 MB less per start."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return self._load_overload(signature, context)
        except Exception:  # a power cut can leave any bytes, and unpickling fails in any way
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except Exception as error:  # a full disk, or a broken index that cannot be replaced
            _warn_once(f"cannot keep compiled code in {self.cache_path}: {error}")


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code between runs."""
    # numba misses edits to a step in another file; the name puts them in the cache key.
    function.__qualname__ += f"_{_source_digest(Path(inspect.getfile(function)).parent):x}"
    compiled = _compile(function)
    try:
        compiled._cache = _LeanCache(function)
    except RuntimeError:
        _warn_once("no folder can keep compiled code; set NUMBA_CACHE_DIR to a writable one")
    return cast(Function, compiled)


def with_fixed_types(compiled: Function) -> Function:
    """A kernel minus the slow check of its argument types, which must not change between calls."""
    entry: Any = None

    def call(*arguments: Any) -> Any:
        nonlocal entry
        if entry:
            return entry(*arguments)
        result = compiled(*arguments)
        entry = cast(Any, compiled).compile(tuple(map(numba.typeof, arguments)))
        return result

    return cast(Function, call)


def step(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, _compile(function, no_cpython_wrapper=True))


def inline_step(function: Function) -> Function:
    """Compile a small step into each of its callers."""
    return cast(Function, _compile(function, no_cpython_wrapper=True, forceinline=True))


def _compile(function: Callable[..., Any], **options: bool) -> Any:
    dispatcher = numba.njit(**_OPTIONS, **options)(function)
    # Otherwise numba compiles a step anew for each constant that it is called with.
    template_for = dispatcher.get_call_template
    dispatcher.get_call_template = lambda kinds, named: template_for(
        tuple(map(numba.types.unliteral, kinds)), named
    )
    return dispatcher


@cache
def _warn_once(problem: str) -> None:
    logging.getLogger(__name__).warning("%s (each start will compile)", problem)


@cache
def _source_digest(folder: Path) -> int:
    codes = (Path(__file__).parent / "formats" / "codes.py").read_bytes()  # are compiled in
    files = [Path(__file__), *sorted(folder.glob("*.py"))]
    sources = (file.read_bytes() for file in files)
    kernels = (text for text in sources if b"numba" in text or b".jit " in text)
    return zlib.crc32(b"".join((codes, *kernels)))
