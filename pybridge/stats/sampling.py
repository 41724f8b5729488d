"""Sandwich variances, for rows that have sampling weights or that belong to the same patients.

An estimate's *influence* has an entry for each patient: that patient's share of its error. The sum
of the squares is its variance, and the sum of the products of two is their covariance. The R twins
are in r_reference/sampling.R.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pybridge.core.types import Floats, Integers, Mask
from pybridge.stats.auc import both_placements, split
from pybridge.stats.link import expit


@dataclass(frozen=True, eq=False)
class Sampling:
    """How `n` rows were drawn. `weights` have a mean of 1, and `patient` numbers the patients from
    0 without gaps. With neither, the rows are a simple random sample.

    >>> twice = Sampling(4, patient=np.array([0, 0, 1, 1]))
    >>> round(twice.variance(np.array([1.0, 1, 3, 3])), 9)  # As for the two values 1 and 3.
    1.0
    """

    n: int
    weights: Floats | None = None
    patient: Integers | None = None

    @property
    def is_simple(self) -> bool:
        return self.weights is None and self.patient is None

    @cached_property
    def patients(self) -> int:
        return self.n if self.patient is None else int(self.patient.max()) + 1

    @cached_property
    def scale(self) -> float:
        """What turns a patient's total of deviations from a mean into the influence on it."""
        return _correction(self.patients) / self.n

    def weights_of(self, rows: Mask | slice | Integers) -> Floats | None:
        return None if self.weights is None else self.weights[rows]

    def mean(self, values: Floats) -> float:
        total: Any = values.sum() if self.weights is None else self.weights @ values
        return total / self.n  # A NumPy number, which a caller may divide by even if it is 0.

    def totals(self, values: Floats) -> Floats:
        """The weighted sum over each patient's rows."""
        weighted = values if self.weights is None else values * self.weights
        if self.patient is None:
            return weighted
        return np.bincount(self.patient, weighted).astype(float, copy=False)

    def effective_size(self, rows: Floats) -> float:
        """Kish's number of equally weighted patients that the rows marked 1 are worth."""
        totals = self.totals(rows)
        return float(totals.sum() ** 2 / (totals @ totals or 1))

    def influence(self, values: Floats) -> Floats:
        """The influence on the mean of `values`."""
        totals = self.totals(values - self.mean(values))
        return np.multiply(totals, self.scale, out=totals)

    def variance(self, values: Floats) -> float:
        """The variance of the mean of `values`."""
        return sum_of_squares(self.influence(values))


def _correction(patients: int) -> float:
    """The factor that turns a variance's divisor from n into n − 1."""
    return math.sqrt(patients / (patients - 1)) if patients > 1 else math.nan


def sum_of_squares(influence: Floats) -> float:
    """A variance, which is 0 if it is only rounding error."""
    variance = float(influence @ influence)
    return 0.0 if variance <= 1e-24 else variance


def auc_influence(y: Floats, score: Floats, sampling: Sampling) -> tuple[float, Floats]:
    """The AUC and its influence. In a simple sample the variance is DeLong's."""
    is_event, shares = y == 1, np.empty(len(y))
    weights = () if sampling.weights is None else split(y, sampling.weights)
    of_cases, of_controls = both_placements(*split(y, score), *weights)
    for own, beaten in ((~is_event, 1 - of_controls), (is_event, of_cases)):
        centred = beaten - beaten[0]  # So that equal placements give exactly zero.
        shift = np.average(centred, weights=sampling.weights_of(own))
        totals = sampling.totals(own * 1.0)
        shares[own] = (centred - shift) * (_correction(int((totals > 0).sum())) / totals.sum())
    return float(beaten[0] + shift), sampling.totals(shares)


def logistic_influence(x: Floats, y: Floats, fitted: Floats, sampling: Sampling) -> Floats:
    """A row for each coefficient of a logistic fit with these `fitted` log odds. A row of `x` that
    is all 0 was not in the fit. The covariance is that of `sandwich::vcovCL(type = "HC0")`."""
    risk = expit(fitted)
    spread = risk * expit(-fitted) * (1.0 if sampling.weights is None else sampling.weights)
    scores = np.array([sampling.totals(column * (y - risk)) for column in x.T])
    return np.linalg.inv((x.T * spread) @ x) @ scores * _correction(sampling.patients)
