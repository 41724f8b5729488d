"""Run any method on both backends and compare the results, quantity by quantity."""

from collections.abc import Callable, Mapping
from dataclasses import field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from pybridge.bridge import evidence
from pybridge.bridge.differences import BETTER, compare
from pybridge.bridge.recording import watch_versions
from pybridge.bridge.references import MEANINGS, reference
from pybridge.bridge.tolerances import Tolerance, is_by_patient, tolerance
from pybridge.core.disclosure import REASON, is_small
from pybridge.core.errors import InputError, listing
from pybridge.core.files import PathLike
from pybridge.core.options import resolve_seed
from pybridge.core.report_page import write_page
from pybridge.core.result import Provenance, Result, Withheld, with_warnings

COLUMNS = [
    "quantity", "python", "r", "difference", "tolerance", "ok", "note", "kind", "behind",
    "reference", "reason",
]  # fmt: skip
BEHIND, REASONS = "What stands behind R's values", "The reasons for the tolerances"
_LANGUAGES = {"python": "Python", "r": "R"}


class TableOfChecks(Result):
    """A result whose `table` has a row for each check, and a column "ok". Its `record` has the
    date, the platform and the hashes of the inputs."""

    table: pd.DataFrame
    record: dict[str, str] = field(default_factory=evidence.circumstances)
    key = "crosscheck"

    @property
    def ok(self) -> bool:
        return bool(self.table["ok"].all())

    def tidy(self) -> pd.DataFrame:
        return self.table.copy()

    def details(self) -> dict[str, Any]:
        return {"ok": self.ok}

    def quantities(self) -> dict[str, Any]:
        return {}

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"record": self._without_small_cells().record}


def given_once(table: pd.DataFrame, names: list[str], texts: list[str]) -> pd.DataFrame:
    """Each of the `texts` once, after a list of the `names` that it holds for."""

    def listed(column: pd.Series) -> str:
        return ", ".join(column.unique())

    return table.groupby(texts, sort=False)[names].agg(listed).reset_index()[names + texts]


class Crosscheck(TableOfChecks):
    """The result of `crosscheck`.

    Attributes
    ----------
    python, r : Result
        The result of each backend.
    table : DataFrame
        For each quantity: both values, the difference that comes nearest to its tolerance, what
        stands behind R's value, and the reason for the tolerance. Of several values the first is
        shown, or the worst if they disagree; those of single patients only as their means.
    ok : bool
        Whether both backends ran, and every quantity is within its tolerance.
    record : dict
        The date, the platform, and hashes of the inputs and of the R code.

    Examples
    --------
    >>> import pybridge as pb
    >>> pb.crosscheck(pb.roc, [0, 0, 1, 0, 1, 1], [1, 2, 3, 4, 5, 6]).r.backend
    'r'
    """

    python: Result
    r: Result
    _is_shared: bool = False

    @property
    def title(self) -> str:
        return f"Python against R: {self.python.title}"

    @property
    def ok(self) -> bool:
        return len(self.table) > 0 and super().ok

    def headline(self) -> str:
        if absent := never_ran(self.python, self.r):
            return (
                f"{absent}, so NOTHING WAS CHECKED. The function must hand its backend= on to the "
                "method that it calls."
            )
        table = self.table
        if table.empty:
            return "This result has no quantities to compare, so NOTHING WAS CHECKED."
        if not self.ok:
            return f"The backends DISAGREE on {listing(table['quantity'][~table['ok']])}."
        loosely = " (statistically, where R draws its own random numbers)"
        loosely *= bool((table["kind"] == "statistical").any())
        if len(better := table["quantity"][table["note"] == BETTER]):
            return (
                f"The backends differ on {listing(better)}, where Python's search did better than "
                f"R's, as is allowed. They agree on the rest{loosely}."
            )
        return f"The backends agree on every quantity{loosely}."

    def tables(self) -> dict[str, pd.DataFrame]:
        shown = {"Agreement": self.table.drop(columns=["reference", "reason"])}
        if self._is_shared:
            shown[BEHIND] = given_once(self.table, ["quantity"], ["behind", "reference"])
            shown[REASONS] = given_once(self.table, ["quantity"], ["reason"])
        return shown

    def _without_small_cells(self) -> Self:
        if self._is_shared:
            return self
        table, record = self.table.copy(), self.record
        hidden = table["quantity"].isin(_withheld(self.python) | _withheld(self.r))
        notes = [MEANINGS]
        if hidden.any():
            # The relative part of a tolerance would give the value away.
            table.loc[hidden, ["python", "r", "tolerance"]] = np.nan
            notes.append(f"{REASON}, so some values are withheld. Print the check to see them.")
        if self.python.rows and is_small(self.python.rows.used):  # A hash of so few can be undone.
            record = evidence.circumstances() | {"Date (UTC)": record["Date (UTC)"]}
        return replace(self, table=table, record=record, notes=tuple(notes), _is_shared=True)

    def report(self, path: PathLike) -> Path:
        shown = with_warnings(self.python, self.warnings).shareable()
        return write_page(shown, path, self.shareable())


def _withheld(result: Result) -> set[str]:
    """The quantities that the result's own report would not show as they are."""
    shown, own = result.shareable(), result.quantities()
    if shown is result:
        return set()
    if isinstance(shown, Withheld):
        return set(own)
    shared, exact = shown.quantities(), Tolerance("")
    singly = [name for name in own if not is_by_patient(result.key, name)]
    hidden = {name for name in singly if not compare(own[name], shared.get(name), exact).ok}
    # A model without its rare levels: whatever is given term by term would show them.
    return hidden | {name for name in own if "terms" in hidden and np.size(own[name]) > 1}


def never_ran(python: Result, r: Result) -> str:
    """Which language did not compute its side, if one did not."""
    sides = {"python": python, "r": r}
    absent = [_LANGUAGES[name] for name, result in sides.items() if result.backend != name]
    return f"{' and '.join(absent)} never ran" if absent else ""


def crosscheck(function: Callable[..., object], /, *args: object, **kwargs: object) -> Crosscheck:
    """Run a method on both backends, and compare the results within their tolerances.

    Parameters
    ----------
    function : callable
        A method that takes `backend`, such as `pb.validate`, or what `pb.twin` returns.
    *args, **kwargs : object
        Its arguments, without `backend`.

    Returns
    -------
    Crosscheck
        Both results, the table of differences, and whether all is `ok`. For a `pb.twin` it is
        an `Agreement`.

    Examples
    --------
    >>> import pybridge as pb
    >>> pb.crosscheck(pb.roc, [0, 0, 1, 0, 1, 1], [1, 2, 3, 4, 5, 6]).ok
    True
    """
    if not callable(function):
        raise InputError(
            "crosscheck runs a method twice, so give the function and its arguments, as in "
            "pb.crosscheck(pb.validate, models, data, 'y')."
        )
    if "backend" in kwargs:
        raise InputError("crosscheck runs both backends: leave out backend=.")
    if "seed" in kwargs:
        kwargs["seed"] = resolve_seed(kwargs["seed"])
    inputs = evidence.argument_hashes(args, kwargs)
    if compare_sides := getattr(function, "crosscheck", None):  # It was made by `twin`.
        agreement = compare_sides(*args, **kwargs)
        return replace(agreement, record=agreement.record | inputs)
    python = function(*args, **kwargs, backend="python")
    if not isinstance(python, Result):
        raise InputError(
            f"crosscheck needs a function that returns a result, not a {type(python).__name__}. "
            "To compare functions of your own, pair them with pb.twin."
        )
    with watch_versions() as versions:
        r: Any = function(*args, **kwargs, backend="r")
    return compare_results(python, r, inputs, versions)


def compare_results(
    python: Result,
    r: Result,
    inputs: Mapping[str, str] | None = None,
    versions: Mapping[str, str] | None = None,
) -> Crosscheck:
    """`versions` are those of any further packages that R used, as for the terms."""
    ours, theirs, absent = python.quantities(), r.quantities(), never_ran(python, r)
    rows = []
    for name in ours | theirs:
        allowed = tolerance(python.key, name)
        by_patient = is_by_patient(python.key, name)
        found = compare(ours.get(name), theirs.get(name), allowed, by_patient=by_patient)
        if absent:
            unknown = {s: np.nan for s, x in (("python", python), ("r", r)) if x.backend != s}
            found = found._replace(**unknown, difference=np.nan, ok=False, note=absent)
        kind = "statistical" if allowed.statistical else "exact"
        rows.append((name, *found, kind, *reference(python.key, name), allowed.reason))
    return Crosscheck(
        provenance=Provenance("both", python.versions | dict(versions or {}) | r.versions),
        seed=python.seed,
        warnings=tuple(dict.fromkeys(python.warnings + r.warnings)),
        python=python,
        r=r,
        table=pd.DataFrame(rows, columns=COLUMNS),
        record=evidence.circumstances() | dict(inputs or {}) | evidence.code_hashes(),
    )
