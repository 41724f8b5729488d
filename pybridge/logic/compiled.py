"""How the search is compiled, and two operations on bits that numba does not offer."""

from typing import Any

from llvmlite import ir
from numba import extending, njit, types
from numba.core import cgutils

from pybridge.core.jit import cached_jit

# The search allocates nothing. Without reference counts, threads do not contend for the arrays
# that they share.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_INTERNAL: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
kernel = cached_jit(nogil=True, **_OPTIONS)
# numba compiles a helper anew for each literal argument, so constants go as NumPy scalars.
helper: Any = njit(**_INTERNAL)
inlined: Any = njit(forceinline=True, **_INTERNAL)
# Sums may be reordered, which lets them use vector instructions.
summing = njit(fastmath={"reassoc", "nsz", "contract"}, **_INTERNAL)
# numba supplies the first argument of these functions, which its annotations do not say.
intrinsic: Any = extending.intrinsic


@intrinsic
def popcount(_: Any, word: Any) -> Any:
    """The number of ones in a 64-bit word."""
    return types.int64(types.uint64), lambda _, builder, __, args: builder.ctpop(args[0])


@intrinsic
def masked_sum(_: Any, word: Any, values: Any, start: Any) -> Any:
    """The sum of `values[start + i]` over the bits i that are set in a 64-bit word."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = ir.VectorType(ir.DoubleType(), 64)
        first = context.make_array(signature.args[1])(context, builder, args[1]).data
        pointer = builder.bitcast(builder.gep(first, [args[2]]), lanes.as_pointer())
        chosen = builder.bitcast(args[0], ir.VectorType(ir.IntType(1), 64))
        kept = builder.select(chosen, builder.load(pointer, align=8), lanes(None))
        kind = ir.FunctionType(ir.DoubleType(), [ir.DoubleType(), lanes])
        add = cgutils.get_or_insert_function(builder.module, kind, "llvm.vector.reduce.fadd.v64f64")
        return builder.call(add, [ir.DoubleType()(-0.0), kept], fastmath=("reassoc", "nsz"))

    return types.float64(types.uint64, types.float64[::1], types.int64), generate
