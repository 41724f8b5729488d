"""The result of `compare`, and its tables."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from pybridge.comparison import plots
from pybridge.comparison.repeats import MEASURES
from pybridge.core.errors import InputError
from pybridge.core.plotting import Axes, Figure
from pybridge.core.wording import joined
from pybridge.fitting.complete_rows import MaybeImputed
from pybridge.model.model import Model
from pybridge.model.model_set import ModelSet
from pybridge.model.withheld_levels import changed_terms, with_shared_model


def heterogeneity_table(aligned: ModelSet) -> pd.DataFrame:
    """The spread of each coefficient that two or more of the models report."""
    shared = aligned.reported.sum(axis=1) > 1
    slopes = np.where(aligned.reported, aligned.slopes, np.nan)[shared]
    table = pd.DataFrame(slopes, pd.Index(aligned.design.terms, name="term")[shared])
    columns = {"models": table.count(axis=1), "mean": table.mean(axis=1), "sd": table.std(axis=1)}
    return pd.DataFrame(columns | {"range": table.max(axis=1) - table.min(axis=1)})


class Comparison(MaybeImputed):
    """The result of `compare`.

    Attributes
    ----------
    model : Model
        The `chosen` strategy, refitted on all rows.
    recommendation : str
        A strategy or, by Martin's rule, "either" of the two `finalists`.
    chosen : str
        The recommended strategy, or else the finalist with the higher AUC.
    rule : str
        The rule that chose it.
    finalists : tuple of str
        The best strategy that reuses the published models, and the best that starts afresh.
    explanation : str
        The reason for the recommendation.
    n_events : int
        The number of events in the rows used.
    folds, repeats : int
        The number of folds, and how often they were drawn.
    horizon : float or None
        For survival models, the time at which they were judged.

    Examples
    --------
    >>> import pybridge as pb
    >>> models, cohort = pb.demo_data()
    >>> pb.compare(models, cohort, "y", strategies=["stacked"], repeats=2).chosen
    'stacked'
    """

    model: Model
    recommendation: str
    chosen: str
    finalists: tuple[str, ...]
    explanation: str
    n_events: int
    folds: int
    repeats: int
    horizon: float | None = None
    rule: str
    _table: pd.DataFrame
    _in_folds: pd.DataFrame
    _by_centre: pd.DataFrame | None
    _coefficients: pd.DataFrame

    title = "Comparison of strategies"
    key = "compare"

    @property
    def heterogeneity(self) -> float:
        """The mean SD of a coefficient across the models that report it, as in the paper, whose σ
        it estimates. NaN if the models share no term."""
        return float(self._coefficients["sd"].mean())

    def headline(self) -> str:
        text = self.explanation
        if (self._table["auc_lower"] <= 0.5)[self.chosen]:
            text += " Its AUC is not clearly above 0.5, so it may be of no use."
        if self._by_centre is not None:
            ranges = self._by_centre.loc[self.chosen][["prediction_lower", "prediction_upper"]]
            auc, ratio = ("{:.2f} to {:.2f}".format(*ranges.loc[m]) for m in ("auc", "oe_ratio"))
            if "nan" not in auc + ratio:
                text += f" A new centre may expect an AUC of {auc}, and an O:E ratio of {ratio}."
        return text + self._on_imputations()

    def methods_paragraph(self) -> str:
        how = f"{self.repeats} × {self.folds}-fold stratified cross-validation"
        if self._by_centre is not None:
            how = f"leaving out each of {self.folds} centres, pooled by random effects"
        when = f" at time {self.horizon:g}" if self.horizon else ""
        criterion = "log loss, and ties went to the strategy that estimates least"
        if self.rule == "martin":
            criterion = "calibration first, and then by the AUC"
        sentences = [
            f"We compared {len(self._table)} strategies by {how}, tuning inside the folds.",
            f"They were judged{when} by {criterion}.",
        ]
        if self.imputed:
            sentences.append(
                "Missing values were imputed inside each fold, from its training rows."
            )
        used = joined([f"{name} {version}" for name, version in self.versions.items()])
        return " ".join([*sentences, f"We used {used}."])

    def _without_small_cells(self) -> Self:
        shown = with_shared_model(super()._without_small_cells())
        spread = self._coefficients.drop(changed_terms(self.model), errors="ignore")
        return replace(shown, _coefficients=spread)

    def _in_short(self) -> str:
        return f"give {self.chosen!r} (AUC {self._table['auc'][self.chosen]:.3f})"

    def pooled(self) -> pd.DataFrame:
        """With `cluster`, the performance in the centres that were left out, by random effects.

        Returns
        -------
        DataFrame
            A row per strategy and measure: the estimate, its 95% interval, the interval for a new
            centre, τ², I², and the number of centres `k`.
        """
        if self._by_centre is None:
            raise InputError("This comparison has no centres to pool. Compare again with cluster=.")
        return self._by_centre.copy()

    def tidy(self) -> pd.DataFrame:
        """The cross-validated performance of every strategy.

        Returns
        -------
        DataFrame
            A row per strategy: each measure with its standard error and 95% interval; `calibrated`,
            which says that no miscalibration is shown; and in how many folds its fit `failed`.
        """
        return self._table.copy()

    def tables(self) -> dict[str, pd.DataFrame]:
        def part(*measures: str) -> pd.DataFrame:
            ends = [f"{name}{end}" for name in measures for end in ("", "_lower", "_upper")]
            return (
                self._table[ends].round(4).rename(columns=lambda c: c.removeprefix("calibration_"))
            )

        others = self._table["log_loss"].drop(self.chosen).dropna().sort_values(kind="stable")
        # The explanation may name a strategy that is not among the nearest.
        named = [name for name in others.index[4:] if repr(name) in self.explanation]
        leading = part("log_loss", "auc").loc[[self.chosen, *others.index[:4], *named]]
        tables = {
            "The choice and its nearest rivals": leading,
            "Discrimination and accuracy": part("auc", "brier").join(
                self._table[["log_loss", "failed"]].round(4)
            ),
            "Calibration": part("calibration_intercept", "calibration_slope").join(
                self._table["calibrated"]
            ),
            "Heterogeneity of the published coefficients": self._coefficients,
            f"Coefficients of {self.chosen}": self.model.tidy(),
        }
        if self.complete:
            tables["Discrimination and accuracy"]["auc_complete_rows"] = self.complete.tidy()["auc"]
        if self._by_centre is not None:
            tables[f"{self.chosen} in the centres left out"] = (
                self.pooled().loc[[self.chosen]].droplevel(0)
            )
        return {caption: table for caption, table in tables.items() if len(table)}

    def footnotes(self) -> list[str]:
        how = f"{self.repeats} × {self.folds}-fold stratified cross-validation"
        if self._by_centre is not None:
            how = (
                f"Each of {self.folds} centres was left out in turn, and pooled by random effects,"
            )
        design = (
            f"{how} on {self.n_events:,} events, with 95% intervals. That no miscalibration is "
            "shown means only that the intervals hold intercept 0 and slope 1."
        )
        if self.horizon:
            design += f" All measures are those at the horizon, {self.horizon:g}."
        if self.imputed:
            design += " Held-out rows were filled in without their outcomes, as new patients' are."
        spread = (
            f"Heterogeneity (the mean SD of a coefficient across models): {self.heterogeneity:.3g}."
            " It depends on the terms' units."
        )
        return [design, *[spread] * (len(self._coefficients) > 0), *super().footnotes()]

    def details(self) -> dict[str, Any]:
        names = ("recommendation", "chosen", "finalists", "heterogeneity", "n_events", "folds")
        found = {name: getattr(self, name) for name in (*names, "repeats", "rule")}
        return found | {"strategies": self._table} | super().details()

    def quantities(self) -> dict[str, Any]:
        found = {m: self._table[[m, f"{m}_se"]].to_numpy() for m in (*MEASURES, "log_loss")}
        found |= {name: self._table[name].to_numpy() for name in ("calibrated", "failed")}
        verdict = {"recommendation": [self.recommendation, self.chosen]}
        return found | verdict | {"coef": self.model.tidy()["estimate"].to_numpy()}

    def plot(self, ax: Sequence[Axes] | None = None) -> Figure:
        """The AUC and calibration of every strategy, the chosen one shaded.

        Parameters
        ----------
        ax : three Axes, optional
            Where to draw. The default is a new figure.

        Returns
        -------
        Figure
            The figure that holds the three panels.
        """
        return plots.strategies(self._table, self.chosen, ax)

    def figures(self) -> dict[str, Callable[..., Any]]:
        return {"Cross-validated performance; the chosen strategy is shaded": self.plot}
