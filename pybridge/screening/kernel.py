"""The Python computation of screening; r_reference/screen.R is its twin."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from threading import Event
from typing import Any

import numpy as np

from pybridge.core.progress import progress_bar
from pybridge.core.types import Floats, Integers, Mask
from pybridge.screening.assessment import Target, assess
from pybridge.screening.shuffles import Shuffles
from pybridge.screening.training import Learner, Training

MIN_IN_LEVEL = 3
MAX_BATCH_CELLS = 250_000
# Each of three learners is fitted, and then predicts.
STEPS_PER_FOLD = 6


def screen_models(
    x: Floats,
    n_levels: Integers,
    target: dict[str, Any],
    shuffles: dict[str, Any],
    monotone: Integers,
    seed: int,
    n_jobs: int,
) -> dict[str, Any]:
    """Cross-validate the elastic net, the forest and boosting, and assess them."""
    from joblib import Parallel, delayed

    outcome, plan = Target(**target), Shuffles(**shuffles)
    folds, ended = outcome.held_out, Event()
    with progress_bar(STEPS_PER_FOLD * len(folds), "Cross-validating") as advance:

        def report(steps: float) -> None:
            if ended.is_set():  # Ctrl-C reaches only the main thread.
                raise CancelledError
            advance(steps)

        try:
            fits = Parallel(n_jobs, require="sharedmem")(
                delayed(_fit_fold)(x, n_levels, outcome, plan, monotone, k, seed, report)
                for k in range(len(folds))
            )
        finally:
            ended.set()
    predicted = np.empty((3, len(x)))
    predicted[:, np.concatenate(folds)] = np.hstack([fit[0] for fit in fits])
    return assess(outcome, predicted, lambda k: fits[k][1])


def encode(x: Floats, n_levels: Integers, training: Mask) -> tuple[Floats, Integers]:
    """All rows as numbers, by what the training rows show, and each column's covariate.

    Values are clipped to the training range. A missing one gets the median, and an indicator in the
    next column.
    """
    columns, owner = [], list[int]()
    for j, values in enumerate(x.T):
        absent, new = np.isnan(values), []
        if n_levels[j]:
            counts = np.bincount(values[training].astype(int))
            new = [values == level for level in np.flatnonzero(counts >= MIN_IN_LEVEL)]
        elif len(seen := values[training & ~absent]):
            new = [values.clip(seen.min(), seen.max())]
            if absent.any():
                new[0][absent] = np.median(seen)
                new += [absent] if absent[training].any() else []
        columns += new or [np.zeros(len(x))]
        owner += [j] * (len(columns) - len(owner))
    return np.array(columns, dtype=float).T, np.array(owner)


def _fit_fold(
    x: Floats,
    n_levels: Integers,
    target: Target,
    shuffles: Shuffles,
    monotone: Integers,
    fold: int,
    seed: int,
    report: Callable[[float], None],
) -> tuple[Floats, Floats]:
    """The three learners' predictions for the held-out rows, plain and shuffled."""
    from pybridge.screening.elastic_net import elastic_net
    from pybridge.screening.ensembles import boosting, forest

    rng = np.random.default_rng([seed, fold])
    training, held = target.fold != fold, np.flatnonzero(target.fold == fold)
    x, owner = encode(x, n_levels, training)
    signs = monotone[owner] * np.diff(owner, prepend=-1)  # A missing value's indicator is free.
    y, exposure, unit = target.y[training], target.exposure[training], target.unit[training]
    centre, scale = (y.mean(), y.std()) if target.family == "normal" else (0.0, 1.0)
    data = Training(x[training], (y - centre) / scale, exposure, target.family, unit)
    plain, shuffled = [], []
    for fit in (elastic_net, lambda d: forest(d, rng), lambda d: boosting(d, signs, rng)):
        learner = fit(data)
        report(1)
        before, after = predict_shuffled(learner, x, held, owner, shuffles, report)
        plain.append(centre + scale * before)
        shuffled.append(centre + scale * after)
    return np.array(plain), np.array(shuffled)


def predict_shuffled(
    learner: Learner,
    x: Floats,
    rows: Integers,
    owner: Integers,
    shuffles: Shuffles,
    report: Callable[[float], None],
) -> tuple[Floats, Floats]:
    """The predictions for `rows` of x: plain, and by shuffle, repeat and row.

    Only what a shuffle changes is predicted again. The versions of a row follow each other, since
    trees are much quicker on rows that take the same path.
    """
    x, owner = np.ascontiguousarray(x[:, learner.columns]), owner[learner.columns]
    count, repeats = len(shuffles.source), shuffles.donors.shape[1]
    shared = np.flatnonzero(shuffles.own[owner] != shuffles.joint[owner])
    shuffle = np.append(shuffles.joint[owner], shuffles.own[owner[shared]])
    column = np.append(np.arange(len(owner)), shared)
    plain = learner.predict(x[rows])
    shuffled = np.repeat(plain, count * repeats)
    size = max(1, MAX_BATCH_CELLS // (repeats * len(column) * len(owner) or 1))
    for start in range(0, len(rows), size):
        batch = rows[start : start + size]
        values = x[shuffles.donors[:, :, batch][shuffles.source[shuffle]], column[:, None, None]]
        k, repeat, i = np.nonzero(values != x[batch, column[:, None, None]])
        places = ((start + i) * count + shuffle[k]) * repeats + repeat
        places, version = np.unique(places, return_inverse=True)
        versions = x[rows[places // (count * repeats)]]
        versions[version, column[k]] = values[k, repeat, i]
        if len(places):
            shuffled[places] = learner.predict(versions)
        report(len(batch) / len(rows))
    return plain, shuffled.reshape(-1, count, repeats).transpose(1, 2, 0)
