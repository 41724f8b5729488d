"""pybridge r install | status | exec"""

import shutil
import signal
import subprocess
import sys
from typing import Annotated

import typer

import pybridge as pb
from pybridge.cli.analysis import print_json
from pybridge.cli.app import app

group = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app.add_typer(group, name="r", help="Install, inspect and use the R backend.")


@group.command()
def install(
    cran: Annotated[
        bool, typer.Option("--cran", help="Add plsRglm, LogicReg and predRupdate from CRAN.")
    ] = False,
    package: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Add this CRAN package; repeatable.")
    ] = None,
    repos: Annotated[
        str | None, typer.Option(metavar="URL", help="A CRAN mirror, or a local repository.")
    ] = None,
    channel: Annotated[
        str | None,
        typer.Option(
            "--channel",
            "--mirror",
            metavar="URL",
            help="A mirror of conda-forge, or a local copy. The default follows conda's settings.",
        ),
    ] = None,
) -> None:
    """Install a private R from conda-forge. Safe to interrupt and to repeat."""
    from pybridge.bridge import environment, installer

    packages = [*(environment.CRAN_PACKAGES if cran else ()), *(package or ())]
    if repos and not packages:
        raise pb.InputError("--repos says where packages come from: add --cran or --package.")
    prefix = installer.install(packages, repos or installer.DEFAULT_REPOS, typer.echo, channel)
    typer.echo(f"R is ready in {prefix}")


@group.command()
def status(as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """Show which R the backend uses, and which packages it has."""
    from pybridge.bridge import environment, worker

    found = environment.find_environment()
    names = [*environment.CONDA_PACKAGES, *environment.CRAN_PACKAGES]
    installed, versions = worker.call("installed_versions", {"packages": names})
    packages = dict(zip(names, installed, strict=True))
    if as_json:
        where = {"python": str(found.python), "origin": found.origin}
        print_json(where | versions | {"packages": packages})
        return
    typer.echo(f"R {versions['R']}, through {found.python} ({found.origin})")
    for name, version in packages.items():
        typer.echo(f"  {name:15} {version or 'missing: ' + environment.install_command([name])}")


@group.command(
    "exec", context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False}
)
def execute(command: Annotated[list[str], typer.Argument(metavar="PROGRAM ARGS...")]) -> None:
    """Run a program, such as Rscript, in the R environment."""
    from pybridge.bridge.environment import find_environment

    # The R package then finds this pybridge, and not the R environment's own Python.
    variables = {"RETICULATE_PYTHON": sys.executable} | find_environment().variables
    program = shutil.which(command[0], path=variables.get("PATH"))
    if program is None:
        raise pb.InputError(f"The R environment has no program {command[0]!r}. Try R or Rscript.")
    # Ctrl-C is for the program: it stops R's work, and must not end R's session.
    earlier = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        code = subprocess.call([program, *command[1:]], env=variables)
    finally:
        signal.signal(signal.SIGINT, earlier)
    raise typer.Exit(code if code >= 0 else 128 - code)
