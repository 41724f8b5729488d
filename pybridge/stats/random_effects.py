"""Random-effects pooling of studies or centres. The R side is r_reference/random_effects.R."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pybridge.bridge.twin import Twin
from pybridge.core.result import Provenance
from pybridge.core.types import Backend, Floats
from pybridge.stats.estimates import SCALES, Estimates

POOLED_COLUMNS = [
    "estimate", "lower", "upper", "prediction_lower", "prediction_upper", "tau2", "i2", "k",
]  # fmt: skip


@dataclass(frozen=True, eq=False)
class RandomEffects:
    """`table` has a row for each measure, and the `POOLED_COLUMNS`: τ² is on the scale of pooling,
    I² is a share, and k counts the studies used. `weights`, measures × studies, are shares, and NaN
    for a study that was left out."""

    table: pd.DataFrame
    weights: Floats
    provenance: Provenance


@np.errstate(all="ignore")  # An estimate may be infinite or undefined.
def random_effects(
    studies: Estimates, measures: Sequence[str], level: float = 0.95, backend: Backend | None = None
) -> RandomEffects:
    """Pool each row of `studies`, measures × studies, by REML on the scale where it is normal.

    The interval is Hartung and Knapp's, and the prediction interval has k − 2 degrees of freedom
    (Higgins, Thompson and Spiegelhalter 2009), so it needs three studies. One study keeps its own
    interval. A study without a finite value and a positive variance is left out of that measure.

    >>> slopes = Estimates(np.array([[0.7, 1.0, 1.3, np.nan]]), np.full((1, 4), 0.01))
    >>> random_effects(slopes, ["slope"]).table.round(2).loc["slope"].tolist()
    [1.0, 0.25, 1.75, -3.21, 5.21, 0.08, 0.89, 3.0]
    """
    rows = [_for_pooling(studies[j]) for j in range(len(measures))]
    scales = [str(row.scale) for row in rows]
    y = np.array([SCALES[str(row.scale)].forward(row.values) for row in rows])
    v = np.array([row.variances for row in rows])
    is_used = np.isfinite(y) & np.isfinite(v) & (v > 0)
    y, v = np.where(is_used, y, math.nan), np.where(is_used, v, math.nan)
    fit, k = REML(backend, y=y, v=v), is_used.sum(axis=1)
    variance, tau2 = fit["variance"], fit["tau2"]
    centre = np.array([SCALES[s].back(mean) for s, mean in zip(scales, fit["mean"], strict=True)])
    mean = Estimates(centre, variance, scales, np.where(k > 1, k - 1, math.inf)).wald(level)
    new = Estimates(centre, variance + tau2, scales, np.where(k > 2, k - 2, math.nan)).wald(level)
    columns = [centre, *mean[:, 2:].T, *new[:, 2:].T, tau2, fit["i2"], k]
    index = pd.Index(measures, name="measure")
    table = pd.DataFrame(dict(zip(POOLED_COLUMNS, columns, strict=True)), index)
    weights = 1 / (v + np.nan_to_num(tau2)[:, None])
    return RandomEffects(table, weights / np.nansum(weights, axis=1)[:, None], fit.provenance)


def _for_pooling(row: Estimates) -> Estimates:
    if row.scale != "auc":
        return row
    return Estimates(row.values, row.variances / SCALES["logit"].slope(row.values) ** 2, "logit")


def _between_variance(y: Floats, v: Floats) -> float:
    """The τ² of highest restricted likelihood, which can have several peaks: a grid finds the
    highest, and finer grids close in on the zero of the score."""

    y = y - y[v.argmin()]
    powers = np.array([np.ones(len(y)), y, y * y])

    def score_at(tau2: Floats) -> Floats:
        w = 1 / (v + tau2[:, None])
        total = w.sum(axis=1)
        squares = w * (y - (w @ y / total)[:, None]) ** 2
        return np.vecdot(w, squares) - total + np.vecdot(w, w) / total

    low, high = v.min() / 1e3, 2 * (np.ptp(y) ** 2 + v.max())
    grid = np.append(0, low * (high / low) ** (np.arange(100) / 99))
    w = 1 / (v + grid[:, None])
    total, first, second = powers @ w.T
    best = int(np.argmax(np.log(w).sum(axis=1) - np.log(total) - second + first**2 / total))
    low, high, steps = grid[max(best - 1, 0)], grid[min(best + 1, 100)], np.arange(17) / 16
    for _ in range(5):
        grid = low + (high - low) * steps
        score = score_at(grid)
        if (past := int((score <= 0).argmax())) == 0:
            return float(low if score[0] <= 0 else high)
        low, high = grid[past - 1], grid[past]
    return float(low + (high - low) * score[past - 1] / (score[past - 1] - score[past]))


def _pool_one(y: Floats, v: Floats) -> list[float]:
    y, v = y[~np.isnan(y)], v[~np.isnan(y)]
    if len(y) < 2:
        return [*y, *v, math.nan, math.nan] if len(y) else [math.nan] * 4
    tau2, df = _between_variance(y, v), len(y) - 1
    w = 1 / (v + tau2)
    mean = y[0] + w @ (y - y[0]) / w.sum()  # Equal values then have a variance of exactly 0.
    typical = df / ((1 / v).sum() - (1 / v**2).sum() / (1 / v).sum())
    return [mean, w @ (y - mean) ** 2 / df / w.sum(), tau2, tau2 / (tau2 + typical)]


def _reml(y: Floats, v: Floats) -> dict[str, Any]:
    found = np.array([_pool_one(*row) for row in zip(y, v, strict=True)])
    return dict(zip(("mean", "variance", "tau2", "i2"), found.T, strict=True))


REML = Twin(_reml, "random_effects", ("metafor",))
