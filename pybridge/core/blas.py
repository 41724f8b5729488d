"""Computing on one BLAS thread.

Our matrices are too narrow to gain much from more. Where another program has one of the cores, the
threads wait for each other and a fit takes many times longer. They also change the order of sums.
"""

import threading
from contextlib import AbstractContextManager, nullcontext
from functools import cache

import numpy  # noqa: F401 (Only a library that is loaded can be found.)
from threadpoolctl import ThreadpoolController


def one_thread() -> AbstractContextManager[object]:
    """The limit holds for the whole process, so only its main thread sets it."""
    if threading.current_thread() is not threading.main_thread():
        return nullcontext()
    return _libraries().limit(limits=1)


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
