"""The decorators that compile every kernel, and cache the result safely."""

import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import overload_method

Function = TypeVar("Function", bound=Callable[..., Any])

# Enough to vectorise sums and fuse multiplications, while NaN and Inf keep their meaning.
_REORDERING = {"reassoc", "contract"}


def _digest_of_sources() -> str:
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:10]


_DIGEST = _digest_of_sources()


def _options(*, reorder: bool, called_from_python: bool) -> dict[str, Any]:
    return {
        "nogil": True,
        "error_model": "numpy",
        # Kernels allocate nothing, so they need count no references. Otherwise each view of an
        # array that threads share would cost two atomic operations.
        "_nrt": False,
        "fastmath": _REORDERING if reorder else False,
        # Each wrapper costs compile time, so build only those that are used.
        "no_cfunc_wrapper": True,
        "no_cpython_wrapper": not called_from_python,
    }


def _decorator(
    *, reorder: bool, called_from_python: bool, **extra: bool
) -> Callable[[Function], Function]:
    options = _options(reorder=reorder, called_from_python=called_from_python) | extra

    def compile_lazily(function: Function) -> Function:
        # numba names a cache file after the function and watches only that function's file, so
        # a changed callee would be missed. With the digest in the name, any change is seen.
        function.__qualname__ += f"_{_DIGEST}"
        try:
            return cast(Function, numba.njit(cache=called_from_python, **options)(function))
        except RuntimeError:  # No folder is writable.
            return cast(Function, numba.njit(**options)(function))

    return compile_lazily


#: Called from Python (or other kernels); arithmetic happens exactly as written.
kernel = _decorator(reorder=False, called_from_python=True)
#: Called from Python (or other kernels); sums may be reordered and fused.
fast_kernel = _decorator(reorder=True, called_from_python=True)
#: As `kernel`, but only other kernels may call it.
inner = _decorator(reorder=False, called_from_python=False)
#: As `fast_kernel`, but only other kernels may call it.
fast_inner = _decorator(reorder=True, called_from_python=False)

# These cannot allocate, and so count no references. Otherwise each view of an array that threads
# share costs two atomic operations.
#: As `fast_kernel`, for code that takes views or tuples of arrays in its inner loops.
bare_kernel = _decorator(reorder=True, called_from_python=True, _nrt=False)
#: As `bare_kernel`, but only other kernels may call it.
bare_inner = _decorator(reorder=True, called_from_python=False, _nrt=False)
#: As `bare_inner`, and always merged into its caller, whose loop can then be vectorised.
bare_inline = _decorator(reorder=True, called_from_python=False, _nrt=False, forceinline=True)


def tuple_method(find: Function) -> Function:
    """Lets kernels call a method of NamedTuples, compiled as `bare_inner`.

    `find` has the method's name and takes its arguments' types, and returns the method.
    """
    options = _options(reorder=True, called_from_python=False) | {"_nrt": False}
    tuples = numba.types.BaseNamedTuple
    overload_method(tuples, find.__name__, jit_options=options, strict=False)(find)
    return find


class _CompileNotice(event.Listener):
    """Explains the pause of a first call, once, to someone at a terminal."""

    said = False

    def on_start(self, compilation: event.Event) -> None:
        module = compilation.data["dispatcher"].py_func.__module__ or ""
        if not self.said and module.startswith("rlike.") and sys.stderr and sys.stderr.isatty():
            self.said = True
            print("rlike: compiling for this first call; later runs reuse it.", file=sys.stderr)

    def on_end(self, compilation: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
