"""The result of `validate` and `validate_risks`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal, Self, get_args

import numpy as np
import pandas as pd

from pybridge.core import disclosure
from pybridge.core.errors import InputError
from pybridge.core.options import one_of
from pybridge.core.plotting import Axes
from pybridge.core.result import Result
from pybridge.core.types import Floats
from pybridge.core.wording import joined
from pybridge.model.model import Model
from pybridge.sample.imputation.account import Imputed
from pybridge.stats.estimates import COLUMNS
from pybridge.stats.precision import precision_note
from pybridge.validation import contents, methods, paper, plots
from pybridge.validation.characteristics import Characteristics
from pybridge.validation.findings import Findings
from pybridge.validation.headline import headline, in_a_new_centre, in_complete_rows
from pybridge.validation.performance import CURVE_COLUMNS

PlotKind = Literal["calibration", "roc", "decision", "forest"]


class Validation(Result):
    """The performance of one or more models, as `validate` and `validate_risks` return it.

    Tables have an index level "model" if there are several models, and a level "group", starting
    with "(all)", if there are centres or subgroups.

    Attributes
    ----------
    names : tuple of str
        The name of each model, or of each column of risks.
    by : str
        The names of the variables of `cluster` and `by`.
    groups : tuple
        The centres and subgroups that have results of their own.
    models : tuple of Model
        The models that were validated; empty for `validate_risks`.
    curve : {"spline", "isotonic", "lowess", "loess"}
        The kind of calibration curve.
    level : float
        The confidence level.
    thresholds : ndarray
        The risks at which net benefit was computed.
    horizon : float or None
        For the time to an event, the time at which the models were judged.
    imputed : Imputed or None
        How many values of each variable were imputed, and how often.
    complete : Validation or None
        If values were imputed, the validation on the complete rows alone, without groups.

    Examples
    --------
    >>> from pybridge import validate_risks
    >>> result = validate_risks([0, 0, 1, 0, 1], [0.1, 0.2, 0.3, 0.6, 0.8], thresholds=[0.5])
    >>> result.side_by_side()[["n", "events", "auc"]].round(2).to_dict("records")
    [{'n': 5, 'events': 2, 'auc': 0.83}]
    """

    names: tuple[str, ...]
    by: str
    models: tuple[Model, ...]
    imputed: Imputed | None = None
    complete: "Validation | None" = None
    _found: Findings
    _cohort: Characteristics | None = None

    @property
    def key(self) -> str:
        return "validate.survival" if self.horizon else "validate"

    @property
    def groups(self) -> tuple[Any, ...]:
        return tuple(group.label for group in self._found.groups)

    @property
    def curve(self) -> str:
        return self._found.settings.curve

    @property
    def level(self) -> float:
        return self._found.settings.level

    @property
    def thresholds(self) -> Floats:
        return self._found.settings.thresholds

    @property
    def horizon(self) -> float | None:
        return self._found.settings.horizon

    @property
    def title(self) -> str:
        what = self.names[0] if len(self.names) == 1 else f"{len(self.names)} models"
        centres = sum(group.is_centre for group in self._found.groups)
        counts = {"centre": centres, "group": len(self.groups) - centres}
        where = " and ".join(f"{n} {kind}{'s' * (n > 1)}" for kind, n in counts.items() if n)
        what += f" at time {self.horizon:g}" if self.horizon else ""
        return f"Validation of {what}" + f" in {where}" * bool(where)

    def _n_patients(self) -> float:
        return self._found.overall[0].sampling.patients

    def _without_small_cells(self) -> Self:
        if self._found.is_shared:
            return self
        shown, outdated = self._found.shareable(), self._found.notes()
        notes = [*shown.notes(), *(note for note in self.notes if note not in outdated)]
        complete = self.complete and self.complete._without_small_cells()
        if complete:
            rows = len(self._found.overall[0].y) - len(complete._found.overall[0].y)
            counts = [complete._n_patients(), self._n_patients() - complete._n_patients(), rows]
            complete = None if disclosure.is_small(counts).any() else complete
        return replace(self, notes=tuple(notes), complete=complete, _found=shown)

    def tidy(self) -> pd.DataFrame:
        """A row per measure. The standard error of O:E is that of the ratio, not of its log.

        Returns
        -------
        DataFrame
            The columns estimate, se, lower and upper. A measure that does not exist is NaN. Only
            lowess and loess curves, and splines at a horizon, have the row emax.
        """
        return self._found.estimates()

    def val_prob(self) -> pd.DataFrame:
        """The statistics of `rms::val.prob`, Spiegelhalter's z among them, if they were asked for.

        Returns
        -------
        DataFrame
            The column value, indexed by statistic, under the names that rms uses.
        """
        if not self._found.has("val_prob"):
            raise InputError("These statistics need val_prob=True, and a model that gives risks.")
        return self._found.val_prob()

    def side_by_side(self) -> pd.DataFrame:
        """The counts and the main estimates, with a row per model and group.

        Returns
        -------
        DataFrame
            The columns n, events, expected, auc, oe_ratio, calibration_intercept,
            calibration_slope, brier and ici. With weights, expected is NaN. At a horizon,
            observed_risk and mean_risk take its place, and harrell_c is added.
        """
        return self._found.side_by_side()

    def pooled(self, differences: bool = False) -> pd.DataFrame:
        """The centres of `cluster`, pooled by REML with Hartung–Knapp intervals.

        The AUC is pooled on the logit scale and O:E on the log scale. Each centre's imputations
        are pooled first. The notes name any centre that a measure leaves out.

        Parameters
        ----------
        differences : bool
            Pool the differences between models instead.

        Returns
        -------
        DataFrame
            The columns estimate, lower, upper, prediction_lower and prediction_upper (what a new
            centre may expect), tau2 (on the scale of pooling) and i2 (a share), by measure.
        """
        if not self._found.pooled:
            raise InputError("Pooling needs centres: name their column with cluster= (--cluster).")
        if differences and len(self.names) < 2:
            raise InputError("Differences between models need two or more models.")
        return self._found.pooled_table(differences)

    def differences(self, between: Literal["models", "groups"] | None = None) -> pd.DataFrame:
        """Differences between models in the same patients, or between the groups of `by`.

        Each model is compared with every earlier one on the AUC, the Brier score and net benefit.
        Each group is compared with its variable's largest on the main measures.

        Parameters
        ----------
        between : {"models", "groups"}, optional
            What to compare. The default is models, if there are several.

        Returns
        -------
        DataFrame
            The columns estimate, se, lower, upper and p_value. The estimate is that of the model
            or group less that of the index level "reference".
        """
        between = between or ("models" if len(self.names) > 1 else "groups")
        if one_of("between", between, ("models", "groups")) == "models":
            if len(self.names) < 2:
                raise InputError("Differences between models need two or more models.")
            return self._found.model_differences()
        if not self._found.between_groups:
            raise InputError("Differences between groups need by= (--by), with two or more groups.")
        return self._found.group_differences()

    def calibration_curve(self) -> pd.DataFrame:
        """The curve and its pointwise band, from the 1st to the 99th percentile of the risks.

        Returns
        -------
        DataFrame
            The columns risk, observed, lower and upper, at 101 points.
        """
        points = range(len(self._found.overall[0].curve))
        return self._found.table("curve", CURVE_COLUMNS, point=points)

    def net_benefit(self) -> pd.DataFrame:
        """The net benefit of treating those whose risk is at or above each threshold.

        Returns
        -------
        DataFrame
            The columns net_benefit, se, lower, upper, treat_all, standardized (net benefit over
            the event rate) and interventions_avoided (for each patient, against treating all),
            indexed by threshold.
        """
        return self._found.net_benefit()

    def tables(self) -> dict[str, pd.DataFrame]:
        return contents.tables(self._found, self.complete and self.complete._found)

    def table_one(self, by: Literal["outcome", "centre"] = "outcome") -> pd.DataFrame:
        """Table 1: the predictors before imputation, under the rule for small cells.

        Parameters
        ----------
        by : {"outcome", "centre"}
            The columns. By outcome, what each model's own study reported stands beside them.

        Returns
        -------
        DataFrame
            Text, such as "61.2 (11.9)". It is unweighted, and counts rows.
        """
        if self._cohort is None:
            raise InputError("Table 1 describes the predictors, so it needs validate and a model.")
        if one_of("by", by, ("outcome", "centre")) not in self._cohort.described.tables:
            raise InputError("Table 1 by centre needs cluster= (--cluster).")
        return self._cohort.described.tables[by].copy()

    @property
    def _levels(self) -> dict[str, list[str]]:
        return self._cohort.described.levels if self._cohort else {}

    @property
    def _leading_tables(self) -> int:
        return 2 + bool(self._cohort)

    def paper_tables(self) -> dict[str, pd.DataFrame]:
        assert self.rows is not None
        cohort = self._cohort.described.tables if self._cohort else {}
        return paper.all_tables(self.tables(), self._found, self.rows, self.imputed, cohort)

    def brief(self) -> str:
        return self._screen(paper.for_screen(self.tables(), self._found))

    def methods_paragraph(self) -> str:
        assert self.rows is not None
        found, used = self._found, joined([f"{k} {v}" for k, v in self.versions.items()])
        design = methods.design(
            found, bool(self.models), self.rows, self.imputed, bool(self.complete)
        )
        sentences = [*design, *methods.measures(found), *methods.comparisons(found)]
        return " ".join([*sentences, f"We used {used}."])

    def headline(self) -> str:
        found, best = self._found, self._found.best
        sentences, name = [headline(found.overall)], self.names[best] * (len(self.names) > 1)
        if found.pooled:
            sentences.append(in_a_new_centre(found.pooled[best].table, self.level, name))
        if self.imputed:
            sentences.append(self.imputed.headline())
        if self.complete:
            sentences.append(in_complete_rows(self.complete._found.overall[best], name))
        return " ".join(sentences)

    def _precision(self) -> str:
        """How the intervals of the model with the highest AUC compare with the targets."""
        best = self._found.overall[self._found.best]
        table = pd.DataFrame(best.measures, list(best.settings.names), COLUMNS)
        note = precision_note(table, best.sampling.patients, self.level)
        return f"{best.label}: {note}" if note and len(self.names) > 1 else note

    def footnotes(self) -> list[str]:
        return Result.footnotes(replace(self, notes=(*self.notes, self._precision())))

    def details(self) -> dict[str, Any]:
        n, events, _ = self._found.overall[0].counts
        found: dict[str, Any] = {
            "n": n,
            "n_events": events,
            "n_patients": self._n_patients(),
            "level": self.level,
        }
        imputed = self.imputed and self.imputed.to_dict()
        if self.horizon:
            overall = self._found.overall
            found |= {"horizon": self.horizon, "observed_risk": overall[0].mean("observed")}
            if self._found.has("joint_test"):  # Of an intercept of 0 and a slope of 1.
                tests = {one.label: np.median(one.each("joint_test")) for one in overall}
                found["calibration_p"] = {name: np.exp(-x / 2) for name, x in tests.items()}
        return found | {"curve": self.curve, "imputed": imputed, "precision": self._precision()}

    def quantities(self) -> dict[str, Any]:
        return contents.quantities(self._found, self.complete and self.complete._found)

    def plot(
        self,
        ax: Axes | None = None,
        kind: PlotKind = "calibration",
        measure: str | None = None,
        model: str | None = None,
    ) -> Axes:
        """Draw a curve for each model or, if there is one, for a few subgroups; or a forest plot.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw. The default is a new figure.
        kind : {"calibration", "roc", "decision", "forest"}
            The kind of curve, or the forest plot of the centres of `cluster`.
        measure : str, optional
            The row of `pooled()` that a forest plot shows. The default is the AUC.
        model : str, optional
            The model that a forest plot shows. The default is the one with the highest AUC.

        Returns
        -------
        matplotlib Axes
            The Axes drawn on.
        """
        found = self._found
        if one_of("kind", kind, get_args(PlotKind)) == "forest":
            self.pooled()  # It refuses if there are no centres.
            name = one_of("model", self.names[found.best] if model is None else model, self.names)
            measure = one_of("measure", measure or "auc", found.settings.measures.scales)
            return plots.forest_of_centres(found, self.names.index(name), measure, ax)
        if not plots.curves_of(found, kind, shown := plots.in_one_plot(found)):
            raise InputError(f"There is no {kind} curve to draw. {' '.join(self.notes)}")
        return plots.draw(found, kind, ax, shown)

    def figures(self) -> dict[str, Callable[..., Any]]:
        return plots.figures(self._found)
