"""Repeated cross-validation of the strategies, on arrays. Its R twin is comparison.R."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pybridge.comparison.scoring import Outcomes, score_centre, score_repeat
from pybridge.core.processes import in_processes
from pybridge.core.progress import track
from pybridge.core.types import Floats, Integers, Mask
from pybridge.fitting.family import Family
from pybridge.fitting.solvers import FAMILIES, solve
from pybridge.fitting.strategies import BAYES, BY_NAME
from pybridge.fitting.strategy_fit import solver_inputs
from pybridge.fitting.survival.family import Cox
from pybridge.sample.folds import classes_of
from pybridge.stats.sampling import Sampling

TUNING_FOLDS = 10
# Starting a process costs about this many seconds of imports.
_START_UP = 1.5


@dataclass(frozen=True)
class StrategyInputs:
    """The terms `x`, the linear predictors `eta`, and the `entries` that are fitted to them.

    `reported` tells which terms each published model has; a further column of `eta` is the
    synthesis. `options` are for whichever solver takes them.
    """

    x: Floats
    eta: Floats
    family: Family
    reported: Mask
    entries: list[dict[str, Any]]
    options: dict[str, Any]
    patients: Integers | None = None
    horizon: float | None = None

    def predict(self, held: Mask, order: Integers, filling: dict[str, Any] | None = None) -> Floats:
        """Each entry's log odds for the `held` rows, NaN where its estimate does not exist. With a
        `horizon`, they are the complementary log-log of the risk by then.

        The other patients are dealt into tuning folds by class, in the given `order`. The rows of
        the `filling` stand in for the incomplete ones.
        """
        y, patients = classes_of(self.family.y)[0], self.patients
        if patients is not None:
            y, order = (np.bincount(patients, y) > 0)[patients], order[patients]
        tuning = np.zeros(len(y), dtype=np.int64)
        tuning[~held] = (
            np.unique((y * len(y) + order)[~held], return_inverse=True)[1] % TUNING_FOLDS
        )
        if filling is None:
            return self._predict(held, tuning[~held])
        is_complete = np.asarray(~np.isnan(self.x).any(axis=1))
        rows = np.append(np.flatnonzero(is_complete), filling["rows"])
        family = self.family.subset(rows)
        weights = family.weighted(np.where(is_complete[rows], 1.0, filling["share"]))
        filled = replace(
            self,
            x=np.vstack([self.x[is_complete], filling["x"]]),
            eta=np.vstack([self.eta[is_complete], filling["eta"]]),
            family=replace(family, weights=weights),
            patients=None if patients is None else patients[rows],
        )
        held = held[rows]
        return filled._predict(held, tuning[rows][~held])[rows[held].argsort()]

    def _predict(self, held: Mask, tuning: Integers) -> Floats:
        training = self.family.subset(~held)
        predictions = np.full((np.count_nonzero(held), len(self.entries)), np.nan)
        parts = [(np.asfortranarray(self.x[rows]), self.eta[rows]) for rows in (~held, held)]
        for s, entry in enumerate(self.entries):
            strategy, member = BY_NAME[entry["name"]], entry["member"]
            if member < 0:
                continue
            own = self.reported[:, member] if strategy.inputs == "own_terms" else slice(None)
            scores = slice(self.reported.shape[1] if strategy.inputs == "scores" else None)
            (x, offset), (new_x, new_offset) = (
                solver_inputs(strategy.inputs, terms, eta[:, scores], member, own)
                for terms, eta in parts
            )
            options = self.options | strategy.defaults
            options |= {"folds": tuning, "coef_only": True, "offset": offset}
            if strategy.solver is BAYES and self.patients is not None:
                options["patients"] = self.patients[~held]
            coef = np.array([entry.get("log_hazard", 0.0)])
            if strategy.solver:
                if not (fit := solve(strategy.solver, x, training, options))["exists"]:
                    continue
                coef = fit["coef"]
                if isinstance(training, Cox):
                    fitted = x @ coef[1:] + (0.0 if offset is None else offset)
                    coef[0] = training.log_hazard(fitted, self.horizon)
            # Unlike BLAS, this gives equal rows equal scores, so that ties stay ties.
            score = coef[0] + (new_x * coef[1:]).sum(axis=1)
            predictions[:, s] = score if new_offset is None else score + new_offset
        return predictions


def cross_validate(
    x: Floats,
    y: Floats,
    eta: Floats,
    reported: Mask,
    entries: list[dict[str, Any]],
    folds: Integers,
    orders: Integers,
    n_jobs: int,
    progress: bool | None,
    family: str = "binomial",
    weights: Floats | None = None,
    patients: Integers | None = None,
    fillings: list[dict[str, Any]] | None = None,
    by_centre: bool = False,
    horizon: float | None = None,
    **options: Any,
) -> dict[str, Any]:
    """`folds` and `orders` have a column per repeat, and each output a last axis of repeats.

    There is one repeat if each fold has its `fillings`, or if the folds are centres; `by_centre`,
    the last axis is of those.
    """
    problem = StrategyInputs(
        x, eta, FAMILIES[family](y, weights), reported, entries, options, patients, horizon
    )
    outcomes = Outcomes(y, Sampling(len(y), weights, patients), horizon, family == "fine_gray")
    n_folds = int(folds.max()) + 1
    tasks = [(r, fold) for r in range(folds.shape[1]) for fold in range(n_folds)]
    arguments = [
        (folds[:, r] == fold, orders[:, r], fillings and fillings[fold]) for r, fold in tasks
    ]
    predictions, repeats = np.empty((len(folds), len(entries))), []
    fitted = track(_run(problem, arguments, n_jobs), len(tasks), "Comparing", progress)
    for (r, fold), held_out in zip(tasks, fitted, strict=True):
        predictions[held := folds[:, r] == fold] = held_out
        if by_centre:
            repeats.append(score_centre(outcomes.take(held), held_out))
        elif fold == n_folds - 1:
            repeats.append(score_repeat(outcomes, predictions, folds[:, r]))
    return {name: np.stack([one[name] for one in repeats], axis=-1) for name in repeats[0]}


def _run(
    problem: StrategyInputs, tasks: list[tuple[Mask, Any, Any]], n_jobs: int
) -> Iterator[Floats]:
    """Each task's predictions, in order. All cores (-1) are used only if that saves time."""
    done = 0
    while done < len(tasks) and n_jobs in (1, -1):
        start = time.perf_counter()
        predictions = problem.predict(*tasks[done])
        done, spent = done + 1, time.perf_counter() - start
        yield predictions
        # The first task also loads numba.
        if n_jobs == -1 and done > 1 and spent * (len(tasks) - done) > 2 * _START_UP:
            break
    if done < len(tasks):
        yield from in_processes(problem.predict, tasks[done:], n_jobs)
