"""The default synthesis: one full model, of which each published model is a projection.

Terms are standardised, with correlations R. Divided by `inflation`, logistic slopes become those
of a linear probability model, γ, which omitted terms change by an exact rule: a model on the terms
J estimates R_JJ⁻¹ R_J· γ. Generalised least squares pools the studies under that rule.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pybridge.core.types import Floats, Mask
from pybridge.synthesis.estimators import Fit, fit_mean
from pybridge.synthesis.local import Local, inflation
from pybridge.synthesis.shrinkage import shrink
from pybridge.synthesis.studies import Studies

# The usual rule of thumb, as the least size of a study that does not give its own.
EVENTS_PER_TERM = 10
# The least share of the score's variance that lies within the classes; an AUC above 0.99999.
MIN_WITHIN = 0.05
# No interval is wider than Student's t on this many degrees of freedom makes it.
MIN_DF = 3


@dataclass(frozen=True, eq=False)
class Projection:
    """One study: `observed` = `design` γ + an error with covariance `noise`."""

    terms: Mask
    observed: Floats
    design: Floats
    inverse: Floats
    noise: Floats


class LeastSquares:
    """The generalised least squares fit, with `extra` × R_JJ⁻¹ added to each study's noise."""

    def __init__(self, parts: list[Projection], extra: float) -> None:
        self.parts = parts
        self.precisions = [np.linalg.inv(part.noise + extra * part.inverse) for part in parts]
        self.weighted = [p.design.T @ w for p, w in zip(parts, self.precisions, strict=True)]
        pairs = list(zip(self.weighted, parts, strict=True))
        self.information: Any = sum(weighted @ part.design for weighted, part in pairs)
        score = sum(weighted @ part.observed for weighted, part in pairs)
        self.estimate = np.linalg.solve(self.information, score)

    def heterogeneity(self) -> tuple[float, float]:
        """DerSimonian and Laird's τ², for a between-study covariance of τ² R_JJ⁻¹, and
        Satterthwaite's degrees of freedom for a variance of which it makes up the share I²."""
        freedom = sum(len(part.observed) for part in self.parts) - len(self.estimate)
        q_statistic = 0.0
        for part, precision in zip(self.parts, self.precisions, strict=True):
            residual = part.observed - part.design @ self.estimate
            q_statistic += float(residual @ precision @ residual)
        if not q_statistic > freedom > 0:
            return 0.0, np.inf
        covariance = np.linalg.inv(self.information)
        slope = sum(
            np.vdot(precision - w.T @ covariance @ w, part.inverse)
            for part, precision, w in zip(self.parts, self.precisions, self.weighted, strict=True)
        )
        df = max(freedom / (1 - freedom / q_statistic) ** 2, MIN_DF)
        return (q_statistic - freedom) / float(slope), df


def fit_pooled(local: Local, studies: Studies) -> Fit:
    """Terms that are constant locally cannot be pooled in this way, and get their plain mean."""
    plain, varies = fit_mean(local, studies), local.sd > 0
    coef, covariance = plain.coef.copy(), np.zeros(local.covariance.shape)
    if not varies.any():
        return Fit(coef, plain.first_order, covariance=covariance)
    if not varies.all():
        useful = studies.reported[varies].any(axis=0)
        local, studies = local.select(varies), studies.select(varies, useful)
    q, correlation, block = studies.outcome_variance, local.correlation, np.ix_(varies, varies)
    factors = inflation(local.score_variances(studies.slopes), q)
    parts = _projections(local, studies, factors)
    if (studies.slopes == studies.slopes[:, :1]).all():  # One model: there is nothing to pool.
        used = np.flatnonzero(varies)[parts[0].terms]
        unit = factors[0] / local.sd[parts[0].terms]
        covariance[np.ix_(used, used)] = parts[0].noise * np.outer(unit, unit)
        return Fit(coef, plain.first_order, covariance=covariance)

    fit = LeastSquares(parts, 0.0)
    heterogeneity, df = fit.heterogeneity()
    if heterogeneity:
        fit = LeastSquares(parts, heterogeneity)
    shrunk, error = shrink(fit.estimate, fit.information, correlation, local.exclusive)

    linear = shrunk / local.sd
    within = 1 - q * float(local.score_variances(linear))
    factor = 1 / max(within, MIN_WITHIN)
    coef[varies] = factor * linear
    # Along the slopes themselves, their variance is larger by the factor 2c − 1 (Efron 1975).
    stretch = 2 * q * factor / (1 + np.sqrt(1 + 2 * factor * (1 - within)))
    along = stretch * np.outer(linear, local.covariance @ linear)
    back = factor * (np.eye(len(linear)) + along) / local.sd
    covariance[block] = back @ error @ back.T
    diagnostics = {"heterogeneity": heterogeneity, "df": df, "within": within}
    return Fit(
        coef, plain.first_order, covariance=covariance, pooled=varies, diagnostics=diagnostics
    )


def _projections(local: Local, studies: Studies, factors: Floats) -> list[Projection]:
    """The studies on the common scale."""
    rows = [local.correlation[terms] for terms in studies.reported.T]
    inverses = [np.linalg.inv(r[:, t]) for r, t in zip(rows, studies.reported.T, strict=True)]
    inflations = np.full(studies.slopes.shape, np.nan)  # Each term's variance inflation factor.
    inflations.T[studies.reported.T] = np.concatenate([each.diagonal() for each in inverses])
    unit = local.sd[:, None] / factors
    implied = np.log(inflations / factors / (studies.se * unit) ** 2)
    sizes = _sizes(studies, implied, 1 / inflations, local.n)
    # A standard error adjusts its term's precision only as far as the term is independent of the
    # others, because a collinear term's standard error mostly reflects the collinearity.
    gains = np.where(np.isnan(implied), 0, (implied - np.log(sizes)) / np.maximum(inflations, 1))
    errors = np.exp(-gains / 2) / np.sqrt(sizes * factors)
    observed, rounding, parts = studies.slopes * unit, studies.rounding * unit**2, []
    for k, (terms, inverse) in enumerate(zip(studies.reported.T, inverses, strict=True)):
        noise = inverse * (own := errors[terms, k]) * own[:, None]
        noise.flat[:: len(own) + 1] += rounding[terms, k]
        parts.append(Projection(terms, observed[terms, k], inverse @ rows[k], inverse, noise))
    return parts


def _sizes(studies: Studies, implied: Floats, weights: Floats, n_local: int) -> Floats:
    """Each study's size: as given, as the mean of the log sizes `implied` by its standard errors,
    or else assumed."""
    sizes, is_given = studies.size, ~np.isnan(implied)
    for k in np.flatnonzero(np.isnan(sizes) & is_given.any(axis=0)):
        own = is_given[:, k]
        sizes[k] = np.exp(np.average(implied[own, k], weights=weights[own, k]))
    if (unknown := np.isnan(sizes)).all():
        least = EVENTS_PER_TERM * studies.reported.sum(axis=0).max()
        return np.full(len(sizes), max(n_local * (studies.outcome_variance or 1 / 6), least))
    return np.where(unknown, sizes[~unknown].min(), sizes)
