"""What the solvers need to know about a kind of outcome.

Coefficients always start with the intercept; a family that has none holds it at 0. A case weight
of k is the same as k copies of the row.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from pybridge.core.types import Floats, Integers, Mask

# What a solver returns: `exists` and, if that is true, `coef` and whatever else it found.
Solution = dict[str, Any]
NO_ESTIMATE: Solution = {"exists": False}


class Likelihood(Protocol):
    """A family's likelihood at one linear predictor. `rows` are terms × patients."""

    @property
    def deviance(self) -> float: ...

    def residuals(self) -> Floats: ...

    def information(self, rows: Floats) -> Floats: ...


class Fit(NamedTuple):
    """A maximum likelihood fit. `coef` is 0, and `covariance` NaN, where a column is `aliased`.

    If not `exists`, the estimates are NaN, and the likelihood is unbounded along `direction`.
    """

    coef: Floats
    covariance: Floats
    deviance: float
    aliased: Mask
    exists: bool
    direction: Floats | None = None


class Refit(NamedTuple):
    """One of many fits on neighbouring sets of terms. It `is_plain` if plain Newton steps found it,
    which shows that it is well conditioned."""

    coef: Floats
    deviance: float
    covariance: Floats
    is_plain: bool = False


@dataclass(frozen=True, eq=False)
class Family(ABC):
    """The likelihood of the outcomes `y`, whose rows may have positive case `weights`."""

    y: Floats
    weights: Floats | None = None
    has_intercept = True

    @abstractmethod
    def fit(self, x: Floats, offset: Floats | None = None) -> Fit:
        """Maximum likelihood on the intercept and the columns of x."""

    @abstractmethod
    def deviance(self, eta: Floats) -> Floats:
        """The deviance at a linear predictor, or at each row of a matrix of them."""

    @abstractmethod
    def residuals(self, eta: Floats) -> Floats:
        """The derivative of the log likelihood by each row's linear predictor."""

    @abstractmethod
    def at(self, eta: Floats) -> Likelihood:
        """The deviance and its derivatives at one linear predictor."""

    def information(self, rows: Floats, eta: Floats) -> Floats:
        """The observed information of `rows` (terms × patients) at a linear predictor."""
        return self.at(eta).information(rows)

    def subset(self, rows: Any) -> Self:
        weights = None if self.weights is None else self.weights[rows]
        return type(self)(self.y[rows], weights)

    @property
    def size(self) -> float:
        """The number of rows, or their total weight."""
        return len(self.y) if self.weights is None else float(self.weights.sum())

    def weighted(self, values: Floats) -> Floats:
        """Values along the last axis, each times its row's weight."""
        return values if self.weights is None else values * self.weights

    def null_coef(self, n_terms: int) -> Floats:
        """The coefficients of the model without slopes."""
        return np.append(self.fit(np.empty((len(self.y), 0))).coef, np.zeros(n_terms))

    def refit(self, rows: Floats, terms: Integers, start: Floats | None = None) -> Refit | None:
        """The fit on some of `rows` (terms × patients, the first all ones), or None if it does not
        exist. From a `start`, a family may do it faster, and converge further than R does."""
        fit = self.fit(rows[terms[1:]].T)
        return Refit(fit.coef, fit.deviance, fit.covariance) if fit.exists else None

    def fit_each(
        self, base: Floats, added: Floats, start: Floats | None = None
    ) -> Iterator[Refit | None]:
        """`refit` on the rows of `base` and each one of the `added` rows. A `start` is for the
        `base` alone."""
        return (self.refit(np.vstack([base, row]), np.arange(len(base) + 1)) for row in added)

    def scores(self, x: Floats, eta: Floats) -> Floats:
        """Each row's share of the score, with a row for the intercept and for each column of x."""
        return np.vstack([np.ones(len(x)), x.T]) * self.residuals(eta)

    def robust_variances(
        self, x: Floats, offset: Floats | None, fit: Fit, patients: Integers
    ) -> Floats:
        """The diagonal of `sandwich::vcovCL(type = "HC0")`, which takes weights as sampling's."""
        eta = fit.coef[0] + x @ fit.coef[1:] + (0.0 if offset is None else offset)
        totals = np.array([np.bincount(patients, row) for row in self.scores(x, eta)])
        influence, count = np.nan_to_num(fit.covariance) @ totals, len(np.unique(patients))
        variances = (influence**2).sum(axis=1) * (count / (count - 1) if count > 1 else np.nan)
        return np.where(fit.aliased, np.nan, variances)

    def with_unpenalised(self) -> tuple["Family", Floats | None]:
        """The family to which penalties apply, and any columns that it must fit without one."""
        return self, None

    def saturated_deviance(self) -> float:
        return 0.0

    def ends_path(self, explained: Floats) -> Mask:
        """Where glmnet would end a path, given the share of deviance explained at each penalty."""
        ends = np.zeros(explained.shape, dtype=bool)
        ends[4:] = (explained[4:] - explained[3:-1] < 1e-5) | (explained[4:] > 0.999)
        return ends

    def held_out_deviance(self, x: Floats, held: Integers, coefs: Floats) -> Floats:
        """The loss by which a penalty is chosen: that of the `held` rows, at each of `coefs`."""
        return self.subset(held).deviance(coefs[:, 1:] @ x[held].T + coefs[:, :1])

    def least_rise(self, rows: Floats, steps: Floats, wald: Floats) -> Floats:
        """For each Newton step that removes terms, given its Wald statistic, a lower bound on the
        rise in deviance. A tight bound spares backward elimination most of its fits."""
        return np.zeros(len(wald))
