"""pybridge synthesize"""

from functools import partial
from typing import Annotated, Any

import typer

import pybridge as pb
from pybridge.cli.analysis import Analysis, analysis, read_needed
from pybridge.cli.app import Data, MissingOption, Models, Seed, cohort_options


@analysis("synthesize", out="Write the combined model (.json or .csv).")
@cohort_options
def synthesize(
    models: Models,
    data: Data,
    method: Annotated[
        str,
        typer.Option(
            metavar="pooled|auc|mean|best",
            help="'pooled' needs only coefficients; 'auc' is the estimator of Yoneoka et al.",
        ),
    ] = "pooled",
    delta: Annotated[
        str, typer.Option(metavar="fixed|random|mean", help="How 'auc' pools the class means.")
    ] = "fixed",
    prevalence: Annotated[
        float | None,
        typer.Option(help="The local share of events, such as 0.2. Without it: scores, not risks."),
    ] = None,
    missing_terms: Annotated[
        str,
        typer.Option(
            metavar="error|project|drop", help="What to do with a model whose terms DATA lacks."
        ),
    ] = "error",
    check_units: Annotated[
        bool, typer.Option(help="Refuse covariates that seem to be in other units than a study's.")
    ] = True,
    missing: MissingOption = "impute",
    seed: Seed = 0,
) -> Analysis:
    """Combine published models for a cohort that has no outcomes."""
    members = pb.read_models(models)
    inputs: Any = members, read_needed(data, members), method, delta, prevalence
    options: Any = {"missing_terms": missing_terms, "check_units": check_units}
    options |= {"missing": missing, "seed": seed}
    return Analysis(partial(pb.synthesize, *inputs, **options))
