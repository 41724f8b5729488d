"""The partial likelihood at one linear predictor, its derivatives, and its maximum."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pybridge.core.types import Floats
from pybridge.fitting.survival.risk_sets import RiskSets
from pybridge.stats.sums import add_at

# The largest log relative hazard is moved here, which leaves room on both sides of exp.
TOP = 300.0
BLOCK = 6000  # NumPy copies a block of much shorter rows before it multiplies.
# Rows of a matrix are taken together while they fit the processor's cache.
MAX_CELLS = 25_000
MAX_QUASI_STEPS = 25
MAX_STEPS = 100
MAX_HALVINGS = 40


class PartialLikelihood:
    """`risks` are the rows' weighted relative hazards, `totals` their sums over each event's risk
    set, and `jumps` the baseline hazard's step for each event; all at the linear predictor `shift`.
    Designs are `rows`: terms × patients. For the deviance alone, `eta` may have several rows."""

    def __init__(self, sets: RiskSets, weights: Floats | None, eta: Floats) -> None:
        self.sets, self.eta = sets, eta
        self.shift = eta.max(axis=-1, keepdims=True) - TOP
        self.risks = eta - self.shift
        np.exp(self.risks, out=self.risks)
        if weights is not None:
            self.risks *= weights
        self.totals = sets.sums(self.risks)
        with np.errstate(all="ignore"):  # A step that is too long shows as a deviance of NaN.
            self.jumps = sets.factor_weights / self.totals
            # The constant is removed term by term, or it would cost the sum its last digits.
            logs = np.log(self.totals) - TOP
            own = eta.take(sets.events, -1) - (self.shift + TOP)
            deviance = 2 * (logs @ sets.factor_weights - own @ sets.event_weights)
            is_finite = np.isfinite(deviance + self.jumps.sum(axis=-1))
            self.deviance: Any = np.where(is_finite, deviance, np.nan)[()]

    def residuals(self, scale: Floats | None = None) -> Floats:
        """Weighted martingale residuals. `scale` multiplies each event's part of the likelihood."""
        sets = self.sets
        residuals = sets.spread(-self.jumps if scale is None else -self.jumps * scale)
        residuals *= self.risks
        observed = sets.event_weights if scale is None else sets.event_weights * scale
        np.add.at(residuals, sets.events, observed)
        return residuals

    def means(self, rows: Floats) -> Floats:
        """Each term's mean over each event's risk set."""
        means = np.empty((len(rows), len(self.totals)))
        for some in few_at_a_time(*rows.shape):
            np.divide(self.sets.sums(rows[some] * self.risks), self.totals, out=means[some])
        return means

    def information(self, rows: Floats) -> Floats:
        return self.informations(rows, [1.0])[0]

    def informations(self, rows: Floats, scales: Sequence[Floats | float]) -> list[Floats]:
        """The information under each `scale` of the events, as in `residuals`."""
        sets, means = self.sets, self.means(rows)
        return [
            _products(rows, self.risks * sets.spread(self.jumps * scale))
            - _products(means, sets.factor_weights * scale)
            for scale in scales
        ]

    def score_residuals(self, rows: Floats) -> Floats:
        """Each patient's weighted part of the score, as terms × patients."""
        sets, means, parts = self.sets, self.means(rows), rows * self.residuals()
        for some in few_at_a_time(*rows.shape):
            parts[some] += self.risks * sets.spread(means[some] * self.jumps)
        add_at(parts, sets.events, -sets.event_weights * sets.tie_means(means))
        sets.add_censoring(parts, rows, means, self.risks, self.jumps)
        return parts


def few_at_a_time(count: int, length: int) -> list[slice]:
    size = max(MAX_CELLS // length, 1)
    return [slice(first, first + size) for first in range(0, count, size)]


def _products(rows: Floats, weights: Floats) -> Floats:
    """Weighted cross-products, in blocks that stay in the processor's cache."""
    total = np.zeros((len(rows), len(rows)))
    for first in range(0, len(weights), BLOCK):
        block = rows[:, first : first + BLOCK]
        total += (block * weights[first : first + BLOCK]) @ block.T
    return total


def maximise(
    at: Callable[[Floats], PartialLikelihood], rows: Floats, offset: Floats
) -> tuple[Floats, Floats | None, PartialLikelihood]:
    """The estimate on orthonormal, centred `rows`, its inverse information and the likelihood; or
    a direction in which the likelihood rises for ever, and None.

    BFGS steps cost two products with the design, so they come first, and Newton's confirm the end.
    Where the likelihood is monotone, Newton's steps gain nothing and yet stay long.
    """
    coef, here = np.zeros(len(rows)), at(offset)
    events = here.sets.event_weights.sum()
    score, inverse = rows @ here.residuals(), np.eye(len(rows)) * len(offset) / events
    is_exact, step, enough = False, coef, 1e-8
    for count in range(MAX_STEPS):
        is_exact |= count == MAX_QUASI_STEPS or score @ inverse @ score < 1e-15 * events
        if is_exact:
            try:
                root = np.linalg.inv(np.linalg.cholesky(here.information(rows)))
            except np.linalg.LinAlgError:
                return step, None, here
            inverse = root.T @ root
        step = inverse @ score
        change = step @ rows
        length = change.max() - change.min()
        if is_exact and length < enough:
            return coef + step, inverse, here
        if is_exact and length < 1e-6:  # The information is one step behind, so take one more.
            enough = 1e-6
        if is_exact and length > 0.5 and step @ score < 1e-11 * events:
            return step, None, here
        # A leap into a flat region would leave no information to come back by.
        size = 1.0 if length < 5 else min(1.0, (5 + np.ptp(here.eta)) / length)
        for _ in range(MAX_HALVINGS):
            trial = at(here.eta + (change if size == 1 else size * change))
            if trial.deviance <= here.deviance + 1e-11 * events:
                break
            size /= 2
        else:
            if is_exact:
                break
            is_exact = True
            continue
        step, here, previous = size * step, trial, score
        coef, score = coef + step, rows @ here.residuals()
        if (curvature := step @ (fall := previous - score)) > 0:
            projection = np.eye(len(rows)) - step[:, None] * (fall / curvature)
            inverse = projection @ inverse @ projection.T + step[:, None] * (step / curvature)
    return coef, None, here
