"""Drawing isotonic groups."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pybridge.core.plotting import axes, colour, plain

if TYPE_CHECKING:
    from pybridge.monotone.grouping_result import IsotonicFit

MOST_POINTS = 20_000


def steps(fit: "IsotonicFit", ax: Any, points: bool, labels: Any) -> Any:
    """The step function with a band for each group's interval, and perhaps the rows."""
    ax, data, output = axes(ax), fit.data, fit.output
    first, last = output["x_min"], output["x_max"][-1]
    if data.axis.levels is None:
        # The last group may hold a single x, and would then have no width.
        edges = np.append(first, last + 0.02 * (last - first[0] or 1.0))
    else:
        edges = np.append(first, last + 1) - 0.5
        ax.set_xticks(range(len(data.axis.levels)), map(plain, data.axis.levels))
    lower, upper = (np.append(output[end], output[end][-1]) for end in ("lower", "upper"))
    band = {"color": colour(0), "alpha": 0.18, "linewidth": 0}
    ax.fill_between(edges, lower, upper, step="post", label="Simultaneous interval", **band)
    line = {"color": colour(0), "linewidth": 2, "zorder": 3}
    ax.stairs(output["estimate"], edges, baseline=None, label="Isotonic fit", **line)
    y = data.total / data.weight
    if points:
        shown = slice(None, None, -(-len(y) // MOST_POINTS))
        alpha = float(np.clip(12 / np.sqrt(len(y)), 0.1, 0.7))
        ax.scatter(data.x[shown], y[shown], s=12, color="0.25", alpha=alpha, linewidths=0)
    if labels is not None:
        _label(ax, data.x, y, labels)
    ax.set_xlabel(plain(data.axis.name))
    ax.set_ylabel(plain(fit.measure[0].upper() + fit.measure[1:]))
    ax.legend(frameon=False, fontsize="small", loc="upper left" if fit.increasing else "best")
    return ax


def _label(ax: Any, x: Any, y: Any, labels: Any) -> None:
    wanted = np.flatnonzero(pd.Series(labels).fillna("").astype(str).ne("").to_numpy())
    ax.scatter(x[wanted], y[wanted], s=16, color=colour(1), linewidths=0, zorder=4)
    middle = (x.min() + x.max()) / 2
    for row in wanted:
        leftwards = x[row] > middle
        ax.annotate(
            plain(labels[row]),
            (x[row], y[row]),
            xytext=(-3 if leftwards else 3, 3),
            textcoords="offset points",
            horizontalalignment="right" if leftwards else "left",
            fontsize="x-small",
            zorder=5,
        )
