"""Running searches in threads, which an interrupt stops.

Python cannot handle Ctrl-C inside compiled code. So the calling thread only waits, even for one
job, and the annealing loop watches a flag that is raised when that wait ends.
"""

from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextvars import ContextVar
from typing import Any

import numpy as np

from pybridge.core.progress import track
from pybridge.core.types import Integers

# Set in the searching threads alone.
_stop: ContextVar[Integers] = ContextVar("stop")
_NEVER = np.zeros(1, dtype=np.int64)


def stop_flag() -> Integers:
    """This thread's flag. If it is already raised, the thread's work ends here."""
    if (flag := _stop.get(_NEVER))[0]:
        raise CancelledError
    return flag


def in_threads(work: Callable[[Any], Any], items: Any, n_jobs: int, label: str) -> list[Any]:
    """The result for each item, in order, with a progress bar that has this label."""
    if _stop.get(None) is not None:  # A search within a fold stays in that fold's thread.
        return [work(item) for item in items]
    stop = np.zeros(1, dtype=np.int64)
    pool = ThreadPoolExecutor(n_jobs, initializer=_stop.set, initargs=(stop,))
    try:
        results = []
        for future in track([pool.submit(work, item) for item in items], len(items), label):
            while wait([future], timeout=0.2).not_done:  # Windows cannot interrupt an endless wait.
                pass
            results.append(future.result())
        return results
    finally:
        stop[0] = 1
        pool.shutdown(wait=False, cancel_futures=True)
