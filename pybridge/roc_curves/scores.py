"""The scores of an ROC analysis, read into a sample and split into events and non-events."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from pybridge.core.errors import InputError, warn
from pybridge.core.numbers import numbers, widened
from pybridge.core.options import one_of
from pybridge.core.tables import column, name_of, vectors
from pybridge.core.types import Floats, Level, Mask
from pybridge.model.cohort_checks.check import check_columns
from pybridge.model.cohort_checks.declarations import Accept, MissingCodes, declare
from pybridge.model.cohort_checks.ways_out import declarations
from pybridge.sample.outcome import read_outcome, require_both_classes
from pybridge.sample.sample import Sample, make_sample, read_groups, read_weights
from pybridge.stats.auc import split

MAX_RESAMPLED_ROWS = 10_000_000
WEIGHT_NOTES = {
    "frequency": "Each weight counts as that many patients. For survey or inverse-probability "
    "weights, say weight_kind='sampling' (--weight-kind sampling).",
    "sampling": "The weights are taken as sampling weights: their scale does not matter.",
}


class ByClass(TypedDict):
    """A sample split by outcome, with a column per score: the form that both backends take."""

    cases: Floats
    controls: Floats
    case_weights: Floats | None
    control_weights: Floats | None
    sampling: bool


def _read_score(values: Any, name: str) -> Floats:
    """Numbers, infinite ones too. An ordered category counts by its position, from 1, unless its
    levels are rising numbers: a threshold of 2 must then mean the level 2."""
    dtype = getattr(values, "dtype", None)
    if not (isinstance(dtype, pd.CategoricalDtype) and dtype.ordered):
        return numbers(values, name, infinite=True)
    levels = np.arange(1.0, len(dtype.categories) + 1)
    with suppress(InputError):
        stated = numbers(dtype.categories.to_numpy(), name, infinite=True)
        if (np.diff(stated) > 0).all():
            levels = stated
        elif not np.isnan(stated).any():
            warn(
                f"The levels of {name!r} are numbers, but not in rising order. They count by their "
                "position from 1, also in thresholds. To use the numbers, convert the column."
            )
    return np.append(levels, np.nan)[pd.Categorical(values).codes]


def without_codes(scores: list[Any], codes: MissingCodes | None, accept: Accept) -> list[Any]:
    """The scores without their declared codes for missing. One that has a name, and so is a column
    of a table, is refused if it holds other codes."""
    names = [name_of(values, "") for values in scores]
    accepted, by_name, kept = frozenset[Any](), {}, []
    if codes is not None or accept is not False:
        # The scores may be of different patients, so the names are looked up in a table of no rows.
        headings = pd.DataFrame(columns=list(dict.fromkeys(names)))
        accepted = declarations(declare(headings, codes, accept=accept)).accepted
        stated = codes.items() if isinstance(codes, Mapping) else ()
        by_name = {column(headings, key).name: own for key, own in stated}
    for name, values in zip(names, scores, strict=True):
        is_checked = bool(name) and name not in accepted
        if (is_checked or codes is not None) and np.ndim(values) == 1:
            own = by_name.get(name) if isinstance(codes, Mapping) else codes
            frame = declare(pd.Series(values).to_frame(name), own)
            if (read := frame[name]).dtype.kind in "fiu" and is_checked:
                is_infinite = np.isinf(widened(read))
                check_columns(frame[~is_infinite] if is_infinite.any() else frame, [name])
            values = values if own is None else read
        kept.append(values)
    return kept


def read_scores(
    y: Any,
    scores: Mapping[str, Any],
    event: Level | None,
    weights: Any = None,
    kind: str | None = None,
    by: Any = None,
) -> tuple[Sample, str | None]:
    """The sample, with a column for each score, and the kind of its weights.

    Unless `kind` is given, whole numbers are frequency weights and others are sampling weights.
    """
    outcome, grouping = name_of(y, "y"), name_of(by, "by")
    given = {f"the score {name!r}": values for name, values in scores.items()}
    y, weights, by, *columns = vectors({"y": y, "weights": weights, "by": by, **given})
    if weights is not None:
        weights = read_weights(weights)
        default = "sampling" if (weights[1] % 1 > 0).any() else "frequency"
        kind = one_of("weight_kind", kind or default, WEIGHT_NOTES)
        if kind == "frequency" and default == "sampling":
            raise InputError("Frequency weights must be whole numbers. Use weight_kind='sampling'.")
    elif kind is not None:
        raise InputError("weight_kind describes weights, but none were given.")
    named = zip(scores, map(_read_score, columns, scores), strict=True)
    groups = None if by is None else read_groups(by, grouping)
    return make_sample(named, read_outcome(y, outcome, event), weights=weights, groups=groups), kind


def by_class(
    sample: Sample, kind: str | None, rows: Mask | slice = slice(None), where: str = ""
) -> ByClass:
    """Split the sample by outcome, or only its `rows`, which `where` describes in an error."""
    assert sample.outcome is not None
    y, columns = sample.y[rows], list(sample.columns.values())
    require_both_classes(y, sample.outcome.name + where)
    scores = columns[0][:, None] if len(columns) == 1 else np.column_stack(columns)
    weights = None if sample.weights is None else sample.weights[rows]
    return split_by_class(y, scores[rows], weights, kind == "sampling")


def split_by_class(
    y: Floats, scores: Floats, weights: Floats | None = None, sampling: bool = False
) -> ByClass:
    cases, controls = split(y, scores)
    case_weights, control_weights = (None, None) if weights is None else split(y, weights)
    return {
        "cases": cases,
        "controls": controls,
        "case_weights": case_weights,
        "control_weights": control_weights,
        "sampling": sampling,
    }


def totals(sample: ByClass) -> tuple[float, float]:
    """The weight of the events and of the non-events."""
    if sample["case_weights"] is None or sample["control_weights"] is None:
        return len(sample["cases"]), len(sample["controls"])
    return float(sample["case_weights"].sum()), float(sample["control_weights"].sum())


def sizes(sample: ByClass) -> tuple[int, int]:
    """How many events and non-events were observed."""
    m, n = (len(sample["cases"]), len(sample["controls"])) if sample["sampling"] else totals(sample)
    return int(m), int(n)


def for_resampling(sample: ByClass) -> ByClass:
    """The sample with frequency weights written out as rows, since the bootstrap draws patients."""
    of_cases, of_controls = sample["case_weights"], sample["control_weights"]
    if of_cases is None or of_controls is None or sample["sampling"]:
        return sample
    if (patients := sum(sizes(sample))) > MAX_RESAMPLED_ROWS:
        raise InputError(
            f"The weights stand for {patients:,} patients, and the bootstrap takes at most "
            f"{MAX_RESAMPLED_ROWS:,}. Use method='delong', or weight_kind='sampling' if they "
            "are sampling weights."
        )
    return {
        "cases": sample["cases"].repeat(of_cases.astype(np.int64), axis=0),
        "controls": sample["controls"].repeat(of_controls.astype(np.int64), axis=0),
        "case_weights": None,
        "control_weights": None,
        "sampling": False,
    }


def each_score(sample: ByClass) -> list[ByClass]:
    """The sample once for each of its scores."""
    return [
        {**sample, "cases": cases[:, None], "controls": controls[:, None]}
        for cases, controls in zip(sample["cases"].T, sample["controls"].T, strict=True)
    ]
