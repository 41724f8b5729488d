"""The forest plot of one measure over studies or centres."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pybridge.core.plotting import GUIDE, axes, colour, height_for, label_rows
from pybridge.core.types import Floats


def in_brackets(estimate: float, lower: float, upper: float) -> str:
    """Text such as "0.71 (0.68 to 0.74)"."""
    if not np.isfinite(estimate):
        return "not estimable"
    return f"{estimate:.2f}" + ("" if np.isnan(lower) else f" ({lower:.2f} to {upper:.2f})")


def forest(
    studies: pd.DataFrame,
    weights: Floats,
    pooled: pd.Series,
    label: str,
    *,
    reference: float | None = None,
    log: bool = False,
    ax: Any = None,
) -> Any:
    """Draw `studies`, whose index names them and which have an estimate, lower and upper, above
    their row of `RandomEffects.table`. `weights` size the squares."""
    rows = studies[["estimate", "lower", "upper"]].to_numpy(float)
    k, mean = len(rows), pooled[["estimate", "lower", "upper"]].to_numpy(float)
    new = pooled[["prediction_lower", "prediction_upper"]].to_numpy(float)
    ax = axes(ax, (6.5, height_for(k + 2)))
    ax.hlines(range(k), rows[:, 1], rows[:, 2], color=colour(0), linewidth=1)
    areas = 8 + 40 * np.nan_to_num(weights) / np.nanmax([*weights, 1e-9])
    ax.scatter(rows[:, 0], range(k), areas, color=colour(0), marker="s")
    ax.fill(mean[[1, 0, 2, 0]], k + np.array([0, 0.35, 0, -0.35]), color=colour(1))
    ax.plot(new, [k + 1, k + 1], color=colour(1), linewidth=3, solid_capstyle="butt")
    ax.axhline(k - 0.5, color="0.8", linewidth=0.8)
    if reference is not None:
        ax.axvline(reference, **GUIDE)
    texts = [in_brackets(*row) for row in (*rows, mean)]
    texts.append("needs three or more" if np.isnan(new[0]) else "{:.2f} to {:.2f}".format(*new))
    for row, text in enumerate(texts):
        ax.annotate(text, (1.02, row), xycoords=ax.get_yaxis_transform(), va="center", size=9)
    label_rows(ax, [*map(str, studies.index), "Pooled", "Prediction interval"])
    ax.tick_params(axis="y", labelsize=9)
    ax.set_xlabel(label)
    _frame(ax, rows, [*mean, *new, np.nan if reference is None else reference], log)
    limits, (left, right) = np.vstack([rows[:, 1:], mean[1:], new]), ax.get_xlim()
    for edge, is_cut, arrow in (
        (left, limits[:, 0] < left, "<"),
        (right, limits[:, 1] > right, ">"),
    ):
        at = np.flatnonzero(is_cut)
        style = {
            "color": "0.3",
            "markersize": 4,
            "clip_on": False,
            "scalex": False,
            "scaley": False,
        }
        ax.plot(np.full(len(at), edge), at, arrow, **style)
    return ax


@np.errstate(all="ignore")
def _frame(ax: Any, rows: Floats, others: Sequence[float], log: bool) -> None:
    """A few very wide intervals run off the edge, as they would squeeze the rest into a line.
    The `others`, which are the pooled limits and the reference, get more room."""
    forward, back = (np.log, np.exp) if log else (np.array, np.array)
    if log:
        ax.set_xscale("log", base=2)
        ax.xaxis.set_major_formatter("{x:.3g}")
    rows, ends, pooled = forward(rows), forward(np.append(rows, others)), forward(others)
    if not len(centres := rows[np.isfinite(rows).all(axis=1)]):
        return
    reach, ends = 2 * np.median(centres[:, 2] - centres[:, 1]), ends[np.isfinite(ends)]
    reach += np.ptp(centres[:, 0]) / 2
    least, most = centres[:, 0].min() - reach, centres[:, 0].max() + reach
    pooled = pooled[np.isfinite(pooled)].clip(least - reach, most + reach)
    low = pooled.min(initial=max(ends.min(), least))
    high = pooled.max(initial=min(ends.max(), most))
    if high > low:
        ax.set_xlim(back([low - (high - low) / 25, high + (high - low) / 25]))
    if log and high - low > 3.5:  # Powers of two would crowd the axis.
        thirds = [0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100]
        ax.set_xticks([t for t in thirds if low <= np.log(t) <= high])
    elif log and high - low < 2.5:  # Too short a span for powers of two alone.
        ticks = [0.25, 0.5, 0.7, 1, 1.4, 2, 3, 4] if high - low > 0.8 else np.arange(1, 40) / 10
        if len(inside := [t for t in ticks if low <= np.log(t) <= high]) > 1:
            ax.set_xticks(inside[:: 1 + len(inside) // 8])
