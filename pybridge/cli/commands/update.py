"""pybridge update"""

from functools import partial
from typing import Annotated

import typer

import pybridge as pb
from pybridge.cli.analysis import Analysis, analysis, read_needed
from pybridge.cli.app import Data, Event, KeepSmallCells, Models, Outcome, study_options
from pybridge.cli.fitting import Add, Resamples, fitted
from pybridge.fitting.strategies import UpdateMethod


@analysis("update", out="Write the updated model.")
@study_options
def update(
    models: Models,
    data: Data,
    outcome: Outcome,
    method: Annotated[UpdateMethod, typer.Option(help="What to estimate afresh.")] = "recalibrate",
    add: Add = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which model, if the file has several.")
    ] = None,
    event: Event = None,
    n_boot: Resamples = None,
    keep_small_cells: KeepSmallCells = False,
) -> Analysis:
    """Update one published model with local outcomes."""
    from pybridge.core.options import one_of
    from pybridge.model.model_set import as_models

    named = {str(member.name): member for member in as_models(pb.read_models(models))}
    chosen = named if model is None else named[one_of("--model", model, named)]
    frame = read_needed(data, list(named.values()))
    fit = partial(pb.update, chosen, frame, outcome, method, add=add, event=event)
    return fitted(fit, keep_small_cells, n_boot)
