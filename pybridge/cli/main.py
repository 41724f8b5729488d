"""The entry point: load the commands, and turn errors and warnings into plain lines."""

import importlib
import pkgutil
import sys
import warnings
from typing import Annotated, Any

import typer

import pybridge as pb
from pybridge.cli import commands
from pybridge.cli.app import app

for _module in pkgutil.iter_modules(commands.__path__):
    importlib.import_module(f"{commands.__name__}.{_module.name}")


def _version(asked: bool) -> None:
    if asked:
        typer.echo(f"pybridge {pb.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def _show_warning(message: Warning | str, *where: Any, **more: Any) -> None:
    typer.echo(f"Warning: {message}", err=True)


def main(arguments: list[str] | None = None) -> None:
    with warnings.catch_warnings():
        warnings.showwarning = _show_warning
        try:
            app(arguments, prog_name="pybridge")
        except (pb.PybridgeError, OSError) as error:
            typer.echo(f"Error: {error}", err=True)
            sys.exit(2)
