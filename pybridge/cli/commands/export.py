"""pybridge export"""

from pathlib import Path
from typing import Annotated

import typer

import pybridge as pb
from pybridge.cli.analysis import check_outputs
from pybridge.cli.app import KeepSmallCells, Models, app


@app.command()
def export(
    models: Models,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Write .json, a long table (.csv, .tsv or .xlsx) or an R function (.R). "
            "Without it, the models are shown as they were read.",
        ),
    ] = None,
    wide: Annotated[
        bool, typer.Option("--wide", help="Write the table with a row per model, for predRupdate.")
    ] = False,
    data: Annotated[
        Path | None, typer.Option(metavar="FILE", help="With --wide: the patients' table.")
    ] = None,
    data_out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="With --data: write its rows with a column for each term."
        ),
    ] = None,
    hazard_out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="With --wide: write a survival model's baseline hazard."),
    ] = None,
    keep_small_cells: KeepSmallCells = False,
) -> None:
    """Show models, or convert them: to JSON, to a table, for predRupdate, or to an R function."""
    if (
        (wide and not out)
        or (data is None) != (data_out is None)
        or ((data or hazard_out) and not wide)
    ):
        raise pb.InputError(
            "For predRupdate, give --wide --out FILE, and with them either both or neither of "
            "--data and --data-out."
        )
    check_outputs([out, data_out, hazard_out], [models, *filter(None, [data])])
    found = pb.read_models(models)
    if out is None:
        typer.echo("\n\n".join(map(repr, found)))
    elif data and data_out:
        from pybridge.io.models.api import as_stored
        from pybridge.io.models.export import write_for_predrupdate

        stored = as_stored(found, keep_small_cells)
        write_for_predrupdate(stored, out, hazard_out, (pb.read_data(data), data_out))
    else:
        pb.write_models(
            found, out, wide=wide, hazard_path=hazard_out, keep_small_cells=keep_small_cells
        )
    for path in filter(None, (out, data_out, hazard_out)):
        typer.echo(f"Wrote {path}", err=True)
