"""Predictive mean matching: each missing value is taken from a row with a similar prediction."""

import numpy as np

from pybridge.core.types import Floats, Integers

MAX_NEIGHBOURS = 5
# A key is one integer, which sorts faster than floats with their order. From the highest bits
# down it holds the imputation, the rounded score, and a position that breaks ties.
_POSITION_BITS, _SCORE_BITS, _STEPS_PER_SD = 28, 28, 2**20
MAX_BATCH = 2 ** (63 - _POSITION_BITS - _SCORE_BITS)


def match_donors(
    scores: Floats, known: Integers, missing: Integers, rng: np.random.Generator
) -> Integers:
    """For each imputation and `missing` row, one of the `known` rows that are nearest in score.

    The donors are a bootstrap sample of the known rows. Without that the imputations would vary
    too little wherever scores are tied, as they are when every predictor is a category.
    """
    batch, n_known = len(scores), len(known)
    imputation = np.arange(batch)[:, None]
    rounded = (scores * _STEPS_PER_SD + 2 ** (_SCORE_BITS - 1)).clip(0, 2**_SCORE_BITS - 1)
    keys = (rounded.astype(np.int64) + (imputation << _SCORE_BITS)) << _POSITION_BITS
    pool = rng.integers(n_known, size=(batch, n_known), dtype=np.int32)
    donors = keys.take(known, axis=1).take(pool + imputation * n_known) + np.arange(n_known)
    donors.sort(axis=1)
    wanted = keys.take(missing, axis=1) + rng.integers(n_known, size=(batch, len(missing)))
    order = wanted.ravel().argsort()  # A search for keys in order stays in the cache.
    places = np.empty(wanted.size, np.int64)
    places[order] = donors.ravel().searchsorted(wanted.take(order))
    places = places.reshape(wanted.shape)

    # The nearer of the k-th donor below and the k-th above, for a random k.
    skip = rng.integers(np.clip(n_known // 20, 2, MAX_NEIGHBOURS), size=wanted.shape)
    first, last = imputation * n_known, (imputation + 1) * n_known - 1
    below, above = places - 1 - skip, places + skip
    lower, upper = donors.take(below.clip(first, last)), donors.take(above.clip(first, last))
    is_lower = (above > last) | ((below >= first) & (wanted - lower < upper - wanted))
    return known.take(
        pool.take((np.where(is_lower, lower, upper) & (2**_POSITION_BITS - 1)) + first)
    )
