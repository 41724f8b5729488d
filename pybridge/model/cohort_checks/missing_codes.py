"""Values that stand for missing: which are customary, and when one is too odd to be real."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from pybridge.core.levels import level_key
from pybridge.core.numbers import parse_number
from pybridge.core.types import Floats, Integers, Mask
from pybridge.model.cohort_checks.spread import Spread

MISSING_WORDS = frozenset({
    "", ".", "..", "?", "??", "-", "--", "*", "na", "n/a", "n.a.", "#n/a", "nan", "null", "<na>",
    "nd", "n.d.", "nk", "unk", "unknown", "missing", "not known", "not done", "not available",
    "not recorded", "not measured", "refused", "don't know", "dont know", "k.a.", "unbekannt",
    "inconnu", "desconocido", "declined", "no answer", "not stated", "not reported", "dk",
    "do not know", "prefer not to say", "prefer not to answer",
})  # fmt: skip
_DIGITS = (7, 8, 9)
_NINES = (
    66, 77, 88, 97, 98, 99, 666, 777, 888, 996, 997, 998, 999, 7777, 8888, 9997, 9998, 9999, 77777,
    88888, 99998, 99999, 999999, 9999999, 9.99, 99.9, 99.99, 999.9, 999.99, 9999.9,
)  # fmt: skip
# Single precision, as in Stata's floats, changes codes such as 99.9.
_HIGH = frozenset({*_DIGITS, *_NINES, *(float(np.float32(code)) for code in _NINES)})
_LOW = frozenset({-1, *(-code for code in _HIGH)})
_CUSTOMARY = np.array(sorted(_HIGH | _LOW), dtype=float)
# Codes that real values may lie beyond. Only their frequency can show them.
_INNER = np.array([-999, -99, -9, 77, 88, 99, 777, 888, 999, 9999], dtype=float)
MIN_ROWS, MIN_HEAP, MAX_CATEGORIES = 20, 5, 25
# Fewer zeros than this may be true extremes, as a pulse of 0 is in cardiac arrest.
MIN_SHARE_OF_ZEROS = 0.0075

_NEVER_ZERO = re.compile(
    r"(serum|total|tot)?_?(t?chol(esterol)?|[hl]dl|[sd]bp|(sys|dia)_?bp|trestbps|blood_?pressure"
    r"|bmi|height|weight|waist|glucose|creat(inine)?|albumin|sodium|potassium|ha?emoglobin|hba1c"
    r"|temp(erature)?|insulin|skin_?thickness)"
)
# Amounts and durations are 0 for those who have none, however far off the others are.
_OFTEN_ZERO = re.compile(
    r"pack|pky|cig|smok|alc|drink|dose|dosage|time|dur|day|week|month|(?<!age.)year|yrs|hour|minute"
    r"|count|num|score|points|onset|age.?(at|start|first)|start|cost|income|size|volume|stenosis"
)


def find_codes(values: Floats, counts: Integers, labels: Mapping[Any, str] | None = None) -> Mask:
    """Which of a column's sorted distinct values are missing codes: customary numbers that stand
    apart from the others or are heaped, and codes whose value label says so."""
    is_code = np.zeros(len(values), dtype=bool)
    listed = values.tolist()
    low, high = 0, len(listed)
    while high - low > 1 and listed[low] in _LOW:
        low += 1
    while high - low > 1 and listed[high - 1] in _HIGH:
        high -= 1
    if low and listed[low] >= 0:
        is_code[:low] = _negatives_are_codes(values, counts, low, high)
    elif low:  # Among negative values, a code must stand as far out as a high one.
        mirrored = -values[:high][::-1], counts[:high][::-1]
        is_code[: high - _first_high_code(*mirrored, high - low)] = True
    is_code[low + _first_high_code(values[low:], counts[low:], high - low) :] = True
    if len(values) > 12:
        places = values.searchsorted(_INNER).clip(max=len(values) - 1)
        for place in places[(values[places] == _INNER) & (counts[places] >= MIN_HEAP)]:
            is_code[place] |= _is_heaped(values, counts, place)
    for code, label in (labels or {}).items():
        if label.strip() and level_key(label) in MISSING_WORDS:
            is_code |= values == parse_number(str(code))
    return is_code


def suspected_codes(
    values: Floats, counts: Integers, labels: Mapping[Any, str] | None = None
) -> Mask:
    """The codes to propose to a person, for whom a false alarm costs less than it does in a check:
    those of `find_codes`, those that a typing error hides, and 77 and 99 after a few categories."""
    is_usual = _CUSTOMARY.take(_CUSTOMARY.searchsorted(values), mode="clip") == values
    if not (labels or is_usual.any()):
        return is_usual
    is_code = find_codes(values, counts, labels)
    if len(values) < 3:
        return is_code
    is_stray = (counts <= 2) & ~is_usual
    low, high = int(is_stray[0] and values[0] < 0), len(values) - int(is_stray[-1])
    inner = values[low:high]
    is_code[low:high] |= find_codes(inner, counts[low:high]) & ((inner >= 77) | (inner <= -9))
    is_late = np.isin(values, (77, 88, 97, 98, 99))
    is_coded = len(values) <= min(MAX_CATEGORIES, counts.sum() / 5) and not (values % 1).any()
    if is_coded and values[-1] == 99 and values[~is_late].max(initial=0) <= 70:
        is_code |= is_late & ~is_late.all()
    return is_code


def is_customary(text: str) -> bool:
    """Whether a number among words, as in yes, no and 99, is a usual code."""
    number = parse_number(text)
    return number is not None and (number in _LOW or (number in _HIGH and number >= 66))


def _first_high_code(values: Floats, counts: Integers, first: int) -> int:
    """The values from `first` on are customary. Where among them the codes begin."""
    for start in range(max(first, 1), len(values)):
        code, below = values[start], values[start - 1]
        n_codes, n_others = counts[start:].sum(), counts[:start].sum()
        is_scale = start <= 7 and below - values[0] == start - 1 and values[0] in (0, 1)
        if code in _DIGITS and not (is_scale and (start <= 2 or n_codes > 1)):
            continue
        if n_codes >= 3:
            is_apart = code > 1.5 * below and n_codes + n_others >= 10
        else:
            # One or two values must lie further out than the tail of a skewed measurement.
            median = values[np.searchsorted(counts.cumsum(), n_others / 2)]
            least = 8 if n_others < MIN_ROWS else 4 / n_codes
            is_beyond_tail = is_scale or code * median > below**2 or code > 20 * below
            is_apart = n_others >= 9 and code > least * below and is_beyond_tail
        if is_apart:
            return start
    return len(values)


def _negatives_are_codes(values: Floats, counts: Integers, low: int, high: int) -> bool:
    """The first `low` values are customary, and no other is negative."""
    n_codes, n_others = counts[:low].sum(), counts[low:].sum()
    if values[0] <= -66:
        return True
    if len(values) - low < 2 or n_others < (MIN_ROWS if n_codes == 1 else 5):
        return False
    if values[0] < -1:
        return values[low] > 0 or values[0] < -values[high - 1] / 2 or n_codes > 1
    # −1 is also the next step down on a scale of points or of change, which thins out towards it.
    if values[low] > 0:
        is_repeated = n_codes > 1 and (values[low] != 1 or high - low < 8 or n_others >= 100)
        return is_repeated or (
            (values[low] != 1 or high - low < 8) and 20 * values[low] > values[high - 1]
        )
    if high - low == 2:
        return 3 * n_codes < counts[low:high].min()
    is_floor = counts[low] >= max(3 * n_codes, 2 * counts[low + 1])
    is_step = values[low + 1] == 1
    return n_codes > 2 and (not is_step or is_floor or n_codes > 3 * counts[low])


def _is_heaped(values: Floats, counts: Integers, place: int) -> bool:
    """Whether a value is far commoner than any near it, round numbers included."""
    is_near = np.abs(values - values[place]) <= 0.06 * abs(values[place])
    is_near[max(place - 4, 0) : place + 5] = True
    is_near &= ~np.isin(values, _INNER)
    return bool(counts[place] > max(4 * counts[is_near].max(initial=1) + 3, counts.sum() / 200))


def may_have_codes(spread: Spread) -> bool:
    """A quick test that passes most columns without counting their values."""
    if spread.low in _LOW or spread.high in _HIGH:
        return True
    if spread.high < 77 and spread.low > -9:
        return False
    ordered = spread.ordered
    ends, starts = ordered.searchsorted(_INNER, "right").tolist(), ordered.searchsorted(_INNER)
    for start, end in zip(starts.tolist(), ends, strict=True):
        if (count := end - start) >= MIN_HEAP:
            # A heap is commoner than the values on either side of it.
            below, above = (
                ordered[max(start - count // 2, 0)],
                ordered[min(end + count // 2, spread.n - 1)],
            )
            if above - below > 2.5 or above % 1 or below % 1:
                return True
    return False


def zero_is_code(name: str, spread: Spread) -> bool:
    """Whether the zeros of a column that is never negative stand apart from a measurement that
    does not come near 0."""
    is_never_zero, is_often_zero = _zero_by_name(name)
    if spread.high == 0:
        return is_never_zero and spread.n >= MIN_ROWS
    if spread.high <= 1 or is_often_zero:
        return False
    others = spread.ordered[spread.ordered.searchsorted(0, "right") :]
    if len(others) < (5 if is_never_zero else MIN_ROWS):
        return False
    lowest, low, median = others[[0, len(others) // 20, len(others) // 2]].tolist()
    is_apart = is_never_zero or (low > 0.55 * median and lowest > 0.2 * median)
    if not is_apart:
        return False
    steps = np.diff(np.unique(others))
    # A count's lowest value is just one step from 0.
    return len(steps) >= min(9, len(others) // 2) and bool(lowest > 2 * steps.min())


@lru_cache(maxsize=4096)
def _zero_by_name(name: str) -> tuple[bool, bool]:
    key = name.strip().casefold()
    return bool(_NEVER_ZERO.fullmatch(key)), bool(_OFTEN_ZERO.search(key))
