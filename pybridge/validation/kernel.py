"""The Python side of the validation twin. The R side is r_reference/validate.R.

Each measure is returned as its value and its variance, on the scale that `NORMAL_SCALES` names.
A measure that is left out does not exist. With `weights` or `patient` the variances are robust.
With `paired`, a list of thresholds, `influence` has each patient's influence (stats/sampling.py) on
the AUC, the Brier score and the net benefit at those, and if the variances are robust on every
other measure too. Differences are computed from it, whatever the measures are.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pybridge.bridge.twin import Twin
from pybridge.core.types import Floats, Integers
from pybridge.stats.auc import auc_and_variance, split
from pybridge.stats.deviance import binomial_deviances
from pybridge.stats.link import expit, logit
from pybridge.stats.sampling import Sampling, auc_influence, sum_of_squares
from pybridge.stats.sums import remaining_sum, running_sum
from pybridge.validation.calibration import (
    PROFILED,
    calibration_influence,
    calibration_intercept,
    calibration_line,
    profile_intervals,
)
from pybridge.validation.calibration_curve import (
    SMOOTHERS,
    isotonic_curve,
    local_curve,
    spline_curve,
)
from pybridge.validation.val_prob import val_prob_statistics

NORMAL_SCALES = {
    "auc": "auc",
    "oe_ratio": "log",
    "calibration_intercept": "identity",
    "calibration_slope": "identity",
    "recalibration_intercept": "identity",
    "brier": "share",
    "scaled_brier": "explained",
    "r2_cox_snell": "explained",
    "r2_nagelkerke": "explained",
}


@dataclass(frozen=True)
class Measures:
    """What a kernel returns. `scales` names the normal scale of each measure that has a variance.
    The `main` ones are shown side by side and compared between groups, and the `paired` ones, like
    net benefit, are compared between models."""

    scales: Mapping[str, str]
    main: tuple[str, ...]
    paired: tuple[str, ...]


BINARY = Measures(
    NORMAL_SCALES,
    main=("auc", "oe_ratio", "calibration_intercept", "calibration_slope", "brier"),
    paired=("auc", "brier"),
)


def _validate_score(
    y: Floats,
    score: Floats,
    scale: str,
    thresholds: Floats,
    level: float,
    curve: str,
    normals: Floats,
    interval: str = "wald",
    val_prob: bool = False,
    weights: Floats | None = None,
    patient: Integers | None = None,
    paired: Floats | None = None,
) -> dict[str, Any]:
    """`scale` says what `score` holds: a "risk", its "logit", or a "score" that only ranks."""
    sampling, influence = Sampling(len(y), weights, patient), dict[str, Floats]()
    found: dict[str, Any] = {} if paired is None else {"influence": influence}
    if 0 < y.sum() < len(y) and sampling.is_simple and paired is None:
        found["auc"] = auc_and_variance(*split(y, score))
    elif 0 < y.sum() < len(y):
        area, influence["auc"] = auc_influence(y, score, sampling)
        found["auc"] = area, sum_of_squares(influence["auc"])
    if scale == "score":
        return found
    risk, eta = (score, logit(score)) if scale == "risk" else (expit(score), score)
    intercept, se = calibration_intercept(y, eta, weights)
    found["calibration_intercept"] = intercept, se**2
    found["recalibration_intercept"], found["calibration_slope"] = calibration_line(y, eta, weights)
    found["observed"], found["expected"] = sampling.mean(y), len(y) * sampling.mean(risk)
    found["impossible"] = ((1 - 2 * y) * eta == np.inf).sum()
    found["net_benefit"] = _net_benefit(y, risk, thresholds, sampling)
    found |= _accuracy(y, risk, eta, sampling, influence)
    estimates = np.array([found[name] for name in PROFILED])
    if not sampling.is_simple:
        influence |= calibration_influence(y, eta, estimates[:, 0], sampling)
        found |= {name: (found[name][0], sum_of_squares(each)) for name, each in influence.items()}
    if paired is not None:
        influence["net_benefit"] = np.array(
            [sampling.influence(_gains(y, risk, t)) for t in paired]
        )
    if interval == "profile":
        found["profile"] = profile_intervals(y, eta, estimates, level)
    if val_prob:
        found["val_prob"] = val_prob_statistics(y, risk)
    if curve in SMOOTHERS:
        return found | local_curve(y, eta, risk, curve)
    if curve == "isotonic":
        return found | isotonic_curve(y, eta, risk, sampling)
    return found | spline_curve(y, eta, level, normals, sampling)


@np.errstate(all="ignore")  # Risks of 0 and 1 can make a measure infinite or undefined.
def _accuracy(
    y: Floats, risk: Floats, eta: Floats, sampling: Sampling, influence: dict[str, Floats]
) -> dict[str, Any]:
    """O:E, the Brier score and the three shares of variation explained; `influence` gets theirs."""
    rate, expected, squares = sampling.mean(y), sampling.mean(risk), (risk - y) ** 2
    brier, influence["brier"] = sampling.mean(squares), sampling.influence(squares)
    found: dict[str, Any] = {
        "brier": (brier, sum_of_squares(influence["brier"])),
        "oe_ratio": (rate / expected, (1 - rate) / (len(y) * rate) if rate else math.nan),
    }
    if rate and not sampling.is_simple:
        # By convention the events expected are fixed, but weights only estimate them.
        of_expected = 0.0 if sampling.weights is None else risk / expected
        influence["oe_ratio"] = sampling.influence(y / rate - of_expected)
    if not 0 < y.sum() < len(y):
        return found

    def explained(name: str, unexplained: float, on_its_log: Floats) -> None:
        found[name] = 1 - unexplained, math.nan
        if 0 < unexplained < math.inf:
            each = sampling.influence(-on_its_log)
            found[name] = 1 - unexplained, sum_of_squares(each)
            influence.update({} if sampling.is_simple else {name: each})

    variance = rate * (1 - rate)
    explained("scaled_brier", brier / variance, squares / brier - y * ((1 - 2 * rate) / variance))
    of_nonevent, of_event = binomial_deviances(np.array([0.0, 1.0]), logit(rate))
    own, null = binomial_deviances(y, eta), of_nonevent + y * (of_event - of_nonevent)
    mean, null_mean = sampling.mean(own), sampling.mean(null)
    explained("r2_cox_snell", np.exp(mean - null_mean), own - null)
    on_its_log = null / np.expm1(-null_mean) - own / np.expm1(-mean)
    explained("r2_nagelkerke", np.expm1(mean) / np.expm1(null_mean), on_its_log)
    return found


def _gains(y: Floats, risk: Floats, threshold: float) -> Floats:
    """A true positive gains 1, and a false one loses the threshold's odds."""
    return (y - threshold) / (1 - threshold) * (risk >= threshold)


def _net_benefit(y: Floats, risk: Floats, thresholds: Floats, sampling: Sampling) -> Floats:
    """A row of net benefits and a row of their variances, with a column for each threshold."""
    if not sampling.is_simple:
        return _robust_net_benefit(y, risk, thresholds, sampling)
    true, false = (
        (len(risks) - np.sort(risks).searchsorted(thresholds)) / len(y) for risks in split(y, risk)
    )
    odds = thresholds / (1 - thresholds)
    # In this form, rounding cannot make the variance of the gains negative.
    variance = true * (1 - true) + odds**2 * false * (1 - false) + 2 * odds * true * false
    return np.array([true - odds * false, variance / len(y)])


def _robust_net_benefit(y: Floats, risk: Floats, thresholds: Floats, sampling: Sampling) -> Floats:
    """As the threshold falls, each row in turn joins its patient's true or false positives. What
    it adds to their squares and products gives the variances at all thresholds in one pass."""
    n, size = len(y), len(thresholds) + 1
    passed = thresholds.searchsorted(risk, "right")
    weights = np.ones(n) if sampling.weights is None else sampling.weights
    own = np.array([weights * y, weights * (1 - y)])
    before, whole = np.zeros((2, n)), weights
    if sampling.patient is not None:
        order = (sampling.patient * size - passed).argsort()
        own, passed, patient = own.take(order, 1), passed.take(order), sampling.patient.take(order)
        so_far, starts = running_sum(own), np.append(0, np.bincount(patient).cumsum())
        before = so_far[:, :-1] - so_far.take(starts.take(patient), 1)
        whole = sampling.totals(np.ones(n)).take(patient)
    added = *own, *(own * whole), *(own * (own + 2 * before)), (own * before[::-1]).sum(axis=0)
    sums = remaining_sum(np.array([np.bincount(passed, each, size) for each in added]))[:, 1:-1]
    odds = thresholds / (1 - thresholds)
    mean = (sums[0] - odds * sums[1]) / n
    squares = sums[4] + odds**2 * sums[5] + mean**2 * (own.sum(axis=0) @ whole)
    variance = squares - 2 * odds * sums[6] - 2 * mean * (sums[2] - odds * sums[3])
    variance[variance <= 1e-12 * squares] = 0  # It is only rounding error.
    return np.array([mean, variance * sampling.scale**2])


VALIDATION = {
    "spline": Twin(_validate_score, "validate_score", ("pROC",)),
    "isotonic": Twin(_validate_score, "validate_score", ("pROC", "isotone"), ("numpy", "scipy")),
    "lowess": Twin(_validate_score, "validate_score", ("pROC",)),
    "loess": Twin(_validate_score, "validate_score", ("pROC",), ("numpy", "scipy")),
}


def with_rms(twin: Twin) -> Twin:
    """The twin for a validation that includes the statistics of `val.prob`."""
    return replace(twin, r_packages=(*twin.r_packages, "rms"))
