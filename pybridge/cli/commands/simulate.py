"""pybridge simulate"""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer

import pybridge as pb
from pybridge.cli.analysis import Analysis, analysis, check_outputs
from pybridge.cli.app import Jobs, Seed

# Each data set is up to 10 MB of text.
MAX_EMITTED = 50


def _values(text: str) -> Any:
    return typer.Option(metavar="A,B,...", help=text)


@analysis("simulate", out="Write the table with a row per cell and method.")
def simulate(
    context: typer.Context,
    study: Annotated[str, typer.Argument(metavar="synthesis|aggregation")],
    replicates: Annotated[int, typer.Option(help="How many runs of each cell.")] = 1000,
    method: Annotated[
        list[str] | None,
        _values("Of pooled, auc, mean, best, study; or of stacked, pca, pls, aic, ridge."),
    ] = None,
    scenario: Annotated[list[str] | None, _values("Synthesis: of S1 to S6.")] = None,
    correlation: Annotated[list[str] | None, _values("Synthesis: between the blocks.")] = None,
    preset: Annotated[
        str | None, typer.Option(metavar="paper|script", help="Synthesis: whose variances.")
    ] = None,
    n_train: Annotated[list[str] | None, _values("Aggregation: training sizes.")] = None,
    sigma: Annotated[list[str] | None, _values("Aggregation: SDs of an effect.")] = None,
    event_rate: Annotated[list[str] | None, _values("Aggregation: shares of events.")] = None,
    setting: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="NAME=VALUE",
            help="Any other part of the design, such as rho=0.5 or binary_effect=0.4,0.8.",
        ),
    ] = None,
    seed: Seed = 0,
    jobs: Jobs = 1,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this dask cluster.")
    ] = None,
    checkpoint: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Save as it goes; the same command then resumes."),
    ] = None,
    save_replicates: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write every single replicate.")
    ] = None,
    progress: Annotated[bool, typer.Option(help="Show progress and the time left.")] = True,
) -> Analysis:
    """Rerun a paper's simulation study, with its design or your own."""
    from pybridge.simulation.api import plan

    lists = {"methods": method, "scenario": scenario, "correlation": correlation}
    lists |= {"n_train": n_train, "sigma": sigma, "event_rate": event_rate}
    design: dict[str, Any] = {name: _parse(",".join(v)) for name, v in lists.items() if v}
    design |= {"preset": preset} if preset else {}
    for name, sign, value in (text.partition("=") for text in setting or []):
        if not sign or (key := name.strip().replace("-", "_")) in design:
            raise pb.InputError(f"--set needs NAME=VALUE, once for each name, unlike {name!r}.")
        design[key] = _parse(value)
    planned, options = plan(study, **design), context.params
    if options["emit_r"]:
        cells = len({row[:-1] for row in planned.rows()})
        if jobs != 1 or scheduler or checkpoint or cells * replicates > MAX_EMITTED:
            raise pb.InputError(
                f"--emit-r writes out every simulated data set, so it takes at most {MAX_EMITTED} "
                "(cells × replicates), and no --jobs, --scheduler or --checkpoint."
            )
    tables = [Path(path) for path in (options["out"], save_replicates) if path]
    check_outputs(tables, [])
    _check_table_names(tables)
    has_two_runs = (options["backend"] or "").lower() == "both"
    given: Any = study, replicates, seed, jobs
    start = partial(pb.simulate, *given, progress=None if progress else False)

    def run(backend: Any) -> Any:
        folder = checkpoint / str(backend) if checkpoint and has_two_runs else checkpoint
        return start(checkpoint=folder, scheduler=scheduler, backend=backend, **design)

    def save(result: Any, path: Path) -> None:
        pb.write_table(result.replicates(), path)

    return Analysis(run, further=((save_replicates, save),))


def _check_table_names(tables: list[Path]) -> None:
    """Write a trial table, so that an unusable file name is refused before a long run."""
    with TemporaryDirectory() as folder:
        for path in tables:
            pb.write_table({"replicate": [1]}, Path(folder) / path.name)


def _parse(text: str) -> Any:
    """A word or a number, or a list of those between commas."""
    values = [_number(word.strip()) for word in text.split(",")]
    return values if len(values) > 1 else values[0]


def _number(word: str) -> Any:
    from pybridge.core.numbers import parse_number

    if (number := parse_number(word)) is None:
        return word
    return int(number) if word.isdigit() and number.is_integer() else number
