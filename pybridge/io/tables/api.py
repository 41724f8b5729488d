"""Reading a table from a file in any supported format."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from pybridge.core.errors import InputError
from pybridge.core.files import PathLike
from pybridge.core.options import one_of
from pybridge.core.progress import progress_bar
from pybridge.core.tables import require_unique_columns
from pybridge.io.limits import reading
from pybridge.io.source import ending, split_options
from pybridge.io.tables.binary_formats import READSTAT, read_parquet, read_statistical
from pybridge.io.tables.cells import cell_numbers, decimal_mark, original_digits, typed_columns
from pybridge.io.tables.delimited import open_delimited, text_grid
from pybridge.io.tables.grid import Grid, refuse_units_and_totals
from pybridge.io.tables.labels import with_labels
from pybridge.io.tables.notes import without_notes
from pybridge.io.tables.plain_table import plain_table
from pybridge.io.tables.write import SEPARATOR, write_table

__all__ = ["cell_numbers", "for_copying", "read_cells", "read_data", "read_table", "write_table"]

_SHEETS = (".xlsx", ".xlsm")
_PARQUET = (".parquet", ".pq")
_R = (".rds", ".rdata", ".rda")
_UNSUPPORTED = (".xls", ".xlsb", ".ods", ".json", ".zip", ".pkl", ".pickle", ".feather")


def read_data(
    path: PathLike,
    *,
    table: str | None = None,
    encoding: str | None = None,
    decimal: Literal[".", ","] | None = None,
) -> pd.DataFrame:
    r"""Read a CSV, TSV, xlsx, Parquet, SPSS, Stata, SAS, .rds or .RData file, by its ending.

    The options are needed only where the file is ambiguous, and an error then asks for one. Each
    may instead follow the path, as in "cohort.xlsx#table=Baseline".

    Parameters
    ----------
    path : str or path
        The file. Text may be compressed with gzip, bzip2 or xz.
    table : str, optional
        The sheet of a workbook, or the data frame of an .RData file, if it has several.
    encoding : str, optional
        The encoding of text that is not Unicode, such as "cp1252".
    decimal : {".", ","}, optional
        The decimal mark of a text file or sheet. By default the cells decide it.

    Returns
    -------
    pandas.DataFrame
        The table, with declared missing values as missing and R's row names as the index. Its
        `attrs` hold "labels", "value_labels", "missing_values" and "missing_ranges", by column.

    Notes
    -----
    Text files may have commas, semicolons, tabs or bars, or be those of R's `write.table`. A
    workbook gives its only visible sheet with data, and the results of formulas. In both:

    - Titles and notes above the header, empty rows, empty unnamed columns and outer spaces are left
      out. So are notes under the table: sentences, lines such as `Source: ...` or `* estimated`,
      and words under a range that Excel formats as a table.
    - An empty cell, `NA` and `.` are missing. So are `NaN`, `N/A`, `NULL` and errors such as
      `#DIV/0!` among numbers; among text they are categories, as `None` always is.
    - Whole numbers with leading zeros or more than 15 digits stay text, and so do dates. Other
      numbers are read exactly. A typographic minus is a minus, as in a DataFrame's text.
    - A first column with no name holds row names, which become the index.

    In a sheet, a cell that is merged down counts in each of its rows, and text that is merged
    across in each of its columns. Hidden rows and columns are read, and a formula's error is
    missing. A number is read whatever its format, so 60% is 0.6; only a format of three or more
    zeros makes it text, such as `007`.

    In .parquet, .sav, .zsav, .por, .dta, .sas7bdat, .xpt, .rds, .RData and .rda files:

    - A 32-bit float is the decimal that it prints as, so Stata's 5.7 meets `hba1c >= 5.7`. The same
      holds for a DataFrame's float32 columns.
    - Dates become datetime64. Times, durations and lubridate's periods become timedelta64, but R's
      difftime stays a number in its own unit. An infinite date is missing, with a warning.
    - A matrix column of R is split as by `write.csv`. A list column is left out, with a warning,
      unless each row has one value.
    - Coded columns keep their codes, and R's factors their levels. The labels are the file's own;
      those of haven, foreign or Hmisc; or in Parquet those that pybridge wrote.

    In `attrs`, a column's entry is like "Smokes now" under "labels", `{0: "no", 1: "yes"}` under
    "value_labels", `[9]` under "missing_values" (where Stata's `.a` is "a"), and `[[-5, -1]]` under
    "missing_ranges". Copies of a table share these dictionaries, so assign a new one to change it.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import pybridge as pb
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "cohort.csv")
    ...     _ = path.write_text("id;age;chol\n007;61;5,25\n012;47;NA\n")
    ...     data = pb.read_data(path)
    >>> data
        id  age  chol
    0  007   61  5.25
    1  012   47   NaN
    """
    return read_table(path, table, encoding, decimal)


def read_table(
    path: PathLike,
    table: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    is_needed: Callable[[str], bool] | None = None,
) -> pd.DataFrame:
    """`read_data`, which may leave out the columns of a text file that are not needed."""
    path, options = split_options(path)
    if unused := [name for name in options if name not in ("table", "encoding", "decimal")]:
        raise InputError(f"#{unused[0]}= is an option of model tables. Remove it after {path}.")
    table, encoding = table or options.get("table"), encoding or options.get("encoding")
    kind = ending(path)
    with reading(path, f"a {kind or 'text'} file"):
        if kind in _PARQUET:
            frame = read_parquet(path)
        elif kind in READSTAT:
            frame = read_statistical(path, kind, encoding)
        elif kind in _R:
            from pybridge.io.tables.rds import read_r_table

            frame = read_r_table(path, table, encoding)
        else:
            frame = _typed(path, table, encoding, decimal or options.get("decimal"), is_needed)
            left_out, frame = frame.attrs, with_labels(_with_row_names(frame), {})
            frame.attrs |= left_out
    require_unique_columns(frame.columns.tolist(), path)
    return frame


def read_cells(path: PathLike) -> pd.DataFrame:
    """Every cell of a CSV, TSV or xlsx table as stripped text, "" where empty, under its header.

    R's row names are the column "". `.attrs["decimal"]` is "." or ",", for `cell_numbers`.
    """
    path, options = split_options(path)
    with reading(path, "a table"):
        grid = _grid(path, options.get("table"), options.get("encoding"), is_data=False)
        frame = pd.DataFrame({name: cells.to_pandas() for name, cells in grid.columns.items()})
        frame.attrs["decimal"] = _checked_mark(options.get("decimal")) or decimal_mark(grid, path)
    return frame


def for_copying(frame: pd.DataFrame, source: PathLike, target: PathLike) -> pd.DataFrame:
    """`frame`, read from `source`, ready to be written to `target`. Its row names become a column.
    From a text file or sheet to a text file, numbers keep their digits, as 250.10 may be a code.
    """
    frame = frame.copy(deep=False)
    path, options = split_options(source)
    if ending(Path(target)) in SEPARATOR and ending(path) not in (*_PARQUET, *READSTAT, *_R):
        grid = _grid(path, options.get("table"), options.get("encoding"), is_data=True)
        for name, cells in grid.columns.items():
            if name in frame.columns and frame[name].dtype.kind in "fi":
                frame[name] = original_digits(cells, frame[name])
    if not frame.index.equals(pd.RangeIndex(len(frame))):
        frame.insert(0, "", frame.index)
    return frame


def _typed(
    path: Path,
    table: str | None,
    encoding: str | None,
    decimal: str | None,
    is_needed: Callable[[str], bool] | None,
) -> pd.DataFrame:
    if ending(path) not in (*_SHEETS, *_UNSUPPORTED) and path.is_file():  # A pipe is read once.
        with suppress(InputError):  # Reading it all as text finds the first reason, and its line.
            file = open_delimited(path, encoding or "utf-8", whole=False)
            for chosen in dict.fromkeys([is_needed, None]):
                if (frame := plain_table(file, decimal, chosen)) is not None:
                    return frame
    grid = _grid(path, table, encoding, is_data=True)
    refuse_units_and_totals(grid, path)
    return pd.DataFrame(typed_columns(grid, _checked_mark(decimal), path), copy=False)


def _grid(path: Path, table: str | None, encoding: str | None, *, is_data: bool) -> Grid:
    if ending(path) in _UNSUPPORTED:
        raise InputError(f"{path}: {ending(path)} tables are not read. Save it as .xlsx or .csv.")
    with progress_bar(None, "Reading the table"):
        if ending(path) in _SHEETS:
            from pybridge.io.tables.excel import read_sheet

            grid = read_sheet(path, table, is_data=is_data)
        else:
            grid = text_grid(open_delimited(path, encoding or "utf-8"))
    return without_notes(grid, path) if is_data else grid


def _checked_mark(decimal: str | None) -> str | None:
    return decimal and one_of("decimal", decimal, (".", ","))


def _with_row_names(frame: pd.DataFrame) -> pd.DataFrame:
    """Move a first column without a name to the index, or drop it if it only counts the rows."""
    if "" not in frame.columns:
        return frame
    if not frame[""].is_unique or frame[""].hasnans:
        return frame.rename(columns={"": "column 1"})
    names = frame.pop("")
    if names.dtype.kind == "i" and names.iloc[0] in (0, 1) and np.all(np.diff(names) == 1):
        return frame
    return frame.set_axis(pd.Index(names).rename(None))
