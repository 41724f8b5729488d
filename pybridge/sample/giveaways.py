"""Columns that give the outcome away: copies of it, and what it was derived from."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pybridge.core.errors import InputError, listing
from pybridge.core.numbers import parse_numbers, widened
from pybridge.core.types import Floats
from pybridge.model.cohort_checks.ways_out import declarations, way_out
from pybridge.model.terms.binding import Table
from pybridge.stats.auc import auc

# No real predictor comes near these AUCs. A category's is lower, as it is a copy with some errors.
MAX_AUC, MAX_AUC_OF_CATEGORY = 0.99, 0.95
# Nor does the share of rows that have a value differ by this much between the classes.
MAX_GAP = 0.9
MIN_PER_CLASS, MAX_PER_CLASS = 10, 500


def refuse_giveaways(frame: pd.DataFrame, labels: Sequence[Any], y: Floats) -> None:
    """`y` is the 0/1 outcome of every row of `frame`, NaN where it is missing."""
    classes = [np.flatnonzero(y == value) for value in (0, 1)]
    rows = np.concatenate([each[:: len(each) // MAX_PER_CLASS + 1] for each in classes])
    accepted, y = declarations(frame).accepted, y[rows]
    read = Table(frame).prefetch(labels)
    columns = {c: read[c] if c in read else frame[c].values for c in labels if c not in accepted}
    found = [label for label, values in columns.items() if _gives_away(values[rows], y)]
    if found:
        raise InputError(
            f"{listing(found)} gives the outcome away: it alone tells events from non-events, as "
            "a copy of the outcome or its source would. List the predictors without it. If it is "
            f"truly known beforehand, pass {way_out('accept', found[0])}."
        )


def _gives_away(column: Any, y: Floats) -> bool:
    if column.dtype.kind in "fiub":
        x = widened(column)
        is_filled = x == x
    else:
        is_filled = pd.notna(column)
    # A cause of death is recorded only for those who died, and imputing it would hide that.
    n_others = len(y) - np.count_nonzero(y)
    has_gaps = min(n_others, len(y) - n_others) >= MIN_PER_CLASS and not is_filled.all()
    if has_gaps and abs(is_filled[:n_others].mean() - is_filled[n_others:].mean()) > MAX_GAP:
        return True
    if column.dtype.kind not in "fiubO":
        return False
    if column.dtype.kind == "O":
        codes, found = pd.factorize(column)
        if len(found) > len(y) / 10:
            x = np.append(parse_numbers(found.astype(object)), np.nan)[codes]
        else:  # A category's score is the share of events in each level.
            shares = np.bincount(codes + 1, y) / np.bincount(codes + 1).clip(min=1)
            x = np.where(codes < 0, np.nan, shares[codes + 1])
    others, events = np.sort(x[:n_others]), np.sort(x[n_others:])
    others, events = (each[: each.searchsorted(np.nan)] for each in (others, events))
    if min(len(others), len(events)) < MIN_PER_CLASS:
        return False
    # An outcome such as "abnormal" lies on both sides of the values of the other class.
    for inner, outer in ((others, events), (events, others)):
        within = outer.searchsorted(inner[-1], "right") - outer.searchsorted(inner[0])
        if within == 0:
            return True
    if others[len(others) // 4] <= events[-len(events) // 4] and (
        events[len(events) // 4] <= others[-len(others) // 4]
    ):
        return False
    known = ~np.isnan(x)
    area = auc(y[known], x[known])
    most = MAX_AUC_OF_CATEGORY if len(np.unique(x[known])) <= 5 else MAX_AUC
    return min(len(others), len(events)) >= 3 * MIN_PER_CLASS and max(area, 1 - area) > most
