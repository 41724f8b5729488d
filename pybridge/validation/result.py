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
from pybridge.model.withheld_levels import with_shared_models
from pybridge.sample.imputation.account import Imputed
from pybridge.stats.estimates import COLUMNS
from pybridge.stats.precision import precision_note
from pybridge.validation import methods, paper, plots
from pybridge.validation.calibration import PROFILED
from pybridge.validation.characteristics import Characteristics
from pybridge.validation.headline import headline, in_a_new_centre, in_complete_rows
from pybridge.validation.measured import Measured

PlotKind = Literal["calibration", "roc", "decision", "forest"]


class Validation(Measured):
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

    by: str
    models: tuple[Model, ...]
    imputed: Imputed | None = None
    complete: "Validation | None" = None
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
        what += f" at {self._found.settings.when}" if self.horizon else ""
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
        shared = replace(self, notes=tuple(notes), complete=complete, _found=shown)
        return with_shared_models(shared)

    def tables(self) -> dict[str, pd.DataFrame]:
        found, settings = self._found, self._found.settings
        tables = {"Side by side": self.side_by_side()} if found.levels else {}
        if found.pooled:
            tables["Pooled over centres"] = self.pooled()
        tables["Estimates"] = self.tidy()
        if self.complete:
            tables["Complete rows alone"] = self.complete.tidy()
        if len(self.names) > 1:
            tables["Differences between models"] = self.differences().dropna(subset="estimate")
        if found.pooled_differences:
            tables["Differences, pooled over centres"] = self.pooled(True).dropna(subset="estimate")
        if found.between_groups:
            between = self.differences("groups")
            tables["Differences between groups"] = between.dropna(subset="estimate")
        if found.has("val_prob"):
            tables["Statistics of val.prob"] = self.val_prob()
        benefit = self.net_benefit().dropna(subset="net_benefit")
        is_tabled = benefit.index.get_level_values(-1).isin(self.thresholds[settings.tabled])
        tables["Net benefit"] = benefit[is_tabled]
        return {caption: table for caption, table in tables.items() if len(table)}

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
        found = self._found
        measures, curve, benefit = (
            np.moveaxis(found.stacked(name), 0, -1) for name in ("measures", "curve", "net_benefit")
        )
        named = dict(zip(found.settings.names, measures, strict=True))
        if found.has("profile"):  # R interpolates these limits, so they have their own tolerance.
            named["profile_intervals"] = np.array([named[name][2:] for name in PROFILED])
            named |= {name: named[name][:2] for name in PROFILED}
        if found.has("val_prob"):
            named["val_prob"] = found.stacked("val_prob")
        if found.pooled:
            named["pooled"] = self.pooled().to_numpy()
        if found.between_models:
            named["model_differences"] = self.differences("models").to_numpy()
        if found.pooled_differences:
            named["pooled_differences"] = self.pooled(differences=True).to_numpy()
        if found.between_groups:
            named["group_differences"] = self.differences("groups").to_numpy()
        if self.complete:
            named["complete_rows"] = self.complete.tidy()[["estimate", "se"]].to_numpy()
        return named | {"calibration_curve": curve, "net_benefit": benefit}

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
