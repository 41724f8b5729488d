"""The factorial tuning study of Lorenz et al. (2017), and its sweet-spot plot."""

from collections.abc import Callable, Sequence
from dataclasses import astuple, fields
from functools import partial
from itertools import product
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pybridge.core import plotting
from pybridge.core.errors import InputError
from pybridge.core.options import one_of
from pybridge.core.plotting import Axes
from pybridge.core.progress import track
from pybridge.core.result import Result
from pybridge.core.types import Backend, Floats
from pybridge.harmonization.knowledge.targets import Target
from pybridge.harmonization.matching.paper import Tuning, grow, stacked, with_cutoffs
from pybridge.harmonization.matching.paper_rules import rules_by_target
from pybridge.harmonization.matching.truth import RATES, Labelled, accuracy
from pybridge.stats.link import expit, logit

Method = Literal["classification", "logistic"]
Rate = Literal["sensitivity", "specificity"]

METHODS = get_args(Method)
WEIGHTS, TREE_SIZES, MIN_MASSES = (5e-4, 5e-3, 5e-2, 5e-1), (5, 10), (4, 8)
LIMITS: dict[Rate, float] = {"sensitivity": 0.99, "specificity": 0.75}
_LINE_STYLES: tuple[Literal["-", "--"], ...] = ("-", "--")
PLOTTED = {"min_mass": ("Minimum mass", MIN_MASSES), "tree_size": ("Tree size", TREE_SIZES)}


def run_study(
    cohorts: Sequence[Labelled], wanted: tuple[Target, ...], rules: Any, seed: int, backend: Backend
) -> "TuningStudy":
    """Every combination of the four factors, scored on the cohorts to which it was fitted."""
    profiles, is_match = stacked(cohorts)
    if (n := is_match.shape[1]) < (least := 4 * max(MIN_MASSES)):
        raise InputError(f"The tuning study needs {least} variables, not {n}. Add cohorts.")
    held = [
        with_cutoffs(own, profiles, y, backend).apply(profiles)
        for own, y in zip(rules_by_target(rules, wanted), is_match, strict=True)
    ]
    rng, rows = np.random.default_rng(seed), []
    design = list(product(METHODS, WEIGHTS, TREE_SIZES, MIN_MASSES))
    for factors in track(design, len(design), "Tuning"):
        tuning, found = Tuning(*factors), np.zeros(is_match.shape)
        for row in np.flatnonzero(is_match.any(axis=1)):
            tree, provenance = grow(held[row], is_match[row], tuning, rng, backend)
            found[row] = tree.evaluate(held[row])
        overall = accuracy("", wanted, [(is_match, found, found)]).iloc[-1]
        rows.append((*astuple(tuning), *overall[RATES]))
    runs = pd.DataFrame(rows, columns=[*(field.name for field in fields(Tuning)), *RATES])
    n_matches = int(is_match.sum())
    return TuningStudy(
        provenance=provenance,
        seed=seed,
        notes=("As in LogicReg, the minimum mass acts on the logistic method only.",),
        runs=runs,
        pairs={"sensitivity": n_matches, "specificity": is_match.size - n_matches},
    )


def _terms(weight: Any, tree_size: Any, min_mass: Any) -> Floats:
    w, size, mass = np.broadcast_arrays(np.log(weight), tree_size, min_mass)
    return np.stack([np.ones_like(w), w, w**2, size, mass, w * size, w * mass, size * mass], -1)


class TuningStudy(Result):
    """The factorial tuning study of the paper's matcher, from `pb.tune_matcher`.

    Attributes
    ----------
    runs : DataFrame
        Each run's method, weight, tree size and minimum mass, with its sensitivity, specificity,
        PPV and NPV.
    pairs : dict of str to int
        The denominators of sensitivity and specificity, in pairs of a variable and a target.

    Examples
    --------
    >>> import numpy as np
    >>> import pybridge as pb
    >>> from pybridge.harmonization.battery import simulate_cohorts
    >>> study = simulate_cohorts(np.random.default_rng(0))
    >>> tuning = pb.tune_matcher(study["cohorts"], study["truth"], ["sbp"])
    >>> bool(tuning.surface("sensitivity", "classification", 0.0005, 8, 8) > 0.9)
    True
    """

    runs: pd.DataFrame
    pairs: dict[str, int]

    title = "Tuning study of the paper's matcher"
    key = "tune_matcher"

    def headline(self) -> str:
        is_sweet = np.logical_and.reduce([self.runs[key] >= low for key, low in LIMITS.items()])
        best = self.runs.iloc[int(self.runs[[*LIMITS]].sum(axis=1).argmax())]
        return (
            f"{is_sweet.sum()} of {len(self.runs)} runs reach sensitivity {LIMITS['sensitivity']} "
            f"and specificity {LIMITS['specificity']}. Their sum is greatest for {best['method']} "
            f"with weight {best['weight']:g}, tree size {best['tree_size']} and minimum mass "
            f"{best['min_mass']}."
        )

    def tidy(self) -> pd.DataFrame:
        return self.runs.copy()

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"Runs": self.runs}

    def quantities(self) -> dict[str, Any]:
        means = self.runs.groupby("method")[[*LIMITS]].mean()
        return {key: means[key].to_numpy() for key in LIMITS}

    def surface(
        self,
        measure: Rate,
        method: Method,
        weight: ArrayLike,
        tree_size: ArrayLike,
        min_mass: ArrayLike,
    ) -> Floats:
        """Interpolate a rate between the runs.

        The response surface is a least-squares fit to the rate's empirical logit. It is quadratic
        in the log of the weight, and has all two-way interactions.

        Parameters
        ----------
        measure : {"sensitivity", "specificity"}
            The rate.
        method : {"classification", "logistic"}
            The kind of logic regression.
        weight : float or array
            The case weight of a non-match; a match has 1 − weight.
        tree_size : float or array
            The greatest number of leaves.
        min_mass : float or array
            The fewest variables for which a tree may be true, or false.

        Returns
        -------
        ndarray
            The fitted rate, in the shape to which the three factors broadcast.
        """
        runs = self.runs[self.runs["method"] == one_of("method", method, METHODS)]
        n = self.pairs[one_of("measure", measure, LIMITS)]
        response = logit((runs[measure].to_numpy() * n + 0.5) / (n + 1))
        design = _terms(runs["weight"], runs["tree_size"], runs["min_mass"])
        fit = np.linalg.lstsq(design, response)[0]
        return ((expit(_terms(weight, tree_size, min_mass) @ fit) * (n + 1) - 0.5) / n).clip(0, 1)

    def plot(
        self,
        ax: Axes | None = None,
        *,
        method: Method = "classification",
        factor: Literal["min_mass", "tree_size"] = "min_mass",
    ) -> Axes:
        """Draw the sweet spot, where sensitivity and specificity both reach the paper's limits.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw. By default, in a new figure.
        method : {"classification", "logistic"}, default "classification"
            The kind of logic regression.
        factor : {"min_mass", "tree_size"}, default "min_mass"
            The factor to plot against the weight. The other is held at 8.

        Returns
        -------
        matplotlib Axes
            The contours of both rates, with the sweet spot shaded.
        """
        from matplotlib.lines import Line2D
        from matplotlib.patches import Patch

        label, (first, last) = PLOTTED[one_of("factor", factor, PLOTTED)]
        weights = np.geomspace(WEIGHTS[0], WEIGHTS[-1], 200)
        weight, level = np.meshgrid(weights, np.linspace(first, last, 200))
        held: dict[str, Any] = {"tree_size": 8, "min_mass": 8} | {factor: level}
        rates = {rate: self.surface(rate, method, weight, **held) for rate in LIMITS}
        axes = plotting.axes(ax)
        axes.set(xscale="log", xlabel="Weight of a non-match", title=method.capitalize())
        axes.set(ylabel=label, yticks=range(first, last + 1))
        keys: list[Line2D | Patch] = []
        for number, (name, rate) in enumerate(rates.items()):
            colour, style = plotting.colour(number), _LINE_STYLES[number]
            lines = axes.contour(weight, level, rate, 4, colors=colour, linestyles=style)
            lines.set_linewidth(1)
            axes.clabel(lines, fontsize=8, fmt="%.3g")
            keys.append(Line2D([], [], label=name.capitalize(), color=colour, linestyle=style))
        margin = np.minimum(*(rates[name] - low for name, low in LIMITS.items()))
        axes.contourf(weight, level, margin, [0, 1], colors=plotting.colour(2), alpha=0.25)
        limits = " and ".join(f"≥ {low:g}" for low in LIMITS.values())
        keys.append(Patch(label=f"Sweet spot ({limits})", facecolor=plotting.colour(2), alpha=0.25))
        below = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.16)}
        axes.legend(handles=keys, ncols=3, frameon=False, fontsize=8, **below)
        return axes

    def figures(self) -> dict[str, Callable[..., Any]]:
        return {
            "Sweet spot of classification": partial(self.plot, factor="tree_size"),
            "Sweet spot of logistic regression": partial(self.plot, method="logistic"),
        }
