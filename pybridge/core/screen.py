"""A result as text: all of it, or one screen."""

import math
from collections.abc import Mapping, Sequence

import pandas as pd

from pybridge.core.formatting import MAX_ROWS, show

MAX_LINES, MAX_COLUMNS = 40, 100
MIN_ROWS = 10
MORE = "For everything, use .summary() (--full) or .report() (--report)."


def height(text: str) -> int:
    """The lines that the text takes on a screen, where long ones wrap."""
    return sum(math.ceil(len(line) / MAX_COLUMNS) or 1 for line in text.splitlines())


def whole_text(head: str, tables: Mapping[str, pd.DataFrame], footnotes: Sequence[str]) -> str:
    shown = [f"{caption}\n{show(table, most=MAX_ROWS)}" for caption, table in tables.items()]
    return "\n\n".join([head, *shown, "\n".join(footnotes)])


def one_screen(head: str, tables: Mapping[str, pd.DataFrame], footnotes: Sequence[str]) -> str:
    """The first table, cut if need be, and any other that fits whole. Tables give way to the
    footnotes, as a warning must not be missed."""
    parts, foot = [head], "\n".join([*footnotes, MORE])
    for caption, table in tables.items():
        room = MAX_LINES - height("\n\n".join([*parts, foot])) - 1
        text = f"{caption}\n{show(table)}"
        if height(text) > room and len(parts) == 1:
            rows = room // math.ceil(height(text) / len(text.splitlines())) - 3
            text = f"{caption}\n{show(table, most=max(rows, MIN_ROWS))}"
        if height(text) <= room or len(parts) == 1:
            parts.append(text)
    return "\n\n".join([*parts, foot])
