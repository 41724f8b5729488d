"""What a synthesis takes from the local cohort: its moments, and an intercept."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pybridge.core.types import Floats, Mask
from pybridge.stats.link import expit, logit

BLOCK_ROWS = 4096
# A spread this small beside the mean is rounding error.
CONSTANT = 1e-12
# An eigenvalue below SINGULAR means exactly collinear terms, and is raised to FLOOR at least.
SINGULAR, FLOOR = 1e-9, 1e-2


@dataclass(frozen=True, eq=False)
class Local:
    """The moments of the terms over `n` rows. A constant term has covariances 0."""

    n: int
    mean: Floats
    covariance: Floats

    @classmethod
    def of(cls, columns: Sequence[Floats] | Floats) -> "Local":
        """From one complete array per term, such as the transpose of a data matrix."""
        n, p = len(columns[0]), len(columns)
        sums, products = np.zeros(p), np.zeros((p, p))
        for number, block in enumerate(blocks(columns)):
            if number == 0:  # Sums of squares about a point within the data lose no digits.
                origin = block.mean(axis=1)
            block -= origin[:, None]
            sums, products = sums + block.sum(axis=1), products + block @ block.T
        covariance = (products - np.outer(sums, sums / n)) / (n - 1)
        varies = covariance.diagonal() > (CONSTANT * origin) ** 2
        return cls(n, origin + sums / n, covariance * np.outer(varies, varies))

    def select(self, terms: Mask) -> "Local":
        if terms.all():  # This keeps the correlations, if they have been worked out.
            return self
        return Local(self.n, self.mean[terms], self.covariance[terms][:, terms])

    @cached_property
    def sd(self) -> Floats:
        return np.sqrt(self.covariance.diagonal())

    @cached_property
    def correlation(self) -> Floats:
        """The correlations, shrunk towards 0 by their sampling error (Schäfer and Strimmer).

        No eigenvalue is raised by more than sampling can have lowered it (Marchenko and Pastur):
        the large, opposed coefficients of age and age² must still cancel.
        """
        varies, shrunk = np.ix_(self.sd > 0, self.sd > 0), np.eye(len(self.sd))
        observed = self.covariance[varies] / np.outer(self.sd, self.sd)[varies]
        squares = observed[~np.eye(len(observed), dtype=bool)] ** 2
        noise, total = np.sum((1 - squares) ** 2) / self.n, np.sum(squares)
        if total > 0:
            values, vectors = np.linalg.eigh(observed)
            wanted = values + min(noise / total, 1) * (1 - values)
            least_ratio = max(1 - np.sqrt(len(values) / self.n), SINGULAR) ** 2
            allowed = np.minimum(wanted, values / least_ratio)
            values = np.where(values > SINGULAR, allowed, np.maximum(wanted, FLOOR))
            shrunk[varies] = vectors * values @ vectors.T
        return shrunk

    @property
    def exclusive(self) -> Mask:
        """The pairs of terms whose product is 0 in every row, such as the levels of a category."""
        products = np.outer(self.mean, self.mean)
        # Stacked imputations have more rows than `n`, so the divisor of the covariance is a range.
        share = self.covariance / np.where(products > 0, -products, np.nan)
        return (share > 1 - SINGULAR) & (share < self.n / (self.n - 1) + SINGULAR)

    def score_variances(self, slopes: Floats) -> Floats:
        """The variance of the score of each column of `slopes`; 0 if it is rounding error."""
        variances = np.sum(slopes * (self.covariance @ slopes), axis=0)
        return np.where(variances > CONSTANT * (self.sd @ np.abs(slopes)) ** 2, variances, 0.0)


def blocks(columns: Sequence[Floats] | Floats) -> Iterator[Floats]:
    """Copies (terms × rows) of the data, few enough rows at a time to stay in the cache."""
    for start in range(0, len(columns[0]), BLOCK_ROWS):
        yield np.array([column[start : start + BLOCK_ROWS] for column in columns], dtype=float)


def inflation(score_variance: Floats, q: float) -> Floats:
    """1 + qD², where D² is the variance within a class of calibrated log odds.

    Their total variance is D² + qD⁴, for q = π(1 − π). The factor turns the slopes of a linear
    probability model, over q, into logistic ones.
    """
    return (1 + np.sqrt(1 + 4 * q * score_variance)) / 2


def intercept_for(score: Floats, prevalence: float) -> float:
    """The intercept that makes the mean risk `prevalence`: Newton's method within a bracket."""
    wanted = float(logit(prevalence))
    low, high, intercept = wanted - score.max(), wanted - score.min(), wanted - score.mean()
    for _ in range(200):
        risk = expit(score + intercept)
        mean = risk.mean()
        low, high = (low, intercept) if mean > prevalence else (intercept, high)
        with np.errstate(all="ignore"):
            derivative = risk @ (1 - risk) / len(risk)
            step = (wanted - logit(mean)) * mean * (1 - mean) / derivative
        if abs(step) < 1e-9:
            return float(intercept + step)
        intercept = intercept + step if low < intercept + step < high else (low + high) / 2
    return float(intercept)


def implied_auc(risks: Floats) -> float:
    """The concordance to expect if the risks are right. Sorting splits tied pairs evenly."""
    risks = np.sort(risks)
    others = np.cumsum(1 - risks)
    return float(risks @ (others - (1 - risks) / 2) / (risks.sum() * others[-1]))
