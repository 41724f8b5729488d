"""Harrell's bootstrap for the optimism of a fit. The measures' R twin is in optimism.R."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pybridge.bridge.twin import Twin
from pybridge.core.types import Backend, Floats, Integers
from pybridge.fitting.binomial.family import Binomial
from pybridge.fitting.pooled_fit import overall_intercept, solve_stack
from pybridge.fitting.stack import Stack
from pybridge.fitting.strategies import REGRESSION, Solver
from pybridge.sample.folds import classes_of
from pybridge.stats.auc import auc, placements, split
from pybridge.stats.link import expit
from pybridge.updating.timed_performance import timed_measures, timed_performance, with_log_hazard

MEASURES = (
    "auc", "oe_ratio", "calibration_intercept", "calibration_slope", "recalibration_intercept",
    "brier", "scaled_brier",
)  # fmt: skip


def _measures(y: Floats, eta: Floats, weights: Floats | None = None) -> dict[str, Floats]:
    family, risk = Binomial(y, weights), expit(eta)
    shares = family.weighted(np.ones(len(y))) / family.size
    rate, expected, brier = shares @ y, shares @ risk, shares @ (y - risk) ** 2
    if weights is None:
        area = auc(y, eta)
    else:
        of_cases, of_controls = split(y, weights)
        area = of_cases @ placements(*split(y, eta), of_controls) / of_cases.sum()
    line = None
    if np.ptp(eta) > 1e-11 * abs(eta[0]):
        line = family.refit(np.array([np.ones(len(y)), eta]), np.arange(2), np.array([0.0, 1.0]))
    intercept, slope = (math.nan, math.nan) if line is None else line.coef
    shift = 0.0
    for _ in range(100):  # Newton's method, which from so near takes a step or two.
        step = float((rate - shares @ risk) / (shares @ (risk * (1 - risk))))
        shift += min(max(step, -1), 1)
        if not abs(step) > 1e-5:
            break
        risk = expit(eta + shift)
    scaled = 1 - brier / (rate * (1 - rate))
    return {"values": np.array([area, rate / expected, shift, slope, intercept, brier, scaled])}


PERFORMANCE = Twin(_measures, "optimism_measures")


@dataclass(frozen=True, eq=False)
class Refitting:
    """All that a fit needs to be repeated. It holds patients' rows, so it is pickled as None."""

    solver: Solver
    stack: Stack
    arguments: Mapping[str, Any]
    coef: Floats

    def __reduce__(self) -> tuple[Any, ...]:
        return type(None), ()

    def __deepcopy__(self, memo: Any) -> "Refitting":
        return self

    @property
    def measures(self) -> tuple[str, ...]:
        return timed_measures(self.stack) if self.stack.is_timed else MEASURES

    def resamples(self, count: int, seed: int) -> Iterator[Integers]:
        """How often each row of the sample is drawn. A patient's rows are drawn together."""
        stack, rng = self.stack, np.random.default_rng(seed)
        patients = np.arange(stack.origin.max() + 1)
        if stack.patients is not None:
            patients[stack.origin] = stack.patients
        n = patients.max() + 1
        for _ in range(count):
            yield np.bincount(rng.integers(n, size=n), minlength=n)[patients]

    def apparent(self, backend: Backend) -> Floats:
        sets = map(self.stack.one_set, range(self.stack.m))
        found = []
        for one in sets:
            coef = with_log_hazard(one, self.coef, backend) if one.is_timed else self.coef
            found.append(_performance(one, coef, backend))
        return np.mean(found, axis=0)

    def optimism(self, k: int, counts: Integers, backend: Backend) -> Floats | None:
        """The performance of the k-th resample's fit there, less that in the sample; None if the
        fit does not exist.

        Each resample is drawn from one imputed set and tested on the next. The sets differ by the
        uncertainty that the missing values add, which so enters without imputing again.
        """
        source, tested = self.stack.one_set(k), self.stack.one_set(k + 1)
        drawn = source.take(counts[source.origin] > 0)
        weights = counts[drawn.origin] * (1.0 if drawn.weights is None else drawn.weights)
        drawn = replace(drawn, weights=weights.astype(np.float64), patients=None)
        if (coef := self._refit(drawn, backend)) is None:
            return None
        return _performance(drawn, coef, backend) - _performance(tested, coef, backend)

    def _refit(self, drawn: Stack, backend: Backend) -> Floats | None:
        """Rows keep their tuning folds, so that the copies of a patient stay in one."""
        classes = classes_of(drawn.y)
        counts = classes.sum(axis=1)
        if "folds" in self.arguments:
            folds = self.arguments["folds"][drawn.origin]
            counts = counts - [np.bincount(folds, one).max() for one in classes]
        if counts.min() < 2:
            return None
        is_plain = self.solver is REGRESSION and drawn.offset is None and drawn.centres is None
        if is_plain and backend == "python" and not drawn.is_timed:
            # From the sample's fit, a few Newton steps do.
            rows = np.vstack([np.ones(len(drawn.y)), drawn.x.T])
            fit = Binomial(drawn.y, drawn.weights).refit(rows, np.arange(len(rows)), self.coef)
            return None if fit is None else fit.coef
        output = solve_stack(self.solver, drawn, self.arguments, backend)
        if not output.number("exists"):
            return None
        coef = output["coef"]
        if drawn.is_timed:
            return with_log_hazard(drawn, coef, backend)
        if drawn.centres is None:
            return coef
        return np.append(overall_intercept(drawn, coef, backend)["coef"], coef[1:])


def _performance(stack: Stack, coef: Floats, backend: Backend) -> Floats:
    if stack.is_timed:
        return timed_performance(stack, coef, backend)
    weights = {} if stack.weights is None else {"weights": stack.weights}
    return PERFORMANCE(backend, y=stack.y, eta=stack.linear_predictor(coef), **weights)["values"]
