"""The Bayesian regressions of chained equations, fitted to a batch of imputations at once.

Arrays have the imputation on their first axis and the rows on their last. The rows are in the
order of their centres, whose intercepts are absorbed, so that many centres cost no more than one.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pybridge.core.types import Floats, Integers, Mask
from pybridge.stats.link import expit
from pybridge.stats.sums import running_sum

# The precision of the normal prior on each standardised slope. It is worth half a row, and keeps
# the draws finite under collinearity and perfect prediction.
RIDGE = 0.5
BLOCK_ROWS = 6000  # So many rows of the predictors stay in the processor's cache.
MAX_STEPS, MAX_STEP_SIZE = 40, 2.0
# With fewer rows than this in a class for each slope, the normal approximation is poor.
MIN_ROWS_PER_SLOPE = 20


class Coefficients(NamedTuple):
    slopes: Floats
    centres: Floats


class Sums(NamedTuple):
    """The predictors' products, and their sums in each centre, over some rows."""

    gram: Floats
    cross: Floats

    @classmethod
    def of(cls, z: Floats, starts: Integers) -> "Sums":
        gram = z @ z.transpose(0, 2, 1)
        if len(starts) == 1:
            return cls(gram, gram[..., :1])
        return cls(gram, np.diff(running_sum(z)[..., np.append(starts, z.shape[2])]))

    def plus(self, other: "Sums", times: int = 1) -> "Sums":
        return Sums(self.gram + times * other.gram, self.cross + times * other.cross)


@dataclass(frozen=True)
class Regression:
    """`z` holds every predictor, the constant first, and `used` picks those of this regression.
    It is fitted to the rows that are `known`. Each centre begins at one of `starts`."""

    z: Floats
    used: Integers
    known: Mask
    starts: Integers
    rng: np.random.Generator

    def draw_scores(self, k: int, sums: Sums) -> Floats:
        """Every row's prediction of predictor k, under a draw from the posterior. `sums` are those
        over the known rows."""
        gradient, squares = Coefficients(sums.gram[:, k], sums.cross[:, k]), sums.gram[0, k, k]
        precision = _centre_precision(sums.cross[0, 0].round(), sums.cross[0, k], squares)
        system = _NormalEquations(self, sums, precision)
        fit = system.solve(gradient)
        residual = (squares - _inner(fit, gradient)).clip(min=0)
        sigma = np.sqrt(residual / self.rng.chisquare(np.count_nonzero(self.known), len(self.z)))
        return self._predict(self._lend_centres(_add(fit, system.noise(), sigma[:, None])))

    def draw_log_odds(
        self, is_level: Mask, start: Coefficients | None
    ) -> tuple[Floats, Coefficients]:
        """Every row's log odds under a draw from the posterior, and the posterior's mode."""
        y = (is_level & self.known).astype(float)
        n_known, count = np.count_nonzero(self.known), y.sum()
        share = count / n_known
        counts, sums = (np.add.reduceat(each, self.starts, dtype=float) for each in (self.known, y))
        precision = _centre_precision(counts, sums, count) * share * (1 - share)
        if start is None:
            batch, width, _ = self.z.shape
            start = Coefficients(np.zeros((batch, width)), np.zeros((batch, len(self.starts))))
            start.slopes[:, 0] = np.log(share / (1 - share))
        mode, system = self._find_mode(y, start, precision)
        eta = self._predict(self._lend_centres(_add(mode, system.noise())))
        smaller = min(count, n_known - count)
        if smaller < MIN_ROWS_PER_SLOPE * len(self.used):
            # Noise in the slopes makes a rare class commoner, so its expected count is drawn apart.
            sign = 1 if smaller == count else -1
            deviates = self.rng.standard_normal(len(eta))
            wanted = np.log(smaller) + deviates * np.sqrt(system.total_weight) / smaller
            wanted = np.minimum(wanted, np.log(n_known - 0.5))
            for _ in range(4):
                risk = expit(sign * eta) * self.known
                expected = risk.sum(axis=1) + 1e-9
                slope = (1 - (risk * risk).sum(axis=1) / expected).clip(min=0.2)
                eta += (sign * (wanted - np.log(expected)) / slope)[:, None]
        return eta, mode

    def _find_mode(
        self, y: Floats, fit: Coefficients, precision: float
    ) -> tuple[Coefficients, "_NormalEquations"]:
        """Newton's method, until the next step would be small beside the posterior's spread."""
        limit, previous = np.full(len(self.z), MAX_STEP_SIZE), np.full(len(self.z), np.inf)
        for _ in range(MAX_STEPS):
            risk = expit(self._predict(fit)) * self.known
            sums = _weighted_sums(self.z, risk * (1 - risk), self.starts)
            system = _NormalEquations(self, sums, precision)
            prior = Coefficients(fit.slopes * _slope_precisions(self), fit.centres * precision)
            gradient = _add(self._gradient(y - risk), prior, -1.0)
            step = system.solve(gradient)
            decrement = _inner(step, gradient)
            limit = np.where(decrement > previous, limit / 2, limit)
            size = np.maximum(*(np.abs(part).max(axis=1) for part in step))
            fit, previous = _add(fit, step, (limit / np.maximum(size, limit))[:, None]), decrement
            if (decrement < 0.02 + 0.15 * np.sqrt(system.total_weight)).all():
                break
        return fit, system

    def _gradient(self, residuals: Floats) -> Coefficients:
        by_centre = np.add.reduceat(residuals, self.starts, axis=1)
        return Coefficients((self.z @ residuals[..., None])[..., 0], by_centre)

    def _predict(self, fit: Coefficients) -> Floats:
        eta = (fit.slopes[:, None] @ self.z)[:, 0]
        if len(self.starts) > 1:
            eta += np.repeat(fit.centres, np.diff(self.starts, append=len(self.known)), axis=1)
        return eta

    def _lend_centres(self, fit: Coefficients) -> Coefficients:
        """A centre with no known row takes the intercept of another in each imputation, so that
        the imputations vary as much as the centres do."""
        if not (has_rows := np.logical_or.reduceat(self.known, self.starts)).all():
            shape = len(self.z), np.count_nonzero(~has_rows)
            lenders = self.rng.choice(np.flatnonzero(has_rows), shape)
            fit.centres[:, ~has_rows] = np.take_along_axis(fit.centres, lenders, axis=1)
        return fit


class _NormalEquations:
    """The penalised information matrix. Its block for the centres is diagonal, and is swept out."""

    def __init__(self, regression: Regression, sums: Sums, precision: float) -> None:
        used = regression.used
        gram, cross = sums.gram[:, used[:, None], used], sums.cross[:, used]
        self.regression, self.total_weight = regression, gram[:, 0, 0]
        self.diagonal = cross[:, 0] + precision
        self.ratios = cross / self.diagonal[:, None]
        penalty = np.diag(_slope_precisions(regression)[used])
        self.matrix = gram + penalty - self.ratios @ cross.transpose(0, 2, 1)

    def solve(self, gradient: Coefficients) -> Coefficients:
        slopes = gradient.slopes[:, self.regression.used, None]
        swept = slopes - self.ratios @ gradient.centres[..., None]
        return self._complete(np.linalg.solve(self.matrix, swept), gradient.centres / self.diagonal)

    def noise(self) -> Coefficients:
        """A normal draw whose covariance is the inverse of the matrix."""
        rng, upper = self.regression.rng, np.linalg.cholesky(self.matrix).transpose(0, 2, 1)
        slopes = np.linalg.solve(upper, rng.standard_normal((*upper.shape[:2], 1)))
        return self._complete(slopes, rng.standard_normal(self.diagonal.shape) / self.diagonal**0.5)

    def _complete(self, solved: np.ndarray, centres: Floats) -> Coefficients:
        slopes = np.zeros(self.regression.z.shape[:2])
        slopes[:, self.regression.used] = solved[..., 0]
        return Coefficients(slopes, centres - (solved * self.ratios).sum(axis=1))


def _centre_precision(counts: Floats, sums: Floats, squares: float) -> float:
    """How many rows the prior on a centre's intercept is worth: the variance within centres over
    that between them. It comes from each centre's count and sum, and the sum of squares."""
    if len(counts) == 1:
        return 1e12
    counts, sums = counts[counts > 0], sums[counts > 0]
    within = (squares - sums @ (sums / counts)) / max(counts.sum() - len(counts), 1)
    between = np.var(sums / counts, ddof=int(len(counts) > 1)) - within * np.mean(1 / counts)
    return min(max(float(within / max(between, 1e-9)), 0.1), 20)


def _weighted_sums(z: Floats, weights: Floats, starts: Integers) -> Sums:
    batch, width, n = z.shape
    gram, cross = np.zeros((batch, width, width)), np.zeros((batch, width, len(starts)))
    for first in range(0, n, BLOCK_ROWS):
        rows = slice(first, first + BLOCK_ROWS)
        weighted = z[..., rows] * weights[:, None, rows]
        gram += weighted @ z[..., rows].transpose(0, 2, 1)
        if len(starts) > 1:
            centres = slice(starts.searchsorted(first, "right") - 1, starts.searchsorted(rows.stop))
            within = (starts[centres] - first).clip(min=0)
            cross[..., centres] += np.add.reduceat(weighted, within, axis=2)
    return Sums(gram, cross if len(starts) > 1 else gram[..., :1])


def _slope_precisions(regression: Regression) -> Floats:
    """The constant's prior is all but flat."""
    precisions = np.full(regression.z.shape[1], RIDGE)
    precisions[0] = 1e-4
    return precisions


def _add(a: Coefficients, b: Coefficients, times: Floats | float = 1.0) -> Coefficients:
    return Coefficients(a.slopes + times * b.slopes, a.centres + times * b.centres)


def _inner(a: Coefficients, b: Coefficients) -> Floats:
    return (a.slopes * b.slopes).sum(axis=1) + (a.centres * b.centres).sum(axis=1)
