"""The papers' figures, from the table of single replicates."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from pybridge.core.errors import InputError
from pybridge.core.plotting import GUIDE, colour, panels
from pybridge.stats.estimates import Estimates

# A method keeps its colour whichever others are drawn.
SYNTHESIS = {
    "pooled": "pooled (default)",
    "auc": "auc (the paper's)",
    "mean": "mean (M1)",
    "best": "best (M3)",
}
AGGREGATION = {
    "stacked": ("Stacking", colour(0), "o"),
    "pca": ("PCA", colour(2), "D"),
    "pls": ("PLS", colour(3), "^"),
    "aic": ("AIC", colour(7), "v"),
    "ridge": ("Ridge", colour(1), "s"),
    "pooled": ("Pooled", "black", "P"),
}
MEASURES = {
    "mse_risk": "MSE of risks",
    "mse_coef": "MSE of coefficients",
    "calibration_intercept": "Calibration intercept",
    "calibration_slope": "Calibration slope",
    "auc": "AUC",
}
IDEAL = {"calibration_intercept": 0, "calibration_slope": 1}
MAX_SLOPE = 2.5


def _grid(ax: Any, rows: int, columns: int, size: tuple[float, float], **options: Any) -> Any:
    if ax is None:
        return panels(rows, columns, size, **options)
    if np.size(ax) != rows * columns:
        raise InputError(f"ax must hold {rows * columns} Axes, one per panel, not {np.size(ax)}.")
    return np.reshape(ax, (rows, columns))


def _legend(
    grid: Any, handles: dict[str, Any], is_new_figure: bool, title: str | None = None
) -> Any:
    """Above a new figure, or within the first panel of the caller's."""
    figure, entries = grid[0, 0].figure, (handles.values(), handles.keys())
    style = {"frameon": False, "title": title, "fontsize": 9, "title_fontsize": 8}
    if is_new_figure:
        columns = len(handles) if figure.get_figwidth() > 7 else 3
        figure.legend(*entries, loc="outside upper center", ncols=columns, **style)
    else:
        grid[0, 0].legend(*entries, **style)
    return figure


def synthesis_boxes(table: pd.DataFrame, ax: Any) -> Any:
    count = table["scenario"].nunique()
    columns = 2 if count % 2 == 0 else 1
    size = (4.6 * columns + 1.4, 2.5 * count / columns + 0.8)
    grid, handles = _grid(ax, count // columns, columns, size, sharey="row"), {}
    for panel, (scenario, rows) in zip(grid.flat, table.groupby("scenario"), strict=True):
        width = 0.84 / rows["method"].nunique()
        for place, (method, own) in enumerate(rows.groupby("method", sort=False)):
            label = SYNTHESIS.get(str(method), "study 1, 2, … (M2)")
            fill = colour(list(SYNTHESIS).index(str(method))) if method in SYNTHESIS else "0.8"
            cells = [areas.dropna() for _, areas in own.groupby("correlation")["auc"]]
            drawn = panel.boxplot(
                cells,
                positions=np.arange(len(cells)) + (place + 0.5) * width - 0.42,
                widths=0.8 * width,
                patch_artist=True,
                manage_ticks=False,
                showcaps=False,
                boxprops={"facecolor": fill, "linewidth": 0.4},
                whiskerprops={"linewidth": 0.5},
                medianprops={"color": "black", "linewidth": 0.7},
                flierprops={"marker": ".", "markersize": 1, "markeredgecolor": "0.5"},
            )
            handles[label] = drawn["boxes"][0]
        correlations = np.unique(rows["correlation"])
        panel.set_xticks(
            range(len(correlations)), [f"{r:g}".replace("-", "−") for r in correlations]
        )
        for border in np.arange(1, len(correlations)) - 0.5:
            panel.axvline(border, color="0.88", linewidth=0.6)
        panel.set_title(scenario, loc="left", fontsize=10, fontweight="bold")
    for panel in grid[-1]:
        panel.set_xlabel("Correlation between blocks")
    for panel in grid[:, 0]:
        panel.set_ylabel("AUC")
    return _legend(grid, handles, ax is None)


def aggregation_lines(table: pd.DataFrame, measures: Sequence[str], ax: Any) -> Any:
    rates, sigmas, sizes = (np.unique(table[c]) for c in ("event_rate", "sigma", "n_train"))
    rows = list(product(rates, measures))
    size = (max(1.5 * len(sigmas) + 1, 5.5), 2 * len(rows) + 1.2)
    grid, handles = _grid(ax, len(rows), len(sigmas), size, sharex=True, sharey="row"), {}
    cells = table.groupby(["event_rate", "sigma"])
    for row, (rate, measure) in zip(grid, rows, strict=True):
        for panel, sigma in zip(row, sigmas, strict=True):
            handles = _lines(panel, cells.get_group((rate, sigma)), measure)
            panel.set_xticks(range(len(sizes)), [f"{n:,}" for n in sizes], rotation=90)
            panel.tick_params(labelsize=8)
        suffix = f"\nat {100 * rate:g}% events" if len(rates) > 1 else ""
        row[0].set_ylabel(MEASURES[measure] + suffix, fontsize=9)
    for panel, sigma in zip(grid[0], sigmas, strict=True):
        panel.set_title(f"σ = {sigma:g}", fontsize=10)
    grid[-1, len(sigmas) // 2].set_xlabel("Training size")
    keys = {
        f"Calibration: median and central 95% of replicates (slopes up to {MAX_SLOPE})."
        if measure in IDEAL
        else "AUC and MSE: mean and 95% Monte Carlo interval."
        for measure in measures
    }
    return _legend(grid, handles, ax is None, "\n".join(sorted(keys)))


def _lines(panel: Any, cell: pd.DataFrame, measure: str) -> dict[str, Any]:
    handles, count = {}, cell["method"].nunique()
    for place, (method, own) in enumerate(cell.groupby("method", sort=False)):
        values = own.groupby("n_train")[measure]
        if measure in IDEAL:  # A model that is shrunk almost flat has a slope in the hundreds.
            low, middle, high = (values.quantile(q) for q in (0.025, 0.5, 0.975))
        else:
            means = Estimates(values.mean().to_numpy(), np.square(values.sem().to_numpy(float)))
            middle, _, low, high = means.wald().T
        x = np.arange(len(middle)) + (place - (count - 1) / 2) * 0.14
        label, tint, marker = AGGREGATION[str(method)]
        panel.vlines(x, low, high, color=tint, linewidth=0.6)
        style = {"marker": marker, "markersize": 2.8, "linewidth": 0.8}
        handles[label] = panel.plot(x, middle, color=tint, **style)[0]
    if measure in IDEAL:
        panel.axhline(IDEAL[measure], **GUIDE)
    if measure == "calibration_slope":
        panel.set_ylim(0, MAX_SLOPE)
    return handles
