"""Pooling tied rows into levels, and adjacent violators into blocks."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pybridge.core.types import Floats

Starts = NDArray[np.intp]
# Means that differ by less than this share of their size differ only by rounding.
ROUNDING = 1e-13


@dataclass(frozen=True)
class Levels:
    """The distinct values of x in order, with the sums over each and where its rows start."""

    x: Floats
    total: Floats
    weight: Floats
    size: Floats
    first_row: Starts

    @property
    def mean(self) -> float:
        return float(self.total.sum() / self.weight.sum())


def pool_ties(x: Floats, total: Floats, weight: Floats, size: Floats) -> Levels:
    """The levels of rows that are sorted by x."""
    first = level_starts(x)
    if len(first) == len(x):
        return Levels(x, total, weight, size, first)
    return Levels(x[first], sums(total, first), sums(weight, first), sums(size, first), first)


def level_starts(x: NDArray[Any]) -> Starts:
    return np.concatenate([[True], x[1:] != x[:-1]]).nonzero()[0]


def sums(values: Floats, starts: Starts) -> Floats:
    """The sums of the runs that begin at `starts`, along the last axis."""
    return np.add.reduceat(values, starts, axis=-1)


def blocks(total: Floats, weight: Floats, sign: int) -> Starts:
    """Where each level set of the isotonic fit starts; `sign` is 1 for rising, −1 for falling."""
    from scipy.optimize import isotonic_regression

    fit = isotonic_regression(total / weight, weights=weight, increasing=sign > 0)
    starts = fit.blocks[:-1]
    weights = sums(weight, starts)
    means, scale = sums(total, starts) / weights, sums(np.abs(total), starts) / weights
    differs = sign * (means[1:] - means[:-1]) > ROUNDING * np.maximum(scale[1:], scale[:-1])
    return starts[np.concatenate([[True], differs])]


def blocks_of_rows(total: Floats, weight: Floats, sign: int) -> Starts:
    """The level sets of every row of a matrix, as positions in the flattened matrix."""
    from scipy.optimize import isotonic_regression

    # Each row is shifted above the last, so that no block spans two rows and one call fits all.
    means = sign * total / weight
    means -= means.min()
    means += np.arange(len(means))[:, None] * (2 * means.max() or 1.0)
    weights = np.broadcast_to(weight, means.shape).ravel()
    return isotonic_regression(means.ravel(), weights=weights).blocks[:-1]


def explained(total: Any, weight: Any, mean: Any, family: str) -> Floats:
    """The fall in deviance when runs of rows get their own means in place of the common `mean`."""
    from scipy.special import kl_div

    if family == "normal":
        return (total - weight * mean) ** 2 / weight
    gain = kl_div(total, weight * mean)
    if family == "binomial":
        gain += kl_div(np.maximum(weight - total, 0), weight * np.maximum(1 - mean, 0))
    return 2 * gain


def best_direction(levels: Levels, family: str, direction: int) -> tuple[int, Starts]:
    """The sign and blocks of the fit. Direction 0 takes the better fit."""
    if direction:
        return direction, blocks(levels.total, levels.weight, direction)
    rising, falling = (blocks(levels.total, levels.weight, sign) for sign in (1, -1))
    falls = gain_of(levels, falling, family) > gain_of(levels, rising, family) * (1 + 1e-9)
    return (-1, falling) if falls else (1, rising)


def gain_of(levels: Levels, starts: Starts, family: str) -> float:
    """The fall in deviance from one mean to these groups."""
    total, weight = sums(levels.total, starts), sums(levels.weight, starts)
    return float(explained(total, weight, levels.mean, family).sum()) if len(starts) > 1 else 0.0
