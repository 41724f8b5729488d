"""Finding the table in the cells of a text file or a sheet: its header, rows and columns."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pybridge.core.errors import InputError, listing
from pybridge.core.levels import is_number
from pybridge.core.tables import require_unique_columns
from pybridge.core.types import Integers

HEAD_ROWS = 60
MISSING = ("", "NA", ".")
Row = Sequence[str]
_BRACKETED_WORDS = re.compile(r"[(\[][^\d].*[)\]]")
TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)


@dataclass(frozen=True)
class Grid:
    """Stripped text by column. Row names are the column called "". A sheet has no separator."""

    columns: dict[str, pa.Array]
    separator: str | None


def normalized(text: str) -> str:
    """Unicode NFC, as macOS may store a letter and its accent as two characters."""
    return unicodedata.normalize("NFC", text)


def bounds_of(cells: pa.Array) -> Integers:
    """Where in their buffer large strings start, and where the last one ends."""
    return np.frombuffer(cells.buffers()[1], np.int64, len(cells) + 1, 8 * cells.offset)


def text_bytes(cells: pa.Array) -> NDArray[np.uint8]:
    """The bytes that hold the text of the cells, and perhaps of others."""
    return np.frombuffer(cells.buffers()[2] or b"\0", np.uint8)


def byte_at(cells: pa.Array, place: int) -> NDArray[np.uint8]:
    """One byte of each cell, or 0 if it is too short. This is far quicker than a pattern."""
    bounds = bounds_of(cells)
    at = bounds[:-1] + place
    return text_bytes(cells).take(at, mode="clip") * (at < bounds[1:])


def stripped(cells: pa.Array) -> pa.Array:
    """Without outer spaces. Most columns have only visible ASCII, which is quick to see."""
    has_spaces = text_bytes(cells).view(np.int8).min() <= ord(" ")
    return pc.utf8_trim_whitespace(cells) if has_spaces else cells


def n_filled(row: Row) -> int:
    return len(list(filter(str.strip, row)))


def is_any_number(cell: str) -> bool:
    """Whether a cell is a number, with either decimal mark."""
    return is_number(cell.replace(",", "."))


def find_header(rows: Sequence[Row], path: Path) -> int:
    """The position of the header among the first rows: titles and notes above it fill few cells."""
    if rows and n_filled(rows[0]) == max(map(len, rows)) > 0:  # No other row can be fuller.
        rows = rows[:1]
    used = [(i, count) for i, count in enumerate(map(n_filled, rows[:HEAD_ROWS])) if count]
    if not used:
        raise InputError(f"{path} is empty. It needs a header, and rows under it.")
    if len(used) > 1 and _is_above_named_rows(rows[used[0][0]], rows[used[1][0]]):
        return used[0][0]
    widest = max(count for _, count in used)
    for (at, count), (following, next_count) in zip(used, [*used[1:], (0, 0)], strict=True):
        set_apart = following > at + 1 and count < next_count - (not rows[at][0].strip())
        above_row_names = widest == 2 and len(rows[at]) == 2 and not rows[at][0].strip()
        above_row_names &= at == used[0][0] or _has_values(rows[following])
        above_names = _is_above_names(rows[at], [rows[i] for i, _ in used if i > at])
        if above_row_names or (2 * count > widest and not set_apart and not above_names):
            break
    names = [cell.strip() for cell in rows[at] if cell.strip()]
    if (all if at == used[0][0] else any)(map(is_any_number, names)):
        raise InputError(
            f"{path} has no clear header: row {at + 1} holds numbers where names should be. Put a "
            "name above every column, in the first row."
        )
    return at


def _is_above_named_rows(row: Row, below: Row) -> bool:
    """R gives no name to a vector that is bound to a matrix, and pandas calls a Series "0"."""
    first, *names = (cell.strip() for cell in row)
    is_unnamed = names == ["0"] or (len(names) > 2 and not names[0] and all(names[1:]))
    is_named_row = bool(below[0].strip()) and not is_any_number(below[0])
    return not first and is_unnamed and is_named_row and all(map(is_any_number, below[1:]))


def _has_values(row: Row) -> bool:
    return any(cell == "NA" or is_any_number(cell) for cell in row)


def _is_above_names(row: Row, below: Sequence[Row]) -> bool:
    """Whether a fuller row of words follows, just before the first row with values."""
    first = next((i for i, other in enumerate(below) if _has_values(other)), 0)
    if not first:
        return False
    names = below[first - 1]
    start = next(j for j, name in enumerate(names) if name.strip())
    lacks_first = not n_filled(row[start : start + 1])  # As does a header above row names.
    return n_filled(row) + lacks_first < n_filled(names)


def transposed(rows: Sequence[Row], width: int) -> list[pa.Array]:
    padded = [row if len(row) == width else [*row, *[""] * width][:width] for row in rows]
    columns = zip(*padded, strict=True) if rows else [()] * width
    return [pa.array(column, pa.large_string()) for column in columns]


def make_grid(header: Row, cells: Sequence[pa.Array], separator: str | None, path: Path) -> Grid:
    """Name the columns, and leave out empty rows and the empty columns that have no name."""
    cells = list(map(stripped, cells))
    names = [name.strip() for name in header] + [""] * (len(cells) - len(header))
    named: list[tuple[str, pa.Array]] = []
    for number, (name, column) in enumerate(zip(names, cells, strict=False), 1):
        if name:
            named.append((name, column))
        elif pc.any(pc.not_equal(column, "")).as_py():
            named.append((f"column {number}" if named else "", column))
    require_unique_columns((name for name, _ in named), path)
    # In a single column, an empty cell is a missing value and not an empty row.
    return Grid(_without_empty_rows(dict(named)) if len(named) > 1 else dict(named), separator)


def _without_empty_rows(columns: dict[str, pa.Array]) -> dict[str, pa.Array]:
    keep = pa.scalar(False)
    for column in columns.values():
        keep = pc.or_(keep, pc.not_equal(column, ""))
        if not keep.false_count:
            return columns
    return {name: column.filter(keep) for name, column in columns.items()}


def refuse_units_and_totals(grid: Grid, path: Path) -> None:
    """Refuse a row of units, which would make numbers text, or of totals, which is no patient."""
    heads = [column[:10].to_pylist() for column in grid.columns.values()]
    if len(heads[0]) > 1 and not any(is_any_number(head[0]) for head in heads):
        numeric = [head for head in heads if all(map(is_any_number, filter(None, head[1:])))]
        units = [head[0] for head in numeric if head[0] not in MISSING and any(head[1:])]
        if (len(units) > 1 and len(heads[0]) > 2) or any(map(_BRACKETED_WORDS.fullmatch, units)):
            raise InputError(
                f"The row under the header of {path} has {listing(units, 4)} above numbers, so it "
                "seems to hold units or labels. Delete it, or move it down if it is a row of data."
            )
    first = next(iter(grid.columns.values()))
    if len(first) < 3 or not TOTAL.fullmatch(last := first[-1].as_py()):
        return
    if pc.sum(pc.equal(first, last)).as_py() == 1:
        raise InputError(
            f"The last row of {path} starts with {last!r}, so it seems to sum up the others. "
            "Delete it, or move it up if it is a row of data."
        )
