"""Recalibrating a model's risks by isotonic regression."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pybridge.core.disclosure import MIN_CELL_SIZE, REASON
from pybridge.core.errors import InputError
from pybridge.core.files import PathLike
from pybridge.core.method import public_method
from pybridge.core.options import whole_number
from pybridge.core.plotting import Axes
from pybridge.core.result import Result
from pybridge.core.types import Backend, Data, Floats, Level, Variable
from pybridge.io.models.api import write_models
from pybridge.isotonic_groups.api import MaxGroups, isotonic
from pybridge.isotonic_groups.merging import without_certainty
from pybridge.isotonic_groups.plots import draw_recalibration
from pybridge.isotonic_groups.result import IsotonicFit
from pybridge.model.cohort_checks.declarations import (
    Accept,
    Levels,
    MissingCodes,
    declare,
    describes_declarations,
)
from pybridge.model.model import Model
from pybridge.model.model_set import Models, as_models
from pybridge.model.withheld_levels import common_levels, with_shared_model, withhold_levels
from pybridge.sample.reader import read_sample

MIN_SIZE = 20


class IsotonicRecalibration(Result):
    """A model whose risks are steps fitted to local outcomes, from `isotonic_recalibration`.

    Attributes
    ----------
    model : Model
        The recalibrated model: the published linear predictor, followed by the steps.
    published : Model
        The model before recalibration.
    fit : IsotonicFit
        The isotonic regression of the outcome on the linear predictor, in the complete rows. Its
        estimates are the model's risks.

    Examples
    --------
    >>> import pybridge as pb
    >>> rows = {"x": range(10), "y": [0, 0, 0, 0, 0, 1, 1, 0, 1, 1]}
    >>> pb.isotonic_recalibration(pb.Model({"x": 1.0}), rows, "y", min_size=5).model.steps
    {'cuts': [4.5], 'risks': [0.1, 0.7]}
    """

    model: Model
    published: Model
    fit: IsotonicFit

    @property
    def title(self) -> str:
        return f"Isotonic recalibration of {self.published.name}"

    key = "isotonic.recalibration"

    @describes_declarations
    def predict(
        self,
        data: Data,
        *,
        missing_codes: MissingCodes | None = None,
        levels: Levels | None = None,
        accept: Accept = False,
    ) -> Floats:
        """Predict with the recalibrated model.

        Parameters
        ----------
        data : DataFrame or mapping of columns
            A row for each patient.

        Returns
        -------
        ndarray
            A risk for each row; NaN where a needed value is missing.
        """
        return self.model.predict(data, missing_codes=missing_codes, levels=levels, accept=accept)

    def save(self, path: PathLike) -> None:
        """Write the recalibrated model, as `write_models` does.

        Parameters
        ----------
        path : str or path
            Ending in .json, for `read_models`, or in .R, for a function in base R.
        """
        write_models(self.model, path)

    def headline(self) -> str:
        risks = self.model.steps["risks"]
        if len(risks) == 1:
            return (
                f"The outcome does not rise with the model's score: every risk is {risks[0]:.3g}."
            )
        return (
            f"The model's predictions become {len(risks)} steps of risk, from {risks[0]:.3g} to "
            f"{risks[-1]:.3g}. They fit these rows by construction, so validate them on others."
        )

    def tidy(self) -> pd.DataFrame:
        """The steps as a table.

        Returns
        -------
        DataFrame
            A row for each step: where it starts, on the linear predictor and on the published
            model's risk; its size; and its risk, with an interval.
        """
        start, before = np.append(-np.inf, self.model.steps["cuts"]), self.published.baseline
        steps = self.fit.tables()["Groups"].drop(columns=["x_min", "x_max"]).rename_axis("step")
        steps.insert(0, "from_score", start)
        steps.insert(1, "from_risk", before.risk(start) if before.gives_risks else np.nan)
        return steps.rename(columns={"estimate": "risk"})

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"Steps": self.tidy(), "Model": self.model.tidy()}

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the recalibrated risk against the published model's risk, or else its score.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw; by default, a new figure.

        Returns
        -------
        matplotlib Axes
            The axes that were drawn on.
        """
        output, before = self.fit.output, self.published.baseline
        edges = np.array([output["x_min"][0], *self.model.steps["cuts"], output["x_max"][-1]])
        edges = before.risk(edges) if before.gives_risks else edges
        return draw_recalibration(edges, output, before.gives_risks, ax)

    def figures(self) -> dict[str, Callable[..., Any]]:
        return {"The recalibrated risks": self.plot} if self.fit.figures() else {}

    def _without_small_cells(self) -> "IsotonicRecalibration":
        # No step is small, so this only keeps the extreme scores out of the figure.
        shown = replace(self, fit=self.fit._without_small_cells())
        return with_shared_model(replace(shown, published=self.published.shareable()))

    def quantities(self) -> dict[str, Any]:
        return self.fit.quantities()


@public_method
@describes_declarations
def isotonic_recalibration(
    model: Models,
    data: Data,
    outcome: Variable,
    *,
    event: Level | None = None,
    min_size: int | None = MIN_SIZE,
    max_groups: MaxGroups = None,
    seed: int | None = 0,
    missing_codes: MissingCodes | None = None,
    levels: Levels | None = None,
    accept: Accept = False,
    backend: Backend | None = None,
) -> IsotonicRecalibration:
    """Replace a model's risks by the event rates in isotonic groups of its linear predictor.

    No risk is 0 or 1: an outer step with no events, or only events, shares half of the event or
    non-event at its cut with the next step.

    Parameters
    ----------
    model : Model, or a sequence or mapping of one
        The model to recalibrate. It needs no intercept, and any steps that it has are replaced.
    data : DataFrame or mapping of columns
        A row for each patient. Rows with a missing value are counted and left out.
    outcome : str or array-like
        The binary outcome: a column's name, or a value for each row.
    event : str, number or bool, optional
        The value that marks the event, unless it is 1, True or "yes".
    min_size : int or None, default 20
        The least number of patients in a step. It is never under 5, the limit for small cells,
        because the steps are saved with the model. None means 5.
    max_groups : int or "cv", optional
        The largest number of steps, or "cv" to choose it by cross-validation.
    seed : int or None, default 0
        The seed of the cross-validation.
    backend : {"python", "r"}, optional
        Where to compute; by default, the backend in use.

    Returns
    -------
    IsotonicRecalibration
        Its `.model` is a `Model`, which can be validated, applied and saved.

    References
    ----------
    Zadrozny B, Elkan C (2002). Transforming classifier scores into accurate multiclass
    probability estimates. Proceedings of KDD 2002, 694-699.

    Examples
    --------
    >>> import pybridge as pb
    >>> rows = {"x": range(10), "y": [0, 1, 0, 0, 0, 1, 1, 0, 1, 1]}
    >>> isotonic_recalibration(pb.Model({"x": 1.0}), rows, "y", min_size=5).predict({"x": [2, 7]})
    array([0.2, 0.8])
    """
    models = as_models(model)
    if len(models) > 1:
        raise InputError(f"Recalibrate one model at a time, not {len(models)}.")
    published = models[0].without_steps() if models[0].steps else models[0]
    frame = declare(data, missing_codes, levels, accept)
    sample = read_sample(frame, outcome, event=event, models=[published], backend=backend)
    sample.require_events()
    # Scores that differ only by rounding are one score.
    score = pd.Series(sample.eta[:, 0].round(10), name="the model's predictors", copy=False)
    y = pd.Series(sample.y, name=sample.outcome and sample.outcome.name, copy=False)
    if len(y) < MIN_CELL_SIZE:
        raise InputError(f"A step needs {MIN_CELL_SIZE} patients, but only {len(y)} are usable.")
    asked = 1 if min_size is None else whole_number("min_size", min_size)
    limits: dict[str, Any] = {"min_size": max(asked, MIN_CELL_SIZE), "max_groups": max_groups}
    plain = isotonic(score, y, "binomial", seed=seed, accept=True, backend=backend, **limits)
    fit = replace(plain, output=without_certainty(plain.output, plain.data.x))
    gaps = fit.output["x_max"][:-1], fit.output["x_min"][1:]
    cuts = [_roundest_between(low, high) for low, high in zip(*gaps, strict=True)]
    risks = fit.output["estimate"].tolist()
    name = f"{published.name} (isotonic)"
    stepped = replace(published, name=name, steps={"cuts": cuts, "risks": risks})
    notes = fit.notes
    if asked < MIN_CELL_SIZE:
        notes += (f"{REASON}, so each step has at least {MIN_CELL_SIZE}.",)
    if fit.output is not plain.output:
        notes += ("So that no risk is 0 or 1, half an event is moved across an outer step's cut.",)
    return IsotonicRecalibration(
        provenance=fit.provenance,
        rows=sample.rows,
        seed=fit.seed,
        notes=notes,
        model=withhold_levels(stepped, common_levels(models), frame),
        published=published,
        fit=fit,
    )


def _roundest_between(low: float, high: float) -> float:
    """A cut near the middle of a gap, so that no patient's own score is stored."""
    middle, margin = (low + high) / 2, (high - low) / 4
    rounded = (round(middle, digits) for digits in range(17))
    return next((cut for cut in rounded if abs(cut - middle) < margin), high)
