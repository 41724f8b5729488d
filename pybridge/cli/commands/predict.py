"""pybridge predict"""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import pybridge as pb
from pybridge.cli.analysis import Analysis, analysis, read_needed
from pybridge.cli.app import Data, Models, cohort_options


@analysis("predict", out="Write the data with the predictions: .csv, .tsv, .xlsx or .parquet.")
@cohort_options
def predict(
    models: Models,
    data: Data,
    scores: Annotated[
        bool, typer.Option("--scores", help="Give linear predictors in place of risks.")
    ] = False,
    horizon: Annotated[
        float | None, typer.Option(metavar="TIME", help="For survival models: the risks' time.")
    ] = None,
    impute: Annotated[
        bool, typer.Option("--impute", help="Fill in missing values with each model's imputer.")
    ] = False,
) -> Analysis:
    """Give every row its risk under each model, or its score if the model has no baseline."""
    members = pb.read_models(models)
    frame = read_needed(data, members, is_copied=True)
    return Analysis(
        partial(pb.predict, members, frame, scores=scores, horizon=horizon, impute=impute),
        save=partial(_save, frame, data),
    )


def _save(frame: Any, source: Path, result: Any, path: Path) -> None:
    from pybridge.io.tables.api import for_copying

    pb.write_table(result.beside(for_copying(frame, source, path)), path)
