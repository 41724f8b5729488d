"""Standard errors by the delta method, and the synthesis without each study in turn.

Both need only the moments of the cohort, so the patient rows are neither kept nor read again. The R
twin is r_reference/synthesis_uncertainty.R.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pybridge.core.types import Floats
from pybridge.synthesis.estimators import Span, difference_variances
from pybridge.synthesis.kernel import combine, correlations, scale_of
from pybridge.synthesis.local import Local, inflation
from pybridge.synthesis.studies import Studies


def standard_errors(
    local: Local, studies: Studies, method: str, delta: str, prevalence: float | None
) -> dict[str, Floats]:
    """The `covariance` of the coefficients, and for "auc" the standard errors of the `weights`.
    Both are NaN where they rest on a study of unknown precision."""
    fit = combine(local, studies, method, delta)
    span, target = Span(local, studies.slopes), local.covariance @ fit.coef
    covariance, bias = np.zeros(local.covariance.shape), np.zeros(len(target))
    weight_variances, weight_bias = np.zeros((2, len(span.kept)))
    # Where every term was pooled, the fit's own covariance leaves nothing to the delta method.
    for k in range(0 if fit.pooled is not None and fit.pooled.all() else len(span.kept)):
        slopes, means = _errors(local, studies, k, fit.between)
        change = fit.first_order(k, slopes, means)
        bias += fit.second_order(k, slopes, means)
        if method == "auc":
            errors = target, k, slopes, local.covariance @ change
            weight_variances += np.sum(span.first_order(*errors) ** 2, axis=1)
            weight_bias += span.second_order(*errors)
        if prevalence is not None and fit.scale_change:
            relative = fit.scale_change(prevalence * (1 - prevalence), k, slopes, change)
            change = change + np.outer(fit.coef, relative)
        covariance += change @ change.T
    weight_bias += span.weights(local.covariance @ bias)
    # Bias counts as error, so that intervals about the estimate itself still cover.
    covariance = scale_of(fit, prevalence) ** 2 * (covariance + np.outer(bias, bias))
    if fit.pooled is not None and fit.covariance is not None:
        unrated = np.isnan(studies.size) & np.isnan(studies.se).all(axis=0)
        blank = np.where(studies.reported[:, unrated].any(axis=1), np.nan, 0.0)
        pooled = fit.covariance + np.add.outer(blank, blank)
        covariance = np.where(fit.pooled | fit.pooled[:, None], pooled, covariance)
    weights = np.sqrt(weight_variances + weight_bias**2)
    return {
        "covariance": covariance,
        "weights": np.where(span.kept & (method == "auc"), weights, np.nan),
    }


def _errors(local: Local, studies: Studies, k: int, between: Any) -> tuple[Floats, Floats]:
    """The errors of study k's slopes and class mean differences, as multiples of independent
    standard normal variables: those of linear discriminant analysis, resized to what it reports."""
    terms, q = studies.reported[:, k], studies.outcome_variance
    sd, count = local.sd[terms], int(terms.sum())
    standardised = studies.slopes[terms, k] * sd
    factor = inflation(local.score_variances(studies.slopes[:, k]), q)
    inverse = np.linalg.inv(local.correlation[terms][:, terms])
    root = np.linalg.cholesky(inverse + q / factor * np.outer(standardised, standardised))
    unit = np.where(sd > 0, sd, np.nan)[:, None]

    def resized(errors: Floats, assumed: Floats, reported: Floats) -> Floats:
        stated = reported[terms, k, None] / np.linalg.norm(errors, axis=1, keepdims=True)
        return errors * np.where(np.isnan(stated), assumed / np.sqrt(studies.size[k]), stated)

    slopes, means = np.zeros((2, len(terms), 3 * count + 1))
    of_slopes = np.hstack([root, np.sqrt(factor - 1) * root, np.sqrt(q) * standardised[:, None]])
    slopes[terms, : 2 * count + 1] = resized(of_slopes, 1 / unit, studies.se)
    of_means = np.linalg.inv(root).T.astype(float)
    means[terms, :count] = resized(of_means, unit, np.sqrt(difference_variances(studies)))
    means[terms, 2 * count + 1 :] = np.diag(np.sqrt(between * terms)[terms])
    return slopes, means


def leave_one_out(
    local: Mapping[str, Any],
    studies: Mapping[str, Any],
    method: str,
    delta: str,
    prevalence: float | None,
    coef: Floats,
) -> dict[str, Floats]:
    """A column of coefficients per study left out, and the correlation of its score with `coef`'s.
    Both are NaN where the other studies do not suffice for the method."""
    cohort, published = Local(**local), Studies(**studies)
    without = np.zeros(published.slopes.shape)
    for k in range(len(published.auc)):
        others = np.arange(len(published.auc)) != k
        terms = published.reported[:, others].sum(axis=1) > 0
        if terms.any():
            fit = combine(cohort.select(terms), published.select(terms, others), method, delta)
            without[terms, k] = scale_of(fit, prevalence) * fit.coef
        if not terms.any() or np.isnan(without[:, k]).any():
            without[:, k] = np.nan
    return {"coef": without, "correlation": correlations(cohort, without, coef)}
