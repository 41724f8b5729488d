"""Running a user's R script, calling R functions, and pairing one with a Python function."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from pybridge.bridge.backend import resolve_backend, use_backend
from pybridge.bridge.recording import watch_versions
from pybridge.core.errors import InputError, warn
from pybridge.core.files import PathLike
from pybridge.core.result import Provenance
from pybridge.core.types import Backend
from pybridge.user_r.agreement import Agreement, agree, check_tolerances
from pybridge.user_r.objects import RFunction, RScript, time_limit
from pybridge.user_r.session import Script, Session


def r_source(
    path: PathLike, *, timeout: float | None = None, folder: PathLike | None = None
) -> RScript:
    """Run an R script, as Rscript would, in an R process of its own and in its own folder.

    The script can do whatever you can, so run only one that you trust.

    Parameters
    ----------
    path : str or Path
        The script.
    timeout : float, optional
        The time limit in seconds, of the script and of each later call of its functions.
    folder : str or Path, optional
        The working directory, if it is not the script's folder.

    Returns
    -------
    RScript
        Its objects, by name; its functions; what it printed and drew.

    Examples
    --------
    >>> import pybridge as pb
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "published.R")
    ...     _ = file.write_text("auc <- 0.75; odds <- function(risk) risk / (1 - risk)")
    ...     r = pb.r_source(file)
    ...     r["auc"], r.function("odds")(0.2)
    (0.75, 0.25)
    """
    file = Path(os.path.abspath(Path(path).expanduser()))  # noqa: PTH100 - links are not followed.
    directory = file.parent if folder is None else Path(folder).expanduser().resolve()
    if not directory.is_dir() and folder is not None:
        raise InputError(f"There is no folder {folder}.")
    session = Session(Script(file.name, script_text(file), directory), time_limit(timeout))
    session.run_script()
    return RScript(session)


def script_text(file: Path) -> str:
    if not os.path.isfile(file):  # noqa: PTH113 - it takes names of any length.
        raise InputError(f"There is no file {str(file)[:300]}. Give the path of an R script.")
    try:
        text = file.read_text("utf-8-sig")
    except UnicodeDecodeError:
        text = file.read_text("cp1252", errors="replace")
        if "\0" not in text:
            warn(f"{file.name} is not in UTF-8, so it was read as Windows-1252.")
    if "\0" in text:
        raise InputError(f"{file} is not text in UTF-8. Give the path of an R script.")
    return text


@cache
def _package_session() -> Session:
    return Session()


def r_function(name: str, *, convert: bool = True, timeout: float | None = None) -> RFunction:
    """Give a function of R, or of an R package, as a Python callable.

    Parameters
    ----------
    name : str
        Such as "quantile" or "pROC::auc". It is a name, and never code.
    convert : bool
        With False, what it returns stays in R as a handle.
    timeout : float, optional
        The time limit of each call, in seconds.

    Returns
    -------
    RFunction
        A callable that takes Python's values and R's handles. `na_rm=` stands for `na.rm=`.

    Notes
    -----
    Values cross between R and Python as follows, here and in `r_source`:

    - One unnamed value is a number, bool, str (also for a factor) or Timestamp, and NULL is None. A
      number with a class, such as pROC's AUC, arrives as a number unless you keep it as a handle.
    - A named vector or one-way table is a Series. An unnamed vector is an array, or a Series for
      factors, dates, and integers or logicals with NA. A list of single values goes to R as a
      vector.
    - A data frame or tibble is a DataFrame, with any row names as a text index; a matrix column
      becomes several. A MultiIndex goes to R as columns, and repeated labels are made unique.
    - A matrix, array or table is an array. With dimnames it is a DataFrame, or beyond two
      dimensions a Series with a MultiIndex.
    - A named list is a dict, or a Series if names repeat. An unnamed list is a list.
    - A factor is a Categorical, with its levels and order.
    - Dates are datetimes at midnight without a zone. POSIXct are other datetimes, in UTC if no zone
      is named, and difftime are timedeltas.
    - NA is NaN, NaT, `pd.NA` or, in a list, None. R's own NaN is NaN too, and returns as NaN.
    - A formula is an `RFormula`, a function a callable, and anything else an `RObject`.

    Examples
    --------
    >>> import pybridge as pb
    >>> pb.r_function("pROC::auc")([0, 0, 1, 1], [1, 3, 2, 4], direction="<")
    0.75
    """
    return RFunction(_package_session(), str(name), convert, timeout)


@dataclass(frozen=True)
class TwinFunction:
    """A user's Python function and R function behind one `backend` flag."""

    python: Callable[..., Any]
    r: Callable[..., Any]
    absolute: float
    relative: float

    def __call__(self, /, *args: object, backend: Backend | None = None, **kwargs: object) -> Any:
        chosen = resolve_backend(backend)
        with use_backend(chosen):
            return (self.r if chosen == "r" else self.python)(*args, **kwargs)

    def crosscheck(self, /, *args: Any, **kwargs: Any) -> Agreement:
        # R goes first: it works on copies, whereas the Python function could change the data.
        with watch_versions() as versions:
            theirs = self(*args, **kwargs, backend="r")
        if not versions:
            raise InputError("The twin's R function never called R, so there is nothing to check.")
        ours = self(*args, **kwargs, backend="python")
        return between_languages(agree(ours, theirs, self.absolute, self.relative), versions)


def between_languages(agreement: Agreement, versions: dict[str, str]) -> Agreement:
    """The agreement, with the R that is known to be behind `theirs`."""
    return replace(agreement, provenance=Provenance("both", agreement.versions | versions))


def twin(
    python: Callable[..., object],
    r: Callable[..., object] | str,
    *,
    absolute: float = 1e-8,
    relative: float = 1e-8,
) -> TwinFunction:
    """Pair a Python function with an R function that should give the same values.

    Parameters
    ----------
    python : callable
        The Python function.
    r : callable or str
        An R function that takes the same arguments, a Python function that calls one, or a name
        for `r_function`.
    absolute, relative : float
        The tolerances with which `crosscheck` compares the two, as in `agree`.

    Returns
    -------
    callable
        A function that takes their arguments and `backend`, and can be given to `crosscheck`.

    Examples
    --------
    >>> import pybridge as pb
    >>> import statistics
    >>> spread = pb.twin(statistics.stdev, "sd")
    >>> spread([1.0, 3.0, 5.0], backend="r"), pb.crosscheck(spread, [1.0, 2.0, 9.0]).ok
    (2.0, True)
    """
    check_tolerances(absolute, relative)
    r = r_function(r) if isinstance(r, str) else r
    if not callable(python) or not callable(r) or isinstance(python, RFunction):
        raise InputError("twin takes a Python function, and then an R function or its name.")
    return TwinFunction(python, r, absolute, relative)
