"""A progress bar with the time left, on standard error."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


def track(items: Iterable[Item], total: int, label: str, show: bool | None) -> Iterator[Item]:
    """Yield `items` under a bar. With `show=None` it appears in a terminal or a notebook only."""
    if show is None:
        show = sys.stderr.isatty() or "ipykernel" in sys.modules
    if not show:
        return iter(items)
    from rich import console, progress

    stream = console.Console(stderr=True)
    return iter(progress.track(items, label, total=total, console=stream, transient=True))
