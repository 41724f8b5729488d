"""pybridge compare"""

from functools import partial
from typing import Annotated, cast

import typer

import pybridge as pb
from pybridge.cli.analysis import Analysis, analysis
from pybridge.cli.app import Data, Event, Jobs, KeepSmallCells, Models, Outcome, Seed, study_options
from pybridge.cli.fitting import saving
from pybridge.fitting.strategies import BY_NAME, Rule, StrategyName


@analysis("compare", out="Write the chosen model, refitted on all rows.")
@study_options
def compare(
    models: Models,
    data: Data,
    outcome: Outcome,
    strategy: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help=f"Repeat it for each of: {', '.join(BY_NAME)}. Default: all."
        ),
    ] = None,
    rule: Annotated[Rule, typer.Option(help="How to choose among them.")] = "log_loss",
    folds: Annotated[
        int | None, typer.Option(help="How many folds. Default: 10, or fewer in large cohorts.")
    ] = None,
    repeats: Annotated[
        int | None, typer.Option(help="How often to draw them. Default: 5, or fewer likewise.")
    ] = None,
    seed: Seed = 0,
    event: Event = None,
    jobs: Jobs = -1,
    keep_small_cells: KeepSmallCells = False,
) -> Analysis:
    """Cross-validate updating, aggregation and redevelopment, and say which is best."""
    run = partial(
        pb.compare, pb.read_models(models), pb.read_data(data), outcome,
        strategies=cast(list[StrategyName], strategy) or None, folds=folds, repeats=repeats,
        rule=rule, seed=seed, event=event, n_jobs=jobs,
    )  # fmt: skip
    return saving(run, keep_small_cells)
