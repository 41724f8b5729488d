"""The one logistic solver: iteratively reweighted least squares, stopped as R's glm stops."""

from dataclasses import dataclass

import numpy as np

from pybridge.core.data import Floats, Mask
from pybridge.core.link import expit

MAX_STEPS = 25


@dataclass(frozen=True)
class LogisticFit:
    """`coef` has one value per column, 0 where `aliased`. If not `exists`, do not use it."""

    coef: Floats
    covariance: Floats
    deviance: float
    aliased: Mask
    exists: bool


def fit_logistic(x: Floats, y: Floats, offset: Floats | None = None) -> LogisticFit:
    """Fit y on the columns of x, which holds the column of ones if an intercept is wanted."""
    shift = 0.0 if offset is None else offset
    eta = np.log(3.0) * (2 * y - 1)
    previous = 2 * len(y) * np.log(4 / 3)
    for _ in range(MAX_STEPS):
        risk = expit(eta)
        weight = risk * (1 - risk)
        information = x.T @ (x * weight[:, None])
        coef = np.linalg.solve(information, x.T @ (weight * (eta - shift) + y - risk))
        eta = x @ coef + shift
        deviance = 2 * float(np.sum(np.logaddexp(0, eta) - y * eta))
        converged = abs(deviance - previous) < 1e-8 * (abs(deviance) + 0.1)
        if converged:
            break
        previous = deviance
    aliased = np.zeros(x.shape[1], dtype=bool)
    return LogisticFit(coef, np.linalg.inv(information).astype(float), deviance, aliased, converged)
