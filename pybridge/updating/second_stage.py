"""Updating a survival model that has several equations or a recalibration.

Its linear predictors do not rank patients, so the fit is on the complementary log-log of its risks
at the horizon, and becomes a second stage: intercept + slope × cloglog(risk).
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pybridge.core.errors import EstimationError, InputError
from pybridge.core.plotting import Axes
from pybridge.core.types import Backend
from pybridge.fitting.pooled_fit import fit_pooled
from pybridge.fitting.stack import Stack, stack_of
from pybridge.fitting.strategies import REGRESSION, Strategy
from pybridge.fitting.strategy_fit import StrategyFit, centre_table, solver_inputs
from pybridge.fitting.survival.baseline import fit_baseline
from pybridge.model.compound import Adjusted, hazards
from pybridge.model.model import Model
from pybridge.sample.samples import Samples
from pybridge.stats.estimates import Estimates
from pybridge.updating import plots
from pybridge.updating.result import Update


def takes_second_stage(model: Model) -> bool:
    """A cause-specific pair does not: it could not be confined to the one horizon."""
    if model.equations:
        return all(p.baseline.is_linear or takes_second_stage(p) for p in model.equations.values())
    return isinstance(model.baseline, Adjusted) and model.competing is None


def with_second_stage(model: Model, a: float, b: float, horizon: float, kind: str) -> Model:
    """The model whose cloglog(risk) at the horizon is a + b × this one's, with no other horizon."""
    changes: dict[str, Any] = {"kind": kind}
    if model.equations:
        parts = model.equations.items()
        changes["equations"] = {k: with_second_stage(p, a, b, horizon, kind) for k, p in parts}
        return replace(model, **changes)

    def composed(line: dict[str, Any]) -> dict[str, Any]:
        if "slope" not in line:
            return {condition: composed(own) for condition, own in line.items()}
        return {"intercept": a + b * line["intercept"], "slope": b * line["slope"]}

    changes["recalibration"] = composed(model.recalibration or {"intercept": 0.0, "slope": 1.0})
    changes["baseline_survival"] = None
    return model._in_both_forms(
        lambda one: replace(one, baseline_hazard={horizon: hazards(one)[0].at(horizon)}, **changes)
    )


def fit_second_stage(
    strategy: Strategy, samples: Samples, published: Model, backend: Backend | None
) -> tuple[StrategyFit, Stack]:
    """As `fit_strategy`, for `samples` whose one score is the model's cloglog(risk)."""
    samples[0].require_events(2, "A fit")
    stack = stack_of(samples, lambda one: solver_inputs(strategy.inputs, one.eta, one.eta))
    assert stack.horizon is not None
    if not np.isfinite(stack.x if stack.offset is None else stack.offset).all():
        raise InputError(
            f"{published.name!r} gives some rows a risk of exactly 0 or 1, which no recalibration "
            "can move. Check the units of their terms."
        )
    output, fitted = fit_pooled(REGRESSION, stack, {}, backend)
    if fitted is None or output["aliased"].any() or (fitted.values[1:] <= 0).any():
        raise EstimationError(
            f"The risks of {published.name!r} have no finite, positive slope in these rows. Check "
            "the coding of the outcome, or use method='baseline'."
        )
    baseline, shifts = fit_baseline(stack, fitted.values, None, backend)
    if not (hazard := baseline.at(stack.horizon)):
        raise EstimationError(f"There is no event by the horizon, {stack.horizon:g}. Add rows.")
    line = np.append(np.log(hazard) - baseline.reference_lp, fitted.values[1:])
    a, b = np.append(line, 1.0)[:2].tolist()
    model = with_second_stage(published, a, b, stack.horizon, stack.family)
    fit = StrategyFit(
        strategy, model.named(f"{published.name} ({strategy.words})"),
        replace(fitted, values=line), Estimates(np.zeros(1), np.zeros(1)), {}, samples.seed, output,
        centres=None if shifts is None else centre_table(samples[0], shifts),
    )  # fmt: skip
    return fit, stack


class SecondStage(Update):
    """An `Update` whose `parameters` are a line on the complementary log-log scale."""

    @property
    def parameters(self) -> pd.DataFrame:
        names = ["intercept", "slope"][: len(self._fit.parameters.values)]
        return self._fit.parameters.table(names, "parameter")

    def tidy(self) -> pd.DataFrame:
        return self.model.tidy().assign(se=np.nan, lower=np.nan, upper=np.nan)

    def _slopes(self) -> pd.DataFrame:
        return self.tidy()

    def _shifted(self, model: Model, amount: float, name: str) -> Model:
        horizon = hazards(model)[0].times[0]
        return with_second_stage(model, amount, 1, horizon, model.kind).named(name)

    def _line(self) -> str:
        a, *b = self._fit.parameters.values
        return f"{a:.3g} + {f'{b[0]:.3g} × ' if b else ''}cloglog(risk)"

    def _finding(self) -> str:
        return (
            f"On {self.n_events:,} local events, the complementary log-log of the risk at the "
            f"horizon becomes {self._line()}. The model now has that horizon only."
        )

    def _in_short(self) -> str:
        return f"give {self._line()}"

    def _tables(self) -> dict[str, pd.DataFrame]:
        fitted = self._beside(self.parameters, lambda one: one.parameters["estimate"])
        return {"Fitted parameters": fitted}

    def quantities(self) -> dict[str, Any]:
        line = {"coef": self._fit.parameters.values, "terms": self.parameters.index.tolist()}
        return super().quantities() | line

    def plot(self, ax: Axes | None = None) -> Axes:
        ax = plots.coefficients(self.parameters, "", ax)
        ax.set_xlabel("The line on the complementary log-log scale")
        return ax
