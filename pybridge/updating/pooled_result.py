"""The result of `aggregate(method="pooled")`."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from pybridge.core.errors import listing
from pybridge.core.plotting import Axes
from pybridge.core.types import Floats
from pybridge.fitting.stack import Stack
from pybridge.fitting.strategy_fit import StrategyFit
from pybridge.model.model_set import ModelSet
from pybridge.updating import plots
from pybridge.updating.fitted import RATIOS, Fitted
from pybridge.updating.result import Aggregation


def nearest_weights(fit: StrategyFit, stack: Stack, aligned: ModelSet) -> Floats:
    """The constant and weights that bring the models' linear predictors closest to the fit's."""
    coef, centre = fit.parameters.values, stack.x.mean(axis=0)
    scores = (stack.x - centre) @ np.column_stack([coef[1:], aligned.slopes])
    weights = np.linalg.lstsq(scores[:, 1:], scores[:, 0], rcond=1e-7)[0]
    levels = aligned.intercepts + centre @ aligned.slopes
    return np.append(coef[0] + centre @ coef[1:] - levels @ weights, weights)


class PooledAggregation(Aggregation):
    """The synthesis of published models, as the local outcomes have `moved` it. Its `weights` and
    `intercept` are those of the weighted sum of the models that comes closest to it.

    Examples
    --------
    >>> import pybridge as pb
    >>> models, cohort = pb.demo_data()
    >>> pb.aggregate(models, cohort, "y", "pooled").moved().columns.tolist()
    ['synthesis', 'estimate', 'lower', 'upper', 'shift', 'moved']
    """

    _nearest: Floats
    _prior: pd.Series
    _added: tuple[str, ...]

    @property
    def _combination(self) -> Floats:
        return self._nearest

    @property
    def shrinkage(self) -> pd.Series:
        """What the outcomes say of the prior: the `slope` of the synthesis's score; the SD of an
        effect about it, `relative` to its size and `absolute` per SD of its term; and the number of
        slopes that were in effect estimated locally."""
        values = np.append(self._fit.output["shrinkage"], self._fit.output["effective_df"])
        return pd.Series(values, ["slope", "relative", "absolute", "effective_df"], name="estimate")

    def moved(self) -> pd.DataFrame:
        """How far the local outcomes moved each coefficient from the synthesis.

        Returns
        -------
        DataFrame
            A row per term. It has `moved` if its 95% interval excludes the synthesis's value, which
            is 0 for a new predictor.
        """
        table = self._slopes()[["estimate", "lower", "upper"]]
        before = self._prior.reindex(table.index, fill_value=0.0)
        table.insert(0, "synthesis", before.mask(before.index.isin(self._changed_terms)))
        before = table["synthesis"]
        has_moved = (before < table["lower"]) | (before > table["upper"])
        return table.assign(shift=table["estimate"] - before, moved=has_moved)

    def _finding(self) -> str:
        table, start = self.moved(), f"synthesis of {len(self.names)} models"
        moved, is_new = table["moved"].to_numpy(), table.index.isin(self._added)
        old, new = (table.index[moved & which] for which in (~is_new, is_new))
        text = (
            f"The outcomes of {self.n_events:,} local events were pooled with the "
            f"{start if len(self.names) > 1 else 'published model'}. They clearly moved "
            f"{listing(old, 5) if len(old) else 'none of its terms'}."
        )
        if self._added:
            clear = listing(new, 5) if len(new) else "none"
            text += f" Of the new terms, a clear effect is shown for {clear}."
        return text

    def _tables(self) -> dict[str, pd.DataFrame]:
        return Fitted._tables(self) | {
            "What the local outcomes moved": self.moved().drop(columns=["lower", "upper"]),
            "Shrinkage": self.shrinkage.rename_axis("quantity").to_frame(),
        }

    def details(self) -> dict[str, Any]:
        return super().details() | {"moved": self.moved(), "shrinkage": self.shrinkage}

    def plot(self, ax: Axes | None = None) -> Axes:
        """The coefficients beside those of the synthesis.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw. The default is a new figure.

        Returns
        -------
        Axes
            The Axes that were drawn on.
        """
        table = self.moved()
        return plots.coefficients(table, RATIOS[self.model.kind], ax, table["synthesis"])

    def figures(self) -> dict[str, Callable[..., Any]]:
        return {"The coefficients, before and after the local outcomes": self.plot}
