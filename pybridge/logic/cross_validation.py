"""The folds of a cross-validated logic regression, and the choice of its size."""

from typing import Any

import numpy as np
import pandas as pd

from pybridge.core.errors import EstimationError, InputError
from pybridge.core.tables import vectors
from pybridge.core.types import Integers
from pybridge.logic.prepare import Prepared, require_estimable, row_labels
from pybridge.sample.folds import draw_folds, labelled_folds
from pybridge.sample.patients import refuse_repeated_patients


def read_folds(folds: Any, X: Any, problem: Prepared) -> Integers:
    """The fold of each complete row. The model must be estimable without any one fold."""
    y, settings = problem.sample.y, problem.settings
    if np.ndim(folds) == 0:
        refuse_repeated_patients(problem.frame, problem.kept)
        strata = None if settings.family == "linear" else y
        fold = draw_folds(len(y), folds, np.random.default_rng(settings.seed), strata)
    else:
        labels = vectors({"X": row_labels(X, problem.rows.total), "folds": folds})[1]
        refuse_repeated_patients(problem.frame, problem.kept, labels)
        fold = labelled_folds(np.asarray(labels)[problem.kept])[0]
    for number in range(fold.max() + 1):
        try:
            require_estimable(problem.sample.take(fold != number), problem.columns, settings)
        except (EstimationError, InputError) as error:
            raise EstimationError(f"Without fold {number + 1}: {error}") from None
    return fold


def compare_sizes(training: Any, held_out: Any, fold_weights: Any) -> pd.DataFrame:
    """The one-standard-error rule. Inputs have a row per fold and a column per size, in order."""
    loss = held_out.sum(axis=0) / fold_weights.sum()
    # Sizes share their folds, so the uncertainty that matters is that of their differences.
    excess = held_out - held_out[:, [loss.argmin()]]
    deviations = excess - np.outer(fold_weights, loss - loss.min())
    se = deviations.std(axis=0, ddof=1) * np.sqrt(len(held_out)) / fold_weights.sum()
    is_near = loss <= loss.min() + se + 1e-10 * loss.max()
    table = {"training_score": training.mean(axis=0), "held_out_loss": loss, "se_from_best": se}
    return pd.DataFrame(table).assign(chosen=np.arange(len(loss)) == is_near.argmax())
