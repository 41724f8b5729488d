"""Any family with a free intercept for each centre. Its R twin is by_centre.R."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from pybridge.core.types import Floats, Integers
from pybridge.fitting.family import Family, Fit, Likelihood


@dataclass(frozen=True, eq=False, kw_only=True)
class ByCentre(Family):
    """The likelihood of `plain`, maximised over the intercepts of the `centres`, which are numbered
    from 0 and each have both classes. A fit's intercept is their mean over the rows.

    A tuning fold may hold all of a centre's events, so `subset` drops the intercepts. Solvers that
    tune are given columns that are centred within the centres, which those hardly affect.
    """

    plain: Family = field(repr=False)
    centres: Integers

    @property
    def has_intercept(self) -> bool:  # type: ignore[override]
        return self.plain.has_intercept

    @cached_property
    def indicators(self) -> Floats:
        marks = self.centres[:, None] == np.arange(1, self.centres.max() + 1)
        return marks - np.average(marks, axis=0, weights=self.weights)

    def _own(self, x: Floats) -> Integers:
        """The places of the intercept and of x among all the coefficients."""
        return np.append(0, 1 + self.indicators.shape[1] + np.arange(x.shape[1]))

    def fit(self, x: Floats, offset: Floats | None = None) -> Fit:
        fit, own = self.plain.fit(np.hstack([self.indicators, x]), offset), self._own(x)
        return fit._replace(
            coef=fit.coef[own],
            covariance=fit.covariance[np.ix_(own, own)],
            aliased=fit.aliased[own],
            direction=None if fit.direction is None else fit.direction[own],
        )

    def robust_variances(
        self, x: Floats, offset: Floats | None, fit: Fit, patients: Integers
    ) -> Floats:
        both = np.hstack([self.indicators, x])
        whole = self.plain.fit(both, offset)
        return self.plain.robust_variances(both, offset, whole, patients)[self._own(x)]

    def deviance(self, eta: Floats) -> Floats:
        return np.apply_along_axis(
            lambda one: self.plain.fit(self.indicators, one).deviance, -1, eta
        )

    def residuals(self, eta: Floats) -> Floats:
        return self.at(eta).residuals()

    def at(self, eta: Floats) -> Likelihood:
        coef = self.plain.fit(self.indicators, eta).coef
        return self.plain.at(eta + coef[0] + self.indicators @ coef[1:])

    def with_unpenalised(self) -> tuple[Family, Floats]:
        return self.plain, self.indicators

    def subset(self, rows: Any) -> Any:
        return self.plain.subset(rows)
