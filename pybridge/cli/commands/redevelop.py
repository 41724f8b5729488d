"""pybridge redevelop"""

from functools import partial
from typing import Annotated

import typer

import pybridge as pb
from pybridge.cli.analysis import Analysis, analysis
from pybridge.cli.app import Data, Event, KeepSmallCells, Outcome, Seed, study_options
from pybridge.cli.fitting import (
    Components,
    Folds,
    PStop,
    Resamples,
    Sparse,
    fitted,
    number_or_word,
)
from pybridge.fitting.strategies import RedevelopMethod


@analysis("redevelop", out="Write the new model.")
@study_options
def redevelop(
    data: Data,
    outcome: Outcome,
    predictor: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TERM", help="A column or term; repeat it for each. Default: all other columns."
        ),
    ] = None,
    method: Annotated[RedevelopMethod, typer.Option(help="How to fit the model.")] = "ridge",
    penalty: Annotated[
        str, typer.Option(metavar="min|1se|NUMBER", help="λ, or how cross-validation chooses it.")
    ] = "min",
    l1_ratio: Annotated[
        float | None, typer.Option(help="The elastic net's α. Default: 0.5.")
    ] = None,
    n_components: Components = None,
    p_stop: PStop = None,
    sparse: Sparse = False,
    folds: Folds = "10",
    seed: Seed = 0,
    event: Event = None,
    n_boot: Resamples = None,
    keep_small_cells: KeepSmallCells = False,
) -> Analysis:
    """Develop a new model from local data alone."""
    tuning = {"n_components": number_or_word(n_components), "folds": number_or_word(folds)}
    fit = partial(
        pb.redevelop, pb.read_data(data), outcome, predictor or None, method, **tuning,
        penalty=number_or_word(penalty, float), l1_ratio=l1_ratio,
        p_stop=p_stop, sparse=sparse, seed=seed, event=event,
    )  # fmt: skip
    return fitted(fit, keep_small_cells, n_boot)
