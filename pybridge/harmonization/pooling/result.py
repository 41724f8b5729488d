"""The result of harmonising: the pooled table, and counts of what was done to the values."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from pybridge.core import disclosure
from pybridge.core.errors import InputError, counted
from pybridge.core.levels import level_key
from pybridge.core.plotting import Axes, Figure
from pybridge.core.result import Result
from pybridge.harmonization.matching import private_values
from pybridge.harmonization.matching.variables import MAX_LEVELS
from pybridge.harmonization.pooling import distributions, kernel
from pybridge.harmonization.pooling.kernel import ACTIONS, Plan

COLUMNS = ["source", "target", "variable", "action", "value", "result", "rows"]
OTHER_VALUES, IN_A_PART = "(other values)", "(in a part)"


class Pooled(Result):
    """The pooled cohorts, from `pb.harmonize`. It may be passed wherever a table is wanted.

    Attributes
    ----------
    data : DataFrame
        The pooled table: the column source, and one column per target.
    columns : Index
        The names of its columns.
    plans : tuple of Plan
        For each confirmed row of the sheet, what was done to each distinct value.
    results : tuple of ndarray
        For each confirmed row, the harmonised column.

    Examples
    --------
    >>> import pybridge as pb
    >>> sheet = {"target": ["male"], "variable": ["sex"], "confirmed": ["yes"],
    ...          "recode": ["M=1; F=0"]}
    >>> pooled = pb.harmonize({"oslo": {"sex": ["M", "F", "F"]}}, sheet)
    >>> pooled.tidy()[["value", "result", "rows"]].values.tolist()
    [['F', '0', 2], ['M', '1', 1]]
    """

    data: pd.DataFrame
    plans: tuple[Plan, ...]
    results: tuple[np.ndarray, ...]
    _is_shared: bool = False

    title = "Harmonised cohorts"
    key = "harmonize"

    @property
    def columns(self) -> pd.Index:
        return self.data.columns

    def to_pandas(self) -> pd.DataFrame:
        """Give the pooled table, so that the result can stand in for it.

        Returns
        -------
        DataFrame
            `data` itself, not a copy.
        """
        return self.data

    def headline(self) -> str:
        rows = self._counts.groupby("action")["rows"].sum().reindex(ACTIONS, fill_value=0)
        n_derived = len({one.step.target for one in self.plans if one.derived})
        sources = counted(self.data["source"].nunique(), "source")
        derived = f", {n_derived} of them derived" if n_derived else ""
        return (
            f"{len(self.data):,} rows from {sources} now share "
            f"{counted(len(self.columns) - 1, 'variable')}{derived}. "
            f"Values converted: {rows['converted']:,}; "
            f"recoded: {rows['recoded']:,}; set to missing: {rows['set to missing']:,}; "
            f"not mapped: {rows['not mapped']:,}."
        )

    def tidy(self) -> pd.DataFrame:
        """Count the values that were copied, derived, converted, recoded, or became missing.

        Returns
        -------
        DataFrame
            The columns source, target, variable, action, value, result and rows. Rare unmapped
            values are counted but not named.
        """
        return self._counts.copy()

    @cached_property
    def _counts(self) -> pd.DataFrame:
        rows = [
            (
                one.step.source,
                one.step.target,
                one.step.variable,
                _action_name(one, action),
                old,
                new,
                count,
            )
            for one in self.plans
            for action, old, new, count in _action_counts(one, self._is_shared)
            if count
        ]
        return pd.DataFrame(rows, columns=COLUMNS)

    @cached_property
    def changes(self) -> pd.DataFrame:
        """Every value that was changed or could not be mapped, with its row in its source (from 1).
        These are patient data."""
        parts = []
        for one, result in zip(self.plans, self.results, strict=True):
            actions = np.append(one.actions, kernel.EMPTY)[one.values.codes]
            if one.derived:
                actions[one.derived.is_coded] = kernel.SET_TO_MISSING
                actions[one.derived.is_unread] = kernel.NOT_MAPPED
            rows = np.flatnonzero((actions != kernel.COPIED) & (actions != kernel.EMPTY))
            step = one.step
            part = {"source": step.source, "row": rows + 1, "variable": step.variable}
            part |= {"target": step.target, "action": np.array(ACTIONS, object)[actions[rows]]}
            spelled: Any = [*one.values.spelled, IN_A_PART] if len(rows) else []
            old = np.array(spelled, object)[one.values.codes[rows]]
            parts.append(pd.DataFrame(part | {"value": old, "result": result[rows].astype(object)}))
        return pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"What became of the values": self._counts} | distributions.tables(self._summaries)

    @cached_property
    def _summaries(self) -> list[distributions.Summary]:
        return distributions.summarise(self.plans, self.results)

    def plot(self, ax: Sequence[Axes] | None = None) -> Figure:
        """Draw each measurement's distribution in each source, so that a wrong unit is seen.

        Parameters
        ----------
        ax : list of Axes, optional
            One for each measurement. The default is a new figure.

        Returns
        -------
        Figure
            The figure that holds the panels.
        """
        if not self.figures():
            raise InputError("There is no measurement to draw. Categories are in .tables().")
        return distributions.plot(self._summaries, ax)

    def figures(self) -> dict[str, Callable[..., Any]]:
        if not any(one.percentiles for one in self._summaries):
            return {}
        return {distributions.CAPTION: self.plot}

    def _n_patients(self) -> float:
        return 0  # Counts of what was done to the values describe nobody, once values are pooled.

    def _without_small_cells(self) -> Self:
        shared = replace(self, _is_shared=True)
        if shared._counts.equals(self._counts):
            return shared
        note = f"{disclosure.REASON}, so some values are counted under {OTHER_VALUES}."
        return replace(shared, notes=(note, *self.notes))

    def quantities(self) -> dict[str, Any]:
        numbers = self.data.select_dtypes("number")
        texts = self.data.drop(columns=numbers.columns).fillna("")
        return {"numbers": numbers.to_numpy(), "texts": texts.to_numpy(dtype=str)}


def _action_counts(one: Plan, is_shared: bool) -> Iterator[tuple[int, str, str, int]]:
    step, counts = one.step, one.values.counts
    slope, offset = step.line
    line = f"× {slope:.6g}" + (f" {offset:+.6g}" if offset else "")
    yield kernel.COPIED, "", "", one.count(kernel.COPIED)
    yield kernel.CONVERTED, step.unit, f"{step.target_unit} ({line})", one.count(kernel.CONVERTED)
    lost = {}
    if one.derived:
        lost[kernel.SET_TO_MISSING] = int(one.derived.is_coded.sum())
        lost[kernel.NOT_MAPPED] = int(one.derived.is_unread.sum())
    for action in (kernel.RECODED, kernel.SET_TO_MISSING, kernel.NOT_MAPPED):
        places = np.flatnonzero(one.actions == action)
        if action == kernel.NOT_MAPPED:
            named = (
                [i for i in places if _may_name(one, int(i))] if len(places) <= MAX_LEVELS else []
            )
            places = np.array(named, int)
        # A range stands for the values that it covers, which are patients' measurements.
        spans = one.ranges[places]
        shown = [
            (one.values.spelled[i], i, int(counts[i]), is_shared and _may_be_a_person(one, i))
            for i in places[spans == ""]
        ] + [
            (span, places[spans == span][0], int(counts[places[spans == span]].sum()), False)
            for span in set(spans) - {""}
        ]
        if is_shared:
            is_pooled = disclosure.groups_to_pool([entry[2] for entry in shown])
            shown = [e for e, pooled in zip(shown, is_pooled, strict=True) if not (pooled or e[3])]
        for old, i, count, _ in sorted(shown):
            new, result = one.fixed[i], ""
            if not np.isnan(new):
                result = level_key(new) if one.words is None else one.words[int(new)]
            yield action, old, result, count
        yield action, OTHER_VALUES, "", one.count(action) - sum(entry[2] for entry in shown)
        yield action, IN_A_PART, "", lost.get(action, 0)
    n_empty = len(one.values.codes) - int(counts.sum()) - sum(lost.values())
    yield kernel.EMPTY, "", "", one.count(kernel.EMPTY) + n_empty


def _action_name(one: Plan, action: int) -> str:
    return "derived" if one.derived and action == kernel.COPIED else ACTIONS[action]


def _may_be_a_person(one: Plan, place: int) -> bool:
    name = one.step.variable
    if private_values.is_private(name, "", len(one.actions)):
        return True
    is_open = any(private_values.holds_categories(text, "") for text in (name, one.step.target))
    return not is_open and not private_values.cannot_be_a_name(one.values.spelled[place])


def _may_name(one: Plan, place: int) -> bool:
    """An unmapped value is not in the sheet, and a rare one or free text could name a patient."""
    return private_values.may_show(one.values.spelled[place], one.values.counts[place])
