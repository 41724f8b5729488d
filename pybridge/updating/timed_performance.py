"""The measures that the bootstrap corrects for a survival model, as `validate` defines them."""

from dataclasses import replace
from typing import Any

import numpy as np

from pybridge.core.types import Backend, Floats
from pybridge.fitting.pooled_fit import solve_stack
from pybridge.fitting.stack import Stack
from pybridge.fitting.strategies import REGRESSION
from pybridge.fitting.survival.baseline import baseline_at
from pybridge.validation.survival.kernel import AT_HORIZON, VALIDATION_AT_HORIZON

# The options of validate's kernel that leave out its curves.
MEASURES_ALONE: dict[str, Any] = {
    "thresholds": np.array([0.1]), "level": 0.95, "curve": "none", "normals": np.zeros((2, 7)),
}  # fmt: skip


def timed_measures(stack: Stack) -> tuple[str, ...]:
    """The others need a horizon, and all but the slope need patients followed from the start."""
    if stack.y.shape[1] > 2:
        return ("calibration_slope",)
    return tuple(AT_HORIZON.scales) if stack.horizon else ("harrell_c", "calibration_slope")


def with_log_hazard(stack: Stack, coef: Floats, backend: Backend) -> Floats:
    """The coefficients with log H0 at the horizon as their intercept, so that the linear predictor
    is the complementary log-log of the risk."""
    if stack.horizon is None:
        return coef
    eta = stack.linear_predictor(np.append(0.0, coef[1:]))
    times, whole = np.array([stack.horizon]), replace(stack, centres=None)
    hazard = baseline_at(whole, eta - eta.mean(), times, backend).number("hazard")
    return np.append(np.log(max(hazard, 1e-300)) - eta.mean(), coef[1:])


def timed_performance(stack: Stack, coef: Floats, backend: Backend) -> Floats:
    names, eta = timed_measures(stack), stack.linear_predictor(coef)
    found: dict[str, Any] = {}
    if "harrell_c" in names:
        weights = {} if stack.weights is None else {"weights": stack.weights / stack.weights.mean()}
        found |= VALIDATION_AT_HORIZON["spline"](
            backend, y=stack.y, score=eta, scale="cloglog" if stack.horizon else "score",
            horizon=stack.horizon or float(stack.y[:, 0].max()),
            has_competing=stack.family == "fine_gray", **MEASURES_ALONE, **weights,
        ).values  # fmt: skip
    if "auc" not in names:
        start = float(np.ptp(eta) < 15)  # The slope is near 1, but extreme scores are flat there.
        alone = replace(stack, x=eta[:, None], offset=start * eta, centres=None, patients=None)
        line = solve_stack(REGRESSION, alone, {}, backend)
        if line.number("exists") and not line["aliased"].any():
            found["calibration_slope"] = line["coef"][1:] + start
    return np.array([found[name][0] if name in found else np.nan for name in names])
