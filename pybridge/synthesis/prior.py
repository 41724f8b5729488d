"""The default synthesis as the prior of a fit to local outcomes."""

from typing import Any

import numpy as np
import pandas as pd

from pybridge.core.types import Backend, Floats
from pybridge.model.model import Model
from pybridge.model.model_set import ModelSet
from pybridge.sample.cohort import Missing
from pybridge.sample.imputation.completed import Completed
from pybridge.synthesis.api import default_synthesis


def at_a_new_site(covariance: Floats, variances: Floats, heterogeneity: float) -> Floats:
    """The covariance of the pooled slopes, widened where the studies disagree. `variances` are the
    terms'. Half of the studies' variance is taken as known; the outcomes can show more."""
    return covariance + np.diag(heterogeneity / 2 / np.where(variances > 0, variances, np.inf))


def synthesis_prior(
    aligned: ModelSet,
    frame: pd.DataFrame,
    backend: Backend | None,
    missing: Missing,
    supplied: Completed | None = None,
) -> tuple[Model, dict[str, Any]]:
    """The synthesis, and the arguments of `fit_bayes` for the terms of `aligned`. Those that no
    model has start from 0. `supplied` are the user's own imputations of `frame`."""
    known = aligned.reported.sum(axis=1) > 0
    on_own_terms = aligned.subset(np.ones(len(aligned.models), bool))
    found = default_synthesis(on_own_terms, frame, backend, missing, supplied)
    mean, covariance = np.zeros(len(known)), np.zeros((len(known), len(known)))
    slopes, unit = found.output["coef"], 1.0
    if all(model.points for model in aligned.models):
        # Points have no scale. A score with an SD of 1 log odds has an AUC near 0.75.
        unit = float(slopes @ found.output["covariance"] @ slopes) ** 0.5 or 1.0
    mean[known] = slopes / unit
    spread = found.output.number("heterogeneity") if "heterogeneity" in found.output.values else 0
    pooled, variances = found.output["slope_covariance"], found.output["covariance"].diagonal()
    covariance[np.ix_(known, known)] = at_a_new_site(pooled, variances, spread) / unit**2
    arguments = {"prior_mean": mean, "prior_covariance": covariance}
    return found.model, arguments | {"published": aligned.slopes, "added": ~known}
