"""The result of `meta_analyze`."""

import math
from collections.abc import Callable
from typing import Any

import pandas as pd

from pybridge.core.plotting import Axes
from pybridge.core.result import Result
from pybridge.stats.estimates import Estimates
from pybridge.stats.forest import forest, in_brackets
from pybridge.stats.random_effects import RandomEffects

MEASURES = {"auc": "AUC", "oe_ratio": "O:E ratio"}


class MetaAnalysis(Result):
    """Published validations, pooled by `meta_analyze`.

    Attributes
    ----------
    measure : {"auc", "oe_ratio"}
        What was pooled.
    level : float
        The level of the intervals.

    Examples
    --------
    >>> from pybridge import meta_analyze
    >>> table = {"events": [30, 50], "expected": [40, 40]}
    >>> meta_analyze(table, "oe_ratio").tidy()["estimate"].tolist()
    [0.75, 1.25]
    """

    measure: str
    level: float
    _studies: Estimates
    _names: list[str]
    _sources: list[str]
    _fit: RandomEffects

    key = "meta_analyze"

    @property
    def title(self) -> str:
        return f"Meta-analysis of the {MEASURES[self.measure]}"

    def headline(self) -> str:
        row, level = self._fit.table.iloc[0], f"{100 * self.level:g}%"
        mean = in_brackets(*row[["estimate", "lower", "upper"]]).replace("(", f"({level} CI ")
        studies = "1 study" if row["k"] == 1 else f"{row['k']:.0f} studies"
        new = (
            "Too few studies, or too alike, to say what a new setting may expect."
            if math.isnan(row["prediction_lower"])
            else f"A new setting may expect {row['prediction_lower']:.2f} to "
            f"{row['prediction_upper']:.2f} ({level} prediction interval)."
        )
        return f"The pooled {MEASURES[self.measure]} of {studies} is {mean}. {new}"

    def pooled(self) -> pd.DataFrame:
        """Give the mean over studies, and what a new one may expect.

        Returns
        -------
        DataFrame
            By measure: estimate, lower, upper, prediction_lower, prediction_upper, tau2 (on the
            logit or log scale), i2 (a share) and k, the number of studies used.
        """
        return self._fit.table.copy()

    def tidy(self) -> pd.DataFrame:
        """Give the studies as they were pooled.

        Returns
        -------
        DataFrame
            By study: estimate, se, lower, upper, weight, and the source of the standard error.
        """
        table = self._studies.table(self._names, "study", self.level)
        return table.assign(weight=self._fit.weights[0], source=self._sources)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {
            "Pooled by REML, with a Hartung–Knapp interval": self.pooled(),
            "Studies": self.tidy(),
        }

    def details(self) -> dict[str, Any]:
        return {"measure": self.measure, "level": self.level}

    def quantities(self) -> dict[str, Any]:
        return {"pooled": self._fit.table.to_numpy(), "weights": self._fit.weights[0]}

    def figures(self) -> dict[str, Callable[..., Any]]:
        return {"Forest plot": self.plot}

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the forest plot.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; by default, a new figure.

        Returns
        -------
        Axes
            What was drawn on.
        """
        is_ratio, weights = self.measure == "oe_ratio", self._fit.weights[0]
        label = f"{MEASURES[self.measure]} ({100 * self.level:g}% CI)"
        return forest(self.tidy(), weights, self._fit.table.iloc[0], label,
                      reference=1 if is_ratio else None, log=is_ratio, ax=ax)  # fmt: skip
