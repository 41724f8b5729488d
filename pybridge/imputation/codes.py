"""Codes for missing in the columns of an imputation, which would be taken for values."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from pybridge.core.errors import InputError, listing
from pybridge.core.levels import is_number, level_key
from pybridge.core.numbers import parse_numbers
from pybridge.model.cohort_checks.check import check_columns
from pybridge.model.cohort_checks.missing_codes import MISSING_WORDS, is_customary
from pybridge.model.cohort_checks.ways_out import declarations, way_out
from pybridge.model.terms.binding import Table

# Among other words these are often real: a negative test, a state, a country, a patient's choice.
_OFTEN_LEVELS = {"-", "--", "*", "nd", "nk", "dk", "refused", "declined"}


def is_measurement(values: Iterable[str]) -> bool:
    """Whether text holds only numbers, and words for missing."""
    return all(is_number(value) or level_key(value) in MISSING_WORDS for value in values)


def refuse_codes(table: Table, labels: list[Any]) -> None:
    """No model says which levels text may have, so its numbers are checked as any numbers are, and
    its words against those that mean missing. Stated levels are real."""
    frame, declared = table.frame.copy(deep=False), declarations(table.frame)
    for label in labels:
        if frame[label].dtype.kind != "O" or label in declared.accepted:
            continue
        category, stated = table.category(label), declared.levels.get(label, ())
        real = {
            *map(level_key, stated),
            *(() if is_measurement(category.values) else _OFTEN_LEVELS),
        }
        values = [value for value in category.values if level_key(value) not in real]
        codes = [value for value in values if level_key(value) in MISSING_WORDS]
        numbered = list(filter(is_number, values))
        if len(numbered) < len(category.values) and all(map(is_customary, numbered)):
            codes += numbered
        if codes:
            raise InputError(
                f"The column {label!r} has {listing(codes)}, which looks like a code for missing. "
                f"If it is, pass {way_out('missing_codes', label, codes)}. If it is a real level, "
                f"pass {way_out('accept', label)}."
            )
        is_checked = np.isin(category.found, numbered)
        by_code = np.where(is_checked, parse_numbers(category.found), np.nan)
        frame[label] = np.append(by_code, np.nan)[category.codes]
    check_columns(frame, labels)
