"""The ways to aggregate: by weighting the models, by moving their synthesis, or by that alone."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import pandas as pd

from pybridge.core.errors import EstimationError, InputError, listing, warn
from pybridge.core.types import Backend
from pybridge.fitting.complete_rows import with_complete_rows
from pybridge.fitting.options import Options
from pybridge.fitting.strategies import Strategy
from pybridge.fitting.strategy_fit import fit_strategy
from pybridge.fitting.weighted_models import fit_aggregate
from pybridge.model.model import Model
from pybridge.sample.cohort import Cohort
from pybridge.sample.samples import Samples
from pybridge.synthesis.api import synthesize_cohort
from pybridge.synthesis.prior import synthesis_prior
from pybridge.synthesis.result import Synthesis
from pybridge.updating.local_study import LocalStudy
from pybridge.updating.pooled_result import PooledAggregation, nearest_weights
from pybridge.updating.result import Aggregation
from pybridge.updating.result_fields import result_fields


def weighted_aggregation(strategy: Strategy, study: LocalStudy, options: Options) -> Aggregation:
    aligned = study.aligned()

    def fitted(source: LocalStudy, left_out: tuple[str, ...] = ()) -> tuple[Aggregation, Samples]:
        fit, stack, samples = fit_aggregate(
            strategy, aligned, source.samples, options, study.backend, left_out
        )
        fields = result_fields(fit, stack, samples, aligned.names, study.models)
        return Aggregation(names=tuple(aligned.names), **fields), samples

    def in_complete_rows(_: object = None) -> Aggregation:
        """They are read anew, as a model of weight 0 must not cost any."""
        return fitted(replace(study, cohort=replace(study.cohort, missing="complete")))[0]

    try:
        result, samples = fitted(study)
    except InputError as refusal:  # A term with too few values to impute may have no weight.
        try:
            weightless = in_complete_rows()._fit.left_out
        except (InputError, EstimationError):
            weightless = ()
        if not weightless:
            raise refusal from None
        result, samples = fitted(study, weightless)
    return with_complete_rows(result, samples, in_complete_rows)


def pooled_aggregation(
    strategy: Strategy, study: LocalStudy, new: Sequence[str]
) -> PooledAggregation:
    aligned, cohort, backend = study.aligned(new), study.cohort, study.backend
    samples, terms = study.samples(aligned), aligned.design.terms
    prior = synthesis_prior(aligned, cohort.frame, backend, cohort.missing, cohort.supplied)[1]

    def fitted(rows: Samples) -> PooledAggregation:
        fit, stack = fit_strategy(strategy, rows, aligned, Options(prepared=prior), backend)
        return PooledAggregation(
            names=tuple(aligned.names),
            _nearest=nearest_weights(fit, stack, aligned),
            _prior=pd.Series(prior["prior_mean"], terms),
            _added=tuple(compress(terms, prior["added"])),
            **result_fields(fit, stack, rows, terms, study.models),
        )

    return with_complete_rows(fitted(samples), samples, fitted)


def pooled_without_outcomes(
    models: Sequence[Model], cohort: Cohort, new: Sequence[str], backend: Backend | None
) -> Synthesis:
    if new:
        raise InputError(f"There are no outcomes from which to learn the effect of {listing(new)}.")
    if cohort.is_timed or any(model.is_survival for model in models):
        raise InputError("Survival models need local outcomes, for their baseline at least.")
    if unused := [k for k in ("cluster", "patient", "weights") if getattr(cohort, k) is not None]:
        warn(f"With no outcomes this is the synthesis, which has no use for {' or '.join(unused)}.")
    cohort = replace(cohort, cluster=None, patient=None, weights=None)
    return synthesize_cohort(models, cohort, backend)
