"""Calibration curves, and how far the predicted risks lie from them (ICI, E50 and E90).

A curve is returned as `curve`, whose rows are a grid of risks, the observed log odds at each and
their variance; `distances`, with the rows ICI, E50 and E90 and the columns estimate, se, lower and
upper; and for a spline `knots`, which is 4, or 2 for a line; and for lowess and loess `emax`, the
largest distance. What does not exist is left out. The R twins are in
r_reference/calibration_curve.R.
"""

import math
from typing import Any

import numpy as np

from pybridge.core.types import Floats, Mask
from pybridge.fitting.binomial.irls import fit_logistic
from pybridge.stats.deviance import binomial_deviances
from pybridge.stats.link import expit, logit
from pybridge.stats.quantiles import quantiles
from pybridge.stats.sampling import Sampling, logistic_influence
from pybridge.validation.local_regression import loess, lowess

GRID_POINTS = 101
SMOOTHERS = {"lowess": lowess, "loess": loess}
_SIMULATED_ROWS = 100
# A spline with larger log odds at a knot nearly separates the classes, and is numerically unstable.
_MAX_LOG_ODDS = 500
_TERTILES = np.arange(4) / 3


def isotonic_curve(y: Floats, eta: Floats, risk: Floats, sampling: Sampling) -> dict[str, Any]:
    """The binomial isotonic fit: a step function, for which no band is offered."""
    from scipy.optimize import isotonic_regression

    weights, finite = sampling.weights, np.isfinite(eta)
    distinct, rank = np.unique(eta, return_inverse=True)
    counts, events = np.bincount(rank, weights), y if weights is None else y * weights
    steps = isotonic_regression(np.bincount(rank, events) / counts, weights=counts).x.clip(0, 1)
    found = {"distances": np.full((3, 4), np.nan)}
    found["distances"][:, 0] = summarize(np.abs(steps[rank] - risk), weights)
    if finite.any():
        risks, at = _grid(*in_order(eta[finite], sampling.weights_of(finite)))
        # A rounded risk may equal a grid point, and rounding must not put it on the step below.
        observed = steps[distinct.searchsorted(at + 1e-9, "right") - 1]
        found["curve"] = np.array([risks, logit(observed), risks * np.nan])
    return found


def local_curve(y: Floats, eta: Floats, risk: Floats, smoother: str) -> dict[str, Any]:
    """A local regression of the outcome on the risk, for which no band is offered.

    It can pass 0 or 1. The curve is cut there, but the distances are not, as in published scripts.
    """
    order = risk.argsort()
    y, risk = y.take(order), risk.take(order)
    if not 0 < y.sum() < len(y) or (smooth := SMOOTHERS[smoother](risk, y)) is None:
        return {}
    gaps = np.abs(smooth(risk) - risk)
    found = {"distances": np.full((3, 4), np.nan), "emax": gaps.max()}
    found["distances"][:, 0] = summarize(gaps)
    if len(ordered := np.sort(eta.compress(np.isfinite(eta)))):
        risks = _grid(ordered)[0]
        found["curve"] = np.array([risks, logit(smooth(risks).clip(0, 1)), risks * np.nan])
    return found


def spline_curve(
    y: Floats, eta: Floats, level: float, normals: Floats, sampling: Sampling
) -> dict[str, Any]:
    """A logistic fit on a natural cubic spline of `eta`, or on a line if that fit does not exist.

    The distances' intervals come from curves simulated with the standard `normals` (draws × 4).
    """
    finite = np.isfinite(eta)
    fitted_y, fitted_eta = (y, eta) if finite.all() else (y[finite], eta[finite])
    if not 0 < fitted_y.sum() < len(fitted_y):
        return {}
    weights = sampling.weights_of(finite)
    ordered = in_order(fitted_eta, weights)
    for knots in _candidate_knots(*ordered):
        spline = Spline(knots)
        fit = fit_logistic(x := spline.basis(fitted_eta), fitted_y, weights=weights)
        nearly_separates = len(knots) > 2 and np.abs(fit.coef).max() > _MAX_LOG_ODDS
        if not fit.exists or fit.aliased.any() or nearly_separates:
            continue
        covariance = (
            fit.covariance if sampling.is_simple else _sandwich(x, y, finite, fit.coef, sampling)
        )
        if covariance is not None:
            break
    else:
        return {}

    risks, at = _grid(*ordered)
    basis = spline.basis(at)
    curve = np.array([risks, basis @ fit.coef, np.vecdot(basis @ covariance, basis).clip(0)])

    def distances(etas: Floats, coef: Floats, weights: Floats | None = None) -> Floats:
        """The three distances over these rows, for one curve or a row of `coef` for each."""
        observed = expit(coef @ spline.basis(np.where(np.isinf(etas), 0, etas)).T)
        for end in np.unique(etas[np.isinf(etas)]):  # Risks of 0 and 1 get their observed rate.
            rows = eta == end
            observed[..., etas == end] = np.average(y[rows], weights=sampling.weights_of(rows))
        return summarize(np.abs(observed - expit(etas)), weights)

    estimates = distances(eta, fit.coef, sampling.weights)
    typical = typical_values(*(ordered if finite.all() else in_order(eta, sampling.weights)))
    noise = normals[:, : len(knots)] @ np.linalg.cholesky(covariance).T
    simulated = distances(typical, np.vstack([fit.coef, fit.coef + noise]))
    if sampling.is_simple:
        test = float(binomial_deviances(fitted_y, fitted_eta).sum()) - fit.deviance
    else:  # The likelihood ratio does not hold, so the test is Wald's.
        test = float((fit.coef - knots) @ np.linalg.solve(covariance, fit.coef - knots))
    table = distance_table(estimates, simulated, test, len(knots), level)
    return {"curve": curve, "distances": table, "knots": len(knots)}


def distance_table(
    estimates: Floats, simulated: Floats, test: float, df: int, level: float
) -> Floats:
    """`simulated` has a column for the fitted curve, and then one for each simulated curve.

    Noise alone makes a distance positive, so the lower limit takes the wider half-interval, and is
    0 unless the χ² statistic `test` rejects perfect calibration.
    """
    shifts = np.sort(simulated[:, 1:] - simulated[:, :1])
    down, up = quantiles(shifts, [(1 - level) / 2, (1 + level) / 2]).T
    lower = (estimates - np.maximum(-down, up)).clip(0) * (chi_square_tail(test, df) < 1 - level)
    upper = (estimates + up.clip(0)).clip(0, 1)
    return np.column_stack([estimates, shifts.std(axis=1, ddof=1), lower, upper])


def chi_square_tail(statistic: float, df: int) -> float:
    """The P value, without the import time of SciPy.

    >>> [round(chi_square_tail(*each), 4) for each in ((5.9915, 2), (14.067, 7))]
    [0.05, 0.05]
    """
    half = min(max(float(statistic), 0.0), 2000.0) / 2
    terms = (half ** (k / 2) / math.gamma(k / 2 + 1) for k in range(df % 2, df, 2))
    return df % 2 * math.erfc(math.sqrt(half)) + math.exp(-half) * sum(terms)


def _sandwich(
    x: Floats, y: Floats, finite: Mask, coef: Floats, sampling: Sampling
) -> Floats | None:
    """The robust covariance of a fit to the `finite` rows; None if too few patients support it."""
    whole = np.zeros((len(y), len(coef)))
    whole[finite] = x
    influence = logistic_influence(whole, y, whole @ coef, sampling)
    if sampling.patients <= len(coef):
        return None
    return covariance if is_supported(covariance := influence @ influence.T) else None


def is_supported(covariance: Floats) -> bool:
    spreads = np.linalg.eigvalsh(covariance)
    return spreads[0] > 1e-10 * max(spreads[-1], 1)


def in_order(values: Floats, weights: Floats | None) -> tuple[Floats, Floats | None]:
    if weights is None:
        return np.sort(values), None
    order = values.argsort()
    return values[order], weights[order]


def typical_values(ordered: Floats, weights: Floats | None) -> Floats:
    """Evenly spaced order statistics, which stand for all the rows in the simulation."""
    size = min(len(ordered), _SIMULATED_ROWS)
    places = 2 * np.arange(size) + 1
    if weights is None:
        return ordered[places * len(ordered) // (2 * size)]
    return ordered[weights.cumsum().searchsorted(places * weights.sum() / (2 * size) + 1e-7)]


def _candidate_knots(ordered: Floats, weights: Floats | None) -> list[Floats]:
    """The sets of knots to try: the extremes and tertiles, and then the extremes alone.

    If ties make two knots equal, the tertiles are those of the distinct values.
    """
    ends = ordered[[0, -1]]
    if ends[1] - ends[0] <= 1e-9 * np.abs(ends).max():
        return []
    knots = quantiles(ordered, _TERTILES, weights)
    if np.diff(knots).min() <= 1e-6 * (ends[1] - ends[0]):
        knots = quantiles(np.unique(ordered), _TERTILES)
    return [knots, ends] if np.diff(knots).min() > 1e-6 * (ends[1] - ends[0]) else [ends]


class Spline:
    """Natural cubic splines whose coefficients are their values at the knots."""

    def __init__(self, knots: Floats) -> None:
        self.origin, self.range = knots[0], knots[-1] - knots[0]
        self.knots = (knots - self.origin) / self.range
        self.from_values = np.linalg.inv(self._powers(self.knots))

    def basis(self, eta: Floats) -> Floats:
        return (self.from_values @ self._powers((eta - self.origin) / self.range)).T

    def _powers(self, u: Floats) -> Floats:
        """The truncated power basis, which is linear beyond the boundary knots."""
        rows = np.empty((len(self.knots), len(u)))
        rows[0], rows[1] = 1.0, u
        inside, ends = np.minimum(u, 1), 1 - self.knots

        def cube(k: int) -> Floats:
            beyond = inside - self.knots[k]
            np.maximum(beyond, 0, out=beyond)
            return beyond * beyond * beyond * (1 / ends[k])

        last = cube(-2)
        for k, row in enumerate(rows[2:]):
            np.subtract(cube(k), last, out=row)
        if u.max() > 1:
            rows[2:] += 3 * (self.knots[-2] - self.knots[:-2, None]) * np.maximum(u - 1, 0)
        return rows


def _grid(ordered: Floats, weights: Floats | None = None) -> tuple[Floats, Floats]:
    """Evenly spaced risks from the 1st to the 99th percentile, and their logits."""
    ends = quantiles(ordered, [0.01, 0.99], weights)
    risks = np.linspace(expit(ends[0]), expit(ends[1]), GRID_POINTS)
    at = logit(risks).clip(*ends)
    at[[0, -1]] = ends
    return risks, at


def summarize(gaps: Floats, weights: Floats | None = None) -> Floats:
    """The mean, median and 90th percentile over the last axis, stacked along a new first axis."""
    if weights is not None:
        ordered, ranked = in_order(gaps, weights)
        return np.array(
            [np.average(gaps, weights=weights), *quantiles(ordered, [0.5, 0.9], ranked)]
        )
    gaps.sort()
    return np.array([gaps.mean(axis=-1), *quantiles(gaps, [0.5, 0.9]).T])
