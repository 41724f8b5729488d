"""Where replicates run: in this process, on joblib's processes, or on a dask cluster."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import ExitStack
from functools import cache
from typing import Any

from threadpoolctl import threadpool_limits

from pybridge.core.blas import one_thread
from pybridge.core.errors import InputError, PybridgeError
from pybridge.core.processes import in_processes
from pybridge.simulation.study import Replicate

Job = Callable[[int], Replicate]
Results = Generator[Replicate, None, None]
CONNECT_SECONDS = 10
_RESUME = "A run that has a checkpoint resumes where it stopped."


def on_cores(job: Job, numbers: Sequence[int], n_jobs: int) -> Results:
    """The results as they come. BLAS gets one thread, with one worker too, so that its sums run
    in the same order for any number of them."""
    if n_jobs == 1:
        with one_thread():
            yield from map(job, numbers)
        return
    import joblib

    with one_thread():
        workers = min(joblib.effective_n_jobs(n_jobs), joblib.cpu_count(), len(numbers))
        try:
            yield from in_processes(job, zip(numbers), workers, in_order=False)
        except BrokenExecutor as error:
            raise PybridgeError(
                f"A worker process died, perhaps for lack of memory. {_RESUME}"
            ) from error


def on_cluster(job: Job, numbers: Sequence[int], scheduler: Any) -> Results:
    """As `on_cores`, for an address or a client. Dask runs again whatever a lost worker had."""
    try:
        import distributed
    except ImportError:
        raise InputError("A cluster needs dask: pip install 'pybridge-cpm[dask]'") from None

    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))  # The workers may be threads of this process.
        client = scheduler
        if isinstance(scheduler, str):
            client = stack.enter_context(_connect(scheduler))
        elif not isinstance(client, distributed.Client) or client.status != "running":
            raise InputError(f"client must be an open dask.distributed Client, not {client!r:.80}.")
        futures = client.map(_with_one_thread, numbers, job=job, pure=False)
        stack.callback(client.cancel, futures)
        try:
            for future in distributed.as_completed(futures, loop=client.loop):
                yield future.result()
                future.release()
        except distributed.KilledWorker as error:
            raise PybridgeError(f"Several workers died on the same replicate. {_RESUME}") from error
        except CancelledError as error:
            raise PybridgeError(f"The cluster was lost. {_RESUME}") from error


def _connect(address: str) -> Any:
    from distributed import Client

    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No dask scheduler answers at {address!r} ({error}). Give the address that "
            "`dask scheduler` printed, such as tcp://127.0.0.1:8786."
        ) from error


def _with_one_thread(number: int, job: Job) -> Replicate:
    _limit_threads()
    return job(number)


@cache
def _limit_threads() -> None:
    """The limit is never lifted, because all of a worker's threads share it."""
    threadpool_limits(1)
