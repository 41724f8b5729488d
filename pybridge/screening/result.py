"""The result of screening covariates."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pybridge.bridge.twin import Output
from pybridge.core.disclosure import REASON
from pybridge.core.errors import listing
from pybridge.core.plotting import Axes, Figure
from pybridge.core.result import Result
from pybridge.core.types import Floats, Integers
from pybridge.isotonic_groups.result import IsotonicFit
from pybridge.screening.plots import draw_screening

ALPHA = 0.01
# The stack must beat the plain mean by this many standard errors before anything is important.
MIN_GAIN_Z = 1.0
_OUTCOMES = {"normal": "measurement", "binomial": "binary outcome", "poisson": "count"}


class Screening(Result):
    """The learners' scores, the covariates' importance and their groups, from `screen`.

    Attributes
    ----------
    groups : dict of str to IsotonicFit
        The isotonic groups of each top covariate.
    outcome : str
        The name of the outcome.
    family : str
        Its distribution, as given or inferred.
    engine : str
        What fitted the learners.
    learners : list of str
        The names of the learners.
    covariates : list of str
        The columns that were screened.
    left_out : dict of str to str
        The columns that were not, each with the reason.
    joint, own : numpy.ndarray
        For each covariate, the number of the permutation of its whole cluster, and of itself alone.
    output : Output
        The backend's arrays, which `leaderboard` and `importance` present.

    Examples
    --------
    >>> import numpy as np, pybridge as pb
    >>> a, b, noise = np.random.default_rng(0).normal(size=(3, 200))
    >>> list(pb.screen({"a": a, "b": b, "y": 2 * a + noise}, "y").groups)
    ['a']
    """

    outcome: str
    family: str
    engine: str
    learners: list[str]
    covariates: list[str]
    left_out: dict[str, str]
    joint: Integers
    own: Integers
    output: Output
    groups: dict[str, IsotonicFit]

    @property
    def title(self) -> str:
        return f"Screening of covariates for {self.outcome}"

    key = "screen"

    @property
    def _explained(self) -> Floats:
        return 1 - self.output["deviance"] / self.output["deviance"][-2]

    @property
    def leaderboard(self) -> pd.DataFrame:
        """Held-out scores, the best first. `explained` is a share of the plain mean's deviance."""
        mse = self.output["mse"]
        scores = {"rmse": np.sqrt(mse), "mse": mse, "auc": self.output["auc"]}
        scores |= {"deviance": self.output["deviance"], "explained": self._explained}
        names = pd.Index([*self.learners, "plain mean", "stack"], name="model")
        return pd.DataFrame(scores, names).sort_values("deviance", kind="stable")

    @cached_property
    def _ranking(self) -> pd.DataFrame:
        from scipy.special import ndtr

        rise, se = self.output["importance"][-1], self.output["se"]
        z = np.divide(rise, se, out=np.zeros(len(se)), where=se > 1e-12)
        # Two-sided, since a chance association of either sign raises the importance.
        p_values = np.minimum(1, 2 * ndtr(-z) * (self.joint.max() + 1))
        predicts = self._explained[-1] > MIN_GAIN_Z * self.output.number("gain_se")
        important = (p_values[self.joint] < ALPHA) & predicts
        own = rise[self.own]
        ranks = pd.Series(own).groupby(self.joint).rank(method="first", ascending=False).to_numpy()
        adds = (ranks == 1) | (p_values[self.own] < ALPHA)
        strength = np.where(adds & (ranks > 1), own, rise[self.joint])
        order = np.lexsort((-own, -strength, ~(important & adds), ~important))
        table = {
            "rank": np.arange(1, len(order) + 1),
            "importance": rise[self.joint][order],
            "se": se[self.joint][order],
            "p_value": p_values[self.joint][order],
            "important": important[order],
            "cluster": pd.factorize(self.joint[order])[0] + 1,
            "own": own[order],
            "own_se": se[self.own][order],
        }
        return pd.DataFrame(table, pd.Index(self.covariates, name="covariate")[order])

    @property
    def importance(self) -> pd.DataFrame:
        """A row per covariate, in order of rank.

        `importance`, its `se` and its Bonferroni-adjusted `p_value` belong to the covariate's
        `cluster` of correlated ones; `own` is what it adds to the rest of that cluster. One that
        only repeats a stronger member ranks after all the important ones that do not.
        """
        return self._ranking.copy()

    @property
    def important(self) -> list[str]:
        """The covariates that carry information on the outcome, in order of rank."""
        return self._ranking.index[self._ranking["important"]].tolist()

    def headline(self) -> str:
        subject = f"{self.outcome} (a {_OUTCOMES[self.family]})"
        count = len(self.covariates)
        if not self.important:
            return f"None of the {count} covariates clearly helps to predict {subject}."
        return (
            f"Important for {subject}, of {count} covariates: {listing(self.important)}. The stack "
            f"explains {self._explained[-1]:.0%} of the held-out deviance."
        )

    def tidy(self) -> pd.DataFrame:
        return self.importance

    def tables(self) -> dict[str, pd.DataFrame]:
        shown = {"normal": ["rmse", "mse"], "binomial": ["auc", "deviance", "rmse"]}
        scores = [*shown.get(self.family, ["deviance", "rmse"]), "explained"]
        tables = {"Leaderboard": self.leaderboard[scores], "Importance": self.importance}
        return tables | {
            f"Groups of {name}": fit.tables()["Groups"] for name, fit in self.groups.items()
        }

    def plot(
        self,
        ax: Sequence[Axes] | None = None,
        *,
        points: bool = True,
        labels: ArrayLike | None = None,
    ) -> Figure:
        """Draw the importance, and the groups of each top covariate.

        Parameters
        ----------
        ax : sequence of matplotlib.axes.Axes, optional
            Where to draw: one for the importance, then one for each of `groups`. By default, in a
            new figure.
        points : bool, default True
            Whether to draw the rows as points.
        labels : array-like, optional
            A text to write beside each input row; missing or empty where none is wanted.

        Returns
        -------
        matplotlib.figure.Figure
            The figure, with a panel for each.
        """
        groups = [partial(fit.plot, points=points, labels=labels) for fit in self.groups.values()]
        return draw_screening(self.importance, groups, ax)

    def figures(self) -> dict[str, Callable[..., Any]]:
        caption = "Importance, and the groups of the top covariates"
        return {caption: partial(self.plot, points=False)}

    def _without_small_cells(self) -> "Screening":
        shown = {name: fit.shareable() for name, fit in self.groups.items()}
        groups = {
            n: fit for n, fit in shown.items() if isinstance(fit, IsotonicFit) and fit.figures()
        }
        if groups.keys() == self.groups.keys() and all(groups[n] is self.groups[n] for n in groups):
            return self
        note = f"{REASON}, so any smaller groups are merged, and extreme values are not shown."
        return replace(self, groups=groups, notes=(note, *self.notes))

    def details(self) -> dict[str, Any]:
        settings = {"family": self.family, "engine": self.engine}
        return settings | {"important": self.important, "left_out": self.left_out}

    def quantities(self) -> dict[str, Any]:
        importance = self.output["importance"]
        return {
            "linear_explained": self._explained[0],
            "linear_importance": importance[0],
            "forest_explained": self._explained[1],
            "forest_importance": importance[1],
            "stack_explained": self._explained[-1],
            "stack_importance": importance[-1],
            "baseline_deviance": self.output["deviance"][-2],
        }
