"""How the core is compiled, and cached between processes.

Compiled code runs without Numba's reference counting, whose atomic operations would make
threads wait on each other. So it cannot allocate: callers own all outputs and scratch space.
"""

import functools
import gc
import hashlib
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import caching, cgutils, types
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])

_compile: Any = functools.partial(
    cast(Any, numba.njit), nogil=True, _nrt=False, error_model="numpy", no_cfunc_wrapper=True
)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    dispatcher = _compile(function)
    dispatcher.compile = _collector_paused()(dispatcher.compile)
    try:
        dispatcher._cache = _SourceKeyedCache(function)
    except RuntimeError:  # Nowhere is writable.
        dispatcher._cache = _NoCache()
    return cast(Function, dispatcher)


def helper(function: Function) -> Function:
    """Compile a function that only compiled code calls."""
    return cast(Function, _compile(function, no_cpython_wrapper=True))


def inlined(function: Function) -> Function:
    """Compile a helper so small and hot that a call would cost more than its body."""
    return cast(Function, _compile(function, no_cpython_wrapper=True, forceinline=True))


def viewing(function: Function) -> Function:
    """Compile a helper that returns a view, which Numba allows only by pasting it in."""
    return cast(Function, _compile(function, inline="always"))


@intrinsic(prefer_literal=True)
def _local_array(_: Any, size: Any, scalar: Any) -> Any:
    array_type = types.Array(scalar.instance_type, 1, "C")

    def generate(context: Any, builder: Any, *_: Any) -> Any:
        item = context.get_data_type(array_type.dtype)
        itemsize = context.get_constant(types.intp, context.get_abi_sizeof(item))
        array = context.make_array(array_type)(context, builder)
        data = cgutils.alloca_once(builder, item, size=size.literal_value)
        shape = [context.get_constant(types.intp, size.literal_value)]
        context.populate_array(
            array, data=data, shape=shape, strides=[itemsize], itemsize=itemsize, meminfo=None
        )
        return array._getvalue()

    return array_type(size, scalar), generate


@intrinsic
def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, *map(cgutils.int32_t, (0, 3, 1))])  # Read, keep, data.

    return types.void(array, types.intp), generate


prefetch: Callable[[Any, int], None] = cast(Any, _prefetch)
"""Start fetching `array[index]` from memory, for use a little later."""

local_array: Callable[[int, type], Any] = cast(Any, _local_array)
"""An uninitialised array of constant size on the stack, gone when its function returns."""


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Compiling makes so many objects that Python's garbage collector would add a fifth."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@functools.cache
def _source_digest() -> str:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]


@functools.cache
def _announce_once(outlook: str) -> None:
    print(f"geocluster: compiling for this machine, a few seconds ({outlook}).", file=sys.stderr)


class _SourceKeyedCache(caching.FunctionCache):
    """Numba watches only a kernel's own file, and would keep running a stale helper."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        name = f"{self._impl.filename_base}.{_source_digest()}"
        self._cache_file = caching.IndexDataCacheFile(self._cache_path, name, _source_digest())

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        compiled = super().load_overload(sig, target_context)
        if compiled is None:
            _announce_once("first use only")
        return compiled

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # A full disk should cost time, not the result.
            super().save_overload(sig, data)


class _NoCache(caching.NullCache):
    def load_overload(self, sig: Any, target_context: Any) -> None:
        _announce_once("set NUMBA_CACHE_DIR to a writable folder to do it only once")
