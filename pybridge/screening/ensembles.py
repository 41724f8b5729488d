"""The random forest and gradient boosting of the default engine, both by LightGBM."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from pybridge.core.errors import PybridgeError
from pybridge.core.types import Floats, Integers
from pybridge.screening.training import Learner, Training

try:
    import lightgbm
except OSError as error:
    raise PybridgeError(
        "Screening uses LightGBM, which could not load the OpenMP library. Install that with "
        "`brew install libomp` on macOS, or `apt install libgomp1` on Debian and Ubuntu. The R "
        "backend does not need it."
    ) from error

# Just over half, since LightGBM copies a smaller sample for each tree.
SHARE_PER_TREE, MAX_ROWS_PER_TREE = 0.51, 2000
MAX_ROWS = 100_000
FOREST_TREES, MAX_ROUNDS, ROUND_PATIENCE = 50, 300, 10
OBJECTIVES = {"normal": "regression", "binomial": "binary", "poisson": "poisson"}
FOREST = {
    "boosting": "rf",
    "max_depth": 6,
    "num_leaves": 64,
    "feature_fraction_bynode": 0.5,
    "max_bin": 31,  # The time goes on each node's bins. Boosting has 255, and sees the tails.
}
BOOSTING = {
    "learning_rate": 0.1,
    "num_leaves": 4,
    # A Newton step on the log scale can overshoot far where few events are expected. It is cut
    # there, and not damped everywhere.
    "max_delta_step": 4,
    "poisson_max_delta_step": 1e-9,
}


def forest(data: Training, rng: np.random.Generator) -> Learner:
    """Regression trees on half-samples, with half of the columns tried at each split."""
    data = _thinned(data, rng)
    settings = _settings(data, rng) | FOREST
    if np.ptp(data.exposure):  # A rate from little exposure is wild.
        settings["min_sum_hessian_in_leaf"] = settings["min_data_in_leaf"] * data.exposure.mean()
        settings["lambda_l2"] = data.exposure.mean()
    # A tree that finds no split predicts 0, so that must be the mean.
    mean = np.average(data.y, weights=data.exposure)
    trees = _grow(settings, _dataset(replace(data, y=data.y - mean), settings), FOREST_TREES)
    return Learner(trees.columns, lambda x: mean + trees.predict(x))


def boosting(data: Training, monotone: Integers, rng: np.random.Generator) -> Learner:
    """Boosting for as many rounds as suit a fifth of the patients, when fitted to the others."""
    data = _thinned(data, rng)
    settings = _settings(data, rng) | BOOSTING | {"objective": OBJECTIVES[data.family]}
    if monotone.any():
        settings["monotone_constraints"] = monotone.tolist()
    rows, (unit, units) = _dataset(data, settings), pd.factorize(data.unit)
    is_check = rng.permutation(len(units))[unit] % 5 == 0
    if len(np.unique(data.y[~is_check])) < 2:
        mean = np.average(data.y, weights=data.exposure)
        return Learner(np.arange(0), lambda x: np.full(len(x), mean))
    trial = lightgbm.Booster(settings, rows.subset(np.flatnonzero(~is_check).tolist()))
    trial.add_valid(rows.subset(np.flatnonzero(is_check).tolist()), "check")
    best, least = 1, np.inf
    for count in range(1, MAX_ROUNDS + 1):
        trial.update()
        if (loss := trial.eval_valid()[0][2]) < least:
            best, least = count, loss
        elif count - best >= ROUND_PATIENCE:
            break
    return _grow(settings, rows, best)


def _thinned(data: Training, rng: np.random.Generator) -> Training:
    """LightGBM bins every row and runs it down every tree, though a tree learns from only a few."""
    if len(data.y) <= MAX_ROWS:
        return data
    rows = rng.choice(len(data.y), MAX_ROWS, replace=False)
    return Training(data.x[rows], data.y[rows], data.exposure[rows], data.family, data.unit[rows])


def _settings(data: Training, rng: np.random.Generator) -> dict[str, Any]:
    return {
        "min_data_in_leaf": 5 if data.family == "normal" else 10,
        "bagging_freq": 1,
        "bagging_fraction": min(SHARE_PER_TREE, MAX_ROWS_PER_TREE / len(data.y)),
        "seed": int(rng.integers(2**30)),
        "num_threads": 1,  # The folds share the cores, and so their number changes no result.
        "force_row_wise": True,
        "is_enable_sparse": False,
        "verbosity": -1,
    }


def _dataset(data: Training, settings: dict[str, Any]) -> lightgbm.Dataset:
    weight = data.exposure if np.ptp(data.exposure) else None
    return lightgbm.Dataset(data.x, data.y, weight=weight, params=settings)


def _grow(settings: dict[str, Any], rows: lightgbm.Dataset, trees: int) -> Learner:
    booster = lightgbm.Booster(settings, rows)
    for _ in range(trees):
        booster.update()
    columns, width = np.flatnonzero(booster.feature_importance()), booster.num_feature()

    def predict(x: Floats) -> Any:
        # As a sparse matrix, a row costs nothing for the columns that no tree uses.
        places = np.tile(columns.astype(np.int32), len(x)), len(columns) * np.arange(len(x) + 1)
        return booster.predict(csr_matrix((x.ravel(), *places), (len(x), width)), num_threads=1)

    return Learner(columns, predict)
