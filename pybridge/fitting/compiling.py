"""How the loops of a penalised fit are compiled.

The first run waits for them, so they hold only what NumPy does slowly. They allocate nothing, and
have no array expressions to rewrite, so they do without those parts of numba.
"""

from typing import Any

import numba

from pybridge.core.jit import cached_jit

# numba's annotations do not say that its types also convert numbers.
float32: Any = numba.float32
int64: Any = numba.int64
uint64: Any = numba.uint64

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract", "reassoc", "nsz"}}
_OPTIONS |= {"no_cfunc_wrapper": True, "no_rewrites": True, "_nrt": False}
kernel = cached_jit(nogil=True, **_OPTIONS)
# What only other kernels call needs no entry from Python.
_INNER: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True, "forceinline": True}
inner = numba.njit(**_INNER)
