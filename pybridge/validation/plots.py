"""The figures of a validation. Each function that draws returns the Axes."""

import math
import textwrap
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pybridge.core.errors import counted
from pybridge.core.plotting import COLOURS, GUIDE, colour, panels, plain
from pybridge.core.wording import in_words
from pybridge.roc_curves.plots import SQUARE, add_legend, axes_for, draw_line, roc_curves
from pybridge.roc_curves.scores import split_by_class
from pybridge.roc_curves.small_cells import coarsened
from pybridge.stats.estimates import COLUMNS
from pybridge.stats.forest import forest
from pybridge.validation.findings import Findings
from pybridge.validation.performance import BENEFIT_COLUMNS, CURVE_COLUMNS, Performance
from pybridge.validation.risk_groups import risk_groups
from pybridge.validation.small_cells import merged_histogram

_MAX_BANDS = 3  # More would hide each other.
MAX_PANELS = 36  # In one figure, which then fills a page.
_FORESTS = ("auc", "oe_ratio", "calibration_slope")
_GUIDES = ("Perfect calibration", "Treat all", "Treat none")
_IDEALS = {"oe_ratio": 1, "calibration_slope": 1, "calibration_intercept": 0}


def figures(found: Findings) -> dict[str, Callable[..., Any]]:
    """The figures of a report. A caption's first sentence is its title, and the rest its legend."""
    overall, first = found.overall, found.overall[0]
    percent, drawn = f"{100 * found.settings.level:g}%", dict[str, Callable[..., Any]]()
    band = f", with its {percent} band" * (found.settings.curve == "spline")
    source = " in the first imputed set" * (len(first.fits) > 1)
    legend = (
        f"The line is the calibration curve{band}. The points are groups of about equal size by "
        f"risk{source}, with {percent} intervals. The bars show the spread of the predicted risks."
    )
    if curves := curves_of(found, "calibration", overall):
        drawn[f"Calibration. {legend}"] = partial(draw, found, "calibration", None, overall)
        if len(curves) > 1:
            each = {one.label: [one] for one in overall if one.label in curves}
            drawn[f"Calibration. {legend}"] = partial(small_panels, found, "calibration", each)
    if curves_of(found, "decision", overall):
        drawn["Decision curve"] = partial(draw, found, "decision", None, overall)
    drawn["ROC curve"] = partial(draw, found, "roc", None, overall)
    for is_centre, what in ((True, "centre"), (False, "subgroup")):
        own = [k for k, group in enumerate(found.groups, 1) if group.is_centre == is_centre]
        for kind, title in (("calibration", "Calibration"), ("decision", "Decision curves")):
            for start in range(0, len(own) if curves_of(found, kind, overall) else 0, MAX_PANELS):
                parts = {
                    found.groups[k - 1].label if is_centre else found.groups[k - 1].text:
                    [model[k] for model in found.performance]
                    for k in own[start : start + MAX_PANELS]
                }  # fmt: skip
                more = f", part {start // MAX_PANELS + 1}" * (len(own) > MAX_PANELS)
                drawn[f"{title} by {what}{more}"] = partial(small_panels, found, kind, parts)
    for k, fit in enumerate(found.pooled):
        whose = f" of {found.names[k]}" * (len(overall) > 1)
        for measure in (name for name in _FORESTS if fit.table["k"][name]):
            caption = f"{in_words(measure)}{whose} by centre"
            drawn[caption] = partial(forest_of_centres, found, k, measure, None)
    return drawn


def in_one_plot(found: Findings) -> list[Performance]:
    """Each model; or one model in each subgroup, while the lines can be told apart."""
    is_crowded = len(found.overall) > 1 or found.pooled or len(found.groups) >= len(COLOURS)
    return found.overall if is_crowded else found.performance[0]


def curves_of(found: Findings, kind: str, shown: Sequence[Performance]) -> dict[str, Any]:
    """The curves of this kind that exist, by label."""
    curves: dict[str, Any] = {}
    for one in shown:
        if kind == "roc" and not np.isnan(auc := one.row("auc")[0]):
            y, score, weights = one.roc_rows
            sample = split_by_class(y, score[:, None], weights, sampling=True)
            curves[f"{one.label}: AUC {auc:.3f}"] = coarsened(sample) if found.is_shared else sample
        elif kind == "calibration" and not np.isnan((curve := found.part(one, "curve"))[0, 0]):
            curves[one.label] = pd.DataFrame(curve, columns=CURVE_COLUMNS)
        elif kind == "decision":
            table = pd.DataFrame(found.part(one, "net_benefit"), columns=BENEFIT_COLUMNS)
            table = table.assign(threshold=found.settings.thresholds).dropna(subset="net_benefit")
            curves |= {one.label: table} if len(table) else {}
    return curves


def draw(found: Findings, kind: str, ax: Any, shown: Sequence[Performance]) -> Any:
    curves = curves_of(found, kind, shown)
    if kind == "roc":
        return roc_curves(curves, ax)
    if kind == "decision":
        ax = axes_for(ax, (5.5, 4.2), len(curves) + 2)
        _decision(ax, found, shown, _decision_limits(found, shown))
        ax.set(xlabel=_axis("Threshold risk", found), ylabel="Net benefit")
        add_legend(ax, "upper right")
        return ax
    ax = axes_for(ax, SQUARE, len(curves) + 1)
    _calibration(ax, found, shown, _highest_risk(found, shown))
    ax.set(xlabel=_axis("Predicted risk", found), ylabel=_axis("Observed risk", found))
    add_legend(ax, "upper left")
    return ax


def _axis(words: str, found: Findings) -> str:
    return f"{words} by {found.settings.when}" if found.settings.horizon else words


def small_panels(found: Findings, kind: str, parts: Mapping[Any, Sequence[Performance]]) -> Any:
    """A panel for each of `parts`, all on the same scales, within the width of a page."""
    columns = min(len(parts), 3) if len(parts) < 4 else min(math.ceil(len(parts) ** 0.5), 6)
    rows, side = math.ceil(len(parts) / columns), min(7.5 / columns, 3.0)
    size = (max(side * columns, 5), (side + 0.3) * rows + 0.7)
    grid, everyone = panels(rows, columns, size), [one for each in parts.values() for one in each]
    is_decision, legend = kind == "decision", dict[str, Any]()
    limits: Any = (_decision_limits if is_decision else _highest_risk)(found, everyone)
    for k, (ax, (title, shown)) in enumerate(zip(grid.flat, parts.items(), strict=False)):
        (_decision if is_decision else _calibration)(ax, found, shown, limits, side < 2)
        n, events, _ = shown[0].counts
        name = textwrap.fill(str(title), int(13 * side), max_lines=3, placeholder="…")
        ax.set_title(
            f"{plain(name)}\n{counted(events, 'event')} in {n:,}",
            fontsize=7 + side,
            pad=3,
        )
        ax.tick_params(labelsize=6 + side, length=2)
        ax.tick_params(labelleft=not k % columns, labelbottom=k + columns >= len(parts))
        if not curves_of(found, kind, shown):
            ax.text(0.5, 0.75, "No curve", transform=ax.transAxes, ha="center", size=8)
        curves = [line for line in ax.lines if line.get_gid() == "curve"] if len(shown) > 1 else []
        legend |= {plain(name): line for name, line in zip(found.names, curves, strict=False)}
        legend |= {x.get_label(): x for x in ax.lines if x.get_label() in _GUIDES}
    for ax in grid.flat[len(parts) :]:
        ax.remove()
    figure = grid[0, 0].figure
    figure.supxlabel(
        _axis("Threshold risk" if is_decision else "Predicted risk", found), fontsize=10
    )
    figure.supylabel("Net benefit" if is_decision else "Observed risk", fontsize=10)
    style = {"loc": "outside upper center", "ncols": 4, "frameon": False, "fontsize": "small"}
    figure.legend(legend.values(), legend, **style)
    return figure


def forest_of_centres(found: Findings, model: int, measure: str, ax: Any) -> Any:
    fit, centres = (
        found.pooled[model],
        [k for k, group in enumerate(found.groups) if group.is_centre],
    )
    rows = [found.performance[model][k + 1].row(measure) for k in centres]
    return forest(
        pd.DataFrame(np.reshape(rows, (-1, 4)), [found.groups[k].label for k in centres], COLUMNS),
        fit.weights[list(fit.table.index).index(measure), centres],
        fit.table.T[measure],
        in_words(measure),
        reference=_IDEALS.get(measure),
        log=found.settings.measures.scales[measure] == "log",
        ax=ax,
    )


def _lines(
    ax: Any, found: Findings, kind: str, shown: Sequence[Performance], x: str, y: str, **style: Any
) -> None:
    """In a panel of several models, one without a curve keeps its colour for the other panels."""
    curves = curves_of(found, kind, shown)
    for one in shown:
        if (curve := curves.get(one.label)) is None:
            draw_line(ax, [], [], "")
            continue
        marker = "o" if curve[x].nunique() < 10 else None
        shade = draw_line(ax, curve[x], curve[y], one.label, marker=marker, markersize=3, **style)
        if len(curves) <= _MAX_BANDS:
            band = curve[x], curve["lower"], curve["upper"]
            ax.fill_between(*band, color=shade, alpha=0.18, linewidth=0)


def _highest_risk(found: Findings, shown: Sequence[Performance]) -> float:
    curves = curves_of(found, "calibration", shown).values()
    ends = [curve[["risk", "observed"]].to_numpy().max() for curve in curves]
    return min(1.0, 1.1 * max(ends, default=1.0)) or 1.0


def _calibration(
    ax: Any, found: Findings, shown: Sequence[Performance], top: float, is_small: bool = False
) -> None:
    """Observed against predicted risk. One curve gets grouped points, and a histogram under it."""
    ax.plot([0, top], [0, top], label=_GUIDES[0], **GUIDE)
    steps = "steps-post" if found.settings.curve == "isotonic" else "default"
    _lines(ax, found, "calibration", shown, "risk", "observed", drawstyle=steps)
    floor, with_risks = -0.01 * top, [one for one in shown if one.scale != "score"]
    if len(with_risks) == 1:
        one, floor = with_risks[0], -0.12 * top
        risk, observed, *limits = risk_groups(one, 5 if is_small else 10).T
        ax.vlines(risk, *limits, color="0.15", linewidth=0.7)
        dots = {"color": "0.15", "markersize": 2 if is_small else 3.5, "label": "Grouped patients"}
        ax.plot(risk, observed, "o", **dots)
        counts, edges = np.histogram(one.risks, 20 if is_small else 50, (0, top))
        if found.is_shared:
            counts, edges = merged_histogram(one.patients_risks, edges)
        heights = floor + 0.1 * top * counts / max(counts.max(), 1)
        ax.stairs(heights, edges, baseline=floor, fill=True, color="0.7", label="Predicted risks")
    ax.set(xlim=(-0.01 * top, 1.01 * top), ylim=(floor, 1.01 * top), aspect="equal")
    ax.locator_params(nbins=3 if is_small else 6, steps=[1, 2, 5, 10])
    ticks = [tick for tick in ax.get_xticks() if 0 <= tick <= 1.01 * top]
    ax.set(xticks=ticks, yticks=ticks)


def _decision_limits(found: Findings, shown: Sequence[Performance]) -> tuple[float, float]:
    """The last threshold and the highest net benefit. Unless the user chose the thresholds, they
    end soon after the last at which a model keeps a tenth of the benefit of treating all at 0."""
    thresholds, overall = found.settings.thresholds, curves_of(found, "decision", found.overall)
    last = thresholds.max()
    if overall and not found.settings.tabled.all():
        every, rate = pd.concat(overall.values()), _rate(found.overall)
        useful = every["threshold"][every["net_benefit"] > 0.1 * rate].to_numpy()
        last = min(last, 1.1 * useful.max(initial=max(2 * rate, 5 * thresholds[0])))
    return min(1.03 * last, 0.99) or 0.01, max(1e-3, *(_rate([one]) for one in shown))


def _rate(shown: Sequence[Performance]) -> float:
    """The observed risk, which a model that gives only scores lacks."""
    return max(np.nan_to_num([one.mean("observed") for one in shown]))


def _decision(
    ax: Any,
    found: Findings,
    shown: Sequence[Performance],
    limits: tuple[float, float],
    is_small: bool = False,
) -> None:
    """Net benefit against the threshold. Each subgroup has its own line for treating all."""
    _lines(ax, found, "decision", shown, "threshold", "net_benefit")
    grid, top = np.linspace(0, limits[0], 100), limits[1]
    are_groups = len(shown) > 1 and len(found.overall) == 1
    for k, rate in enumerate([_rate([one]) for one in shown] if are_groups else [_rate(shown)]):
        style = GUIDE | {"color": colour(k) if are_groups else "0.35", "linewidth": 1}
        ax.plot(grid, rate - (1 - rate) * grid / (1 - grid), label=_GUIDES[1] * (not k), **style)
    ax.axhline(0, color="black", linewidth=0.8, label=_GUIDES[2], zorder=0)
    ax.set(xlim=(0, limits[0]), ylim=(-0.15 * top, 1.1 * top))
    ax.locator_params(nbins=4 if is_small else 7, steps=[1, 2, 5, 10])
