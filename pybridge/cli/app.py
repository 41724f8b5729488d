"""The application, and the arguments that its commands share.

`--help` imports every command module, so these import only typer, the table of strategies and the
lazy `pybridge` at the top, and anything else inside the command.
"""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import partial, wraps
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast

import typer

# The commands by what people come to do, for `--help` and the manual.
TASKS = {
    "Start": "demo predict export",
    "Validate a model": "validate roc meta-analyze sample-size roc-power",
    "Combine models without outcomes": "synthesize",
    "Get the best local model": "compare update isotonic-recalibrate aggregate redevelop simulate",
    "Fill in missing values": "impute add-imputer",
    "Harmonise cohorts": "match harmonize profile matcher",
    "Find groups and rules": "isotonic screen logic",
    "Check against R": "crosscheck agree r",
}

app = typer.Typer(
    help="Validate, update and combine clinical prediction models, in Python or in R.\n\n"
    "Try `pybridge demo` first. `pybridge COMMAND --help` describes a command.\n\n"
    "Exit codes: 0 done, 1 the backends disagree, 2 bad input, 130 stopped by Ctrl-C.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,  # Its tracebacks can show local variables: patient rows.
    rich_markup_mode=None,
)

Models = Annotated[Path, typer.Argument(metavar="MODELS", help="A file of published models.")]
Data = Annotated[Path, typer.Argument(metavar="DATA", help="A table with a row per patient.")]
Outcome = Annotated[str, typer.Option(metavar="COLUMN", help="The outcome's column.")]
Event = Annotated[
    str | None,
    typer.Option(metavar="VALUE", help="The event's value, unless it is 1, TRUE or yes."),
]
Seed = Annotated[int, typer.Option(help="The seed of all random draws.")]
_MISSING = "Impute missing predictors, or use only the complete rows."
MissingOption = Annotated[str, typer.Option(metavar="impute|complete", help=_MISSING)]
Jobs = Annotated[int, typer.Option("--jobs", help="How many cores to use; -1 for all.")]
KeepSmallCells = Annotated[
    bool,
    typer.Option(
        "--keep-small-cells",
        help="Save the model whole, with levels and event times of fewer than five patients.",
    ),
]

Command = TypeVar("Command", bound=Callable[..., Any])


def _by_column(entries: list[str]) -> Any:
    """["age=998,999", "sbp=0"] as a mapping, and ["999", "-9"] as a list for every column."""
    pairs = [entry.partition("=") for entry in entries]
    if not any(sign for _, sign, _ in pairs):
        return [value for entry in entries for value in entry.split(",")]
    found: dict[str, list[str]] = {}
    for name, sign, values in pairs:
        if not sign:
            raise typer.BadParameter(f"Give {name!r} its column too, as in COLUMN={name}.")
        found.setdefault(name, []).extend(values.split(","))
    return found


def _option(kind: Any, metavar: str | None, text: str) -> Any:
    option = typer.Option(metavar=metavar, help=text, rich_help_panel="The cohort")
    return Annotated[kind | None, option]


def _repeated(metavar: str, text: str) -> Any:
    return _option(list[str], metavar, f"{text} May be repeated.")


# The options that every verb takes, and those of the verbs that validate or fit a model.
_COHORT_OPTIONS = {
    "missing_codes": _repeated("[COLUMN=]A,B", "Values that mean missing, in one column or all."),
    "levels": _repeated("COLUMN=A,B", "A category's levels, reference first."),
    "accept": _repeated("COLUMN", "Take this column's values as real and meant as they are."),
}
_STUDY_OPTIONS = {
    "missing": _option(str, "impute|complete", f"{_MISSING} Default: impute."),
    "imputations": _option(int, "N", "How many times to impute. Default: 20."),
    "seed": Annotated[int | None, typer.Option(help="The seed of all random draws. Default: 0.")],
    "cluster": _option(str, "COLUMN", "Each row's centre."),
    "patient": _option(str, "COLUMN", "Each row's patient, if patients have several rows."),
    "weights": _option(str, "COLUMN", "Each row's sampling weight."),
    "time": _option(str, "COLUMN", "The follow-up. The outcome is then the status at its end."),
    "horizon": _option(float, "TIME", "The time by which risks are meant, in the unit of --time."),
    "competing": _repeated("VALUE", "The status of a competing event."),
    "entry": _option(str, "COLUMN", "The time of delayed entry, for fitting Cox models."),
}
_BY_COLUMN = ("missing_codes", "levels")


def cohort_options(describe: Command) -> Command:
    """Give a command the options that describe its cohort. Those that are given are passed to the
    `run` of its analysis or, if the command has a parameter `declared`, to that as a dict."""
    return _with_options(describe, _COHORT_OPTIONS)


def study_options(describe: Command) -> Command:
    """`cohort_options`, and those for missing values, centres, patients, weights and times."""
    return _with_options(describe, _STUDY_OPTIONS | _COHORT_OPTIONS)


def _with_options(describe: Command, options: dict[str, Any]) -> Command:
    own = dict(inspect.signature(describe, eval_str=True).parameters)
    takes_them = own.pop("declared", None) is not None
    added = [name for name in options if name not in own]

    @wraps(describe)
    def command(**given: Any) -> Any:
        declared = {
            name: _by_column(value) if name in _BY_COLUMN else value
            for name in added
            if (value := given.pop(name)) not in (None, [])
        }
        if takes_them:
            return describe(**given, declared=declared)
        described = describe(**given)
        return replace(described, run=partial(described.run, **declared))

    for name in added:
        own[name] = inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=options[name]
        )
    vars(command)["__signature__"] = inspect.Signature(list(own.values()))
    return cast(Command, command)
