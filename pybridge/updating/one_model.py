"""The two ways to update one model: on its terms, or by a second stage on its risks."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pybridge.core.errors import InputError
from pybridge.fitting.complete_rows import with_complete_rows
from pybridge.fitting.options import Options
from pybridge.fitting.strategies import Strategy
from pybridge.fitting.strategy_fit import fit_strategy
from pybridge.model.compound import shared_horizon
from pybridge.sample.reader import read_samples
from pybridge.sample.samples import Samples
from pybridge.updating.further_updates import ClosedTest, Extension
from pybridge.updating.local_study import LocalStudy
from pybridge.updating.result import Update
from pybridge.updating.result_fields import result_fields
from pybridge.updating.second_stage import SecondStage, fit_second_stage


def update_terms(strategy: Strategy, study: LocalStudy, new: Sequence[str]) -> Update:
    aligned = study.aligned(new)
    published = aligned.models[0]
    if strategy.inputs == "offset" and published.points:
        raise InputError(
            f"{published.name!r} is a points score, and method={strategy.method!r} would take each "
            "point as 1 log odds or log hazard. Use method='recalibrate', which estimates a "
            "point's worth, or give the published chart, as in pb.Model(points, intercept=a, "
            "slope=b)."
        )
    # The closed test starts from the first update that it can judge. The likelihood of a survival
    # model, or with an intercept for each centre, cannot judge the published baseline; and points
    # need a slope.
    has_level = published.intercept is not None and study.cohort.cluster is None
    to_test = {
        "published": np.append(aligned.intercepts, aligned.slopes),
        "first": 2 if published.points else int(not has_level),
    }

    def fitted(rows: Samples) -> Update:
        fit, stack = fit_strategy(strategy, rows, aligned, Options(prepared=to_test), study.backend)
        inputs = ("the linear predictor", *aligned.added) if new else published.terms
        fields = {"published": published, **result_fields(fit, stack, rows, inputs, study.models)}
        if new:
            return Extension(added=aligned.added, **fields)
        return (ClosedTest if strategy.method == "closed_test" else Update)(**fields)

    samples = study.samples(aligned)
    return with_complete_rows(fitted(samples), samples, fitted)


def update_risks(strategy: Strategy, study: LocalStudy) -> Update:
    cohort, (published,) = study.cohort, study.models
    cohort = replace(cohort, horizon=shared_horizon(study.models, cohort.horizon))

    def fitted(rows: Samples) -> Update:
        fit, stack = fit_second_stage(strategy, rows, published, study.backend)
        fields = result_fields(fit, stack, rows, (), study.models)
        return SecondStage(published=published, **fields)

    samples = read_samples(
        cohort, study.outcome, event=study.event, models=study.models, backend=study.backend
    )
    return with_complete_rows(fitted(samples), samples, fitted)
