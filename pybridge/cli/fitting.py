"""What the commands that fit a model share."""

from collections.abc import Callable
from typing import Annotated, Any

import typer

import pybridge as pb
from pybridge.cli.analysis import Analysis

Components = Annotated[
    str | None, typer.Option(metavar="N|aic|cv", help="How many components. Default: aic.")
]
PStop = Annotated[
    float | None,
    typer.Option(metavar="P", help="Stop PLS once no column has a p-value under this."),
]
Sparse = Annotated[
    bool, typer.Option("--sparse", help="In PLS, give no weight to what is not significant.")
]
Folds = Annotated[
    str, typer.Option(metavar="N|COLUMN", help="How many folds, or a column that labels them.")
]
Add = Annotated[
    list[str] | None, typer.Option(metavar="TERM", help="A new predictor. Repeat it for each.")
]
Resamples = Annotated[
    int | None,
    typer.Option(metavar="N", help="Correct the performance for optimism, in N bootstrap samples."),
]


def fitted(fit: Callable[..., Any], keep_small_cells: bool, n_boot: int | None) -> Analysis:
    """The fit, shown with its internal validation if that was asked for."""

    def corrected(**options: Any) -> Any:
        result = fit(**options)
        if not hasattr(result, "internal_validation"):
            raise pb.InputError("--n-boot needs outcomes, and no row has one. Leave it out.")
        return result._with_validation(result.internal_validation(n_boot, result.seed or 0))

    return saving(fit if n_boot is None else corrected, keep_small_cells)


def saving(run: Callable[..., Any], keep_small_cells: bool) -> Analysis:
    def save_whole(result: Any, path: Any) -> None:
        pb.write_models(result.model, path, keep_small_cells=True)

    if keep_small_cells:
        return Analysis(run, save_whole, needs_out="--keep-small-cells")
    return Analysis(run)


def number_or_word(text: str | None, kind: type = int) -> Any:
    try:
        return text and kind(text)
    except ValueError:
        return text
