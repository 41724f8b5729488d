"""Build the private R environment from conda-forge, and add packages from CRAN.

A new environment is built beside the old one and becomes current only once R has started in it,
so an interrupted install changes nothing. Packages from CRAN live in a library of their own,
which outlasts a rebuild.
"""

import asyncio
import os
import shutil
import subprocess
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path

from filelock import FileLock

from pybridge.bridge.environment import (
    CONDA_PACKAGES,
    CRAN_PACKAGES,
    Environment,
    home,
    private_environment,
    private_prefix,
)
from pybridge.core.errors import RUnavailableError
from pybridge.core.files import write_text

DEFAULT_REPOS = "https://cloud.r-project.org"
BASE_SPECS = ("python 3.12.*", "r-base 4.5.*", "rpy2", *(f"r-{p.lower()}" for p in CONDA_PACKAGES))
# What the CRAN-only packages import: as binaries, these save compiling some hundred packages.
CRAN_DEPENDENCIES = (
    "r-bipartite",
    "r-boot",
    "r-car",
    "r-ggpubr",
    "r-mvtnorm",
    "r-survival",
    "make",
)

_MISSING = """
import sys
from rpy2.robjects import r
for name in sys.argv[1:]:
    if not r["system.file"](package=name)[0]:
        print(name)
"""
_INSTALL = (
    "a <- commandArgs(TRUE); "
    "install.packages(a[-1], repos = a[1], lib = Sys.getenv('R_LIBS'), type = 'source')"
)


def install(
    packages: Sequence[str] = (), repos: str = DEFAULT_REPOS, say: Callable[[str], None] = print
) -> Path:
    """Make sure that the private environment works and has `packages`; return its folder."""
    if os.name == "nt":
        raise RUnavailableError(
            "pybridge r install supports Linux and macOS. On Windows, install R and rpy2 and set "
            "PYBRIDGE_R_PYTHON, or use WSL."
        )
    specs = set(BASE_SPECS) | set(CRAN_DEPENDENCIES if set(packages) & set(CRAN_PACKAGES) else ())
    (home() / "library").mkdir(parents=True, exist_ok=True)
    with FileLock(home() / "install.lock"):
        prefix = private_prefix()
        if prefix is None or not specs <= _specs(prefix) or not _works(prefix):
            say(f"Installing R from conda-forge into {home()}")
            prefix = _build(specs | _specs(prefix))
        for leftover in [*home().glob("env-" + "[0-9a-f]" * 8), *home().glob("library/00LOCK*")]:
            if leftover != prefix:
                shutil.rmtree(leftover, ignore_errors=True)
        environment = private_environment(prefix)
        if wanted := _missing(environment, packages):
            say(f"Installing {', '.join(wanted)} from {repos}")
            _install_from_repository(environment, wanted, repos)
    return prefix


def _specs(prefix: Path | None) -> set[str]:
    if prefix is None or not (prefix / "specs.txt").is_file():
        return set()
    return set((prefix / "specs.txt").read_text(encoding="utf-8").splitlines())


def _works(prefix: Path) -> bool:
    try:
        return not _missing(private_environment(prefix), CONDA_PACKAGES)
    except RUnavailableError:
        return False


def _build(specs: set[str]) -> Path:
    import rattler

    async def solve_and_link() -> None:
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], sorted(specs), virtual_packages=machine)
        await rattler.install(records, prefix, show_progress=os.isatty(2))

    prefix = home() / f"env-{uuid.uuid4().hex[:8]}"
    try:
        asyncio.run(solve_and_link())
    except Exception as error:  # rattler's errors share no base class.
        raise RUnavailableError(
            f"R could not be installed from conda-forge: {error}\nCheck the network and the free "
            "disk space, then run again: pybridge r install"
        ) from error
    if absent := _missing(private_environment(prefix), CONDA_PACKAGES):
        raise RUnavailableError(f"The new environment lacks {absent}. Run: pybridge r install")
    write_text(prefix / "specs.txt", "\n".join(sorted(specs)))
    write_text(home() / "current", prefix.name)
    return prefix


def _missing(environment: Environment, packages: Sequence[str]) -> list[str]:
    if not packages:
        return []
    done = _run(environment, environment.python, "-c", _MISSING, *packages)
    if done.returncode:
        raise RUnavailableError(f"R does not start:\n{done.stderr[-2000:]}")
    return done.stdout.split()


def _install_from_repository(environment: Environment, packages: list[str], repos: str) -> None:
    address = repos if "://" in repos else Path(repos).resolve().as_uri()
    rscript = environment.python.with_name("Rscript")
    done = _run(environment, rscript, "-e", _INSTALL, address, *packages)
    # install.packages only warns when a package fails, so its exit code says nothing.
    if failed := _missing(environment, packages):
        raise RUnavailableError(
            f"{', '.join(failed)} could not be installed from {repos}. The rest of the R "
            f"environment works. Name another repository with --repos.\n{done.stderr[-2000:]}"
        )


def _run(environment: Environment, *command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, env=environment.variables, cwd=home(), capture_output=True, text=True, check=False
    )
