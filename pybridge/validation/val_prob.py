"""The statistics that `val.prob` of the R package rms prints, under its names."""

import math

import numpy as np

from pybridge.core.types import Floats
from pybridge.fitting.binomial.irls import fit_logistic, with_intercept
from pybridge.stats.auc import auc
from pybridge.stats.deviance import binomial_deviances
from pybridge.stats.link import logit
from pybridge.stats.quantiles import quantiles
from pybridge.validation.local_regression import lowess

STATISTICS = (
    "Dxy", "C (ROC)", "R2", "D", "D:Chi-sq", "D:p", "U", "U:Chi-sq", "U:p", "Q", "Brier",
    "Intercept", "Slope", "Emax", "E90", "Eavg", "S:z", "S:p",
)  # fmt: skip


def val_prob_statistics(y: Floats, risk: Floats) -> Floats:
    """The `STATISTICS`, which are all NaN if the calibration slope does not exist.

    As in rms, risks of exactly 0 or 1 count only in the Brier score and the distances.
    """
    uncertain = (risk > 0) & (risk < 1)
    outcome, p = y[uncertain], risk[uncertain]
    n, eta = len(p), logit(p)
    fit = fit_logistic(with_intercept(eta), outcome) if 0 < outcome.sum() < n else None
    if fit is None or not fit.exists or fit.aliased.any():
        return np.full(len(STATISTICS), np.nan)
    null, as_given = (binomial_deviances(outcome, x).sum() for x in (logit(outcome.mean()), eta))
    gain, misfit = null - as_given, max(as_given - fit.deviance, 0)
    discrimination, unreliability = (gain - 1) / n, (misfit - 2) / n
    rising = risk.take(order := risk.argsort())
    area, gaps = auc(outcome, p), np.sort(np.abs(lowess(rising, y.take(order))(rising) - rising))
    z = (outcome - p) @ (1 - 2 * p) / math.sqrt((1 - 2 * p) ** 2 @ (p * (1 - p)))
    return np.array([
        2 * area - 1, area, np.expm1(-gain / n) / math.expm1(-null / n),
        discrimination, gain, math.erfc(math.sqrt(max(gain, 0) / 2)),
        unreliability, misfit, math.exp(-misfit / 2),
        discrimination - unreliability, np.mean((risk - y) ** 2), *fit.coef,
        gaps.max(), quantiles(gaps, 0.9), gaps.mean(),
        z, math.erfc(abs(z) / math.sqrt(2)),
    ])  # fmt: skip
