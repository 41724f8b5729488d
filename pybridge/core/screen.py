"""A result as text: all of it, or one screen."""

import math
import re
from collections.abc import Mapping, Sequence

import pandas as pd

from pybridge.core.formatting import MAX_ROWS, SHOWN_ROWS, show

MAX_LINES, MAX_COLUMNS = 40, 100
MIN_ROWS = 10
MORE = "For everything, use .summary() (--full) or .report() (--report)."
# The knots or constants of a fitted basis would push a table's numbers off the screen.
_BASIS = re.compile(r"\b((?:poly|ns|bs)\([^=]*?), (?:coefs|knots) = .*?\)(?=\d)")


def height(text: str) -> int:
    """The lines that the text takes on a screen, where long ones wrap."""
    return sum(math.ceil(len(line) / MAX_COLUMNS) or 1 for line in text.splitlines())


def _titled(caption: str, table: pd.DataFrame, most: int = SHOWN_ROWS) -> str:
    if table.index.name in ("term", "Term"):
        table = table.rename(index=lambda term: _BASIS.sub(r"\1, …)", str(term)))
    return f"{caption}\n{show(table, most=most)}"


def whole_text(head: str, tables: Mapping[str, pd.DataFrame], footnotes: Sequence[str]) -> str:
    shown = [_titled(caption, table, MAX_ROWS) for caption, table in tables.items()]
    return "\n\n".join([head, *shown, "\n".join(footnotes)])


def one_screen(head: str, tables: Mapping[str, pd.DataFrame], footnotes: Sequence[str]) -> str:
    """The first table, cut if need be, and any other that fits whole. Tables give way to the
    footnotes, as a warning must not be missed."""
    parts, foot = [head], "\n".join([*footnotes, MORE])
    for caption, table in tables.items():
        room = MAX_LINES - height("\n\n".join([*parts, foot])) - 1
        text = _titled(caption, table)
        if height(text) > room and len(parts) == 1:
            rows = room // math.ceil(height(text) / len(text.splitlines())) - 3
            text = _titled(caption, table, max(rows, MIN_ROWS))
        if height(text) <= room or len(parts) == 1:
            parts.append(text)
    return "\n\n".join([*parts, foot])
