"""The Python computation of the tests of trend; r_reference/isotonic_trend.R is its twin."""

from typing import Any

import numpy as np

from pybridge.core.types import Floats
from pybridge.isotonic_groups.level_probabilities import BATCH_CELLS, level_probabilities
from pybridge.isotonic_groups.pava import (
    best_direction,
    blocks_of_rows,
    explained,
    gain_of,
    level_starts,
    pool_ties,
    sums,
)


def _observed(
    x: Floats, total: Floats, weight: Floats, family: str, direction: int, dispersion: float
) -> tuple[float, float]:
    """The fall in deviance, and the statistic. A `dispersion` of NaN is unknown: the fall is then
    taken as a share of the whole sum of squares, which is E-bar-square."""
    levels = pool_ties(x, total, weight, weight)
    gain = gain_of(levels, best_direction(levels, family, direction)[1], family)
    if gain and np.isnan(dispersion):
        return gain, min(1.0, gain / explained(total, weight, levels.mean, family).sum())
    return gain, gain and gain / dispersion


def mixture_test(
    x: Floats,
    total: Floats,
    weight: Floats,
    family: str,
    direction: int,
    dispersion: float,
    n_draws: int,
    seed: int,
) -> dict[str, Any]:
    """Refer the statistic of rows sorted by x to its mixture of chi-squares or betas."""
    from scipy.special import betaincc, chdtrc

    statistic = _observed(x, total, weight, family, direction, dispersion)[1]
    if statistic == 0:
        return {"statistic": 0.0, "p_value": 1.0}
    mixing = level_probabilities(sums(weight, level_starts(x)), n_draws, seed)[1:]
    df = np.arange(1, len(mixing) + 1)
    if np.isnan(dispersion):
        df2 = len(x) - 1 - df
        tails = np.where(df2 > 0, betaincc(df / 2, np.maximum(df2, 1) / 2, statistic), 1.0)
    else:
        tails = chdtrc(df, statistic)
    return {"statistic": statistic, "p_value": min(1.0, mixing @ tails * (1 if direction else 2))}


def shuffled_test(
    x: Floats,
    total: Floats,
    weight: Floats,
    family: str,
    direction: int,
    dispersion: float,
    totals: Floats,
    weights: Floats,
) -> dict[str, Any]:
    """Count the shuffles, one in each row of `totals`, that show as strong a trend as the data.
    `weights` has a row for each as well, or one for all."""
    gain, statistic = _observed(x, total, weight, family, direction, dispersion)
    first = level_starts(x)
    if len(first) < len(x):
        totals, weights = sums(totals, first), sums(weights, first)
    weights = np.broadcast_to(weights, totals.shape)
    batch, as_strong = max(1, BATCH_CELLS // len(first)), 0
    for start in range(0, len(totals), batch):
        part = totals[start : start + batch], weights[start : start + batch]
        gains = [_gains(*part, family, sign) for sign in ([direction] if direction else [1, -1])]
        as_strong += int((np.max(gains, axis=0) >= gain * (1 - 1e-9)).sum())
    return {"statistic": statistic, "as_strong": as_strong if gain else len(totals)}


def _gains(totals: Floats, weights: Floats, family: str, sign: int) -> Any:
    starts = blocks_of_rows(totals, weights, sign)
    row = starts // totals.shape[1]
    total, weight = sums(totals.ravel(), starts), sums(weights.ravel(), starts)
    mean = np.bincount(row, total) / np.bincount(row, weight)
    return np.bincount(row, explained(total, weight, mean[row], family))
