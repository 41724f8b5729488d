"""How a level of a category is spelled, and when two spellings mean the same level."""

import math
import unicodedata
from functools import lru_cache
from typing import Any

import numpy as np

from pybridge.core.numbers import parse_number

# The keys of the levels that mean yes or no.
TRUTH = {"1": 1.0, "true": 1.0, "yes": 1.0, "0": 0.0, "false": 0.0, "no": 0.0}


def spelling(value: Any) -> str:
    """A value as R would print it in a coefficient's name."""
    if isinstance(value, bool | np.bool_):
        return str(value).upper()
    text = str(value).strip()
    return text.removesuffix(".0") if isinstance(value, float | np.floating) else text


def is_number(level: str) -> bool:
    """Whether a level is a finite number. As a level, "inf" is a word, as in inferior."""
    number = parse_number(level)
    return number is not None and math.isfinite(number)


def level_key(value: Any) -> str:
    """What all spellings of a level share, whatever their case, outer spaces or number format.

    >>> [level_key(value) for value in (1.0, "01", "−1.50", "Yes ", True)]
    ['1', '1', '-1.5', 'yes', 'true']
    """
    return _key(str(value))


@lru_cache(maxsize=4096)
def _key(text: str) -> str:
    text = unicodedata.normalize("NFC", text).strip().casefold()
    number = parse_number(text)
    if number is None or math.isinf(number):
        return text
    return repr(number + 0.0).removesuffix(".0")  # Adding 0 turns −0 into 0.
