"""A column's distinct values, as text and, where they are numbers, as numbers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pybridge.core.levels import spelling
from pybridge.core.numbers import parse_number, parse_numbers, widened
from pybridge.core.types import Floats, Mask
from pybridge.model.cohort_checks.missing_codes import MISSING_WORDS


@dataclass(frozen=True)
class Distinct:
    """`codes` gives each row's place in `texts` and `numbers`, or −1 for an empty cell."""

    codes: NDArray[np.intp]
    numbers: Floats
    texts: Any = None  # An Arrow array, unless the column is numeric.

    @cached_property
    def means_missing(self) -> Mask:
        found = np.isnan(self.numbers)
        found[found] = np.asarray(_is_missing_word(pc.utf8_lower(self.texts.filter(found))))
        return found

    @cached_property
    def spelled(self) -> NDArray[np.object_]:
        """Each value as text; a number has one spelling."""
        texts = [None] * len(self.numbers) if self.texts is None else self.texts.to_pylist()
        pairs = zip(texts, self.numbers, strict=True)
        return np.array([spelling(x + 0.0) if t is None else t for t, x in pairs], object)

    def equal_to(self, value: str) -> Mask:
        """Which are `value`, as numbers or else as text in any case."""
        number = parse_number(value)
        found = np.isin(self.numbers, [] if number is None else as_stored([number]))
        if self.texts is None:
            return found
        return found | np.asarray(pc.equal(pc.utf8_lower(self.texts), pc.utf8_lower(value)))

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.codes + 1, minlength=len(self.numbers) + 1)[1:]


def distinct(column: pd.Series) -> Distinct:
    codes, found = pd.factorize(column)
    if found.dtype.kind in "fiu":
        return Distinct(codes, widened(found))
    texts = pc.utf8_trim_whitespace(pa.array(found.astype(str), type=pa.large_string()))
    # Without their missing codes, most columns of numbers are parsed by one quick cast.
    numbers = parse_numbers(pc.if_else(_is_missing_word(texts), None, texts))
    return Distinct(codes, np.where(np.isinf(numbers), np.nan, numbers), texts)


def _is_missing_word(texts: Any) -> Any:
    return pc.is_in(texts, pa.array(MISSING_WORDS, type=pa.large_string()))


def as_stored(codes: list[float]) -> list[float]:
    """The codes, and what single precision, as in Stata's floats, makes of those such as 99.9."""
    return codes + [float(np.float32(code)) for code in codes if code % 1 > 0]
