"""Tables and values as text, HTML and JSON."""

import html
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

# Of a table: in a glance at it, and in a summary or report.
SHOWN_ROWS, MAX_ROWS = 100, 2_000


def has_labels(table: pd.DataFrame) -> bool:
    """Whether the index says anything: tables name an index that does."""
    return any(name is not None for name in table.index.names)


def flattened(table: pd.DataFrame) -> pd.DataFrame:
    """The table with its labels as columns."""
    return table.reset_index(allow_duplicates=True) if has_labels(table) else table


def blocks(table: pd.DataFrame, width: int) -> list[pd.DataFrame]:
    """The columns in runs that fit `width` characters beside the labels. Headings and long text
    are taken to wrap."""
    if not has_labels(table) or table.empty:
        return [table]
    cells = flattened(table.head(SHOWN_ROWS)).astype(object).map(format_value)
    widths = [
        2 + min(max(*map(len, column), *map(len, str(name).split()), 0), 26)
        for name, column in cells.items()
    ]
    room, own = width - sum(widths[: table.index.nlevels]), widths[table.index.nlevels :]
    count = min(math.ceil(sum(own) / max(room, width // 3)), len(own))
    return [table.iloc[:, run] for run in np.array_split(np.arange(len(own)), count)]


def show(table: pd.DataFrame, *, as_html: bool = False, most: int | None = SHOWN_ROWS) -> str:
    """A table for reading: four significant digits, blanks for missing, users' text escaped."""
    flat = flattened(table)
    cells = flat.head(most or len(flat)).astype(object).map(format_value)
    rest = f"… and {len(flat) - len(cells):,} more rows" if len(cells) < len(flat) else ""
    is_text = [dtype.kind not in "fiu" for dtype in flat.dtypes]
    lines = [list(map(format_value, flat.columns)), *cells.to_numpy().tolist()]
    if as_html:
        outer = table.index.nlevels - 1  # These labels stand once, at the head of their rows.
        for above, line in zip(lines[-2:0:-1], lines[:1:-1], strict=True):
            same = sum(above[: j + 1] == line[: j + 1] for j in range(outer))
            line[:same] = [""] * same
        return _html_table(lines, is_text) + (f"<p>{rest}</p>" if rest else "")
    widths = [max(len(line[j]) for line in lines) for j in range(len(is_text))]
    rows = [
        "  ".join(
            cell.ljust(width) if left else cell.rjust(width)
            for cell, width, left in zip(line, widths, is_text, strict=True)
        ).rstrip()
        for line in lines
    ]
    return "\n".join(rows + ([rest] if rest else []))


def _html_table(lines: list[list[str]], is_text: list[bool]) -> str:
    def row(line: list[str], tag: str) -> str:
        cells = (
            f'<{tag} style="text-align:{"left" if left else "right"}{_wrapping(cell, tag)}">'
            f"{html.escape(cell)}</{tag}>"
            for cell, left in zip(line, is_text, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    body = "".join(row(line, "td") for line in lines[1:])
    return f"<table><thead>{row(lines[0], 'th')}</thead><tbody>{body}</tbody></table>"


def _wrapping(cell: str, tag: str) -> str:
    """An estimate stays on one line with its interval."""
    return ";white-space:nowrap" if tag == "td" and len(cell) <= 30 else ""


def format_value(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if value is None or value is pd.NA or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float):
        return f"{value:.0f}" if 1e4 <= abs(value) < 1e12 else f"{value + 0.0:.4g}"
    # Control characters in users' text would otherwise reach the terminal.
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(value))


def to_builtins(value: Any) -> Any:
    """Tables as lists of records, arrays as lists, NaN as None, infinities as "Inf" and "-Inf"."""
    if isinstance(value, pd.DataFrame):
        value = (value.reset_index() if has_labels(value) else value).to_dict("records")
    if isinstance(value, Mapping | pd.Series):
        return {str(key): to_builtins(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [to_builtins(item) for item in value]
    if isinstance(value, float) and math.isinf(value):
        return "Inf" if value > 0 else "-Inf"
    if pd.isna(value):
        return None
    return value if isinstance(value, bool | int | float | str) else str(value)
