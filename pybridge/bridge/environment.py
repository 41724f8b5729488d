"""Where R is: the interpreter that runs the worker, and the variables that it needs."""

import importlib.util
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from pybridge.core.errors import RUnavailableError

CRAN_PACKAGES = ("plsRglm", "LogicReg", "predRupdate")
# R's name for each package that the private environment takes from conda-forge.
CONDA_PACKAGES = (
    "pROC", "glmnet", "isotone", "metafor", "ranger", "rms", "MASS", "ROCR", "reticulate", "mice",
    "survival", "prodlim", "riskRegression", "cmprsk", "pmsampsize", "geepack", "sandwich",
    "Hmisc", "gbm",
)  # fmt: skip
MAX_START_SECONDS = 10
_SET_BY_R = ("R_", "LD_LIBRARY_PATH", "DYLD_FALLBACK_LIBRARY_PATH")


@dataclass(frozen=True)
class Environment:
    """A Python interpreter that has rpy2, and the variables under which it finds its R."""

    python: Path
    variables: dict[str, str]
    origin: str


def home() -> Path:
    """The folder of the private environment."""
    if named := os.environ.get("PYBRIDGE_HOME"):
        return Path(named).resolve()
    usual = Path(platformdirs.user_data_dir("pybridge")).resolve()
    if has_space(usual) and not (usual / "current").is_file():  # As on macOS.
        return (Path.home() / ".local" / "share" / "pybridge").resolve()
    return usual


def has_space(folder: Path) -> bool:
    """R's shell scripts and makefiles do not quote R's own path."""
    return any(character.isspace() for character in str(folder))


def private_prefix() -> Path | None:
    """The finished private environment, if there is one."""
    pointer = home() / "current"
    if not pointer.is_file():
        return None
    prefix = home() / pointer.read_text(encoding="utf-8").strip()
    return prefix if (prefix / "bin" / "python").exists() else None


def private_environment(prefix: Path) -> Environment:
    """The environment at `prefix`, shut off from the libraries of any other R or Python."""
    variables = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "R_LIBS"))}
    if "R_SESSION_TMPDIR" in variables:  # Python runs inside an R, whose settings these are.
        variables = {k: v for k, v in variables.items() if not k.startswith(_SET_BY_R)}
    library = str(home() / "library")
    variables |= _conda_variables(prefix)
    variables |= {"R_LIBS": library, "R_LIBS_USER": library, "PYTHONNOUSERSITE": "1"}
    variables |= dict.fromkeys(["R_PROFILE_USER", "R_ENVIRON_USER", "R_MAKEVARS_USER"], os.devnull)
    return Environment(prefix / "bin" / "python", variables, "the private environment")


def find_environment() -> Environment:
    """PYBRIDGE_R_PYTHON, else the private environment, else this Python if it has rpy2 and R."""
    if named := os.environ.get("PYBRIDGE_R_PYTHON"):
        found = shutil.which(named)
        if found is None:
            raise RUnavailableError(
                f"PYBRIDGE_R_PYTHON names {named!r}, which is not a program. Point it at a Python "
                "that has rpy2, or unset it and run: pybridge r install"
            )
        if not _is_python(found):
            raise RUnavailableError(
                f"PYBRIDGE_R_PYTHON names {named!r}, which is not a Python 3. Point it at a Python "
                "that has rpy2, and not at R itself, or unset it and run: pybridge r install"
            )
        return _own_environment(Path(found).absolute(), "PYBRIDGE_R_PYTHON")
    if prefix := private_prefix():
        return private_environment(prefix)
    if importlib.util.find_spec("rpy2") and (shutil.which("R") or os.environ.get("R_HOME")):
        return _own_environment(Path(sys.executable), "this Python")
    raise RUnavailableError("The R backend needs R, and none was found. Run: pybridge r install")


def install_command(packages: list[str]) -> str:
    """The command that adds these R packages to the R in use."""
    if os.environ.get("PYBRIDGE_R_PYTHON") or private_prefix() is None:
        names = ", ".join(f'"{name}"' for name in packages)
        return f"pybridge r exec Rscript -e 'install.packages(c({names}))'"
    if set(packages) <= set(CONDA_PACKAGES):
        return "pybridge r install"
    if set(packages) <= {*CONDA_PACKAGES, *CRAN_PACKAGES}:
        return "pybridge r install --cran"
    return "pybridge r install " + " ".join(f"--package {name}" for name in packages)


def _is_python(program: str) -> bool:
    """Only a Python 3 ends with the status that this code asks for."""
    code, null = "import sys; sys.exit(70 + sys.version_info[0])", subprocess.DEVNULL
    try:
        status = subprocess.call(
            [program, "-c", code], stdin=null, stdout=null, stderr=null, timeout=MAX_START_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return status == 73


def _own_environment(python: Path, origin: str) -> Environment:
    prefix = python.parent.parent
    is_conda_with_r = (prefix / "conda-meta").is_dir() and (prefix / "lib" / "R").is_dir()
    variables = dict(os.environ) | (_conda_variables(prefix) if is_conda_with_r else {})
    return Environment(python, variables, origin)


def _conda_variables(prefix: Path) -> dict[str, str]:
    path = os.pathsep.join([str(prefix / "bin"), os.environ.get("PATH", os.defpath)])
    return {"PATH": path, "R_HOME": str(prefix / "lib" / "R")}
