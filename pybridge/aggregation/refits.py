"""Logistic fits on changing subsets of the same terms, each started from a neighbouring fit."""

from dataclasses import dataclass

import numpy as np

from pybridge.aggregation.compiled import newton
from pybridge.core.data import Floats
from pybridge.core.logistic import fit_logistic


@dataclass(frozen=True)
class Refit:
    """A fit has the upper triangle of its `information` if it was easy, else the `inverse`."""

    coef: Floats
    deviance: float
    information: Floats | None = None
    inverse: Floats | None = None

    @property
    def covariance(self) -> Floats:
        if self.information is None:
            assert self.inverse is not None
            return self.inverse
        order = np.arange(len(self.coef))
        is_upper = order[:, None] < order
        return np.linalg.inv(np.where(is_upper, self.information, self.information.T))


def refit(signed: Floats, terms: np.ndarray, start: Floats) -> Refit | None:
    """The fit on these rows of `signed`, or None if it does not exist.

    The compiled steps take the easy fits. Every other verdict is the logistic solver's.
    """
    coef, information = start.copy(), np.empty((len(terms), len(terms)))
    deviance = newton(signed, terms, coef, information)
    if deviance >= 0:
        return Refit(coef, deviance, information)
    fit = fit_logistic(signed[terms].T, np.ones(signed.shape[1]))
    return Refit(fit.coef, fit.deviance, inverse=fit.covariance) if fit.exists else None
