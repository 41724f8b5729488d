"""Areas and points of ROC curves, for many curves at once.

A curve is a row of `specificity` (rising) and of `sensitivity` (falling). Its point g calls the g
lowest of the `distinct` scores negative. A resample keeps the points of the original curve, so
some of its points coincide.
"""

from typing import Any

import numpy as np

from pybridge.core.types import Floats
from pybridge.roc_curves.scores import ByClass

# Shares that differ by less than this differ by rounding alone.
ROUNDING = 1e-13


def empirical(sample: ByClass) -> tuple[Floats, Floats, Floats]:
    """The distinct values of a sample's only score, and its curve as one row."""
    scores = np.concatenate([sample["cases"][:, 0], sample["controls"][:, 0]])
    m, of_classes = len(sample["cases"]), (sample["case_weights"], sample["control_weights"])
    weights = [each for each in of_classes if each is not None]
    if not weights:
        scores[:m].sort()
        scores[m:].sort()
    # Without weights this is only a merge, as both halves are sorted.
    order = scores.argsort(kind=None if weights else "stable")
    scores, is_case = scores.take(order), order < m
    curve = np.zeros((2, len(scores) + 1))
    if not weights:
        curve[1, 1:] = is_case.cumsum(out=order)
        np.subtract(np.arange(len(scores) + 1), curve[1], out=curve[0])
    else:
        (np.concatenate(weights).take(order) * [~is_case, is_case]).cumsum(axis=1, out=curve[:, 1:])
    totals = curve[:, -1:].copy()
    np.subtract(totals[1], curve[1], out=curve[1])
    curve /= totals
    if not (is_last := np.append(scores[1:] != scores[:-1], True)).all():
        scores, curve = scores.compress(is_last), curve.compress(np.append(True, is_last), axis=1)
    return scores, curve[:1], curve[1:]


def area(specificity: Floats, sensitivity: Floats, span: Floats | None, focus: str) -> Floats:
    """The trapezoidal area under each curve, where `focus` lies within `span` if that is given."""
    x, y = specificity, sensitivity
    if span is None:
        return np.vecdot(x[:, 1:] - x[:, :-1], y[:, 1:] + y[:, :-1]) / 2
    if focus == "sensitivity":
        x, y = y[:, ::-1], x[:, ::-1]
    low, high = (_interpolate(x, y, bound)[1][:, None] for bound in span)
    # Points outside the span move to the nearer end of the part of the curve that lies inside.
    # A vertical segment that is outside only by rounding error is not moved, as in `_interpolate`.
    y = np.where(x < span[0] - ROUNDING, low, np.where(x > span[1] + ROUNDING, high, y))
    return area(x.clip(*span), y, None, focus)


def _interpolate(x: Floats, y: Floats, value: float) -> tuple[Any, Floats]:
    """The first point at which rising `x` is `value` (−1 between two points), and `y` there."""
    curve = np.arange(len(x))
    after = (x >= value - ROUNDING).argmax(axis=1)
    before = np.maximum(after - 1, 0)
    excess = x[curve, after] - value
    is_point = excess <= ROUNDING
    back = np.where(is_point, 0, excess) / np.where(is_point, 1, x[curve, after] - x[curve, before])
    height = y[curve, after] + back * (y[curve, before] - y[curve, after])
    return np.where(is_point, after, -1), height


def thresholds(distinct: Floats) -> Floats:
    """The threshold of each point. A score at or above it is positive."""
    return np.concatenate([[-np.inf], _midway(distinct[:-1], distinct[1:]), _above(distinct[-1:])])


def _midway(lower: Floats, upper: Floats) -> Floats:
    """The middle, or `upper` where no number lies between the two."""
    with np.errstate(invalid="ignore"):
        middle = lower * 0.5 + upper * 0.5
    np.copyto(middle, upper, where=~(middle > lower))
    return middle


def _above(highest: Floats) -> Floats:
    """The threshold above the highest score; NaN if that score is infinite."""
    return np.where(highest == np.inf, np.nan, np.inf)


def _thresholds_between(distinct: Floats, first: Any, last: Any) -> Floats:
    """The thresholds between the score below point `first` and the one above point `last`."""
    lower, upper = distinct.take(first - 1, mode="clip"), distinct.take(last, mode="clip")
    between = np.where(last == len(distinct), _above(lower), _midway(lower, upper))
    return np.where(first == 0, -np.inf, between)


def points_at(
    distinct: Floats, specificity: Floats, sensitivity: Floats, values: Floats, input: str
) -> Floats:
    """Threshold, specificity and sensitivity where `input` has these values: 3 × curves × values.

    If several points have the value, the one whose other coordinate is highest is taken.
    """
    points = np.empty((3, len(specificity), len(values)))
    if input == "threshold":
        point = distinct.searchsorted(values)
        points[0], points[1], points[2] = values, specificity[:, point], sensitivity[:, point]
        return points
    for j, value in enumerate(values):
        if input == "specificity":
            point, points[2, :, j] = _interpolate(specificity, sensitivity, value)
            points[1, :, j] = value
        else:
            point, points[1, :, j] = _interpolate(sensitivity[:, ::-1], specificity[:, ::-1], value)
            point, points[2, :, j] = np.where(point < 0, -1, len(distinct) - point), value
        points[0, :, j] = np.where(point < 0, np.nan, _thresholds_between(distinct, point, point))
    return points


def is_best(specificity: Floats, sensitivity: Floats, method: str, ratio: float) -> Any:
    """Which points are best, by Youden's index or nearness to the top left corner.

    `ratio` is the weight of specificity relative to sensitivity.
    """
    if method == "youden":
        criterion = sensitivity + ratio * specificity
    else:
        criterion = -((1 - sensitivity) ** 2) - ratio * (1 - specificity) ** 2
    return criterion >= criterion.max(axis=1, keepdims=True) - ROUNDING * max(ratio, 1)


def one_best(distinct: Floats, specificity: Floats, sensitivity: Floats, best: Any) -> Floats:
    """One best point of each resampled curve, as `points_at` gives them.

    Of tied points the lowest and the highest threshold are taken by turns, to favour neither.
    """
    curve = np.arange(len(best))
    point = np.where(curve % 2, len(distinct) - best[:, ::-1].argmax(axis=1), best.argmax(axis=1))
    at = specificity[curve, point], sensitivity[curve, point]
    # The threshold must lie between two scores that the resample holds, so it is taken between
    # the first and the last of the points that coincide with the best one.
    same = (specificity == at[0][:, None]) & (sensitivity == at[1][:, None])
    first, last = same.argmax(axis=1), len(distinct) - same[:, ::-1].argmax(axis=1)
    return np.array([_thresholds_between(distinct, first, last), *at])[:, :, None]
