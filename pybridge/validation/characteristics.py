"""Table 1: the predictors as they were observed, by outcome and centre, and in the models' studies.

It is for sharing, so it always follows the rule for small cells.
"""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pybridge.core import disclosure
from pybridge.core.numbers import parse_number
from pybridge.core.types import Floats, Integers, Mask
from pybridge.core.wording import decimals_for, number, share, span
from pybridge.model.model import Model
from pybridge.model.terms.binding import Table
from pybridge.model.terms.levels import Category
from pybridge.sample.imputation.variables import variables_of
from pybridge.sample.sample import Sample
from pybridge.validation.options import time_in_words

WITHHELD = "withheld"
# A number with no more values than this is shown as a category.
MAX_CODES = 3


class Variable(NamedTuple):
    """Measurements or, with `levels`, positions among them. NaN is missing."""

    name: str
    values: Floats
    levels: list[str] | None = None


class Described(NamedTuple):
    """The tables, by "outcome" and "centre", and the levels of each category that they name."""

    tables: dict[str, pd.DataFrame]
    levels: dict[str, list[str]]


class Characteristics:
    """Most calls never ask for Table 1, so it is computed when first wanted. Until then this holds
    a copy of the predictors, which is never pickled."""

    def __init__(self, frame: pd.DataFrame, sample: Sample, models: Sequence[Model]) -> None:
        designs = [model.design for model in models]
        used = {label for design in designs for label in design.variables(frame)}
        columns = frame.take([k for k, label in enumerate(frame.columns) if label in used], axis=1)
        outcome = sample.outcome and replace(sample.outcome, values=sample.y.copy())
        self._source = columns, replace(sample, columns={}, scores={}, outcome=outcome), models

    @cached_property
    def described(self) -> Described:
        with warnings.catch_warnings(action="ignore"):  # The analysis has raised them already.
            return _describe(*self._source)

    def __getstate__(self) -> dict[str, Any]:
        return {"described": self.described}


@dataclass(frozen=True)
class _Columns:
    """A division of the rows, each of which has its column's position in `codes`."""

    labels: list[str]
    codes: Integers
    patients: Integers | None

    def count(self, rows: Any) -> Integers:
        return np.bincount(self.codes[rows], minlength=len(self.labels))

    def sizes(self, rows: Any) -> Integers:
        """The patients among these rows in each column."""
        if self.patients is None:
            return self.count(rows)
        pairs = np.unique(self.patients[rows] * len(self.labels) + self.codes[rows])
        return np.bincount(pairs % len(self.labels), minlength=len(self.labels))

    def pooled(self) -> "_Columns":
        """Without empty columns, and with the small ones as one."""
        sizes = self.sizes(slice(None))
        is_pooled = disclosure.groups_to_pool(sizes)
        kept = np.flatnonzero(~is_pooled & (sizes > 0))
        position = np.full(len(sizes), len(kept))
        position[kept] = range(len(kept))
        labels = [self.labels[k] for k in kept] + [disclosure.OTHER] * bool(is_pooled.any())
        return _Columns(labels, position[self.codes], self.patients)


def _describe(frame: pd.DataFrame, sample: Sample, models: Sequence[Model]) -> Described:
    assert sample.outcome is not None
    table, outcome, patients = Table(frame), sample.outcome, sample.patients
    variables, levels = [], {}
    stated = table.stated(dict(pair for model in models for pair in model.design.levels))
    for label, column in variables_of([model.design for model in models], table).items():
        variable = Variable(str(label), column.values[sample.keep])
        if column.is_category:
            variable = _sorted_levels(variable, table.category(label), stated.get(label, ()))
        variable = _without_rare_levels(variable, patients)
        if column.is_category and variable.levels:
            if disclosure.OTHER not in variable.levels:
                levels[variable.name] = variable.levels
            labels = table.category(label).labels
            if len(set(named := [labels.get(x, x) for x in variable.levels])) == len(named):
                variable = variable._replace(levels=named)
        variables.append(variable)
    is_event, events = outcome.is_event, "Events"
    if outcome.horizon is not None:
        is_event = is_event & (outcome.values[:, 0] <= outcome.horizon)
        events = f"Events by {time_in_words(outcome.horizon, models)}"
        variables.append(Variable(f"Follow-up ({outcome.time_names[0]})", outcome.values[:, 0]))
    studies = {
        f"Study of {model.name}": cells
        for model in models
        if (cells := _own_study(model, table, sample, variables, events))
    }

    def tabulate(*divisions: _Columns) -> pd.DataFrame:
        parts = [_tabulate(variables, each, is_event, events) for each in divisions]
        return pd.concat(parts, axis=1).rename_axis(["Characteristic", ""])

    everyone = _Columns(["All"], np.zeros(len(sample), dtype=np.int64), patients)
    classes = _Columns(
        [f"No event{' seen' * (outcome.kind == 'survival')}", "Event"],
        is_event.astype(np.int64),
        patients,
    ).pooled()
    first = tabulate(everyone, *[classes] * (len(classes.labels) > 1))
    for label in first.columns[1:]:  # The share of events among the events says nothing.
        first.loc[(events, "n (%)"), label] = ""
    first = first.assign(**{k: [v.get(row, "") for row in first.index] for k, v in studies.items()})
    tables = {"outcome": first}
    if sample.centres and sample.centre_numbers is not None:
        centres = _Columns(list(map(str, sample.centres.labels)), sample.centre_numbers, patients)
        tables["centre"] = tabulate(centres.pooled())
    return Described(tables, levels)


def _sorted_levels(variable: Variable, category: Category, stated: Sequence[str]) -> Variable:
    """The `stated` order comes first, and then a factor's own.

    `variable` holds positions among the category's values."""
    levels = [level for level in dict.fromkeys(category.declared) if level in category.values]
    if category.declared is category.values:
        levels.sort(
            key=lambda level: ((category.is_numeric and parse_number(level)) or 0, level.casefold())
        )
    levels = list(dict.fromkeys([*(level for level in stated if level in levels), *levels]))
    positions = np.array([*map(levels.index, category.values), np.nan])
    codes = np.nan_to_num(variable.values, nan=-1).astype(np.int64)
    return Variable(variable.name, positions[codes], levels)


def _without_rare_levels(variable: Variable, patients: Integers | None) -> Variable:
    """A number with very few values becomes a category, and rare levels are pooled."""
    name, values, levels = variable
    known, values = ~np.isnan(values), values.copy()
    if levels is None:
        codes, distinct = pd.factorize(values[known], sort=True)
        if len(distinct) > MAX_CODES:
            return Variable(name, values)
        levels, values[known] = [f"{value:g}" for value in distinct], codes
    own = None if patients is None else patients[known]
    pooled = _Columns(levels, values[known].astype(np.int64), own).pooled()
    values[known] = pooled.codes
    return Variable(name, values, pooled.labels)


def _tabulate(
    variables: Sequence[Variable], columns: _Columns, is_event: Mask, events: str
) -> pd.DataFrame:
    totals = columns.count(slice(None))
    rows = {("N", ""): [f"{total:,}" for total in totals]}
    rows[events, "n (%)"] = list(map(share, columns.count(is_event), totals))
    for variable in variables:
        known = ~np.isnan(variable.values)
        describe = _measurements if variable.levels is None else _levels
        rows |= {(variable.name, row): cells for row, cells in describe(variable, known, columns)}
        if not known.all():
            rows[variable.name, "missing"] = list(map(share, columns.count(~known), totals))
    return pd.DataFrame(list(rows.values()), pd.MultiIndex.from_tuples(rows), columns.labels)


def _measurements(variable: Variable, known: Mask, columns: _Columns) -> Iterator[tuple[str, Any]]:
    decimals, cells = _decimals(variable.values), []
    for k, is_hidden in enumerate(disclosure.cells_to_hide([columns.sizes(known)])[0]):
        rows = known & (columns.codes == k)
        if is_hidden or not len(values := variable.values[rows]):
            cells.append([WITHHELD * bool(is_hidden)] * 2)
            continue
        each = values
        if columns.patients is not None:
            each = values[np.unique(columns.patients[rows], return_index=True)[1]]
        quartiles = disclosure.without_extremes(np.percentile(values, [50, 25, 75]), each)
        median = f"{number(quartiles[0], decimals)} ({span(quartiles[1], quartiles[2], decimals)})"
        mean = _mean_and_sd(values.mean(), values.std(ddof=1), decimals)
        cells.append([mean, WITHHELD if np.isnan(quartiles).any() else median])
    yield from zip(("mean (SD)", "median (IQR)"), zip(*cells, strict=True), strict=True)


def _levels(variable: Variable, known: Mask, columns: _Columns) -> Iterator[tuple[str, Any]]:
    """Shares are of the rows that have a value."""
    levels, totals = variable.levels or [], columns.count(known)
    if levels == [disclosure.OTHER]:
        yield "n (%)", [WITHHELD] * len(totals)
        return
    members = [variable.values == k for k in range(len(levels))]
    hidden = disclosure.cells_to_hide(list(map(columns.sizes, members)))
    for level, rows, is_hidden in zip(levels, members, hidden, strict=True):
        cells = np.where(is_hidden, WITHHELD, list(map(share, columns.count(rows), totals)))
        if (levels, level) != (["0", "1"], "0"):
            yield f"{level}, n (%)", cells.tolist()


def _decimals(values: Floats) -> int:
    return decimals_for(float(np.nanstd(values)) / 10, 1)


def _mean_and_sd(mean: float, sd: float, decimals: int) -> str:
    return number(mean, decimals) + f" ({number(sd, decimals)})" * (not np.isnan(sd))


def _own_study(
    model: Model, table: Table, sample: Sample, variables: list[Variable], events: str
) -> Mapping[tuple[str, str], str]:
    """What the model's study reported, by row. `variables` gains the terms that have no row."""
    cells, (mean, sd) = {}, (model.per_term(key) for key in ("mean", "sd"))
    if model.n_events and model.n_nonevents:
        sizes = np.array([[model.n_nonevents], [model.n_events]])
        n = int(sizes.sum())
        cells = {("N", ""): f"{n:,}"}
        if not model.is_survival:  # Its events need not be those by the horizon.
            cells[events, "n (%)"] = share(model.n_events, n)
        means, sds = (np.array([model.per_term(k + c) for c in "01"]) for k in ("mean", "sd"))
        both = (sizes * means).sum(axis=0) / n
        squares = ((sizes - 1) * sds**2 + sizes * (means - both) ** 2).sum(axis=0)
        mean = np.where(np.isnan(mean), both, mean)
        sd = np.where(np.isnan(sd), np.sqrt(squares / (n - 1)), sd)
    for k in np.flatnonzero(~np.isnan(mean)):
        values = model.design.columns(table)[model.terms[k]][sample.keep]
        if not (row := _row_of(values, variables)) and model.terms[k] not in table.frame:
            variables.append(
                _without_rare_levels(Variable(model.terms[k], values), sample.patients)
            )
            row = _row_of(values, variables[-1:])
        if row:
            in_full = _mean_and_sd(mean[k], sd[k], _decimals(values))
            cells[row] = in_full if row[1] == "mean (SD)" else f"{mean[k]:.1%}"
    return cells


def _row_of(term: Floats, variables: Sequence[Variable]) -> tuple[str, str] | None:
    """The row of Table 1 that describes exactly these values."""
    for name, values, levels in variables:
        if levels is None and np.array_equal(values, term, equal_nan=True):
            return name, "mean (SD)"
        for k, level in enumerate(levels or ()):
            if (levels, k) != (["0", "1"], 0) and np.array_equal(values == k, term == 1):
                return name, f"{level}, n (%)"
    return None
