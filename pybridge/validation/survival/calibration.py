"""Calibration at a horizon. `eta` is the complementary log-log of the predicted risks, in the order
of the follow-up, and is finite in the `rows` that are fitted."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from pybridge.core.types import Floats, Mask
from pybridge.fitting.family import Fit
from pybridge.fitting.survival.family import Cox, FineGray
from pybridge.stats.censoring import FollowUp
from pybridge.stats.link import cloglog, inverse_cloglog
from pybridge.stats.quantiles import quantiles
from pybridge.stats.sampling import Sampling
from pybridge.validation.calibration_curve import (
    GRID_POINTS,
    Spline,
    distance_table,
    in_order,
    is_supported,
    summarize,
    typical_values,
)

MAX_STEPS = 100
# A curve whose log hazards lie further apart nearly separates the events from the others.
MAX_SPREAD = 100
# A risk above this is 1 but for rounding, and has no complementary log-log.
NEARLY_ALL = 1 - 1e-9
# A spline needs this many events for each of its slopes, unless it has only two.
MIN_EVENTS_EACH = 10
# Harrell's three knots, as in McLernon et al. (2023), and the seven of van Geloven et al. (2022).
_KNOTS, _COMPETING_KNOTS = np.array([0.1, 0.5, 0.9]), np.arange(7) / 6


def pseudo_regression(
    cut: FollowUp, eta: Floats, rows: Mask, has_slope: bool
) -> tuple[Floats, Floats] | None:
    """The intercept, and perhaps the slope, of the pseudo-values' least-squares fit with the
    complementary log-log link, and their derivatives. Without a slope, `eta` is an offset."""
    weights, eta = cut.weights * rows, np.where(rows, eta, 0)
    x, y = np.array([np.ones(cut.n), eta][: 1 + has_slope]), cut.pseudo_values
    if not 0 < (observed := weights @ y / weights.sum()) < NEARLY_ALL:
        return None

    def at(coef: Floats) -> tuple[Floats, Floats, Floats, float]:
        hazard = np.exp(np.minimum(eta + (coef @ x if has_slope else coef[0]), 30))
        free = np.exp(-hazard)
        residuals = y - 1 + free
        return hazard, hazard * free, residuals, (weights * residuals) @ residuals

    coef = np.zeros(len(x))
    coef[0] = cloglog(observed) - np.log(weights @ np.exp(eta.clip(-700, 3)) / weights.sum())
    hazard, slope, residuals, loss = at(coef)
    for _ in range(MAX_STEPS):
        weighted = x * (weights * slope)
        expected = (weighted * slope) @ x.T
        if not np.linalg.eigvalsh(expected)[0] > 1e-12 * max(expected.trace(), 1):
            return None
        curvature = expected - (weighted * (residuals * (1 - hazard))) @ x.T
        is_convex = np.linalg.eigvalsh(curvature)[0] > 0
        step = np.linalg.solve(curvature if is_convex else expected, weighted @ residuals)
        if np.abs(step).max() < 1e-9:
            coef[1:] += 1
            return coef + step, np.linalg.inv(expected / cut.n) @ x * (rows * slope * residuals)
        step /= max(1, np.abs(step).max())
        while (trial := at(coef + step))[3] > loss * (1 + 1e-13):
            step /= 2
        coef, (hazard, slope, residuals, loss) = coef + step, trial
    return None


class _FineGray(FineGray):
    """Its fits give the inverse information, from which the curve builds a sandwich of its own."""

    _covariance = Cox._covariance


class HazardFit:
    """Cox's regression on follow-up cut at the horizon, or Fine and Gray's."""

    def __init__(self, cut: FollowUp, eta: Floats, rows: Mask, has_competing: bool) -> None:
        self.cut, self.rows = cut, slice(None) if rows.all() else rows
        self.eta, self.has_competing = eta[self.rows], has_competing
        self.weights = cut.weights[self.rows] if cut.is_weighted else None
        y = np.array([cut.step[self.rows], cut.status[self.rows]]).T
        self.family = (_FineGray if has_competing else Cox)(y, self.weights)

    def _fit(self, x: Floats, start: Floats) -> Fit | None:
        """The fit on the rows of x, if it exists. A good start spares a third of the steps."""
        fit = self.family.fit(x.T, start @ x)
        if not fit.exists or fit.aliased.any():
            return None
        return fit._replace(coef=fit.coef + np.append(0, start))

    @cached_property
    def _start(self) -> float:
        """A slope of 1, unless the risks are so extreme that the likelihood is flat there."""
        return float(np.ptp(self.eta) < 15)

    def slope(self, sampling: Sampling) -> tuple[float, float, Floats | None] | None:
        """The slope and its variance, and its derivative if the variance must be robust."""
        if not (fit := self._fit(self.eta[None], np.array([self._start]))):
            return None
        robust = None
        if not sampling.is_simple:
            robust = self.cut.n * fit.covariance[1, 1] * self._scores(self.eta[None], fit)[0]
        return fit.coef[1], fit.covariance[1, 1], robust

    def _scores(self, x: Floats, fit: Fit) -> Floats:
        """Each row's unweighted part of the score of a fit on the rows of x."""
        parts = self.family.score_residuals(x, fit.coef[1:] @ x)
        return self._in_all_rows(parts if self.weights is None else parts / self.weights)

    def _in_all_rows(self, values: Floats) -> Floats:
        """With 0 for the rows that are not fitted."""
        if isinstance(self.rows, slice):
            return values
        whole = np.zeros((*values.shape[:-1], self.cut.n))
        whole[..., self.rows] = values
        return whole

    def curve(
        self, eta: Floats, risk: Floats, sampling: Sampling, level: float, normals: Floats
    ) -> dict[str, Any]:
        """The fit on a natural cubic spline, or else on a line, as `spline_curve` returns it."""
        ordered = in_order(self.eta, self.weights)
        for knots in self._candidate_knots(*ordered):
            spline = Spline(knots)
            if found := self._on_spline(spline.basis(self.eta).T, knots, sampling):
                break
        else:
            return {}
        coef, covariance, fitted = found
        ends = quantiles(ordered[0], [0.01, 0.99], ordered[1])
        risks = np.linspace(inverse_cloglog(ends[0]), inverse_cloglog(ends[1]), GRID_POINTS)
        basis = spline.basis(cloglog(risks).clip(*ends))
        hazard = np.exp((basis @ coef).clip(-700, 5))
        on_log_odds = hazard / -np.expm1(-hazard)
        variances = np.vecdot(basis @ covariance, basis).clip(0) * on_log_odds**2
        observed = self._in_all_rows(fitted)
        for end in np.unique(eta[np.isinf(eta)]):  # Risks of 0 and 1 get their observed risk.
            observed[eta == end] = self.cut.risk_among(eta == end)[0]
        gaps, typical = np.abs(observed - risk), typical_values(*ordered)
        noise = normals[:, : len(knots)] @ np.linalg.cholesky(covariance).T
        curves = inverse_cloglog(np.vstack([coef, coef + noise]) @ spline.basis(typical).T)
        simulated = summarize(np.abs(curves - inverse_cloglog(typical)))
        wald = float((coef - knots) @ np.linalg.solve(covariance, coef - knots))
        return {
            "curve": np.array([risks, hazard + np.log(-np.expm1(-hazard)), variances]),
            "emax": gaps.max(),
            "distances": distance_table(
                summarize(gaps, sampling.weights), simulated, wald, len(knots), level
            ),
            "knots": len(knots),
        }

    def _on_spline(
        self, x: Floats, knots: Floats, sampling: Sampling
    ) -> tuple[Floats, Floats, Floats] | None:
        """The curve's complementary log-log at the knots, their covariance, and the fitted risks.

        The fitted risks average to the observed one, which gives the baseline's derivative.
        """
        fit, cut = self._fit(x[1:], self._start * (knots[1:] - knots[0])), self.cut
        if not fit or np.ptp(score := fit.coef @ x) > MAX_SPREAD:
            return None
        hazard = self.family.cumulative_hazard(score - score.mean(), np.array([cut.n_steps]))[0]
        shift = math.log(hazard) - score.mean()
        each = np.exp(np.minimum(score + shift, 30))
        fitted, weights = -np.expm1(-each), cut.weights[self.rows]
        gradient = x @ (weights * each * (1 - fitted)) / cut.n
        residuals = cut.pseudo_values[self.rows] - fitted
        baseline = self._in_all_rows(residuals - weights @ residuals / weights.sum())
        parts = np.array([sampling.totals(row) for row in (baseline, *self._scores(x[1:], fit))])
        # The coefficients' derivatives are these combinations of the parts.
        combinations = cut.n * fit.covariance
        combinations += (np.eye(len(x))[0] - gradient @ combinations) / gradient.sum()
        covariance = combinations @ (parts @ parts.T) @ combinations.T / cut.n**2
        return (fit.coef + shift, covariance, fitted) if is_supported(covariance) else None

    def _candidate_knots(self, ordered: Floats, weights: Floats | None) -> Iterator[Floats]:
        ends, events = ordered[[0, -1]], len(self.family.sets.events)
        if ends[1] - ends[0] <= 1e-9 * np.abs(ends).max():
            return
        is_rich = self.has_competing and events >= 6 * MIN_EVENTS_EACH
        for shares in [_COMPETING_KNOTS] * is_rich + [_KNOTS]:
            knots = quantiles(ordered, shares, weights)
            if np.diff(knots).min() > 1e-6 * (ends[1] - ends[0]):
                yield knots
        yield ends
