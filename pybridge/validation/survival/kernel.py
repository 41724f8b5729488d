"""The Python side of the twin that validates at a horizon. The R side is validate_survival.R.

It returns what validation/kernel.py describes. `y` has the times and the statuses. If nobody is
followed to the horizon, only `expected` is returned.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from pybridge.bridge.twin import Twin
from pybridge.core.progress import track
from pybridge.core.types import Floats, Integers
from pybridge.stats.censoring import FollowUp
from pybridge.stats.link import cloglog, inverse_cloglog, logit
from pybridge.stats.sampling import Sampling, sum_of_squares
from pybridge.validation.calibration_curve import SMOOTHERS, isotonic_curve, local_curve
from pybridge.validation.kernel import Measures
from pybridge.validation.survival.calibration import NEARLY_ALL, HazardFit, pseudo_regression
from pybridge.validation.survival.discrimination import (
    Ranking,
    auc_at_horizon,
    concordances,
    harrell_c,
)
from pybridge.validation.survival.net_benefit import benefit_at, benefits, is_defined

AT_HORIZON = Measures(
    {
        "auc": "auc",
        "harrell_c": "auc",
        "uno_c": "auc",
        "oe_ratio": "log",
        "calibration_intercept": "identity",
        "calibration_slope": "identity",
        "brier": "share",
        "scaled_brier": "explained",
    },
    main=("auc", "harrell_c", "oe_ratio", "calibration_intercept", "calibration_slope", "brier"),
    paired=("auc", "harrell_c", "uno_c", "brier"),
)


class _Found:
    """The kernel's output, and if `is_paired` the influence on each measure."""

    def __init__(self, sampling: Sampling, is_paired: bool) -> None:
        self.sampling, self.is_paired = sampling, is_paired
        self.values: dict[str, Any] = {}
        self.influence: dict[str, Floats] = {}

    def add(self, name: str, value: float, derivative: Floats, is_mean: bool = False) -> None:
        """As in R's packages, only the variance of a mean has the divisor n − 1."""
        sampling = self.sampling
        each = (
            sampling.influence(derivative) if is_mean else sampling.totals(derivative) / sampling.n
        )
        self.values[name] = value, sum_of_squares(each)
        if self.is_paired:
            self.influence[name] = each


def _validate_at_horizon(
    y: Floats,
    score: Floats,
    scale: str,
    horizon: float,
    has_competing: bool,
    thresholds: Floats,
    level: float,
    curve: str,
    normals: Floats,
    weights: Floats | None = None,
    patient: Integers | None = None,
    paired: Floats | None = None,
) -> dict[str, Any]:
    """`scale` says what `score` holds: a "risk", its "cloglog", or a "score" that only ranks.
    The bootstrap for optimism passes the `curve` "none", and of a score needs only Harrell's C."""
    cut = FollowUp(y, horizon, weights)
    score = score[cut.order]
    order = score.argsort()
    sampling = Sampling(
        cut.n,
        None if weights is None else cut.weights,
        None if patient is None else patient[cut.order],
    )
    found, is_followed = _Found(sampling, paired is not None), cut.is_followed.any()
    if is_followed and cut.is_case.any():
        ranking = Ranking.of(score, cut.is_case, order)
        if (scale, curve) == ("score", "none"):
            return {"harrell_c": (harrell_c(cut, ranking), math.nan)}
        if area := auc_at_horizon(cut, ranking):
            found.add("auc", *area, is_mean=True)
        for name, each in concordances(cut, ranking).items():
            found.add(name, *each)
    if is_followed:
        found.values["observed"] = cut.risk
    if scale != "score":
        risk, eta = (score, cloglog(score)) if scale == "risk" else (inverse_cloglog(score), score)
        found.values["expected"] = cut.n * sampling.mean(risk)
        if is_followed:
            _accuracy(found, cut, risk, has_competing)
            _net_benefit(found, cut, risk, order, thresholds, paired)
            _calibration(found, cut, risk, eta, has_competing, curve, level, normals)
    if paired is not None:
        found.values["influence"] = {
            name: cut.in_given_order(each) if patient is None else each
            for name, each in found.influence.items()
        }
    return found.values


@np.errstate(all="ignore")  # Risks that are all 0 make O:E infinite or undefined.
def _accuracy(found: _Found, cut: FollowUp, risk: Floats, has_competing: bool) -> None:
    sampling, (observed, of_observed) = found.sampling, cut.overall
    squares = (risk - cut.is_case) ** 2 * cut.inverse_weights
    brier, of_brier = sampling.mean(squares), cut.with_censoring(squares)
    found.add("brier", brier, of_brier, is_mean=True)
    expected = sampling.mean(risk)
    # By convention the mean risk is fixed, but weights only estimate it.
    of_expected = risk / expected - 1 if cut.is_weighted else 0.0
    found.add("oe_ratio", observed / expected, of_observed / observed - of_expected)
    if observed and sampling.is_simple and not has_competing:  # As McLernon et al. (2023) give it.
        found.values["oe_ratio"] = observed / expected, 1 / np.count_nonzero(cut.is_case)
    if (null := observed * (1 - observed)) > 1e-12:
        on_its_log = of_brier / brier - of_observed * ((1 - 2 * observed) / null)
        found.add("scaled_brier", 1 - brier / null, -on_its_log, is_mean=True)


def _net_benefit(
    found: _Found,
    cut: FollowUp,
    risk: Floats,
    order: Integers,
    thresholds: Floats,
    paired: Floats | None,
) -> None:
    sampling = found.sampling

    def at(threshold: float) -> tuple[float, Floats]:
        value, derivative = benefit_at(cut, risk, threshold)
        return value, sampling.totals(derivative) / cut.n

    if sampling.is_simple:
        table = benefits(cut, risk, order, thresholds)
    else:
        cuts = track(thresholds, len(thresholds), "Net benefit")
        table = np.array([(value, sum_of_squares(each)) for value, each in map(at, cuts)]).T
    found.values["net_benefit"] = np.where(is_defined(cut, risk, thresholds), table, math.nan)
    if paired is not None:
        influence = np.array([at(threshold)[1] for threshold in paired])
        influence[~is_defined(cut, risk, paired)] = math.nan
        found.influence["net_benefit"] = influence


def _calibration(
    found: _Found,
    cut: FollowUp,
    risk: Floats,
    eta: Floats,
    has_competing: bool,
    curve: str,
    level: float,
    normals: Floats,
) -> None:
    sampling, values, finite = found.sampling, found.values, np.isfinite(eta)
    is_wrong = ~finite & ~cut.is_censored & (cut.is_case != (eta > 0))
    values["impossible"] = np.count_nonzero(is_wrong)
    if curve in SMOOTHERS:
        values |= local_curve(cut.pseudo_values, logit(risk), risk, curve)
    elif curve == "isotonic":
        values |= isotonic_curve(cut.pseudo_values, logit(risk), risk, sampling)
    if not cut.is_case[finite].any():
        return
    hazards = HazardFit(cut, eta, finite, has_competing)
    if curve == "spline" and cut.risk < NEARLY_ALL:
        values |= hazards.curve(eta, risk, sampling, level, normals)
    if values["impossible"]:
        return
    if intercept := pseudo_regression(cut, eta, finite, has_slope=False):
        found.add("calibration_intercept", intercept[0][0], intercept[1][0])
    if has_competing and (line := pseudo_regression(cut, eta, finite, has_slope=True)):
        found.add("calibration_slope", line[0][1], line[1][1])
        influence = np.array([sampling.totals(each) for each in line[1]]) / cut.n
        gap = line[0] - (0, 1)
        values["joint_test"] = gap @ np.linalg.pinv(influence @ influence.T) @ gap
    elif not has_competing and (slope := hazards.slope(sampling)):
        values["calibration_slope"] = slope[:2]
        if slope[2] is not None:
            found.add("calibration_slope", slope[0], slope[2])


_TWIN = Twin(
    _validate_at_horizon,
    "validate_at_horizon",
    ("survival", "prodlim", "riskRegression", "geepack", "cmprsk"),
)
VALIDATION_AT_HORIZON = {
    "spline": _TWIN,
    "isotonic": replace(
        _TWIN, r_packages=(*_TWIN.r_packages, "isotone"), python_packages=("numpy", "scipy")
    ),
    "lowess": _TWIN,
    "loess": replace(_TWIN, python_packages=("numpy", "scipy")),
}
