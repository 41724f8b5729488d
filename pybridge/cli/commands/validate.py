"""pybridge validate"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import pybridge as pb
from pybridge.cli.analysis import Analysis, analysis, read_needed
from pybridge.cli.app import Event, Outcome, study_options


@analysis("validate", out="Write the table of estimates.")
@study_options
def validate(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="[MODELS] DATA",
            help="A file of published models, unless --risk is given, and a table of patients.",
        ),
    ],
    declared: dict[str, Any],
    outcome: Outcome,
    event: Event = None,
    risk: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN", help="Ready-made risks, in place of MODELS. May be repeated."
        ),
    ] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN",
            help="Subgroups to compare: a column, or a term such as 'age >= 65'. May be repeated.",
        ),
    ] = None,
    curve: Annotated[
        Literal["spline", "isotonic", "lowess", "loess"],
        typer.Option(help="The calibration curve."),
    ] = "spline",
    threshold: Annotated[
        list[float] | None,
        typer.Option(metavar="RISK", help="A threshold for net benefit; repeat it for several."),
    ] = None,
    harm: Annotated[
        float, typer.Option(help="What using a model costs each patient, in true positives.")
    ] = 0.0,
    interval: Annotated[
        Literal["wald", "profile"], typer.Option(help="For the calibration intercepts and slope.")
    ] = "wald",
    val_prob: Annotated[
        bool,
        typer.Option("--val-prob", help="Add Spiegelhalter's z and the rest of rms::val.prob."),
    ] = False,
    level: Annotated[float, typer.Option(help="The confidence level.")] = 0.95,
) -> Analysis:
    """Measure the discrimination, calibration and net benefit of models on local outcomes."""
    if len(files) != (1 if risk else 2):
        raise pb.InputError(
            "Give a file of models and the data, or just the data with --risk COLUMN."
        )
    run: Callable[..., Any]
    if risk:
        run = _of_risks(pb.read_data(files[0]), outcome, risk, by, declared)
    else:
        members = pb.read_models(files[0])
        frame = read_needed(files[1], members)
        run = partial(pb.validate, members, frame, outcome, by=by, **declared)
    run = partial(run, event=event, curve=curve, thresholds=threshold, harm=harm)
    return Analysis(partial(run, interval=interval, val_prob=val_prob, level=level))


def _of_risks(
    data: Any, outcome: str, risks: list[str], by: list[str] | None, declared: dict[str, Any]
) -> Callable[..., Any]:
    from pybridge.core.tables import column
    from pybridge.sample.cohort import read_cohort
    from pybridge.sample.patients import refuse_repeated_patients
    from pybridge.validation.groups import by_columns

    cohort = read_cohort(data, **declared)
    frame, supplied = cohort.frame, cohort.supplied if cohort.missing == "impute" else None
    if not supplied and (declared.get("missing") == "impute" or "imputations" in declared):
        raise pb.InputError(
            "Ready-made risks are not imputed. Give the models in place of --risk, or the risks of "
            "each imputation in mice's long format."
        )
    if cohort.entry is not None:
        raise pb.InputError("The measures do not allow for delayed entry: leave out --entry.")
    if cohort.patient is None:
        refuse_repeated_patients(frame)
    tables = map(supplied.table, range(supplied.m)) if supplied else [frame]
    given = {"cluster", "patient", "weights", "time"} & declared.keys()
    roles: dict[str, Any] = {role: column(frame, declared[role]) for role in given}
    return partial(
        pb.validate_risks,
        column(frame, outcome),
        [{name: column(table, name) for name in risks} for table in tables],
        by=by_columns(by, frame),
        horizon=cohort.horizon,
        competing=cohort.competing,
        accept=declared.get("time") in declared.get("accept", ()),
        **roles,
    )
