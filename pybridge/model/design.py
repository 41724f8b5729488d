"""A list of terms, and how to compute them from a table."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pybridge.core.disclosure import MIN_CELL_SIZE
from pybridge.core.errors import InputError
from pybridge.core.levels import is_number, spelling
from pybridge.core.numbers import have_units, parse_number
from pybridge.core.tables import as_frame, column, value_labels
from pybridge.core.types import Floats
from pybridge.model.arguments import is_intercept
from pybridge.model.cohort_checks.ways_out import declarations
from pybridge.model.terms.binding import Binding, Table
from pybridge.model.terms.levels import MAX_LEVELS
from pybridge.model.terms.parser import check_limits, level_term, quoted
from pybridge.model.ties import keep_ties

_FACTOR = re.compile(r"(?:factor|as\.factor|C)\(\s*`?(.+?)`?\s*\)")
BLOCK = 2**16  # So many products stay in the processor's cache until they are added.
LevelPairs = tuple[tuple[str, tuple[str, ...]], ...]


@dataclass(frozen=True)
class Design:
    """`levels` pairs categories with their known levels; `zeros` have the coefficient 0."""

    terms: tuple[str, ...]
    levels: LevelPairs = ()
    zeros: tuple[str, ...] = ()

    @classmethod
    def from_predictors(cls, data: Any, predictors: Sequence[str]) -> "Design":
        """The terms for these columns or term names. A category gives a term for each level after
        its first, named as in R unless that name could mean something else. Categories are text,
        labelled codes, columns with stated levels, and `factor(x)`."""
        table = Table(as_frame(data))
        dtypes = dict(zip(table.frame.columns.tolist(), table.frame.dtypes.tolist(), strict=True))
        terms, levels = [], {}
        for name in map(str, predictors):
            check_limits(name)
            label = name if name in dtypes else table.find(name)
            if label is None and (factor := _FACTOR.fullmatch(name)):
                label = column(table.frame, factor[1]).name
                name, found = str(label), _levels(table, label, is_factor=True)
            elif label is None:
                found = ()
            else:
                is_coded = label in declarations(table.frame).levels or _is_labelled(table, label)
                is_category = is_coded or dtypes[label].kind == "O"
                found = _levels(table, label, is_coded) if is_category else ()
            if not found:
                terms.append(quoted(name) if is_intercept(name) else name)
                continue
            levels[name] = found
            # With one level it is a constant, which a fit reports as such.
            terms += _level_names(table, name, found[1:] or found)
        return cls(tuple(dict.fromkeys(terms)), tuple(levels.items()))

    def bind(self, table: Table) -> Binding:
        if (binding := table.bindings.get(self)) is None:
            binding = Binding(table, self.terms, dict(self.levels), self.zeros)
            table.bindings[self] = binding
        return binding

    def is_plain(self, data: pd.DataFrame | Table) -> bool:
        """Whether every term is exactly the name of one column, so that nothing need be parsed."""
        if isinstance(data, Table):
            return data.labels.issuperset(self.terms)
        labels = data.columns
        return labels.is_unique and all(map(labels.__contains__, self.terms))

    def lacking(self, data: Any) -> list[str]:
        """The terms that cannot be computed because the data lack a column."""
        frame = as_frame(data)
        return [] if self.is_plain(frame) else list(self.bind(Table(frame)).lacking)

    def variables(self, data: Any) -> list[Any]:
        """The labels of the columns of `data` that the terms read."""
        frame = as_frame(data)
        return list(self.terms) if self.is_plain(frame) else self.bind(Table(frame)).variables()

    def subset(self, terms: Sequence[str]) -> "Design":
        """These terms alone. A level whose term is left out stays a known level."""
        text = "\n".join(terms).casefold() if self.levels else ""
        levels = tuple(pair for pair in self.levels if pair[0].strip().casefold() in text)
        return Design(tuple(terms), levels)

    def values(self, table: Table) -> Iterable[NDArray[Any]]:
        """The values of each term in turn. Integers may stay integers."""
        if self in table.terms:
            return table.terms[self].values()
        if not self.is_plain(table):
            return self.bind(table).columns()
        table.prefetch(self.terms)
        return map(table.stored, self.terms)

    def columns(self, data: Any) -> dict[str, Floats]:
        """The values of each term, NaN where missing. Long float columns are not copied."""
        table = as_table(data)
        if self not in table.terms:
            table.prefetch(self.terms if (is_plain := self.is_plain(table)) else ())
            values = map(table.numbers, self.terms) if is_plain else self.values(table)
            table.terms[self] = dict(zip(self.terms, values, strict=True))
        return dict(table.terms[self])

    def combine(self, data: Any, coef: Floats) -> Floats:
        """The sum of coefficient × term for every row."""
        table = as_table(data)
        return weighted_sum(self.values(table), coef, len(table.frame))


def as_table(data: Any) -> Table:
    return data if isinstance(data, Table) else Table(as_frame(data))


def weighted_sum(columns: Iterable[Floats], coef: Floats, n_rows: int) -> Floats:
    """The sum of coefficient × column. BLAS may skip a zero coefficient, and with it a NaN."""
    total, part = np.zeros(n_rows), np.empty(min(n_rows, BLOCK))
    for values, b in zip(columns, coef, strict=True):
        if n_rows <= BLOCK:
            total += np.multiply(values, b, out=part)
            continue
        for start in range(0, n_rows, BLOCK):
            block = values[start : start + BLOCK]
            total[start : start + BLOCK] += np.multiply(block, b, out=part[: len(block)])
    return keep_ties(total, coef)


def _is_labelled(table: Table, label: Any) -> bool:
    """Whether every value is a code with a label. 0 and 1 are a term as they are."""
    if not (labels := value_labels(table.frame, label)):
        return False
    values = set(table.category(label).values)
    return values <= set(map(spelling, labels)) and not values <= {"0", "1"}


def _levels(table: Table, label: Any, is_factor: bool) -> tuple[str, ...]:
    """The levels that occur, in R's order; none if the column is numbers held as text."""
    category = table.category(label)
    if stated := declarations(table.frame).levels.get(label):
        matched, others = category.match(stated)
        found = [level for level in stated if matched[level]]
        found += sorted(others) if len(stated) == 1 else []  # Only the reference was stated.
    elif isinstance(table.frame[label].dtype, pd.CategoricalDtype):
        present = set(category.values)
        found = [level for level in dict.fromkeys(category.declared) if level in present]
    elif is_factor and all(map(is_number, category.values)):
        found = sorted(category.values, key=lambda level: parse_number(level) or 0)
    else:
        n_numbers = sum(map(is_number, category.values))
        # Many numbers with a stray word are a mistyped measurement, which `numbers` reports.
        if n_numbers == len(category.values) or n_numbers > 20:
            return ()
        if not is_factor and have_units(category.values):
            return ()
        found = sorted(category.values, key=lambda level: (level.casefold(), level.swapcase()))
    if len(found) > min(MAX_LEVELS, max(20, len(category.codes) // MIN_CELL_SIZE)):
        raise InputError(
            f"The column {category.name!r} has {len(found):,} different values in "
            f"{len(category.codes):,} rows: too many for a category. Leave it out of the "
            "predictors, or group its values."
        )
    return tuple(found)


def _level_names(table: Table, variable: str, levels: Sequence[str]) -> list[str]:
    def is_unambiguous(level: str) -> bool:
        joined = variable + level
        is_plain = joined.isidentifier() and level[0].isalnum() and not is_intercept(joined)
        return is_plain and table.find(joined) is None and len(list(table.splits(joined))) == 1

    is_text = not table.category(table.find(variable)).is_numeric
    if is_text and all(map(is_unambiguous, levels)):
        return [variable + level for level in levels]
    return [level_term(variable, level) for level in levels]


def merge_levels(pairs: Iterable[tuple[str, Sequence[str]]]) -> LevelPairs:
    merged: dict[str, dict[str, None]] = {}
    for variable, levels in pairs:
        merged.setdefault(variable, {}).update(dict.fromkeys(levels))
    return tuple((variable, tuple(levels)) for variable, levels in merged.items())


def stack_columns(columns: Sequence[Floats], n_rows: int, keep: Any = slice(None)) -> Floats:
    """The kept rows of the columns as one column-major matrix with `n_rows` rows."""
    matrix = np.empty((n_rows, len(columns)), order="F")
    for j, values in enumerate(columns):
        matrix[:, j] = values[keep]
    return matrix
