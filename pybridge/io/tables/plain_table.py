"""The quick way through a CSV file that is a plain table: Arrow reads the numbers, block by block.

The result is what cells.py makes of the same cells as text. A column for which that is in doubt is
read as text, and so is a file that may have notes, units, totals or empty rows.
"""

import re
from itertools import compress, groupby
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pybridge.core.types import Floats
from pybridge.io.tables.cells import NO_NUMBER, shows_mark, typed_columns
from pybridge.io.tables.delimited import Delimited, unescaped
from pybridge.io.tables.grid import TOTAL, Grid
from pybridge.io.tables.typed_blocks import read_text, read_typed

MIN_RUN = 50
_LIKE_NUMBER = re.compile(r" *-?(?!0[0-9])([0-9]*[.,])?[0-9]+([eE][-+]?[0-9]+)? *")
_NO_NUMBER = frozenset(NO_NUMBER)


def plain_table(file: Delimited, decimal: str | None) -> pd.DataFrame | None:
    """The table, or None if the file has to be read as text."""
    names = [name.strip() for name in unescaped(pa.array(file.header, pa.string())).to_pylist()]
    if (
        set(map(len, file.head)) != {len(names)}
        or len(set(names)) < len(names)
        or not all([names[0] or file.head[0][0].strip(), *names[1:]])
        or decimal not in (None, ".", ",")
        or not file.text.endswith(b"\n", 0, file.start)
    ):
        return None
    heads = list(zip(*file.head, strict=True))
    firsts = (next((cell for cell in head if cell not in _NO_NUMBER), "") for head in heads)
    numeric = [j for j, cell in enumerate(firsts) if _LIKE_NUMBER.fullmatch(cell)]
    has_commas = file.separator != "," and any("," in "".join(heads[j]) for j in numeric)
    mark = decimal or ("," if has_commas else ".")
    marked = np.array([shows_mark(heads[j], mark, file.separator) for j in numeric], bool)
    if not numeric or not (read := read_typed(file, numeric, mark, marked)):
        return None
    values, has_floats, is_doubtful, text = read

    # A cell such as 1e3 or 1,234 does not show by its value what kind of column it is in.
    known = mark if (marked & ~is_doubtful).any() else ""
    if (known, file.separator) != (".", ","):
        is_doubtful |= has_floats & ~marked
    if is_doubtful.any():
        if (
            again := read_text(file, list(compress(numeric, is_doubtful)), values.shape[1])
        ) is None:
            return None
        text |= again
    cells = {names[j]: text[j] for j in sorted(text)}
    if not _has_only_data(list(compress(values, ~is_doubtful)), list(cells.values())):
        return None

    columns = typed_columns(Grid(cells, file.separator), decimal, file.path, known)
    for i in np.flatnonzero(~is_doubtful & ~has_floats):
        if not np.isnan(values[i].max()):
            columns[names[numeric[i]]] = whole = values[i].view(np.int64)
            whole[:] = values[i]
    return _frame(names, columns, values, {names[j]: i for i, j in enumerate(numeric)})


def _frame(
    names: list[str], columns: dict[str, Any], values: Floats, rows: dict[str, int]
) -> pd.DataFrame:
    """The `columns`, and for the other `names` their `rows` of `values`. pandas takes a long run
    of these far more quickly as a matrix."""
    parts: list[Any] = [{}]
    for is_apart, group in groupby(names, columns.__contains__):
        run = list(group)
        if is_apart or len(run) < MIN_RUN:
            parts[-1] |= {name: columns[name] if is_apart else values[rows[name]] for name in run}
        else:
            matrix = values[rows[run[0]] : rows[run[-1]] + 1].T
            parts += [pd.DataFrame(matrix, columns=run, copy=False), {}]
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
