"""The calibration intercept and slope on plain arrays, with Wald standard errors
and profile-likelihood intervals.

`y` holds 0 and 1, and `eta` is the linear predictor, with no NaN. A value that does not exist is
NaN. The R twins, of the same names after `validate_`, are in r_reference/calibration.R.
"""

import math
from functools import cache, partial

import numpy as np

from pybridge.core.types import Floats
from pybridge.fitting.binomial.irls import fit_logistic, with_intercept
from pybridge.stats.deviance import binomial_deviances
from pybridge.stats.estimates import normal_quantile
from pybridge.stats.link import expit
from pybridge.stats.sampling import Sampling, logistic_influence

# With larger offsets glm's iterations oscillate, and where they stop depends on its clipping of the
# risks. Newton steps then take the fit on to the maximum.
_MAX_GLM_OFFSET = 20
PROFILED = ("calibration_intercept", "calibration_slope", "recalibration_intercept")


def calibration_intercept(
    y: Floats, eta: Floats, weights: Floats | None = None
) -> tuple[float, float]:
    """The intercept with the slope fixed at 1 (calibration in the large), and its standard error.

    >>> y, eta = np.array([0.0, 1, 0, 1]), np.array([0.0, 0.5, 1.5, 2.0])
    >>> round(calibration_intercept(y, eta)[0], 6)
    -1.0
    """
    y, eta, weights = _informative(y, eta, weights)
    if not 0 < y.sum() < len(y):
        return math.nan, math.nan
    fit = fit_logistic(np.ones((len(y), 1)), y, eta, weights)
    intercept = fit.coef.item()
    if np.abs(eta).max() <= _MAX_GLM_OFFSET:
        return intercept, math.sqrt(fit.covariance.item())
    w = np.ones(len(y)) if weights is None else weights
    for _ in range(2):
        information = float(w * expit(intercept + eta) @ expit(-intercept - eta))
        if not information > 1e-20:  # The likelihood is numerically flat.
            return math.nan, math.nan
        intercept += float(w @ (y - expit(intercept + eta))) / information
    return intercept, 1 / math.sqrt(information)


def calibration_slope(y: Floats, eta: Floats) -> tuple[float, float]:
    """The slope of a fit with its own free intercept, and its standard error."""
    slope, variance = calibration_line(y, eta)[1].tolist()
    return slope, math.sqrt(variance)


def calibration_line(y: Floats, eta: Floats, weights: Floats | None = None) -> Floats:
    """The intercept and the slope fitted together, each as a row of value and variance."""
    y, eta, weights = _informative(y, eta, weights)
    if 0 < y.sum() < len(y):
        fit = fit_logistic(with_intercept(eta), y, weights=weights)
        if not fit.aliased.any():
            return np.column_stack([fit.coef, fit.covariance.diagonal()])
    return np.full((2, 2), np.nan)


def calibration_influence(
    y: Floats, eta: Floats, estimates: Floats, sampling: Sampling
) -> dict[str, Floats]:
    """The influence on those of `PROFILED` that exist, given their values."""
    intercept, slope, own_intercept = estimates
    is_finite = np.isfinite(eta)
    x, found = np.array([is_finite, np.where(is_finite, eta, 0)]).T, {}
    if not math.isnan(intercept):
        (found["calibration_intercept"],) = logistic_influence(
            x[:, :1], y, intercept + x[:, 1], sampling
        )
    if not math.isnan(slope):
        line = logistic_influence(x, y, own_intercept + slope * x[:, 1], sampling)
        found["recalibration_intercept"], found["calibration_slope"] = line
    return found


def profile_intervals(y: Floats, eta: Floats, estimates: Floats, level: float) -> Floats:
    """The limits at which the deviance has risen by the χ² quantile, with a row for each of
    `PROFILED`. `estimates` has their values and variances."""
    from scipy.optimize import brentq

    y, eta, _ = _informative(y, eta, None)
    ones, z = np.ones((len(y), 1)), normal_quantile(level)
    profiles = [
        lambda intercept: binomial_deviances(y, intercept + eta).sum(),
        lambda slope: fit_logistic(ones, y, slope * eta).deviance,
        lambda intercept: fit_logistic(eta[:, None], y, intercept * ones[:, 0]).deviance,
    ]

    profile = cache(lambda k, value: profiles[k](value))  # The search asks for its ends again.

    def excess(k: int, least: float, value: float) -> float:
        """The root of the rise is nearly linear, so the search takes few steps."""
        return math.sqrt(max(profile(k, value) - least, 0)) - z

    limits = np.full((3, 2), np.nan)
    for k in np.flatnonzero(estimates[:, 1] > 0).tolist():
        value, se = estimates[k, 0], math.sqrt(estimates[k, 1])
        beyond = partial(excess, k, profile(k, value))
        for end, sign in enumerate((-1, 1)):
            trials = value + sign * z * se * 1.2 * 2.0 ** np.arange(12)
            if (far := next((at for at in trials if beyond(at) > 0), None)) is not None:
                limits[k, end] = brentq(beyond, value, far, xtol=1e-9 * se)
    return limits


def _informative(
    y: Floats, eta: Floats, weights: Floats | None
) -> tuple[Floats, Floats, Floats | None]:
    """A risk of 0 or 1 that came true adds nothing to the likelihood. One that did not makes the
    likelihood 0 whatever is fitted, so that no estimate exists."""
    certain = np.isinf(eta)
    if not certain.any():
        return y, eta, weights
    kept = ~certain & np.array_equal(y[certain], eta[certain] > 0)
    return y[kept], eta[kept], None if weights is None else weights[kept]
