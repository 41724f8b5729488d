"""pybridge crosscheck"""

from pathlib import Path
from typing import Annotated, Any

import typer

import pybridge as pb
from pybridge.cli.analysis import check_outputs, hashes_of, print_json
from pybridge.cli.app import Seed, app
from pybridge.core.terminal import for_terminal


@app.command()
def crosscheck(
    models: Annotated[
        Path | None, typer.Argument(metavar="[MODELS]", help="A file of published models.")
    ] = None,
    data: Annotated[Path | None, typer.Argument(metavar="[DATA]", help="Local patients.")] = None,
    method: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="With files: the method of synthesis. With --all: how a name begins.",
        ),
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Every method, on simulated problems (the default).")
    ] = False,
    problems: Annotated[int, typer.Option(help="How many simulated problems per method.")] = 3,
    authors_script: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Your own copy of combine_lp_case1.R.")
    ] = None,
    seed: Seed = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON in place of text.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the table.")] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Write a report.")
    ] = None,
) -> None:
    """Show that Python and R agree.

    On every method (--all), on the synthesis of your own MODELS and DATA, or against the script
    of Yoneoka et al. Any other command compares its own result with --backend both.
    """
    from pybridge.core.report_page import require_html_name

    if everything + (models is not None) + (authors_script is not None) > 1:
        raise pb.InputError("Give one of --all, MODELS DATA and --authors-script.")
    check_outputs([out, report], filter(None, [models, data, authors_script]))
    if report:
        require_html_name(report)
    check: Any
    if authors_script:
        from pybridge.synthesis.authors_script import check_authors_script

        check = check_authors_script(authors_script, iterations=problems, seed=seed)
    elif models:
        if data is None:
            raise pb.InputError("Give the DATA file after the MODELS file.")
        inputs = pb.read_models(models), pb.read_data(data)
        check = pb.crosscheck(pb.synthesize, *inputs, method=method or "pooled")
        check.record.update(hashes_of([models, data]))
    else:
        check = pb.crosscheck_all(problems, only=method or "", seed=seed)
    deliver(check, check.tidy(), out, report, as_json)


def deliver(check: Any, table: Any, out: Path | None, report: Path | None, as_json: bool) -> None:
    """Write and print a check, and exit with 1 if it failed."""
    if out:
        pb.write_table(table, out)
    if report:
        check.report(report)
    if as_json:
        print_json(check.to_dict())
    else:
        typer.echo(for_terminal(check.summary()))
    for path in filter(None, (out, report)):
        typer.echo(f"Wrote {path}", err=True)
    raise typer.Exit(0 if check.ok else 1)
