"""Work in other processes, which leave Ctrl-C and warnings to the one that started them."""

import ctypes
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Any, TypeVar

from pybridge.core.errors import PybridgeWarning, collect_warnings, warn

Value = TypeVar("Value")


def in_processes(
    function: Callable[..., Value],
    tasks: Iterable[tuple[Any, ...]],
    n_jobs: int,
    *,
    in_order: bool = True,
) -> Iterator[Value]:
    """Yield `function(*task)` for each task, computed by processes with one BLAS thread each."""
    import joblib

    with joblib.parallel_config("loky", inner_max_num_threads=1), _interrupts_ignored():
        run = joblib.Parallel(n_jobs, return_as="generator" if in_order else "generator_unordered")
        results = run(joblib.delayed(_with_its_warnings)(function, task) for task in tasks)
    with closing(results):
        for value, raised in results:
            for message in raised:
                warn(message)
            yield value


def end_processes() -> None:
    """Python ends idle workers as it exits, but not within R. They would hold its output open."""
    if loky := sys.modules.get("joblib.externals.loky"):
        loky.get_reusable_executor(reuse=True).shutdown(kill_workers=True)


def _with_its_warnings(
    function: Callable[..., Value], task: tuple[Any, ...]
) -> tuple[Value, list[str]]:
    hidden = warnings.catch_warnings(action="ignore", category=PybridgeWarning)
    with hidden, collect_warnings() as raised:
        return function(*task), raised


@contextmanager
def _interrupts_ignored() -> Iterator[None]:
    """A terminal sends Ctrl-C to the workers too, and each would print a traceback. Those that
    start in this block ignore it for good, and joblib ends them."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    # signal.signal cannot put back a handler that is not Python's, such as that of an R session.
    handler = ctypes.c_void_p
    set_handler = ctypes.PYFUNCTYPE(handler, ctypes.c_int, handler)(
        ("PyOS_setsig", ctypes.pythonapi)
    )
    earlier = set_handler(signal.SIGINT, int(signal.SIG_IGN))
    try:
        yield
    finally:
        set_handler(signal.SIGINT, earlier)
