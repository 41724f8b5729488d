"""The candidate predictors of a new model."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from pybridge.core.errors import InputError, listing
from pybridge.core.tables import find_column, name_of
from pybridge.sample.folds import classes_of
from pybridge.sample.identifiers import identifiers_among
from pybridge.sample.sample import Sample

# No real predictor orders the times of events this well.
MAX_RANK_CORRELATION, MIN_EVENTS = 0.95, 20


def numbered(matrix: np.ndarray) -> pd.DataFrame:
    """An array as a table with the columns x1, x2, …"""
    return pd.DataFrame(matrix, columns=[f"x{j + 1}" for j in range(matrix.shape[1])])


def choose_predictors(
    frame: pd.DataFrame, predictors: Any, outcome: Any, folds: Any, roles: Sequence[Any] = ()
) -> tuple[list[str], list[Any]]:
    """The predictors, and the columns that the default leaves out as identifiers."""
    identifiers = []
    if predictors is None:
        named = [name for given in (outcome, folds) if (name := name_of(given, ""))]
        roles = [*roles, *(find_column(frame, name) for name in named)]
        others = [label for label in frame.columns.tolist() if label not in roles]
        identifiers = identifiers_among(frame, others)
        predictors = [label for label in others if label not in identifiers]
    names = [predictors] if isinstance(predictors, str) else [str(name) for name in predictors]
    if not names:
        raise InputError("There are no predictors. Name some, or give data with more columns.")
    return names, identifiers


def refuse_copies_of_outcome(sample: Sample) -> None:
    """A penalised fit would take the outcome's own column as a predictor without complaint."""
    sample.require_events()
    is_event = classes_of(sample.y)[0] == 1
    if is_event.all():
        return
    events, others = sample.x[is_event], sample.x[~is_event]
    copies = (np.ptp(events, axis=0) == 0) & (np.ptp(others, axis=0) == 0)
    if (copies := copies & (events[0] != others[0])).any():
        raise InputError(
            f"{listing(np.array(list(sample.columns))[copies].tolist())} is the outcome itself. "
            "Give the outcome by its name, or list the predictors."
        )


def refuse_copies_of_time(sample: Sample) -> None:
    """The follow-up in another unit, or rounded, would pass for a strong predictor."""
    events = sample.y[:, 1] == 1
    if events.sum() < MIN_EVENTS:
        return
    ranks = pd.DataFrame(np.column_stack([sample.x, sample.y[:, 0]])[events]).rank().to_numpy()
    ranks = ranks - ranks.mean(axis=0)
    lengths = np.linalg.norm(ranks, axis=0)
    is_copy = np.abs(ranks[:, -1] @ ranks) > MAX_RANK_CORRELATION * lengths * lengths[-1]
    if copies := list(compress(sample.columns, is_copy)):
        raise InputError(
            f"{listing(copies)} gives the outcome away: it puts the events in order, as a copy of "
            "the time would. List the predictors, with it only if it is truly known beforehand."
        )
