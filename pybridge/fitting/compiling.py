"""How the loops of a penalised fit are compiled.

The first run waits for them, so they hold only what NumPy does slowly. They allocate nothing, and
have no array expressions to rewrite, so they do without those parts of numba.
"""

from typing import Any

from numba import njit

from pybridge.core.jit import cached_jit

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract", "reassoc", "nsz"}}
_OPTIONS |= {"no_cfunc_wrapper": True, "no_rewrites": True, "_nrt": False}
kernel = cached_jit(nogil=True, **_OPTIONS)
# What only other kernels call needs no entry from Python.
inner = njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)
