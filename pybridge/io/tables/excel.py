"""Excel workbooks, as cells of text and back."""

import datetime
import io
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import openpyxl
import pandas as pd
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.cell.read_only import EMPTY_CELL
from openpyxl.utils import get_column_letter

from pybridge.core.errors import InputError
from pybridge.core.numbers import parse_number, widened
from pybridge.core.progress import track
from pybridge.core.workbook import MAX_CHARACTERS, MAX_COLUMNS, MAX_ROWS, cell_of, new_book
from pybridge.io.limits import check_shape, check_size
from pybridge.io.source import choose_table
from pybridge.io.tables.grid import Grid, find_header, make_grid, normalized, transposed
from pybridge.io.tables.sheet_layout import end_of_table, fill_across, fill_down, merged_ranges

_LITERAL = re.compile(r'"[^"]*"|[\\_*].')  # The parts of a number format that are only shown.


def read_sheet(path: Path, table: str | None, *, is_data: bool) -> Grid:
    """`is_data` says that each column is one variable, unlike in a table of estimates."""
    content = io.BytesIO(path.read_bytes())
    with zipfile.ZipFile(content) as archive:  # zipfile reads no more than a member declares.
        check_size(path, sum(member.file_size for member in archive.infolist()))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About styles and extensions, which hold no data.
        book = openpyxl.load_workbook(content, read_only=True, keep_links=False)
        sheets = {s.title: s for s in book.worksheets if any(_rows(s, path))}
        visible = {name: s for name, s in sheets.items() if s.sheet_state == "visible"}
        sheet = choose_table(sheets if table else visible, table, "sheet", path)
        cells = _Cells(path, is_data)
        rows = cells.read(sheet)
        if cells.formulas:  # openpyxl gives either the formulas or their results, so read it again.
            book = openpyxl.load_workbook(content, read_only=True, keep_links=False, data_only=True)
            rows = cells.read(book[sheet.title])
    with zipfile.ZipFile(content) as archive:
        if is_data:
            del rows[end_of_table(archive, sheet._worksheet_path, rows) :]
        merged = merged_ranges(archive, sheet._worksheet_path, rows)
    fill_down(rows, merged)
    at = find_header(rows, path)
    if is_data:
        fill_across(rows, merged, at, path)
        cells.refuse_mixed_percentages(rows, at)
    columns = transposed([row for row in rows[at + 1 :] if row], max(map(len, rows)))
    return make_grid(rows[at], columns, None, path)


def _rows(sheet: Any, path: Path) -> Iterator[tuple[Any, ...]]:
    """Each row's cells, or () for an empty row."""
    sheet.reset_dimensions()  # Some programs declare a wrong range, which would cut the data short.
    width = 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        width = max(width, len(row))
        if number % 256 == 0 or width > 256:
            check_shape(path, number, max(width, 256 * (number > MAX_ROWS)))
        yield row if any(cell.value is not None or cell.data_type != "n" for cell in row) else ()


class _Cells:
    """Turns a sheet's cells into text, and notes where it has formulas and percentages."""

    def __init__(self, path: Path, is_data: bool) -> None:
        self.path, self.is_data = path, is_data
        self.formulas: set[tuple[int, int]] = set()
        self.percentages: defaultdict[int, set[int]] = defaultdict(set)  # Their rows, by column.

    def read(self, sheet: Any) -> list[list[str]]:
        return [[self._text(cell) for cell in row] for row in _rows(sheet, self.path)]

    def _text(self, cell: Any) -> str:
        value = cell.value
        if cell.data_type == "f":
            self.formulas.add((cell.row, cell.column))
        if value is None:
            if cell.data_type == "n" and cell is not EMPTY_CELL and self._is_formula(cell):
                raise InputError(
                    f"The formula in cell {cell.coordinate} of {self.path} was never calculated. "
                    "Open the file in a spreadsheet program and save it again."
                )
            return ""
        if cell.data_type == "e" and self.is_data:
            return "NA"
        if isinstance(value, bool):
            return str(value).upper()
        if isinstance(value, int | float):
            return self._number(cell)
        if isinstance(value, datetime.datetime):
            return str(value).removesuffix(" 00:00:00")
        if isinstance(value, datetime.timedelta):
            hours, rest = divmod(abs(value), datetime.timedelta(hours=1))
            return f"{'-' * (value.days < 0)}{hours:02}{str(rest)[1:]}"
        return normalized(str(value).replace("_x000D_", "\r"))

    def _is_formula(self, cell: Any) -> bool:
        return (cell.row, cell.column) in self.formulas

    def _number(self, cell: Any) -> str:
        try:
            shown = cell.number_format or ""
        except IndexError:  # Some programs name a style that they do not define.
            shown = ""
        if "%" in shown and "%" in _LITERAL.sub("", shown):
            self.percentages[cell.column - 1].add(cell.row - 1)
        if isinstance(cell.value, int):
            # An identifier is shown with its zeros. Two digits are rather a month or an age.
            return str(cell.value).zfill(len(shown) if re.fullmatch("000+", shown) else 0)
        # Excel shows and compares 15 digits, so that its 0.1 + 0.2 is not above 0.3.
        return str(float(f"{cell.value:.15g}") if self._is_formula(cell) else cell.value)

    def refuse_mixed_percentages(self, rows: list[list[str]], header: int) -> None:
        """60% is stored as 0.6, which is on another scale than a 55 above it."""
        for j, marked in self.percentages.items():
            cells = ((i, row[j]) for i, row in enumerate(rows) if i > header and j < len(row))
            first = {i in marked: i for i, cell in reversed(list(cells)) if parse_number(cell)}
            if len(first) == 2:
                letter = get_column_letter(j + 1)
                raise InputError(
                    f"The cell {letter}{first[True] + 1} of {self.path} is a percentage, stored as "
                    f"{rows[first[True]][j]}, but {letter}{first[False] + 1} is the plain number "
                    f"{rows[first[False]][j]}. Give the whole column one format and one scale."
                )


def write_sheet(table: pd.DataFrame, path: Path) -> None:
    if len(table) >= MAX_ROWS or table.shape[1] > MAX_COLUMNS:
        raise InputError(
            f"A sheet holds {MAX_ROWS - 1:,} rows and {MAX_COLUMNS:,} columns, and the table "
            f"has {len(table):,} and {table.shape[1]:,}. Write it as .csv or .parquet."
        )
    floats = {name: widened(column) for name, column in table.items() if column.dtype.kind == "f"}
    table = pd.DataFrame({name: floats.get(name, c.array) for name, c in table.items()})
    rows = [list(table.columns), *table.astype(object).to_numpy().tolist()]
    for row in rows:
        for name, value in zip(table.columns, row, strict=True):
            if isinstance(value, str) and (
                len(value) > MAX_CHARACTERS or ILLEGAL_CHARACTERS_RE.search(value)
            ):
                raise InputError(
                    f"The column {name!r} has text that a sheet cannot hold (control characters, "
                    f"or over {MAX_CHARACTERS:,} characters). Write it as .csv or .parquet."
                )
    with new_book(path) as book:
        sheet = book.create_sheet("Sheet1")
        for row in track(rows, len(rows), "Writing the sheet"):
            cells = [cell_of(sheet, value) for value in row]
            sheet.append(cells if any(c is not None for c in cells) else [cell_of(sheet, "NA")])
