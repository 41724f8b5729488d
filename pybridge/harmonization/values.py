"""A column's distinct values, as text and, where they are numbers, as numbers."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pybridge.core.data import Floats, Mask
from pybridge.harmonization.knowledge import missing_words

_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?$"


@dataclass(frozen=True)
class Distinct:
    """`codes` gives each row's place in `texts` and `numbers`, or −1 for an empty cell."""

    codes: NDArray[np.intp]
    texts: Any
    numbers: Floats
    means_missing: Mask

    @property
    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.codes + 1, minlength=len(self.numbers) + 1)[1:]


def distinct(column: pd.Series) -> Distinct:
    codes, found = pd.factorize(column)
    if found.dtype.kind in "fiu":
        numbers = found.to_numpy(dtype=np.float64)
        texts = pa.array(found.to_numpy()).cast(pa.string())
        return Distinct(codes, texts, _finite(numbers), np.zeros(len(found), dtype=bool))
    texts = pc.utf8_trim_whitespace(pa.array(found.astype(str), type=pa.large_string()))
    means_missing = np.asarray(pc.is_in(pc.utf8_lower(texts), _missing_words()))
    is_number = pc.match_substring_regex(texts, _NUMBER)
    numbers = np.full(len(found), np.nan)
    numbers[np.asarray(is_number)] = np.asarray(texts.filter(is_number).cast(pa.float64()))
    return Distinct(codes, texts, _finite(numbers), means_missing)


def _finite(numbers: Floats) -> Floats:
    return np.where(np.isfinite(numbers), numbers, np.nan)


@cache
def _missing_words() -> Any:
    return pa.array(sorted(missing_words()), type=pa.large_string())


def number_text(value: float) -> str:
    return f"{value + 0.0:.15g}"


def value_key(text: str) -> str:
    """One spelling for a value in the data or in a sheet, where 1.50 may have become 1.5."""
    try:
        return number_text(float(text)) if "_" not in text else text.strip().casefold()
    except ValueError:
        return text.strip().casefold()
