"""The grammar of numbers, and reading a column as numbers."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pybridge.core.errors import InputError, listing
from pybridge.core.types import Floats

# These separate thousands wherever they stand. A comma or a point may be a decimal mark.
_THOUSANDS = "\u00a0\u202f\u2009’"
_TO_ASCII = str.maketrans("−", "-", _THOUSANDS)
_BLOCK = 16_384  # Values at a time, so that the steps of `widened` stay in the processor's cache.


def number_pattern(decimal: str = ".", thousands: str = "") -> str:
    """The regular expression of a number, for both Python and Arrow. `thousands` is a point or a
    comma that may also separate thousands."""
    whole = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands}{_THOUSANDS}][0-9]{{3}})+)"
    digits = f"(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)"
    return f"^[-+−]?(?:{digits}(?:[eE][-+−]?[0-9]+)?|(?i:inf|infinity))$"


_NUMBER = re.compile(number_pattern(), re.ASCII)
# One capital letter straight after a number, as in 1001A, belongs to a code.
_WITH_UNIT = re.compile(r"([$£€¥(]?)[-−]?\d+(?:[.,]\d+)*([-)]|(?:\s*[%°€]|\s+[^\W\d]|[a-zµ]\w).*)?")


def parse_number(text: str) -> float | None:
    """The number that `text` spells with a decimal point, or None if it spells none.

    >>> parse_number(" −1.5e2"), parse_number("Inf"), parse_number("1,5"), parse_number("NaN")
    (-150.0, inf, None, None)
    """
    text = text.strip()
    if not _NUMBER.match(text):
        return None
    return float(text if text.isascii() else text.translate(_TO_ASCII))


def parse_numbers(values: Any) -> Floats:
    """`parse_number` for a vector, with NaN for whatever is no number. Numbers stay as they are.

    >>> parse_numbers(["−1.5", 2, "<5", None]).tolist()
    [-1.5, 2.0, nan, nan]
    """
    if isinstance(values, pa.Array):
        return _parse_text(values)
    if getattr(getattr(values, "dtype", None), "kind", "") == "f":
        return np.array(widened(values))
    series = pd.Series(values, dtype=object)
    is_text = np.array([isinstance(value, str) for value in series.to_numpy()], bool)
    parsed = np.empty(len(series))
    parsed[is_text] = _parse_text(pa.array(series[is_text], pa.large_string()))
    parsed[~is_text] = pd.to_numeric(series[~is_text], errors="coerce")
    if np.float32 in set(map(type, cells := series.to_numpy())):
        is_single = np.array([isinstance(value, np.float32) for value in cells])
        parsed[is_single] = widened(parsed[is_single].astype(np.float32))
    return parsed


def have_units(distinct: Iterable[Any]) -> bool:
    """Whether many of a column's distinct values are numbers with the same few units or signs, as
    "120 mmHg", "$40" and "(2.5)" are. That is a measurement to be recoded, and no category."""
    found = (_WITH_UNIT.fullmatch(str(value).strip()) for value in islice(distinct, 1000))
    units = [match.groups() for match in found if match and any(match.groups())]
    return len(units) > 20 and len(set(units)) <= 4


def plain_numbers(text: pa.Array, thousands: str = "") -> pa.Array:
    """Numbers as text with an ASCII minus, a decimal point and no thousands separator."""
    text = pc.replace_substring_regex(text, f"[{thousands}{_THOUSANDS}]", "")
    return pc.replace_substring(pc.replace_substring(text, "−", "-"), ",", ".")


def cast_numbers(text: pa.Array) -> Floats | None:
    """Text as floats if all of it is finite ASCII numbers, which is far quicker than a pattern."""
    try:
        text[:20].cast(pa.float64())  # A failing cast is slow, as it goes on to the end.
        parsed = text.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)
    except pa.ArrowInvalid:
        return None
    return None if np.isinf(parsed).any() else parsed  # Before version 23, Arrow reads "-+inf".


def _parse_text(text: pa.Array) -> Floats:
    if (parsed := cast_numbers(text)) is not None:
        return parsed
    text = pc.utf8_trim_whitespace(text)
    text = pc.if_else(pc.match_substring_regex(text, _NUMBER.pattern), text, None)
    text = plain_numbers(text) if pc.string_is_ascii(text).false_count else text
    return text.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)


def _decimal_scales() -> Floats:
    """For each exponent of a 32-bit float, the largest power of ten whose reciprocal exceeds the
    gap between floats; NaN where scaling by it would not be exact."""
    places = np.ceil((150 - np.arange(256)) * np.log10(2)).astype(int) - 1
    scales = np.array([float(10 ** int(n)) if 0 <= n <= 11 else np.nan for n in places])
    scales[0], scales[255] = 2.0**149, 1.0  # These leave 0, infinity and NaN as they are.
    return np.tile(scales, 2)  # The sign comes before the exponent.


_SCALES = _decimal_scales()


def widened(values: Any) -> Floats:
    """A vector of numbers as float64. A 32-bit float becomes the decimal that it prints as.

    >>> single = np.array([5.7, 1.2], np.float32)
    >>> single.tolist(), widened(single).tolist()
    ([5.699999809265137, 1.2000000476837158], [5.7, 1.2])
    """
    dtype = getattr(values.dtype, "numpy_dtype", values.dtype)
    if not isinstance(values.dtype, np.dtype):
        plain = dtype if dtype.kind == "f" else np.float64
        values = values.to_numpy(dtype=plain, na_value=np.nan)
    array = np.asarray(getattr(values, "values", values))  # A Series is slow.
    if dtype.kind != "f" or dtype.itemsize > 4:
        return np.asarray(array, dtype=np.float64)
    if dtype.itemsize == 2:
        distinct, positions = np.unique(array, return_inverse=True)
        return distinct.astype(str).astype(np.float64)[positions]
    wide = np.empty(len(array))
    with np.errstate(invalid="ignore"):
        for at in range(0, len(array), _BLOCK):
            block = np.ascontiguousarray(array[at : at + _BLOCK], np.float32)
            wide[at : at + _BLOCK] = _shortest_decimals(block)
    return wide


def _shortest_decimals(single: Any) -> Floats:
    """At most one multiple of 1 / scale rounds to each float. If none does, one more decimal place
    is needed. This gives what printing and parsing would, many times faster."""
    scale = _SCALES.take(single.view(np.uint32) >> 23)
    exact = single.astype(np.float64)
    decimal = np.rint(exact * scale) / scale
    needs_more = (decimal.astype(np.float32) != single) & (single == single)
    if not needs_more.any():
        return decimal
    scale *= needs_more * 9.0 + 1.0
    decimal = np.rint(exact * scale) / scale
    if (extreme := np.isnan(scale)).any():
        decimal[extreme] = pa.array(single[extreme]).cast(pa.string()).cast(pa.float64())
    return decimal


def numbers(values: Any, name: str, *, infinite: bool = False) -> Floats:
    """`values` as float64 with NaN for missing, not copied if it already is. Text is an error."""
    if getattr(values, "ndim", 1) != 1:
        raise InputError(f"{name!r} must be a single column, not have the shape {values.shape}.")
    dtype = getattr(values, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in "fiub":
        array = widened(values)
        if dtype.kind != "f":
            return array
    else:
        array = _converted(pd.Series(values), name)
    if not infinite and np.count_nonzero(is_infinite := np.isinf(array)):
        row = int(is_infinite.argmax()) + 1
        raise InputError(f"{name!r} is infinite in row {row}. Correct it or set it to missing.")
    return array


def _converted(series: pd.Series, name: str) -> Floats:
    if series.dtype.kind in "fiub":
        return widened(series)
    if isinstance(series.dtype, pd.CategoricalDtype) and series.cat.categories.dtype.kind == "f":
        return np.append(widened(series.cat.categories), np.nan)[series.cat.codes]
    if series.dtype.kind in "mMc":
        raise InputError(f"{name!r} holds {series.dtype} values. Convert them to plain numbers.")
    parsed = parse_numbers(series)
    if (is_text := np.isnan(parsed) & series.notna().to_numpy()).any():
        raise InputError(
            f"{name!r} must be numeric but holds text, such as "
            f"{listing(series[is_text].astype(object).unique(), 4)} (first in row "
            f"{int(is_text.argmax()) + 1}). Recode it as numbers, or as empty cells where it means "
            "missing."
        )
    return parsed
