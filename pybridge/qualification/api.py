"""Run the problems that each method package lists in its `battery.py`."""

import importlib
import warnings
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import pybridge
from pybridge.bridge import evidence, recording, worker
from pybridge.bridge.crosscheck import compare_results, given_once, never_ran
from pybridge.bridge.environment import CRAN_PACKAGES
from pybridge.bridge.problems import Problem
from pybridge.bridge.references import reference
from pybridge.core.errors import InputError, PybridgeError, RError, RUnavailableError, listing
from pybridge.core.options import resolve_seed, whole_number
from pybridge.core.progress import track
from pybridge.core.result import Provenance, Result
from pybridge.core.types import Backend
from pybridge.qualification.result import AGREE, DISAGREE, MISSING, NOT_RUN, Qualification

RECORDED = Path(__file__).with_name("recorded")
DEFAULT_PROBLEMS = 3
# While both backends have refused every problem, so many more are drawn.
MAX_FURTHER_PROBLEMS = 10


def all_problems() -> list[Problem]:
    batteries = sorted(Path(pybridge.__file__).parent.glob("*/battery.py"))
    batteries.sort(key=lambda path: path.parent.name == "qualification")
    modules = [importlib.import_module(f"pybridge.{p.parent.name}.battery") for p in batteries]
    return [problem for module in modules for problem in module.PROBLEMS]


def crosscheck_all(
    problems: int = DEFAULT_PROBLEMS,
    *,
    only: str = "",
    seed: int | None = 0,
    progress: bool | None = None,
) -> Qualification:
    """Compare the backends on simulated problems, for every method.

    Where a CRAN-only package is absent, its recorded answers to the default problems stand in, and
    the row says so.

    Parameters
    ----------
    problems : int
        The number of problems for each method.
    only : str
        Keep only the methods whose name starts with this.
    seed : int or None
        The seed of the problems. None draws a fresh one, which the result records.
    progress : bool, optional
        Whether to show a progress bar. By default it appears in a terminal or a notebook.

    Returns
    -------
    Qualification
        A row for each method, and whether all is `ok`.

    Examples
    --------
    >>> import pybridge as pb
    >>> pb.crosscheck_all(1, only="predict").ok
    True
    """
    count, seed = whole_number("problems", problems), resolve_seed(seed)
    known = all_problems()
    chosen = [problem for problem in known if problem.name.startswith(only)]
    if not chosen:
        families = dict.fromkeys(problem.name.partition(".")[0] for problem in known)
        raise InputError(f"No method starts with {only!r}. Choose from {listing(families, 30)}.")
    absent = {name for name in CRAN_PACKAGES if not worker.has_package(name)}
    methods = []
    for problem in track(chosen, len(chosen), "Comparing Python with R", progress):
        if absent & set(problem.r_packages):
            methods.append(run_problem(problem, DEFAULT_PROBLEMS, 0, tape="replay"))
        else:
            methods.append(run_problem(problem, count, seed))
    versions = {k: v for method in methods for k, v in method.versions.items()}
    table = pd.DataFrame([method.row() for method in methods])
    hashes = {"SHA-256 of the problems": evidence.digest(table["inputs"].tolist())}
    return Qualification(
        provenance=Provenance("both", versions),
        seed=seed,
        notes=tuple(note for method in methods for note in method.failures),
        table=table,
        reasons=_reasons(methods),
        record=evidence.circumstances() | hashes | evidence.code_hashes(),
    )


def _reasons(methods: list["MethodCheck"]) -> pd.DataFrame:
    """For each reason, the methods and quantities whose tolerance it explains."""
    rows = [
        (method.problem.name.partition(".")[0], *pair)
        for method in methods
        for check in method.checks
        for pair in zip(check["quantity"], check["reason"], strict=True)
    ]
    table = pd.DataFrame(rows, columns=["method", "quantity", "reason"])
    return given_once(table, ["method", "quantity"], ["reason"])


@dataclass
class MethodCheck:
    """What the problems of one method showed."""

    problem: Problem
    live: bool
    compared: int = 0
    refused: int = 0
    refusal: str = ""
    status: str = AGREE
    inputs: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    checks: list[pd.DataFrame] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
    r_versions: dict[str, str] = field(default_factory=dict)

    def row(self) -> dict[str, Any]:
        numbers = dict.fromkeys(("python", "r", "difference", "tolerance"), np.nan)
        nearest: dict[str, Any] = {"quantity": "", **numbers, "note": "", "kind": ""}
        if self.checks:
            table = pd.concat(self.checks, ignore_index=True)
            pairs = table[["python", "r"]].apply(pd.to_numeric, errors="coerce")
            table = table.assign(
                **pairs,
                share=table["difference"] / table["tolerance"].clip(lower=1e-150),
                is_blank=pairs["r"].isna(),
            )
            order = table.sort_values(["ok", "share", "is_blank"], ascending=[True, False, True])
            nearest = {column: order[column].iloc[0] for column in nearest}
        packages = {k: v for k, v in self.r_versions.items() if k not in ("pybridge", "R")}
        used = packages or {k: v for k, v in self.r_versions.items() if k == "R"}
        behind = reference(self.problem.name)
        return {
            "method": self.problem.name,
            "status": self.status,
            "compared": self.compared,
            "refused": self.refused,
            **nearest,
            "behind": behind.kind,
            "reference": behind.by,
            "r_package": ", ".join(f"{k} {v.removesuffix(' (recorded)')}" for k, v in used.items()),
            "live": self.live,
            "ok": self.status == AGREE,
            "inputs": evidence.digest(self.inputs),
        }

    def fail(self, status: str, text: str) -> None:
        """A disagreement stays one, whatever else goes wrong."""
        self.status = DISAGREE if self.status == DISAGREE else status
        self.failures.append(f"{self.problem.name}, problem {len(self.inputs)}: {text}")


def run_problem(problem: Problem, count: int, seed: int, tape: str | None = None) -> MethodCheck:
    """`tape` is "record" or "replay" for the CRAN-only packages, or None to run them live."""
    method = MethodCheck(problem, live=tape != "replay")
    file = RECORDED / f"{problem.name}.json.gz"
    with recording.tape(file, record=tape == "record") if tape else nullcontext():
        for number in range(count + MAX_FURTHER_PROBLEMS):
            if method.status == MISSING or (number >= count and method.refused < number):
                break
            _compare(problem.draw(seed, number), method)
    if method.status == AGREE and not method.compared:
        method.fail(NOT_RUN, f"Both refused this and all before it: {method.refusal}")
    return method


def _compare(arguments: dict[str, Any], method: MethodCheck) -> None:
    method.inputs.append(evidence.digest(arguments))
    ours = _attempt(method.problem, arguments, "python")
    with recording.watch_versions() as versions:
        theirs = _attempt(method.problem, arguments, "r")
    if isinstance(theirs, RUnavailableError):
        method.fail(MISSING, str(theirs))
    elif isinstance(ours, Result) and isinstance(theirs, Result):
        if absent := never_ran(ours, theirs):
            method.fail(NOT_RUN, f"{absent}.")
            return
        check = compare_results(ours, theirs, versions=versions)
        method.compared += 1
        method.checks.append(check.table)
        method.r_versions |= versions | theirs.versions
        method.versions |= check.versions if method.live else ours.versions
        for _, row in check.table[~check.table["ok"]].iterrows():
            text = "{quantity} is {python} in Python and {r} in R".format_map(row)
            method.fail(DISAGREE, f"{text} ({row['note']})." if row["note"] else f"{text}.")
    elif type(ours) is type(theirs) and not isinstance(ours, RError):
        method.refused, method.refusal = method.refused + 1, str(ours)
    else:
        said = [
            f"raised “{x}”" if isinstance(x, Exception) else "gave a result" for x in (ours, theirs)
        ]
        method.fail(DISAGREE, f"Python {said[0]}, but R {said[1]}.")


def _attempt(
    problem: Problem, arguments: dict[str, Any], backend: Backend
) -> Result | PybridgeError:
    try:
        with warnings.catch_warnings(action="ignore"):  # The problems are awkward on purpose.
            return problem.function(**arguments, backend=backend)
    except PybridgeError as error:
        return error
