"""What cells of text mean: missing values, numbers with either decimal mark, and identifiers."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pybridge.core.errors import InputError, listing
from pybridge.core.numbers import cast_numbers, number_pattern, parse_numbers, plain_numbers
from pybridge.core.types import Floats
from pybridge.io.tables.grid import MISSING, Grid, bounds_of, byte_at, text_bytes

# Among text, the added words may be real categories; among numbers they cannot be.
MISSING_NUMBER = (*MISSING, "NaN", "nan", "N/A", "n/a", "na", "#N/A", "NULL", "null", "<NA>")
# What a spreadsheet shows, and exports, for a formula that has no result.
_ERRORS = ("#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!")
NO_NUMBER = (*MISSING_NUMBER, *_ERRORS)
_LOGICAL = ("TRUE", "True", "true", "FALSE", "False", "false")
# By decimal mark. The other mark may separate thousands.
_OTHER_MARK = {".": ",", ",": "."}
_NUMBER = {mark: number_pattern(mark, thousands) for mark, thousands in _OTHER_MARK.items()}
_AMBIGUOUS = r"^[-+−]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
MAX_DIGITS = 15  # A float holds every whole number of this length exactly.


def cell_numbers(cells: Iterable[Any], decimal: str = ".", where: str = "The column") -> Floats:
    """Cells of text as floats, NaN where missing. `where` names them in the error for other text.

    >>> cell_numbers(["−1,5", "NA", "2e3"], decimal=",").tolist()
    [-1.5, nan, 2000.0]
    """
    text = pa.array(["" if pd.isna(c) else str(c).strip() for c in cells], pa.large_string())
    text = _as_null(text, MISSING_NUMBER)
    wrong = text.filter(pc.invert(pc.match_substring_regex(text, _NUMBER[decimal])))
    if len(wrong):
        raise InputError(
            f"{where} must hold numbers, with {decimal!r} as the decimal mark, but has "
            f"{listing(wrong.unique().to_pylist(), 4)}. Correct it, or leave the cell empty."
        )
    return parse_numbers(plain_numbers(text, _OTHER_MARK[decimal]))


def typed_columns(grid: Grid, decimal: str | None, path: Path, known: str = "") -> dict[str, Any]:
    """Each column as numbers, logical values or text. `known` is the decimal mark of other
    columns of the file, if they leave no doubt about it."""
    typed: dict[str, Any] = {}
    undecided: dict[str, tuple[pa.Array, str]] = {}  # Cells, and the decimal marks that fit them.
    for name, cells in grid.columns.items():
        if any(map(_is_word, cells[:5].to_pylist())):
            typed[name] = _text_column(_as_null(cells, MISSING))
            continue
        number = _as_null(cells, NO_NUMBER)
        text = _as_null(cells, MISSING) if number.null_count else cells
        if number.null_count == len(number) > text.null_count:
            number = text
        if _are_codes(number):
            typed[name] = _text_column(number)
        elif decimal != "," and (values := cast_numbers(number)) is not None:
            typed[name] = _numeric_column(number, values)
            if _contains(number, "."):
                undecided[name] = number, _possible_marks(number) if grid.separator != "," else "."
        else:
            typed[name] = _text_column(text)
            if marks := _possible_marks(number):
                undecided[name] = number, marks

    certain = {marks for _, marks in undecided.values() if len(marks) == 1} | set(known)
    for name, (number, marks) in undecided.items():
        mark = decimal or _choose_mark(number, marks, certain, grid.separator, name, path)
        if mark and mark in marks and not (mark == "." and isinstance(typed[name], np.ndarray)):
            plain = plain_numbers(number, _OTHER_MARK[mark])
            typed[name] = _numeric_column(plain, parse_numbers(plain))
    return typed


def _are_codes(cells: pa.Array) -> bool:
    """Whether the cells are all digits, and one of the first has a leading zero."""
    is_padded = any(re.match("0[0-9]", cell or "") for cell in cells[:5].to_pylist())
    return is_padded and not pc.ascii_is_decimal(cells).false_count


def _is_word(cell: str) -> bool:
    """Whether the cell is enough to show that its column is not numeric."""
    is_number = "nan" in cell.lower() or any(re.match(each, cell) for each in _NUMBER.values())
    return not is_number and cell not in NO_NUMBER


def shows_mark(cells: Iterable[str], mark: str, separator: str) -> bool:
    """Whether numbers with this decimal mark could not all be numbers with the other."""
    is_clear = (mark, separator) == (".", ",")
    for cell in cells:
        is_marked = mark in cell and cell.strip() != "."
        if is_marked and (is_clear or not re.match(_NUMBER[_OTHER_MARK[mark]], cell.strip())):
            return True
    return False


def has_open_mark(cells: pa.Array) -> bool:
    """Whether other columns may decide what a point or comma means in this one."""
    has_mark = _contains(cells, ".") or _contains(cells, ",")
    return has_mark and "," in _possible_marks(_as_null(cells, NO_NUMBER))


def decimal_mark(grid: Grid, path: Path) -> str:
    """The decimal mark of a table whose columns may mix numbers and text."""
    cells = pa.concat_arrays(list(grid.columns.values()))
    point, comma = (pc.match_substring_regex(cells, _NUMBER[mark]) for mark in ".,")
    only = {".": pc.and_not(point, comma), ",": pc.and_not(comma, point)}
    certain = {mark for mark, found in only.items() if found.true_count}
    if len(certain) == 1:
        return certain.pop()
    if not certain:  # A cell such as 1,234 raises an error unless the separator settles it.
        for name, column in grid.columns.items():
            ambiguous = column.filter(pc.match_substring_regex(column, _AMBIGUOUS))
            _choose_mark(ambiguous, ".,", certain, grid.separator, name, path)
    return "," if grid.separator == ";" else "."


def original_digits(cells: pa.Array, values: pd.Series) -> Any:
    """The cells that gave `values`, if they mean the same in a file with decimal points."""
    text = pc.replace_substring(_as_null(cells, NO_NUMBER), ",", ".")
    again = cast_numbers(text)
    is_same = again is not None and np.array_equal(again, values, equal_nan=True)
    return text.to_pandas().array if is_same else values


def _choose_mark(
    number: pa.Array, marks: str, certain: set[str], separator: str | None, name: str, path: Path
) -> str | None:
    """A column's decimal mark, given the `marks` that fit it and those `certain` in the others."""
    if marks in ("", "."):
        return marks
    point, comma = _contains(number, "."), _contains(number, ",")
    if marks == ",":  # It may be text: codes such as 123.456.789, or lists such as "1,2".
        is_text = separator != ";" and (not comma or (separator == "," and "." in certain))
        return None if is_text else marks
    expects_point = separator is None or certain == {"."} or (not certain and separator != ";")
    if not comma and (not point or expects_point):
        return "."
    if not point and (certain == {","} or (certain == {"."} and separator == ",")):
        return next(iter(certain))
    example = number.filter(pc.match_substring_regex(number, "[.,]"))[0].as_py()
    raise InputError(
        f"{example!r} in the column {name!r} of {path} could mean {example.replace(',', '.')} or "
        f"{re.sub('[.,]', '', example)}. Name the decimal mark: '{path}#decimal=,' or "
        f"'{path}#decimal=.'."
    )


def _possible_marks(number: pa.Array) -> str:
    """The decimal marks under which every cell is a number. The first cells rule out most."""
    number = number.drop_null()
    first = number[0].as_py() if len(number) else "0"
    return "".join(
        mark
        for mark, pattern in _NUMBER.items()
        if re.match(pattern, first)  # Arrow compiles the pattern anew at each call.
        and not any(pc.match_substring_regex(c, pattern).false_count for c in (number[:50], number))
    )


def _contains(cells: pa.Array, mark: str) -> bool:
    if not (text_bytes(cells) == ord(mark)).any():
        return False
    return any(pc.match_substring(part, mark).true_count for part in (cells[:50], cells))


@cache
def _word_set(words: tuple[str, ...]) -> pa.Array:
    return pa.array(words, pa.large_string())


def _as_null(cells: pa.Array, words: tuple[str, ...]) -> pa.Array:
    """`cells`, large strings with no nulls, with null for each of the `words`, of which one is
    the empty text."""
    if not len(cells):
        return cells
    # Few cells start as one of the words does, and only those are looked up.
    first, is_initial = byte_at(cells, 0), np.zeros(256, bool)
    is_initial[[ord(word[0]) for word in words if word]] = True
    absent, at = first == 0, np.flatnonzero(is_initial.take(first))
    if len(at):
        absent[at] = pc.is_in(cells.take(at), _word_set(words)).to_numpy(zero_copy_only=False)
    if not absent.any():
        return cells
    present = pa.py_buffer(np.packbits(~absent, bitorder="little"))  # The text is not copied.
    buffers = [present, pa.py_buffer(bounds_of(cells)), cells.buffers()[2]]
    return pa.Array.from_buffers(cells.type, len(cells), buffers)


def _numeric_column(number: pa.Array, values: Floats) -> Any:
    """Floats; integers if all cells are whole; text where a number would change an identifier."""
    for cells in (number[:50], number):  # The first cells rule out most.
        digits = pc.ascii_ltrim(cells, "+-")
        if not len(cells) or pc.ascii_is_decimal(digits).false_count:
            return values
    widths = pc.binary_length(digits)
    padded = pc.and_(pc.starts_with(digits, "0"), pc.greater(widths, 1))
    if padded.true_count or pc.greater(widths, MAX_DIGITS).true_count:
        return _text_column(number)
    return values if number.null_count else values.astype(np.int64)


def _text_column(text: pa.Array) -> Any:
    """Text, or logical values if every cell is TRUE or FALSE."""
    for cells in (text[:50], text):  # The first cells rule out most.
        n_logical = pc.is_in(cells, _word_set(_LOGICAL)).true_count
        if n_logical < len(cells) - cells.null_count or text.null_count == len(text):
            return text.to_pandas().array
    logical = text.cast(pa.bool_()).to_numpy(zero_copy_only=False)
    return pd.array(logical, "boolean") if text.null_count else logical
