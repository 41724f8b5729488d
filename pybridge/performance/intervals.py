"""The pieces that intervals are made of."""

from functools import lru_cache
from statistics import NormalDist
from typing import Any

import numpy as np

from pybridge.core.data import Floats


@lru_cache(maxsize=16)
def normal_quantile(level: float) -> float:
    """The multiple of a standard error that gives a two-sided interval."""
    return NormalDist().inv_cdf((1 + level) / 2)


def quantiles(ordered: Floats, shares: Any) -> Floats:
    """R's default quantiles along the last axis of sorted values.

    np.quantile would sort again, and cannot take infinite values.
    """
    place = (ordered.shape[-1] - 1) * np.asarray(shares)
    below, above = ordered[..., place.astype(int)], ordered[..., np.ceil(place).astype(int)]
    part = place % 1
    with np.errstate(invalid="ignore"):
        return np.where(below == above, below, (1 - part) * below + part * above)


def percentiles(draws: Floats, level: float) -> Floats:
    """The percentile interval of the draws that are defined; NaN if it has no width."""
    if len(ordered := np.sort(draws[~np.isnan(draws)])):
        lower, upper = ends = quantiles(ordered, [(1 - level) / 2, (1 + level) / 2])
        if lower != upper and upper - lower > 1e-12 * min(abs(lower), abs(upper)):
            return ends
    return np.full(2, np.nan)
