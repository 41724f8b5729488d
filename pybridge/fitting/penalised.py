"""Ridge, the lasso and the elastic net, with the penalty chosen as `cv.glmnet` chooses it."""

import math

import numpy as np

from pybridge.core.progress import track
from pybridge.core.types import Floats, Integers
from pybridge.fitting.family import NO_ESTIMATE, Family, Solution
from pybridge.fitting.penalty_paths import PenalisedFits, PenaltyPath

# While the least held-out deviance is at the end of the sequence, and its last five values still
# fall by MIN_FALL, the sequence goes on to a tenth of its last penalty.
FURTHER = 10 ** (-np.arange(1, 9) / 8)
MIN_FALL = 1e-6
MAX_EXTENSIONS = 4
MAX_FITS_AT_ONCE = 12


def fit_ridge(
    x: Floats,
    family: Family,
    folds: Integers | None = None,
    penalty: float | str = "min",
    coef_only: bool = False,
) -> Solution:
    """`penalty` is λ itself, or "min" or "1se" with a fold number from 0 for each row. With
    `coef_only`, the coefficients are those of the path, which are good to seven digits."""
    return fit_elastic_net(x, family, folds, penalty, 0.0, coef_only)


def fit_elastic_net(
    x: Floats,
    family: Family,
    folds: Integers | None = None,
    penalty: float | str = "min",
    l1_ratio: float = 1.0,
    coef_only: bool = False,
) -> Solution:
    """As `fit_ridge`. `l1_ratio` is glmnet's α: 1 for the lasso."""
    plain, unpenalised = family.with_unpenalised()
    tuned: Solution = {"penalty": penalty}
    start = None
    if isinstance(penalty, str):
        assert folds is not None
        if not (found := _tune(x, plain, folds, l1_ratio, penalty)):
            return NO_ESTIMATE
        tuned, start = found
        # The first fit of glmnet's sequence has no slopes, even for ridge.
        if tuned["penalty"] == tuned["lambdas"][0] or (coef_only and unpenalised is None):
            return {"exists": True, "coef": start} | tuned
    whole = PenalisedFits(x, plain, l1_ratio, np.ones((1, len(x)), dtype=bool), unpenalised)
    coef = whole.solve(tuned["penalty"], start)
    return NO_ESTIMATE if coef is None else {"exists": True, "coef": coef} | tuned


def _tune(
    x: Floats, family: Family, folds: Integers, l1_ratio: float, rule: str
) -> tuple[Solution, Floats] | None:
    """The curve of held-out deviance, and the coefficients at the penalty that `rule` chooses."""
    used = folds != np.arange(folds.max() + 2)[:, None]  # The last fit leaves out no fold.
    parts = np.array_split(used, math.ceil(len(used) / MAX_FITS_AT_ONCE))
    groups = [PenalisedFits(x, family, l1_ratio, part) for part in parts]
    tracked = track(groups, len(groups), "Cross-validating", None if groups[1:] else False)
    paths = [path for group in tracked for path in group.paths()]
    if len(paths) < folds.max() + 2:
        return None
    lambdas, coefs = paths[-1].lambdas, paths[-1].coefs
    mean, se = _held_out(x, family, folds, paths)
    for _ in range(MAX_EXTENSIONS):
        if not _is_least(mean)[-1] or mean[-5:][0] - mean[-1] < MIN_FALL:
            break
        paths = [path for group in groups for path in group.go_on(lambdas[-1] * FURTHER)]
        if len(paths) < folds.max() + 2:
            break
        lambdas, coefs = np.append(lambdas, paths[-1].lambdas), np.vstack([coefs, paths[-1].coefs])
        mean, se = np.hstack([(mean, se), _held_out(x, family, folds, paths)])
    best = int(np.argmax(_is_least(mean)))
    simplest = int(np.argmax(mean <= mean[best] + se[best]))
    chosen = best if rule == "min" else simplest
    curve = {"lambdas": lambdas, "cv_deviance": mean, "cv_se": se}
    marks = {"lambda_min": lambdas[best], "lambda_1se": lambdas[simplest]}
    return curve | marks | {"penalty": lambdas[chosen]}, coefs[chosen]


def _is_least(mean: Floats) -> np.ndarray:
    """Of penalties that tie, glmnet takes the largest; rounding must not decide."""
    return mean <= mean.min() + 1e-13 * abs(mean.min())


def _held_out(
    x: Floats, family: Family, folds: Integers, paths: list[PenaltyPath]
) -> tuple[Floats, Floats]:
    """The mean held-out deviance at the last path's penalties, and its standard error."""
    lambdas, n_folds = paths[-1].lambdas, len(paths) - 1
    parts = [np.flatnonzero(folds == fold) for fold in range(n_folds)]
    # With folds this small, glmnet takes the spread between rows, if each has a loss of its own.
    if len(x) < 3 * n_folds and family.has_intercept:
        parts = list(np.arange(len(x))[:, None])
    losses, sizes = np.empty((len(parts), len(lambdas))), np.empty(len(parts))
    for k, rows in track(enumerate(parts), len(parts), "Scoring the folds"):
        losses[k] = family.held_out_deviance(x, rows, paths[folds[rows[0]]].at(lambdas))
        sizes[k] = len(rows) if family.weights is None else family.weights[rows].sum()
    mean = losses.sum(axis=0) / family.size
    spread = sizes @ (losses / sizes[:, None] - mean) ** 2
    return mean, np.sqrt(spread / family.size / (len(sizes) - 1))
