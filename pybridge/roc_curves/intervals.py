"""The areas and the points of one curve, with their intervals."""

from typing import Any, get_args

import numpy as np
import pandas as pd

from pybridge.core.errors import EstimationError, InputError
from pybridge.core.numbers import numbers
from pybridge.core.options import one_of
from pybridge.core.types import Backend, Floats
from pybridge.roc_curves.kernel import BINORMAL, BOOTSTRAP, COORDINATES
from pybridge.roc_curves.options import BestMethod, Coordinate, Inference, width
from pybridge.roc_curves.scores import ByClass, for_resampling, sizes
from pybridge.stats.auc_interval import auc_interval
from pybridge.stats.estimates import Estimates

POINT_COLUMNS = ["threshold", "specificity", "sensitivity", "ppv", "npv", "accuracy"]
_POINT_INDEX = pd.Index(POINT_COLUMNS)  # Making it takes longer than a small curve does.


def normal_interval(
    auc: float, variance: float, sample: ByClass, method: str, how: Inference
) -> tuple[float, float]:
    """DeLong's interval, which the method "auto" replaces where the sample is too small for it."""
    if method == "auto":
        lower, upper = auc_interval(auc, variance, *sizes(sample), how.two_sided_level)
    else:
        estimate = Estimates(np.array(auc), np.array(variance))
        _, _, lower, upper = estimate.wald(how.two_sided_level).tolist()
    return how.ends(lower, upper, 0.0, 1.0)


def bootstrap_area(
    sample: ByClass, span: Floats | None, focus: str, how: Inference, backend: Backend | None
) -> tuple[float, float, float]:
    """An area, and its percentile interval."""
    sample, level = for_resampling(sample), how.two_sided_level
    found = BOOTSTRAP(
        backend, sample=sample, span=span, focus=focus, level=level, **how.resamples()
    )
    lower, upper = found["interval"]
    return found.number("area"), *how.ends(lower, upper, 0.0, width(span))


def binormal_curve(
    sample: ByClass, how: Inference, backend: Backend | None
) -> tuple[pd.DataFrame, tuple[float, float, float, float]]:
    """The points of the smooth curve, and its area as a row of `RocCurve.tidy`."""
    level = how.two_sided_level
    found = BINORMAL(backend, sample=for_resampling(sample), level=level, **how.resamples())
    if np.isnan(area := found.number("area")):
        raise EstimationError(
            "This curve cannot be smoothed: that takes two points off the edges of the plot that "
            "differ in both sensitivity and specificity. Use the empirical curve."
        )
    lower, upper = found["interval"]
    points = pd.DataFrame(found["curve"], columns=["specificity", "sensitivity"])
    return points, (area, np.nan, *how.ends(lower, upper, 0.0, 1.0))


def why_no_interval(sample: ByClass) -> str:
    if min(sizes(sample)) < 2:
        return "With one event or one non-event, the variance and intervals are undefined."
    return (
        "No interval is given: the area does not vary from patient to patient in these data (as "
        "when the score separates the classes), and an interval of no width would mislead."
    )


def coordinates(
    sample: ByClass,
    x: Any,
    input: str,
    best_method: str,
    best_weights: Any,
    how: Inference,
    intervals: bool,
    backend: Backend | None,
) -> pd.DataFrame:
    """The table of `RocCurve.coords`."""
    one_of("input", input, get_args(Coordinate))
    one_of("best_method", best_method, get_args(BestMethod))
    values = None
    if isinstance(x, str):
        input = best_method if one_of("x", x, ("all", "best")) == "best" else "all"
    else:
        values = numbers(np.ravel(x), input, infinite=True)
        least, most = (-np.inf, np.inf) if input == "threshold" else (0, 1)
        if not len(values) or not ((least <= values) & (values <= most)).all():
            raise InputError(f"Each {input} must be a number from {least} to {most}, not {x!r}.")
    if intervals and input == "all":
        raise InputError("Intervals need chosen points: give 'best' or some values, not 'all'.")
    found = COORDINATES(
        backend,
        sample=for_resampling(sample) if intervals else sample,
        input=input,
        values=values,
        ratio=_specificity_weight(best_weights),
        level=how.two_sided_level,
        **how.resamples(intervals),
    )
    if not intervals:
        return pd.DataFrame(found["points"], columns=_POINT_INDEX.copy(deep=True), copy=False)
    least_and_most = np.tile([(-np.inf, np.inf), *[(0, 1)] * 5], (len(found["points"]), 1)).T
    limits = map(how.ends, found["lower"].flat, found["upper"].flat, *least_and_most)
    ends = np.reshape(list(limits), (len(found["points"]), -1))
    names = [
        *POINT_COLUMNS,
        *(f"{name}_{end}" for name in POINT_COLUMNS for end in ("lower", "upper")),
    ]
    return pd.DataFrame(np.hstack([found["points"], ends]), columns=names)


def _specificity_weight(best_weights: Any) -> float:
    pair = numbers(np.ravel(best_weights), "best_weights")
    if len(pair) != 2 or not (pair[0] > 0 and 0 < pair[1] < 1):
        raise InputError(
            "best_weights must be the cost of a missed event against a false alarm (above 0) and "
            f"the prevalence (between 0 and 1), not {best_weights!r}."
        )
    return float((1 - pair[1]) / (pair[0] * pair[1]))
