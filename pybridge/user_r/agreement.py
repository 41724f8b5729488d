"""Whether two values agree: the function, its result, and the assertion."""

import math
from numbers import Real
from typing import Any

import pandas as pd

from pybridge.bridge import recording
from pybridge.bridge.crosscheck import TableOfChecks
from pybridge.bridge.twin import python_provenance
from pybridge.core.errors import InputError, listing
from pybridge.user_r.pairing import BOTH_EMPTY, COLUMNS, Pairing


class Agreement(TableOfChecks):
    """The result of `agree`, which is true if the values agree.

    `tidy()` has every value. What is printed, reported or given as JSON has one line, without
    values or labels, for each vector that may hold a value for each patient.

    Attributes
    ----------
    table : DataFrame
        A row for each value: quantity, ours, theirs, difference, tolerance, ok and note.
    ok : bool
        Whether something was compared, and all of it agrees.
    ours, theirs : object
        The values as they were given; also `python` and `r`.
    record : dict
        The date and the platform, and after `crosscheck` a hash of the arguments.
    absolute, relative : float
        The tolerances.
    show_rows : bool
        Whether values that may be patients' are printed and reported too.

    Examples
    --------
    >>> import pybridge as pb
    >>> pb.agree({"auc": 0.75, "n": 200}, {"auc": 0.75}).headline()
    "1 of 2 values DISAGREE: 'n'."
    """

    ours: Any
    theirs: Any
    absolute: float
    relative: float
    show_rows: bool
    _groups: pd.Series

    title = "Agreement, value by value"
    key = "agree"

    @property
    def python(self) -> Any:
        """Our values, under the name that a crosscheck gives them."""
        return self.ours

    @property
    def r(self) -> Any:
        """Their values, under the name that a crosscheck gives them."""
        return self.theirs

    @property
    def ok(self) -> bool:
        return bool(self.table["ok"].all()) and self._n_compared() > 0

    def __bool__(self) -> bool:
        return self.ok

    def _n_compared(self) -> int:
        return int((self.table["note"] != BOTH_EMPTY).sum())

    def headline(self) -> str:
        n = self._n_compared()
        if n == 0:
            return "Nothing was compared, because both sides are empty. That is not agreement."
        if not self.ok:
            shown = self._shown()
            names = listing(shown["quantity"][~shown["ok"]])
            return f"{(~self.table['ok']).sum():,} of {n:,} values DISAGREE: {names}."
        largest = self.table["difference"].max()
        return (f"All {n:,} values agree." if n > 1 else "The value agrees.") + (
            "" if pd.isna(largest) else f" The largest difference is {largest:.2g}."
        )

    def _shown(self) -> pd.DataFrame:
        """The table with each vector that may be patients' as one row, and disagreements first."""
        is_hidden = self._groups.notna() & (not self.show_rows)
        table = self.table[~is_hidden].copy()
        summaries = {}
        for name, part in self.table[is_hidden].groupby(self._groups[is_hidden], sort=False):
            wrong = part[~part["ok"]]
            counts = wrong["note"].replace("", "different").value_counts()
            note = "".join(f", {count:,} {reason}" for reason, count in counts.items())
            # The tolerance is left out: its relative part would give the value away.
            gap = part["difference"].max()
            note = f"{len(part):,} values{note}"
            summaries[part.index[0]] = [name, None, None, gap, math.nan, wrong.empty, note]
        if summaries:
            rows = pd.DataFrame(list(summaries.values()), list(summaries), COLUMNS)
            table = pd.concat([table, rows]) if len(table) else rows
        return table.sort_index().sort_values("ok", kind="stable").reset_index(drop=True)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"Agreement": self._shown()}

    def details(self) -> dict[str, Any]:
        return {"ok": self.ok, "absolute": self.absolute, "relative": self.relative}


def check_tolerances(absolute: float, relative: float) -> None:
    for name, value in {"absolute": absolute, "relative": relative}.items():
        if not (isinstance(value, Real) and 0 <= value < math.inf):
            raise InputError(f"{name} must be a finite number, 0 or more, not {value!r}.")


def agree(
    ours: object,
    theirs: object,
    absolute: float = 1e-8,
    relative: float = 1e-8,
    *,
    show_rows: bool = False,
) -> Agreement:
    """Compare two values by label, through any nesting of tables, vectors, dicts and lists.

    Numbers agree if |ours − theirs| ≤ absolute + relative·|theirs|; text and dates must be equal,
    and a missing value agrees only with a missing one. A label on one side only is a
    disagreement, and so is a comparison of nothing.

    Parameters
    ----------
    ours, theirs : object
        Single values, arrays, Series, DataFrames, and dicts or lists of these. A result stands
        for its `tidy()`, and a model for its coefficients, with "(Intercept)".
    absolute, relative : float
        The tolerances.
    show_rows : bool
        Print and report every value, even those that may be patients'.

    Returns
    -------
    Agreement
        Whether all is `ok`, and a table of both values, their difference and its tolerance.

    Examples
    --------
    >>> import pybridge as pb
    >>> import pandas as pd
    >>> pb.agree({"age": 0.03, "sex": 0.5}, pd.Series({"sex": 0.5, "age": 0.03})).ok
    True
    """
    check_tolerances(absolute, relative)
    rows = Pairing(absolute, relative).rows(ours, theirs)
    table = pd.DataFrame(list(rows), columns=[*COLUMNS, "group"], dtype=object)
    groups = table.pop("group")
    for name in table.columns:
        # A column of whole numbers stays as it is: floats could make two of them look equal.
        if name not in ("ours", "theirs") or table[name].map(_is_float).all():
            table[name] = table[name].infer_objects()
    notes = [f"Numbers may differ by {absolute:g} + {relative:g} × |theirs|."]
    if groups.notna().any() and not show_rows:
        notes += ["Values that may be patients' are only counted; tidy() or --show-rows has them."]
    if recording.is_replaying():
        notes += ["R did not run: its answers were replayed from a recording."]
    return Agreement(
        provenance=python_provenance("pandas"),
        notes=tuple(notes),
        table=table,
        ours=ours,
        theirs=theirs,
        absolute=absolute,
        relative=relative,
        show_rows=show_rows,
        _groups=groups,
    )


def _is_float(value: Any) -> bool:
    return isinstance(value, float)


def assert_agree(
    ours: object, theirs: object, absolute: float = 1e-8, relative: float = 1e-8
) -> None:
    """Fail a test unless two values `agree`, with a table of the differences as the message.

    Parameters
    ----------
    ours, theirs : object
        The values, as for `agree`.
    absolute, relative : float
        The tolerances.

    Examples
    --------
    >>> import pybridge as pb
    >>> pb.assert_agree({"slope": 0.1 + 0.2}, {"slope": 0.3})
    """
    __tracebackhide__ = True  # pytest would print this frame's arguments, which may be patients'.
    agreement = agree(ours, theirs, absolute, relative)
    if not agreement.ok:
        raise AssertionError(agreement.summary())
