"""The estimator of Yoneoka, Omae, Henmi and Eguchi (2023), and their comparators M1 and M3."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from pybridge.core.types import Floats, Mask
from pybridge.synthesis.local import Local, inflation
from pybridge.synthesis.studies import Studies

# A model is collinear if earlier ones leave less than this share of its score's variance.
COLLINEAR = 1e-6


@dataclass(frozen=True, eq=False)
class Fit:
    """Combined slopes, and what later steps need to know of the method behind them.

    The delta method needs three derivatives. `first_order(k, slopes, means)` is the change in
    `coef` for errors (p × M, a column per standard normal variable) in study k's slopes and
    differences of class means, and `second_order` is the mean of its second-order term.
    `scale_change(q, k, slopes, change)` is the change in the logarithm of `scale(q)`, the factor
    that turns the score into log odds where the outcome has variance q (NaN if none can).

    `between` is each mean difference's variance between studies. "pooled" has a `covariance` of its
    own, which replaces the delta method's for the terms that were `pooled`.
    """

    coef: Floats
    first_order: Callable[[int, Floats, Floats], Floats]
    scale: Callable[[float], float] = lambda q: 1.0
    scale_change: Callable[[float, int, Floats, Floats], Floats] | None = None
    weights: Floats | None = None
    second_order: Callable[[int, Floats, Floats], Floats | float] = lambda k, slopes, means: 0.0
    covariance: Floats | None = None
    pooled: Mask | None = None
    between: Floats | float = 0.0
    diagnostics: Mapping[str, float] = field(default_factory=dict)


class Span:
    """The scores of the models, as a basis. Of collinear models, the first listed is kept."""

    def __init__(self, local: Local, slopes: Floats) -> None:
        self.slopes, self.covariance = slopes, local.covariance
        self.loadings = self.covariance @ slopes
        self.variances = local.score_variances(slopes)
        self.gram = slopes.T @ self.loadings
        self.kept = _independent(self.gram, self.variances)

    def solve(self, right: Floats) -> Floats:
        """(BᵀSB)⁻¹ `right`, with 0 for the models not kept."""
        solution, sd = np.zeros(right.shape), np.sqrt(self.variances[self.kept])
        correlation = self.gram[self.kept][:, self.kept] / np.outer(sd, sd)
        solution[self.kept] = (np.linalg.solve(correlation, (right[self.kept].T / sd).T).T / sd).T
        return solution

    def weights(self, target: Floats) -> Floats:
        """The paper's equation 3, for the difference of class means `target`."""
        return self.solve(self.slopes.T @ target)

    def first_order(self, target: Floats, k: int, slopes: Floats, targets: Floats) -> Floats:
        """The change in `weights(target)` for changes in study k's slopes and in the target."""
        weights = self.weights(target)
        right = self.slopes.T @ targets - weights[k] * self.loadings.T @ slopes
        right[k] += (target - self.loadings @ weights) @ slopes
        return self.solve(right)

    def second_order(self, target: Floats, k: int, slopes: Floats, targets: Floats) -> Floats:
        """The mean of that change to second order. It matters when a model is mostly noise."""
        change = self.first_order(target, k, slopes, targets)
        own = self.weights(target)[k] * self.covariance @ slopes
        right = -self.loadings.T @ slopes @ change[k]
        right[k] += np.sum(slopes * (targets - own - self.loadings @ change))
        return self.solve(right)


def _independent(gram: Floats, variances: Floats) -> Mask:
    rest, kept = gram.copy(), np.zeros(len(gram), dtype=bool)
    for k, variance in enumerate(variances):
        if variance > 0 and rest[k, k] > COLLINEAR * variance:
            kept[k] = True
            rest -= np.outer(rest[k], rest[k] / rest[k, k])
    return kept


def difference_variances(studies: Studies) -> Floats:
    """The sampling variance of each reported difference of class means."""
    return studies.sd1**2 / studies.n_events + studies.sd0**2 / studies.n_nonevents


def pool_differences(studies: Studies, delta: str) -> tuple[Floats, Floats, Floats]:
    """Per term: the pooled difference of class means (NaN if no study reports it), each study's
    share in it, and the variance between studies (DerSimonian and Laird's, under "random")."""
    differences = studies.mean1 - studies.mean0
    known = ~np.isnan(differences)
    differences, count = np.where(known, differences, 0.0), known.sum(axis=1)
    weights, between = known.astype(float), np.zeros(len(known))
    if delta != "mean":
        several = count > 1
        variances = np.where(known, difference_variances(studies), np.inf)[several]
        if delta == "random":
            w, d = 1 / variances, differences[several]
            total = w.sum(axis=1)
            q_statistic = np.sum(w * (d - (np.sum(w * d, axis=1) / total)[:, None]) ** 2, axis=1)
            excess = np.maximum(q_statistic - (count[several] - 1), 0)
            between[several] = excess / (total - np.sum(w * w, axis=1) / total)
        weights[several] = 1 / (variances + between[several, None])
    shares = weights / np.where(count > 0, weights.sum(axis=1), np.nan)[:, None]
    return np.sum(shares * differences, axis=1), shares, between


def fit_auc(local: Local, studies: Studies, delta: str) -> Fit:
    """The weighted sum of the models' scores with the largest binormal AUC."""
    difference, shares, between = pool_differences(studies, delta)
    span = Span(local, studies.slopes)
    weights = span.weights(difference)
    coef = studies.slopes @ weights

    def errors(k: int, slopes: Floats, means: Floats) -> tuple[Floats, int, Floats, Floats]:
        return difference, k, slopes, np.where(shares[:, [k]] > 0, shares[:, [k]] * means, 0.0)

    def first_order(k: int, slopes: Floats, means: Floats) -> Floats:
        return weights[k] * slopes + studies.slopes @ span.first_order(*errors(k, slopes, means))

    def second_order(k: int, slopes: Floats, means: Floats) -> Floats:
        given = errors(k, slopes, means)
        return slopes @ span.first_order(*given)[k] + studies.slopes @ span.second_order(*given)

    def scale(q: float) -> float:
        within = 1 - q * float(difference @ coef)
        return 1 / within if within > 0 else np.nan

    def scale_change(q: float, k: int, slopes: Floats, change: Floats) -> Floats:
        return 2 * q * scale(q) * coef @ local.covariance @ change

    return Fit(coef, first_order, scale, scale_change, weights, second_order, between=between)


def fit_mean(local: Local, studies: Studies) -> Fit:
    """M1: each slope averaged over the studies that report it."""
    count = studies.reported.sum(axis=1)
    coef = studies.slopes.sum(axis=1) / count
    variance = float(local.score_variances(coef))

    def first_order(k: int, slopes: Floats, means: Floats) -> Floats:
        return slopes / count[:, None]

    # Averaging slopes from different models counts the shared effect of correlated terms more than
    # once. The differences of class means that each model implies show by how much.
    def implied(q: float) -> tuple[Floats, Floats, Floats]:
        factors = inflation(local.score_variances(studies.slopes), q)
        own = local.covariance @ studies.slopes / factors
        return factors, own, np.sum(own * studies.reported, axis=1) / count

    def scale(q: float) -> float:
        gap = float(implied(q)[2] @ coef)
        within = variance - q * gap**2
        return gap / within if min(gap, within) > 0 else np.nan

    def scale_change(q: float, k: int, slopes: Floats, change: Floats) -> Floats:
        factors, own, difference = implied(q)
        gap, part = difference @ coef, coef / count * studies.reported[:, k]
        damping = 2 * q * (part @ own[:, k]) / (2 * factors[k] - 1) * own[:, k]
        of_gap = difference @ change + (part @ local.covariance / factors[k] - damping) @ slopes
        of_within = 2 * (coef @ local.covariance @ change - q * gap * of_gap)
        return of_gap / gap - of_within / (variance - q * gap**2)

    return Fit(coef, first_order, scale, scale_change) if variance > 0 else Fit(coef, first_order)


def fit_best(studies: Studies) -> Fit:
    """M3: the first of the models with the best reported AUC."""
    best = int(np.where(np.isnan(studies.auc), -1.0, studies.auc).argmax())
    weights = (np.arange(len(studies.auc)) == best).astype(float)
    coef = studies.slopes[:, best] + (np.nan if np.isnan(studies.auc[best]) else 0.0)
    return Fit(coef, lambda k, slopes, means: np.where(k == best, slopes, 0.0), weights=weights)
