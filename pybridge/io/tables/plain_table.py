"""The quick way through a CSV file that is a plain table: Arrow reads the numbers, block by block.

The result is what cells.py makes of the same cells as text. A column for which that is in doubt is
read as text, and so is a file that may have notes, units, totals or empty rows.
"""

import re
from collections.abc import Callable
from itertools import compress, groupby
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pybridge.core.tables import ALL_COLUMNS
from pybridge.core.types import Floats
from pybridge.io.tables.cells import NO_NUMBER, has_open_mark, shows_mark, typed_columns
from pybridge.io.tables.delimited import Delimited, unescaped
from pybridge.io.tables.grid import TOTAL, Grid, Row
from pybridge.io.tables.labels import SharedDict
from pybridge.io.tables.typed_blocks import read_text, read_typed

MIN_RUN = 50
_LIKE_NUMBER = re.compile(r" *-?(?!0[0-9])([0-9]*[.,])?[0-9]+([eE][-+]?[0-9]+)? *")
_NO_NUMBER = frozenset(NO_NUMBER)


def plain_table(
    file: Delimited, decimal: str | None, is_needed: Callable[[str], bool] | None = None
) -> pd.DataFrame | None:
    """The table, or None if the file has to be read as text. Columns that are not needed are left
    out, except the first and the last, which show notes and unclosed quotes. That gives None if
    the others might change the result."""
    names = [
        name.strip() for name in unescaped(pa.array(file.header, pa.large_string())).to_pylist()
    ]
    if (
        set(map(len, file.head)) != {len(names)}
        or len(set(names)) < len(names)
        or not all([names[0] or file.head[0][0].strip(), *names[1:]])
        or decimal not in (None, ".", ",")
        or not file.text.endswith(b"\n", 0, file.start)
    ):
        return None
    wanted = {j for j, name in enumerate(names) if not is_needed or is_needed(name)}
    wanted |= {0, len(names) - 1}
    numeric = [j for j in sorted(wanted) if _starts_with_number(file.head, j)]
    others = sorted(wanted.difference(numeric))
    has_commas = file.separator != "," and any("," in row[j] for j in numeric for row in file.head)
    mark = decimal or ("," if has_commas else ".")
    heads = (map(itemgetter(j), file.head) for j in numeric)
    marked = np.array([shows_mark(head, mark, file.separator) for head in heads], bool)
    if not numeric or not (read := read_typed(file, numeric, others, mark, marked)):
        return None
    values, has_floats, is_doubtful, text = read

    # A cell such as +5, 1e3 or 1,234 does not show by its value what kind of column it is in.
    known = mark if (marked & ~is_doubtful).any() else ""
    is_settled = (known, file.separator) == (".", ",")
    for i in np.flatnonzero(has_floats & ~marked):
        is_doubtful[i] |= not (is_settled and np.any(np.floor(values[i]) < values[i]))
    if is_doubtful.any():
        if (
            again := read_text(file, list(compress(numeric, is_doubtful)), values.shape[1])
        ) is None:
            return None
        text |= again
    cells = {names[j]: text[j] for j in sorted(text)}
    if not _has_only_data(list(compress(values, ~is_doubtful)), list(cells.values())):
        return None
    if is_partial := len(wanted) < len(names):
        is_started = text[0][-1].as_py() if 0 in text else not np.isnan(values[0, -1])
        if not is_started or any(map(has_open_mark, cells.values())):
            return None

    columns = typed_columns(Grid(cells, file.separator), decimal, file.path, known)
    is_whole = ~is_doubtful & ~has_floats
    if is_whole.any():
        is_whole &= ~np.isnan(values.max(axis=1))
    for row in compress(values, is_whole):
        row.view(np.int64)[:] = row
    rows = {names[j]: (i, is_whole.item(i)) for i, j in enumerate(numeric) if not is_doubtful[i]}
    frame = _frame([names[j] for j in sorted(wanted)], columns, values, rows)
    frame.attrs = {ALL_COLUMNS: SharedDict.fromkeys(names)} if is_partial else {}
    return frame


def _starts_with_number(head: list[Row], column: int) -> bool:
    for row in head:
        if row[column] not in _NO_NUMBER:
            return bool(_LIKE_NUMBER.fullmatch(row[column]))
    return False


def _frame(
    names: list[str], columns: dict[str, Any], values: Floats, rows: dict[str, tuple[int, bool]]
) -> pd.DataFrame:
    """The `columns`, and for the other `names` their `rows` of `values`, each with whether it
    holds integers. pandas takes a long run of one type far more quickly as a matrix."""
    parts: list[Any] = [{}]
    for is_whole, group in groupby(names, lambda name: rows[name][1] if name in rows else None):
        run = list(group)
        if is_whole is None:
            parts[-1] |= {name: columns[name] for name in run}
            continue
        matrix = values[rows[run[0]][0] :][: len(run)].view(np.int64 if is_whole else np.float64)
        if len(run) < MIN_RUN:
            parts[-1] |= zip(run, matrix, strict=True)
        else:
            parts += [pd.DataFrame(matrix.T, columns=run, copy=False), {}]
    frames = [pd.DataFrame(part, copy=False) for part in parts if len(part)]
    return pd.concat(frames, axis=1) if len(frames) > 1 else frames[0]


def _has_only_data(numbers: list[Floats], text: list[pa.Array]) -> bool:
    """Whether the first and last rows hold numbers and no remark, and no row is empty."""
    if not all(any(np.isfinite(column[row]) for column in numbers) for row in (0, -1)):
        return False
    last = [cells[-1].as_py() for cells in text]
    if any(cell.endswith(":") or TOTAL.fullmatch(cell) for cell in last):
        return False
    empty = np.flatnonzero(np.isnan(numbers[0]))
    for column in numbers:
        if not len(empty := empty[np.isnan(column[empty])]):
            return True
    for cells in text:
        empty = empty[pc.binary_length(cells.take(empty)).to_numpy() == 0]
    return not len(empty)
