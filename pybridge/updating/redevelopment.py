"""A new model from local data alone."""

from collections.abc import Sequence

import numpy as np

from pybridge.core.errors import listing
from pybridge.core.types import Backend, Level, Variable
from pybridge.fitting.complete_rows import with_complete_rows
from pybridge.fitting.options import Options
from pybridge.fitting.predictors import (
    choose_predictors,
    refuse_copies_of_outcome,
    refuse_copies_of_time,
)
from pybridge.fitting.strategies import Strategy
from pybridge.fitting.strategy_fit import fit_strategy
from pybridge.model.design import Design
from pybridge.sample.cohort import Cohort
from pybridge.sample.folds import classes_of
from pybridge.sample.giveaways import refuse_giveaways
from pybridge.sample.reader import read_samples
from pybridge.sample.samples import Samples
from pybridge.updating.result import Redevelopment
from pybridge.updating.result_fields import result_fields


def new_model(
    strategy: Strategy,
    cohort: Cohort,
    outcome: Variable,
    event: Level | None,
    predictors: Sequence[str] | None,
    options: Options,
    backend: Backend | None,
) -> Redevelopment:
    frame, folds = cohort.frame, options.folds
    names, identifiers = choose_predictors(frame, predictors, outcome, folds, cohort.roles)
    design = Design.from_predictors(frame, names)
    # A penalised fit gives no standard errors, so folds by patient are all that it needs.
    by_patient = folds if strategy.takes("penalty") else None
    samples = read_samples(
        cohort, outcome, event=event, design=design, folds=by_patient, backend=backend
    )
    if predictors is None:
        sample = samples.observed
        if not isinstance(outcome, str):
            refuse_copies_of_outcome(samples[0])
        if cohort.is_timed:
            refuse_copies_of_time(samples[0])
        y = np.full(len(frame), np.nan)
        y[sample.keep] = classes_of(sample.y)[0]
        refuse_giveaways(frame, design.variables(frame), y)
    note = f"Left out as identifiers: {listing(identifiers)}. To use one, list the predictors."

    def fitted(rows: Samples) -> Redevelopment:
        fit, stack = fit_strategy(strategy, rows, design, options, backend)
        presented = result_fields(fit, stack, rows, design.terms, notes=[note] * bool(identifiers))
        return Redevelopment(candidates=design.terms, **presented)

    return with_complete_rows(fitted(samples), samples, fitted)
