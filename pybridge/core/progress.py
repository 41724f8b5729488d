"""A progress bar with the time left, on standard error, for any loop that may be long."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

Item = TypeVar("Item")

DELAY_SECONDS = 1.5
_one_bar = threading.Lock()


@contextmanager
def progress_bar(
    total: float | None, label: str, show: bool | None = None
) -> Iterator[Callable[[float], object]]:
    """Yield a function that advances a bar by so many steps; any thread may call it.

    With `show=None` the bar appears in a terminal or a notebook only, and only if the block is
    still running after DELAY_SECONDS. A loop within a loop that has a bar gets none. With no
    `total` the bar pulses.
    """
    is_watched = (sys.stderr is not None and sys.stderr.isatty()) or "ipykernel" in sys.modules
    if not (is_watched if show is None else show) or not _one_bar.acquire(blocking=False):
        yield lambda steps: None
        return
    try:
        from rich import console, progress

        bar = progress.Progress(console=console.Console(stderr=True), transient=True)
        task = bar.add_task(label, total=total)
        timer = threading.Timer(0 if show else DELAY_SECONDS, bar.start)
        timer.daemon = True
        timer.start()
        try:
            yield partial(bar.advance, task)
        finally:
            timer.cancel()
            timer.join()
            if bar.live.is_started:
                bar.stop()
    finally:
        _one_bar.release()


def track(
    items: Iterable[Item], total: int, label: str, show: bool | None = None
) -> Iterator[Item]:
    """Yield `items`, each as one step of a `progress_bar`."""
    with progress_bar(total, label, show) as advance:
        for item in items:
            yield item
            advance(1)
