"""How the search is compiled, and the one machine instruction that numba does not offer."""

from typing import Any

from numba import njit, types
from numba.extending import intrinsic

# The search allocates nothing. Without reference counts, threads do not contend for the arrays
# that they share, and compiling takes half as long.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
kernel = njit(cache=True, nogil=True, **_OPTIONS)
helper = njit(no_cpython_wrapper=True, **_OPTIONS)
inlined = njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)
# Sums may be reordered, which lets them use vector instructions.
summing = njit(no_cpython_wrapper=True, fastmath={"reassoc", "nsz", "contract"}, **_OPTIONS)


@intrinsic
def popcount(_: Any, word: Any) -> Any:
    """The number of ones in a 64-bit word."""
    return types.int64(types.uint64), lambda _, builder, __, args: builder.ctpop(args[0])
