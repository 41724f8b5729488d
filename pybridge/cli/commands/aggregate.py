"""pybridge aggregate"""

from functools import partial
from typing import Annotated

import typer

import pybridge as pb
from pybridge.cli.analysis import Analysis, analysis, read_needed
from pybridge.cli.app import Data, Event, KeepSmallCells, Models, Outcome, Seed, study_options
from pybridge.cli.fitting import (
    Add,
    Components,
    Folds,
    PStop,
    Resamples,
    Sparse,
    fitted,
    number_or_word,
)
from pybridge.fitting.strategies import AggregateMethod


@analysis("aggregate", out="Write the combined model.")
@study_options
def aggregate(
    models: Models,
    data: Data,
    outcome: Outcome,
    method: Annotated[AggregateMethod, typer.Option(help="How to combine them.")] = "stacked",
    add: Add = None,
    nonnegative: Annotated[
        bool, typer.Option("--nonnegative/--unconstrained", help="Keep stacking weights ≥ 0.")
    ] = True,
    n_components: Components = None,
    p_stop: PStop = None,
    sparse: Sparse = False,
    folds: Folds = "10",
    seed: Seed = 0,
    event: Event = None,
    n_boot: Resamples = None,
    keep_small_cells: KeepSmallCells = False,
) -> Analysis:
    """Combine published models, with weights fitted to local outcomes."""
    members = pb.read_models(models)
    inputs = members, read_needed(data, members), outcome, method
    tuning = {"n_components": number_or_word(n_components), "folds": number_or_word(folds)}
    fit = partial(
        pb.aggregate, *inputs, **tuning, add=add,
        nonnegative=nonnegative, p_stop=p_stop, sparse=sparse, seed=seed, event=event,
    )  # fmt: skip
    return fitted(fit, keep_small_cells, n_boot)
