"""Whether the data contradict the monotone trend that was fitted, and how.

The rows are cut into a few bins along x. Binning keeps a monotone curve monotone, so bins that no
such curve fits are evidence against it. The likelihood ratio is referred to its distribution with
no trend, which is the least favourable monotone case (Robertson, Wright and Dykstra 1988, ch. 2).
"""

from dataclasses import dataclass

import numpy as np

from pybridge.core.types import Floats
from pybridge.isotonic_groups.intervals import pearson_dispersion
from pybridge.isotonic_groups.level_probabilities import stirling
from pybridge.isotonic_groups.observations import Observations
from pybridge.isotonic_groups.pava import (
    Levels,
    Starts,
    blocks,
    explained,
    pool_ties,
    sums,
)
from pybridge.isotonic_groups.trend_result import format_p_value

MAX_BINS = 20
LACK_OF_FIT_ALPHA, DIRECTION_ALPHA = 0.025, 0.05


@dataclass(frozen=True)
class Shape:
    """`caution` is a sentence on the misfit, or empty. `p_value` tests the lack of fit of the best
    monotone curve in either direction; it is NaN where the data are too few."""

    caution: str = ""
    p_value: float = np.nan


@dataclass(frozen=True, eq=False)
class _Bins:
    """Totals and weights divided by their dispersion, which was estimated with `df`."""

    total: Floats
    weight: Floats
    family: str
    df: float

    def misfit(self, sign: int, part: slice = slice(None)) -> float:
        """The deviance of these bins about their monotone fit."""
        total, weight = self.total[part], self.weight[part]
        starts = blocks(total, weight, sign)
        means = sums(total, starts) / sums(weight, starts)
        fitted = np.repeat(means, np.diff(starts, append=len(total)))
        return float(explained(total, weight, fitted, self.family).sum())

    def misfit_of_turn(self, first_sign: int) -> float:
        """The deviance about the best curve that starts in this direction and turns once."""
        return min(
            self.misfit(first_sign, slice(turn)) + self.misfit(-first_sign, slice(turn, None))
            for turn in range(1, len(self.total))
        )

    def tail(self, deviance: float, chances: Floats) -> float:
        """The p-value of a deviance that has 1, 2, … degrees of freedom with these chances."""
        from scipy.special import chdtrc, fdtrc

        df, deviance = np.arange(1, len(chances) + 1), max(deviance, 0)
        tails = chdtrc(df, deviance) if np.isinf(self.df) else fdtrc(df, self.df, deviance / df)
        return float(chances @ tails) if deviance > 1e-9 else 1.0


def check_shape(data: Observations, direction: int, measure: str) -> Shape:
    """`direction` is the one that was asked for, and `measure` is such as "mean of stay"."""
    order = np.argsort(data.x)
    total, weight = data.total[order], data.weight[order]
    size = np.ones(len(total)) if data.family == "normal" else weight
    levels = pool_ties(data.x[order], total, weight, size)
    name, lack_of_fit = data.axis.name, np.nan
    if (bins := _bins(data, levels, total, weight)) is not None:
        # Bins have similar weights, so the chances of 1, 2, … distinct values are Stirling's.
        chances = stirling(len(bins.total))
        misfit, sign = min((bins.misfit(sign), sign) for sign in (1, -1))
        lack_of_fit = bins.tail(misfit, chances[-2::-1])
        if lack_of_fit < LACK_OF_FIT_ALPHA:
            caution = (
                f"The {measure} is not monotone in {name} (lack of fit, "
                f"{format_p_value(lack_of_fit)}): {_turns(bins, misfit)}."
            )
            return Shape(caution, lack_of_fit)
        mean = bins.total.sum() / bins.weight.sum()
        gain = explained(bins.total, bins.weight, mean, data.family).sum() - misfit
        if sign == -direction and 2 * bins.tail(gain, chances[1:]) < DIRECTION_ALPHA:
            return Shape(_other_direction(f"The {measure}", name, direction), lack_of_fit)
    is_flat = direction and len(blocks(levels.total, levels.weight, direction)) == 1
    if is_flat and len(blocks(levels.total, levels.weight, -direction)) > 1:
        return Shape(_other_direction(f"If anything, the {measure}", name, direction), lack_of_fit)
    return Shape("", lack_of_fit)


def _turns(bins: _Bins, monotone_misfit: float) -> str:
    misfit, first_sign = min((bins.misfit_of_turn(sign), sign) for sign in (-1, 1))
    if misfit > monotone_misfit / 2:
        return "it changes direction more than once"
    shape = "falls, then rises, in a U" if first_sign < 0 else "rises, then falls, in an inverted U"
    return f"it {shape} shape. Fit each side of the turn apart"


def _other_direction(subject: str, name: str, asked: int) -> str:
    way, fitted, option = (
        ("falls", "a rising", "increasing=False (--direction decreasing)")
        if asked > 0
        else ("rises", "a falling", "increasing=True (--direction increasing)")
    )
    return f"{subject} {way} with {name}, but {fitted} trend was fitted: try {option}."


def _bins(data: Observations, levels: Levels, total: Floats, weight: Floats) -> _Bins | None:
    """The bins of rows that are sorted by x, or None if their noise cannot be estimated."""
    starts = _bin_starts(data, levels)
    if len(starts) < 2:
        return None
    rows = levels.first_row[starts]
    how = "known" if data.dispersion == "known" else "estimated"
    phi = pearson_dispersion(total, weight, rows, len(rows), data.family, how)
    scale, df = phi.by_group, phi.df
    if data.dispersion == "checked":  # Counts vary at least as much as their family says.
        scale, df = np.fmax(scale, 1), df if phi.pooled > 1 else np.inf
    if np.isnan(df):
        return None
    return _Bins(sums(total, rows) / scale, sums(weight, rows) / scale, data.family, df)


def _bin_starts(data: Observations, levels: Levels) -> Starts:
    """The first level of each bin. More rows, or for counts more events, allow more bins."""
    information: float = len(data.x)
    if data.family != "normal":
        events = levels.total.sum()
        information = (
            min(events, levels.weight.sum() - events) if data.family == "binomial" else events
        )
    count = int(np.clip(1.2 * np.cbrt(information), 3, MAX_BINS))
    is_known = data.family == "normal" and data.dispersion == "known"
    if len(levels.x) <= (MAX_BINS if is_known else count * 3 // 2):
        return np.arange(len(levels.x))
    middles = (np.cumsum(levels.size) - levels.size / 2) / levels.size.sum()
    return np.unique((middles * count).astype(int), return_index=True)[1]
