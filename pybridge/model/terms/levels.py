"""Matching the values of a column to the levels that a model knows."""

import difflib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pybridge.core.disclosure import common_values
from pybridge.core.errors import InputError, listing, warn
from pybridge.core.levels import TRUTH, is_number, level_key, spelling
from pybridge.core.numbers import widened
from pybridge.core.types import Floats, Mask
from pybridge.model.cohort_checks.missing_codes import MISSING_WORDS
from pybridge.model.cohort_checks.ways_out import way_out
from pybridge.model.terms.reference_level import is_usual_reference, why_not_reference

MAX_LEVELS = 1000
# So many rows, none of them with a level of the model, are not just a small batch.
MIN_ROWS_TO_REFUSE = 20


@dataclass
class ModelLevels:
    """The levels of one category in a model. `stated` is its full list, if it gives one; `named`
    have terms of their own; `compared` are set against all others, as in smoke == "current"."""

    stated: Sequence[str] | None = None
    named: dict[str, None] = field(default_factory=dict)
    compared: dict[str, None] = field(default_factory=dict)

    @property
    def known(self) -> list[str]:
        return list(dict.fromkeys([*(self.stated or ()), *self.named, *self.compared]))

    def as_stated(self, level: str) -> str:
        """The level as the stated list spells it."""
        stated = self.stated or ()
        if level in stated:
            return level
        alike = [s for s in stated if level_key(s) == level_key(level)]
        return alike[0] if len(alike) == 1 else level


class Category:
    """One column, as codes into its distinct `values`. A value's label may stand for it."""

    def __init__(self, column: pd.Series, labels: Mapping[Any, str] | None = None) -> None:
        self.labels = {spelling(code): label for code, label in (labels or {}).items()}
        self.name = str(column.name)
        self.is_numeric = column.dtype.kind in "fiub"
        try:
            self.codes, found = pd.factorize(column)
        except TypeError:
            raise InputError(f"{self.name!r} must hold one plain value in each row.") from None
        distinct = widened(found) if found.dtype.kind == "f" else found
        self.found = [spelling(value) for value in distinct.tolist()]
        self.values = [value for value in dict.fromkeys(self.found) if value]
        # A factor keeps its levels in a batch of rows that lacks some of them.
        is_factor = isinstance(column.dtype, pd.CategoricalDtype)
        self.declared = list(map(spelling, column.cat.categories)) if is_factor else self.values

    @cached_property
    def _keys(self) -> frozenset[str]:
        return frozenset(map(level_key, self.declared))

    @property
    def is_yes_no(self) -> bool:
        return bool(self._keys) and self._keys <= TRUTH.keys()

    def has(self, level: str) -> bool:
        key = level_key(level)
        if self.labels and not is_number(key) and key in map(level_key, self.labels.values()):
            return True
        if key in TRUTH and self.is_yes_no:  # A column of only "no" could as well hold "yes".
            return not is_number(key) or TRUTH[key] in map(TRUTH.get, self._keys)
        return key in self._keys

    def indicator(self, values: Collection[str]) -> Floats:
        table = [float(value in values) if value else np.nan for value in self.found]
        return np.array([*table, np.nan]).take(self.codes)

    def match(self, known: Sequence[str]) -> tuple[dict[str, list[str]], list[str]]:
        """The values that stand for each level, and those that stand for none. Case is ignored,
        except between levels that differ in nothing else, like the genotypes Aa and AA."""
        # A model that names its levels in words means the labels: 0 may well be labelled yes.
        labels = {} if any(level in self.labels for level in known) else self.labels
        labels = {} if all(map(is_number, known)) else labels
        as_yes_no = self.is_yes_no and all(level_key(level) in TRUTH for level in known)
        if as_yes_no and not all(level_key(label) in TRUTH for label in labels.values()):
            labels = {}
        key = _truth if as_yes_no else level_key
        by_key: dict[str | float, list[str]] = {}
        for level in known:
            by_key.setdefault(key(level), []).append(level)
        matched: dict[str, list[str]] = {level: [] for level in known}
        others = []
        for code in self.values:
            value = labels.get(code, code)
            levels = by_key.get(key(value), [])
            if len(levels) > 1 and not as_yes_no:
                levels = [value] if value in matched else []
            for level in levels:
                matched[level].append(code)
            if not levels:
                others.append(value)
        return matched, others

    def check(self, use: ModelLevels) -> tuple[dict[str, list[str]], list[str]]:
        """`match`, refusing values that are neither known to the model nor its reference level."""
        matched, others = self.match(use.known)
        if use.stated is not None and others:
            raise self._level_error(others, use, "which the model has never seen")
        only_compares_numbers = self.is_numeric and not use.named and all(map(is_number, use.known))
        if use.stated is not None or only_compares_numbers:
            return matched, others
        absent = [level for level in use.known if not self.has(level)]
        distinct = set(map(_truth if self.is_yes_no else level_key, others))
        if len(distinct) > 1 and (use.named or absent == use.known):
            raise self._level_error(others, use, "of which only one can be the reference level")
        for value in others[:MAX_LEVELS]:
            if reason := why_not_reference(
                value, use.known, absent, self.is_yes_no, bool(use.named)
            ):
                raise self._level_error([value], use, reason)
        self._check_case(matched, has_reference=bool(others))
        is_doubtful = absent and not self.is_yes_no
        if is_doubtful and not all(is_usual_reference(value, use.known) for value in others):
            counts = [np.count_nonzero(self._rows_with(value)) for value in others]
            if absent == use.known and sum(counts) >= MIN_ROWS_TO_REFUSE:
                raise self._level_error(others, use, "and no row with a level of the model")
            warn(
                f"The column {self.name!r} has no row with {listing(absent)}, and the model does "
                f"not state its levels, so {common_values(others, counts)} is taken as its "
                f"reference level. To have that checked, {self._advice(use.known)}"
            )
        return matched, others

    def _rows_with(self, value: str) -> Mask:
        codes = [code for code, label in self.labels.items() if label == value]
        return self.indicator([value, *codes]) == 1

    def _check_case(self, matched: dict[str, list[str]], has_reference: bool) -> None:
        keys = [level_key(level) for level in matched]
        for level, values in matched.items():
            differs_in_case = not values and self.has(level) and keys.count(level_key(level)) > 1
            hides_reference = len(values) > 1 and not has_reference and not self.is_yes_no
            if (differs_in_case and not self.is_yes_no) or hides_reference:
                raise InputError(
                    f"{level!r} is spelt in more than one way in the column {self.name!r} or in "
                    f"the terms, and these may be different levels. Spell it one way, or "
                    f"{self._advice(list(matched))}"
                )

    def _advice(self, known: Sequence[str]) -> str:
        levels = way_out("levels", self.name, ["REFERENCE", *known[:8]])
        return f"state the model's levels: {levels}."

    def _level_error(self, values: list[str], use: ModelLevels, why: str) -> InputError:
        row = int(self._rows_with(values[-1]).argmax()) + 1
        codes = {label: code for code, label in self.labels.items()}
        missing = [v for v in values if level_key(v) in MISSING_WORDS] or values[-1:]
        declared = way_out("missing_codes", self.name, [codes.get(v, v)[:80] for v in missing])
        which = f"{values[-1][:80]!r} " * (len(values) > 1)
        absent = {level_key(level): level for level in use.known if not self.has(level)}
        near = difflib.get_close_matches(level_key(values[-1]), absent, 1, 0.8)
        question = f" Is {values[-1][:80]!r} its {absent[near[0]]!r}?" if near else ""
        return InputError(
            f"The column {self.name!r} has {listing(values)} ({which}first in row {row}), {why}. "
            f"The model knows {listing(use.known)}.{question} Recode the column, or declare what "
            f"means missing, as in {declared}"
            + ("." if use.stated is not None else f", or {self._advice(use.known)}")
        )


def _truth(level: str) -> str | float:
    return TRUTH[level_key(level)]
