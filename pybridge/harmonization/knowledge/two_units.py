"""Signs that one column holds values in two units."""

import math
from itertools import permutations

import numpy as np

from pybridge.core.disclosure import MIN_CELL_SIZE
from pybridge.core.types import Floats, Integers
from pybridge.harmonization.knowledge.concepts import Concept
from pybridge.harmonization.knowledge.units import conversion, median_ranges

# In SDs within the halves, the halves of a normal sample lie 2.7 apart, and of a uniform one 3.5.
MIN_SEPARATION = 4.0
# Where no known unit explains the groups, they must be beyond doubt.
MIN_UNEXPLAINED_SEPARATION, MIN_UNEXPLAINED_RATIO = 8.0, 8.0
MAX_MISFIT = 1.3
Groups = tuple[float, float, float]  # The two geometric means, and their separation.


def two_groups(values: Floats, counts: Integers) -> Groups | None:
    """The best split of sorted distinct values on the log scale, if it leaves two distinct groups
    of measurements. The means have two digits, and each describes enough patients to be shown."""
    first = values.searchsorted(0, "right")
    if len(values) - first < 8 or (first and counts[first:].sum() < 0.9 * counts.sum()):
        return None
    x, weights = np.log(values[first:]), counts[first:].astype(float)
    sizes, sums = weights.cumsum(), (weights * x).cumsum()
    n, mean, below = sizes[-1], sums[-1] / sizes[-1], sizes[:-1]
    between = (sums[:-1] - mean * below) ** 2 / (below * (n - below))
    k = int(between.argmax())
    low, high = sums[k] / below[k], (sums[-1] - sums[k]) / (n - below[k])
    within = weights @ (x - mean) ** 2 / n - between[k]
    separation = (high - low) / math.sqrt(max(within, 1e-12))
    # A heap on one or two values is a code or a limit of detection.
    is_group = min(below[k], n - below[k]) >= MIN_CELL_SIZE and 2 <= k < len(x) - 3
    if not is_group or separation < MIN_SEPARATION:
        return None
    return float(f"{math.exp(low):.2g}"), float(f"{math.exp(high):.2g}"), round(separation, 1)


def units_of(groups: Groups, concept: Concept) -> tuple[str, str] | None:
    """The usual units in which the lower and the higher group would be the same typical value."""
    low, high, _ = groups
    ranges = median_ranges(concept, typical=True) or median_ranges(concept)
    for first, second in permutations(ranges, 2):
        (least, most), line = ranges[first], conversion(first, second, concept)
        # Of a quantity as variable as follow-up time, any two groups would fit some units.
        if line and least <= low <= most < 50 * least:
            misfit = (low * line[0] + line[1]) / high
            if 1 / MAX_MISFIT < misfit < MAX_MISFIT and high > MAX_MISFIT**2 * low:
                return first, second
    return None


def as_one_unit(term: str, groups: Groups, units: tuple[str, str]) -> str:
    """The sheet's cells that convert the lower group."""
    if groups[2] < MIN_UNEXPLAINED_SEPARATION:  # They overlap, so no cut tells them apart.
        test = f'unit == "{units[0]}"'
    else:
        test = f"{term} < {float(f'{math.sqrt(groups[0] * groups[1]):.2g}'):g}"
    converted = f'convert({term}, "{units[0]}", "{units[1]}")'
    return f"the variable ifelse({test}, {converted}, {term}) and the unit {units[1]}"


def are_far_apart(groups: Groups) -> bool:
    low, high, separation = groups
    return separation >= MIN_UNEXPLAINED_SEPARATION and high >= MIN_UNEXPLAINED_RATIO * low
