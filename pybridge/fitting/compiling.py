"""How the two compiled loops of a penalised fit are compiled.

The first run waits for them, so they hold only what NumPy does slowly. They allocate nothing, which
halves the time to compile.
"""

from pybridge.core.jit import cached_jit

kernel = cached_jit(
    nogil=True,
    error_model="numpy",
    fastmath={"contract", "reassoc", "nsz"},
    no_cfunc_wrapper=True,
    _nrt=False,
)
