"""Compiler options, set once for every kernel."""

import inspect
import logging
import os
import signal
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.event import trigger_event

# Kernels allocate nothing, so they can do without reference counts on their arrays.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


class _LeanCache(FunctionCache):  # type: ignore[misc]
    """Loads machine code without first importing the compiler: 0.3 s and 60 MB less per start."""

    dispatcher: Any
    warm_up: Callable[[], None] | None = None  # set while children are to do the compiling

    def load_overload(self, signature: Any, context: Any) -> Any:
        found = self._load(signature, context)
        if found is None and (warm_up := _LeanCache.warm_up):
            _LeanCache.warm_up = None
            with trigger_event("numba:compile"):
                self._compile_in_child(signature, warm_up)
            if (found := self._load(signature, context)) is not None:
                _LeanCache.warm_up = warm_up  # or else children cannot hand their work over
        return found

    def _compile_in_child(self, signature: Any, warm_up: Callable[[], None]) -> None:
        is_alone = threading.active_count() == 1  # another thread's lock would stay held
        if not (child := os.fork()):
            try:
                os.closerange(3, os.sysconf("SC_OPEN_MAX"))  # it must not keep the state's lock
                self.dispatcher.compile(signature)
                if is_alone:
                    warm_up()
            finally:
                os._exit(0)
        try:
            os.waitpid(child, 0)
        except BaseException:
            os.kill(child, signal.SIGKILL)
            raise

    def _load(self, signature: Any, context: Any) -> Any:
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


def compile_in_children(warm_up: Callable[[], None]) -> None:
    """Keep the compiler's 100 MB out of this process, which will only load machine code.

    `warm_up` calls most kernels, so that one child can compile the steps that they share.
    """
    _LeanCache.warm_up = warm_up


def kernel[Function: Callable](function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code between runs."""
    # numba misses edits to a step in another file; the name puts them in the cache key.
    function.__qualname__ += f"_{_source_digest(Path(inspect.getfile(function)).parent):x}"
    compiled = _compile(function)
    try:
        compiled._cache = _LeanCache(function)
        compiled._cache.dispatcher = compiled
    except RuntimeError:
        _warn_once("no folder can keep compiled code; set NUMBA_CACHE_DIR to a writable one")
    return cast(Function, compiled)


def with_fixed_types[Function: Callable](compiled: Function) -> Function:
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


def step[Function: Callable](function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, _compile(function, no_cpython_wrapper=True))


def inline_step[Function: Callable](function: Function) -> Function:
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
