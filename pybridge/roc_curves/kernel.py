"""The Python side of the ROC twins. The R side is r_reference/roc.R.

Percentile intervals are two-sided here; `level` is already adjusted if a one-sided one is wanted.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pybridge.bridge.twin import Twin
from pybridge.core.types import Floats
from pybridge.roc_curves import curves
from pybridge.roc_curves.scores import ByClass, each_score, sizes, totals
from pybridge.stats.auc import delong_by_class
from pybridge.stats.quantiles import percentiles


def _resampled_areas(
    samples: Sequence[ByClass], span: Floats | None, focus: str, n_boot: int, seed: int
) -> Floats:
    from pybridge.roc_curves.bootstrap import resample

    def area(_: Floats, specificity: Floats, sensitivity: Floats) -> Floats:
        return curves.area(specificity, sensitivity, span, focus)

    return np.array(resample(samples, area, n_boot, seed, corners_only=True))


def _areas(sample: ByClass, span: Floats | None, focus: str) -> Floats:
    if span is None:
        return delong_by_class(**sample)[0]
    each = each_score(sample)
    return np.concatenate([curves.area(*curves.empirical(one)[1:], span, focus) for one in each])


def _delong(sample: ByClass) -> dict[str, Any]:
    areas, covariance = delong_by_class(**sample)
    return {"auc": areas, "covariance": covariance}


def _bootstrap(
    sample: ByClass,
    span: Floats | None,
    focus: str,
    level: float = 0.95,
    n_boot: int = 0,
    seed: int = 0,
) -> dict[str, Any]:
    interval = np.full(2, np.nan)
    if n_boot and min(sizes(sample)) > 1:
        interval = percentiles(_resampled_areas([sample], span, focus, n_boot, seed)[0], level)
    return {"area": _areas(sample, span, focus), "interval": interval}


def _binormal(sample: ByClass, level: float, n_boot: int, seed: int) -> dict[str, Any]:
    """The smooth curve's specificities and sensitivities, its area, and the area's interval."""
    from pybridge.roc_curves import binormal
    from pybridge.roc_curves.bootstrap import resample

    curve = curves.empirical(sample)
    if np.isnan(area := binormal.areas(*curve)).item():
        return {"area": area}
    return {
        "area": area,
        "curve": binormal.points(*curve[1:]),
        "interval": percentiles(resample([sample], binormal.areas, n_boot, seed)[0], level),
    }


def _with_rates(points: Any, m: float, n: float) -> Floats:
    """Add the predictive values and the accuracy to threshold, specificity and sensitivity."""
    table = np.empty((6, *points[0].shape))
    table[0], table[1], table[2] = points
    ppv, npv, accuracy = table[3:]
    negatives, positives = np.multiply(table[1], n, out=npv), np.multiply(table[2], m, out=ppv)
    np.add(negatives, positives, out=accuracy)
    accuracy /= m + n
    called_positive, called_negative = n - negatives + positives, m - positives + negatives
    with np.errstate(invalid="ignore"):
        ppv /= called_positive
        npv /= called_negative
    return table


def _coordinates(
    sample: ByClass,
    input: str,
    values: Floats | None,
    ratio: float,
    level: float,
    n_boot: int,
    seed: int,
) -> dict[str, Any]:
    """`input` is "all", a way to find the best points, or the coordinate that `values` give."""
    distinct, specificity, sensitivity = curves.empirical(sample)
    points: Any
    if values is not None:
        points = curves.points_at(distinct, specificity, sensitivity, values, input)[:, 0]
    else:
        points = curves.thresholds(distinct), specificity[0], sensitivity[0]
        if input != "all":
            best = curves.is_best(specificity, sensitivity, input, ratio)[0]
            points = [coordinate[best] for coordinate in points]
    found = {"points": _with_rates(points, *totals(sample)).T}
    if not n_boot:
        return found

    def locate(distinct: Floats, specificity: Floats, sensitivity: Floats) -> Floats:
        if values is not None:
            points = curves.points_at(distinct, specificity, sensitivity, values, input)
            points[0] = np.nan
        else:
            best = curves.is_best(specificity, sensitivity, input, ratio)
            points = curves.one_best(distinct, specificity, sensitivity, best)
        return points.swapaxes(0, 1)

    ends = np.full((2, *found["points"].shape), np.nan)
    if min(sizes(sample)) > 1:
        from pybridge.roc_curves.bootstrap import resample

        draws = resample([sample], locate, n_boot, seed)[0].swapaxes(0, 1)
        rates = _with_rates(draws, *totals(sample)).transpose(1, 2, 0)
        ends[:] = np.apply_along_axis(percentiles, 0, rates, level)
    return found | {"lower": ends[0], "upper": ends[1]}


def _areas_and_covariance(
    samples: Sequence[ByClass], span: Floats | None, focus: str, n_boot: int, seed: int
) -> dict[str, Any]:
    """For the scores of one sample, or the samples of one score; by DeLong if `n_boot` is 0."""
    if n_boot:
        areas = np.concatenate([_areas(sample, span, focus) for sample in samples])
        draws = _resampled_areas(samples, span, focus, n_boot, seed)
        covariance = np.cov(draws - draws[:, :1])
        covariance[np.abs(covariance) < curves.ROUNDING**2] = 0
    else:
        parts = [delong_by_class(**sample) for sample in samples]
        areas = np.concatenate([part[0] for part in parts])
        covariance = parts[0][1] if len(parts) == 1 else np.diag([p[1].item() for p in parts])
    return {"areas": areas, "covariance": covariance}


DELONG = Twin(_delong, "roc_delong_sample", ("pROC",))
BOOTSTRAP = Twin(_bootstrap, "roc_bootstrap_interval", ("pROC",))
BINORMAL = Twin(_binormal, "roc_binormal", ("pROC",), ("numpy", "scipy"))
COORDINATES = Twin(_coordinates, "roc_coordinates", ("pROC",))
COVARIANCE = Twin(_areas_and_covariance, "roc_areas_and_covariance", ("pROC",))
