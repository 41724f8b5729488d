"""Describing one column by its type and summary statistics, without disclosing a patient."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pybridge.core.disclosure import MIN_CELL_SIZE, is_small
from pybridge.core.levels import level_key
from pybridge.core.numbers import widened
from pybridge.core.types import Floats
from pybridge.harmonization.knowledge.two_units import Groups, two_groups
from pybridge.harmonization.knowledge.values import distinct
from pybridge.harmonization.matching import private_values
from pybridge.model.cohort_checks.missing_codes import is_customary, suspected_codes

MAX_LEVELS = 12
MIN_ROWS_FOR_SUMMARY = 2 * MIN_CELL_SIZE  # Enough patients then lie on each side of the median.
_DATE = re.compile(
    r"(\d{4}-\d\d?-\d\d?|\d\d?[./-]\d\d?[./-]\d{2,4}|\d\d?[ -]?[A-Za-z]{3,9}[ -]?\d{2,4}"
    r"|\d{4}/\d\d?/\d\d?|[A-Za-z]{3,9} \d\d?, \d{4})(\b|T)"
)


@dataclass(frozen=True)
class Variable:
    """One column. `levels` maps its categories to their value labels, where they may be shown.
    `groups` describes values that fall in two groups, as two units would make them."""

    name: str
    label: str
    type: str
    scale: str = ""
    n: int = 0
    n_values: int = 0
    top_share: float = np.nan
    median: float = np.nan
    iqr: float = np.nan
    whole: bool = False
    has_zero: bool = False
    levels: tuple[tuple[str, str], ...] = ()
    missing_codes: tuple[str, ...] = ()
    groups: Groups | None = None


def describe(name: str, label: str, column: pd.Series, value_labels: Mapping[Any, Any]) -> Variable:
    meaning = {level_key(code): str(text) for code, text in value_labels.items()}
    codes: list[str] = []
    if column.dtype.kind in "fiu":
        kind = "number"
        values, counts = _tally(widened(column))
    else:
        found = distinct(column)
        counts, is_number = found.counts, ~np.isnan(found.numbers)
        codes = sorted(set(found.texts.filter(found.means_missing).to_pylist()) - {""})
        # A few entries such as "<5" do not turn a measurement into text.
        if counts[is_number].sum() > 0.8 * counts[~found.means_missing].sum():
            kind = "number"
            values, counts = _tally(np.repeat(found.numbers[is_number], counts[is_number]))
        else:
            values, counts = found.texts.filter(~found.means_missing), counts[~found.means_missing]
            is_date = all(_DATE.match(text) for text in values[:20].to_pylist())
            kind = "date" if is_date else "text"
            if len(values) <= 3 * MAX_LEVELS:
                values, counts = _merge_spellings(values.to_pylist(), counts)
                codes += filter(is_customary, values)
                counts = counts[[text not in codes for text in values]] if values else counts
                values = [text for text in values if text not in codes]
    if kind == "number":
        is_code = suspected_codes(values, counts, meaning)
        if is_code.any():
            codes += map(level_key, values[is_code])
            values, counts = values[~is_code], counts[~is_code]
    n = int(counts.sum())
    if n == 0:
        return Variable(name, label, "empty", missing_codes=tuple(codes))
    is_whole = kind == "number" and bool((values == np.rint(values)).all())
    is_ordered = getattr(column.dtype, "ordered", False) or (is_whole and not meaning)
    scale = _scale(kind, len(values), is_ordered)
    shown: dict[str, Any] = {"missing_codes": tuple(codes)}
    is_private = kind == "date" or private_values.is_private(name, label, len(values))
    if n >= MIN_ROWS_FOR_SUMMARY:
        # The share and n would give away the number of the others.
        top = int(counts.max())
        shown["top_share"] = round((n - MIN_CELL_SIZE if is_small(n - top) else top) / n, 2)
        if kind == "number" and not is_private:
            shown |= _median_and_iqr(values, counts) | {"groups": two_groups(values, counts)}
            # A stray negative value does not make 0 a possible one.
            shown["has_zero"] = bool(0 in values and counts[values < 0].sum() <= n / 100)
    if n >= MIN_CELL_SIZE and len(values) <= MAX_LEVELS and not is_private:
        texts = map(level_key, values) if kind == "number" else values
        found_levels = [(text, meaning.get(level_key(text), "")) for text in texts]
        is_open = private_values.holds_categories(name, label)
        shown["levels"] = tuple(
            level
            for level, count in zip(found_levels, counts, strict=True)
            if private_values.may_show(level[0], count, level[1], len(values) < n / 2)
            and (is_open or all(map(private_values.cannot_be_a_name, level)))
        )
    return Variable(name, label, kind, scale, n, len(values), whole=is_whole, **shown)


def _tally(numbers: Floats) -> tuple[Any, Any]:
    """What `np.unique` gives for the finite numbers, in a third of its time on short columns."""
    ordered = np.sort(numbers)
    ordered = ordered[ordered.searchsorted(-np.inf, "right") : ordered.searchsorted(np.inf)]
    is_edge = np.ones(len(ordered) + 1, dtype=bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_edge[1:-1])
    (edges,) = is_edge.nonzero()
    return ordered[edges[:-1]], edges[1:] - edges[:-1]


def _merge_spellings(texts: list[str], counts: Any) -> tuple[list[str], Any]:
    merged: dict[str, tuple[str, int]] = {}
    for text, count in sorted(zip(texts, counts, strict=True)):
        first, total = merged.get(level_key(text), (text, 0))
        merged[level_key(text)] = (first, total + count)
    return [text for text, _ in merged.values()], np.array([n for _, n in merged.values()], int)


def _scale(kind: str, n_values: int, is_ordered: bool) -> str:
    if n_values <= 2:
        return "dichotomous"
    if is_ordered and n_values <= MAX_LEVELS:
        return "ordinal"
    return "ratio" if kind == "date" or (kind == "number" and n_values > MAX_LEVELS) else "nominal"


def _median_and_iqr(values: Floats, counts: Any) -> dict[str, float]:
    """The median and IQR as R's quantile() gives them, to three significant digits."""
    ends = counts.cumsum()
    places = [(int(ends[-1]) - 1) * share for share in (0.25, 0.5, 0.75)]
    rows = [f(place) for place in places for f in (math.floor, math.ceil)]
    near = values[ends.searchsorted(rows, "right")].tolist()
    pairs = zip(places, near[::2], near[1::2], strict=True)
    lower, median, upper = (below + place % 1 * (above - below) for place, below, above in pairs)
    return {"median": float(f"{median:.3g}"), "iqr": float(f"{upper - lower:.3g}")}
