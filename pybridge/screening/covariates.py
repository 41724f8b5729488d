"""Choosing the columns to screen, and holding them as one matrix that keeps missing values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pybridge.core.errors import InputError, listing
from pybridge.core.numbers import have_units, numbers, parse_numbers
from pybridge.core.tables import column, value_labels
from pybridge.core.types import Floats, Integers
from pybridge.isotonic_groups.axis import Axis
from pybridge.model.cohort_checks.ways_out import declarations, way_out
from pybridge.model.design import stack_columns
from pybridge.sample.identifiers import is_identifier
from pybridge.stats.auc import placements

MAX_LEVELS, MAX_COVARIATES, MAX_CELLS = 100, 2000, 20_000_000
# A measurement that ranks the rows this much like the outcome is the outcome in another form.
MAX_RANK_CORRELATION = 0.999
# Beside a value this many typical deviations from the median, a slope is blind to the other values.
MAX_DEVIATIONS = 1e5


@dataclass(frozen=True, eq=False)
class Covariates:
    """`x` holds numbers with NaN for missing. An unordered category has `n_levels` above 0 and
    codes from 0, with missing as a level. `axes` has the covariates that have an order."""

    names: list[str]
    x: Floats
    n_levels: Integers
    axes: dict[str, Axis]
    left_out: dict[str, str]

    @property
    def note(self) -> str:
        """A sentence for each reason why columns were left out."""
        reasons = self.left_out
        names = {why: [c for c in reasons if reasons[c] == why] for why in reasons.values()}
        return " ".join(f"Left out ({why}): {listing(names[why], 30)}." for why in names)


def read_covariates(
    frame: pd.DataFrame, chosen: Sequence[str] | None, reserved: Sequence[Any]
) -> Covariates:
    """The `chosen` columns, or all that can be used. The `reserved` ones have other roles."""
    if chosen is None:
        labels: list[Any] = [label for label in frame.columns if label not in reserved]
    else:
        asked = [chosen] if isinstance(chosen, str) else chosen
        labels = list(dict.fromkeys(column(frame, name).name for name in asked))
    if taken := [label for label in labels if label in reserved]:
        raise InputError(f"{listing(taken)} has another role. Remove it from the covariates.")
    if len(labels) > min(MAX_COVARIATES, MAX_CELLS // len(frame)):
        raise InputError(
            f"At most {MAX_COVARIATES:,} covariates and {MAX_CELLS:,} values can be screened, "
            f"not {len(labels):,} in {len(frame):,} rows. Name fewer in covariates=."
        )
    columns, n_levels, axes, left_out = {}, [], {}, {}
    for label in labels:
        name, values = str(label), _as_category(frame, column(frame, label))
        if reason := _unusable(name, values, was_named=chosen is not None):
            left_out[name] = reason
        elif axis := _axis(name, values):
            axes[name], columns[name] = axis, numbers(axis.positions(values), name)
            n_levels.append(0)
        else:
            codes, levels = pd.factorize(values, use_na_sentinel=False)
            columns[name] = codes.astype(float)
            n_levels.append(len(levels))
    x = stack_columns(list(columns.values()), len(frame))
    found = Covariates(list(columns), x, np.array(n_levels), axes, left_out)
    if not columns:
        raise InputError(f"No column is left to screen. {found.note}".strip())
    return found


def well_scaled(x: Floats) -> Floats:
    """The columns on scales that the learners can compute with, each in its own order.

    One of extreme size is divided by a power of 2, and one with an extreme outlier is ranked.
    """
    x = x.copy(order="K")
    for values in x.T:
        exponent = np.frexp(np.fmax.reduce(np.abs(values), initial=0))[1]
        scaled = np.ldexp(values, -exponent)
        seen = scaled[~np.isnan(scaled)]
        deviations = np.abs(seen - np.median(seen)) if len(seen) else seen
        deviations = deviations[deviations > 0]
        if len(deviations) and deviations.max() > MAX_DEVIATIONS * np.median(deviations):
            values[:] = pd.Series(values).rank()
        elif abs(exponent) > 30:
            values[:] = scaled
    return x


def refuse_transforms(frame: pd.DataFrame, found: Covariates, y: Floats) -> None:
    """Refuse covariates that are a numeric outcome again, perhaps in another unit or logged."""
    accepted = set(map(str, declarations(frame).accepted))
    for name, x in zip(found.names, found.x.T, strict=True):
        known = ~(np.isnan(x) | np.isnan(y))
        if name in accepted or name not in found.axes or known.sum() < 20:
            continue
        a, b = (placements(values, values) - 0.5 for values in (x[known], y[known]))
        if (a @ b) ** 2 > MAX_RANK_CORRELATION**2 * (a @ a) * (b @ b):
            raise InputError(
                f"{name!r} gives the outcome away: it puts the rows in the same order, as a copy "
                "in another unit would. List the covariates without it. If it is truly known "
                f"beforehand, pass {way_out('accept', name)}."
            )


def _as_category(frame: pd.DataFrame, values: pd.Series) -> pd.Series:
    """Codes that all have labels, or whose levels were stated, as a category."""
    stated, labels = declarations(frame).levels.get(values.name), value_labels(frame, values.name)
    if stated and len(stated) > 1:
        Axis(str(values.name), tuple(stated)).positions(values)  # It refuses any other level.
    is_labelled = labels and values.nunique() > 2 and values.dropna().isin(labels).all()
    return (
        values.astype("category") if (stated or is_labelled) and not _is_ordered(values) else values
    )


def _unusable(name: str, values: pd.Series, was_named: bool) -> str | None:
    distinct = values.nunique()
    if distinct == 0 or (distinct == 1 and not values.hasnans):
        return "constant or empty"
    if values.dtype.kind in "mM":
        return "date or time"
    if not was_named and is_identifier(name, values):
        return "identifier"
    if values.dtype.kind in "fiub" or _is_ordered(values) or _is_measurement(values):
        return None
    return f"over {MAX_LEVELS} categories" if distinct > MAX_LEVELS else None


def _is_ordered(values: pd.Series) -> bool:
    return isinstance(values.dtype, pd.CategoricalDtype) and bool(values.dtype.ordered)


def _is_measurement(values: pd.Series) -> bool:
    """Whether text holds numbers, perhaps with entries such as "<5" that must be recoded. Numbers
    with leading zeros are codes."""
    distinct = values.dropna().unique()
    if values.dtype == "category" or any(re.match(r"0\d", str(value)) for value in distinct):
        return False
    parsed = ~np.isnan(parse_numbers(distinct))
    return bool(
        parsed.all() or (len(distinct) > 10 and parsed.mean() > 0.8) or have_units(distinct)
    )


def _axis(name: str, values: pd.Series) -> Axis | None:
    if values.dtype.kind in "fiub" or _is_ordered(values):
        return Axis.of(values, name, None)
    if _is_measurement(values):
        numbers(values, name)
        return Axis(name)
    levels = sorted(values.dropna().unique(), key=str)
    return Axis(name, tuple(levels)) if len(levels) <= 2 else None  # Two levels have an order.
