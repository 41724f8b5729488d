"""Computing on one thread of BLAS, and of OpenMP.

Our matrices are too narrow to gain much from more. Where another program has one of the cores, the
threads wait for each other and a fit takes many times longer. They also change the order of sums.
"""

import sys
import threading
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache

from threadpoolctl import ThreadpoolController


def one_thread() -> AbstractContextManager[object]:
    """The limit holds for the whole process, so only its main thread sets it."""
    if threading.current_thread() is not threading.main_thread():
        return nullcontext()
    return _libraries(len(sys.modules)).limit(limits=1)


@lru_cache(maxsize=1)
def _libraries(n_modules: int) -> ThreadpoolController:
    """Finding them takes as long as a small fit, and only an import can bring a new one."""
    return ThreadpoolController()
