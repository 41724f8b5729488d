"""Which covariates to shuffle, and with whose values, to measure their importance.

Shuffling one of two near copies understates both, as the other replaces it, and makes impossible
rows. So correlated covariates are shuffled together as a cluster. Each member is then shuffled
alone, among rows that are alike in the other members, to see what it adds.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pybridge.core.types import Floats, Integers

CORRELATED = 0.7
NEIGHBOURS = 8


@dataclass(frozen=True, eq=False)
class Shuffles:
    """Shuffle s gives its covariates, in row i, the values of row `donors[source[s], repeat, i]`.

    Each covariate takes part in the shuffle `joint` of its cluster and in its `own`; these are the
    same if it is alone in its cluster.
    """

    joint: Integers
    own: Integers
    source: Integers
    donors: Integers


def draw_shuffles(x: Floats, n_levels: Integers, rng: np.random.Generator) -> Shuffles:
    n, p = x.shape
    scores, owner = _scores(x, n_levels)
    joint = _clusters(scores, owner, p)
    repeats = int(np.clip(2000 // n, 1, 5))
    donors = [[rng.permutation(n) for _ in range(repeats)]]
    own, source = joint.copy(), [0] * (joint.max() + 1)
    for j in np.flatnonzero(np.bincount(joint)[joint] > 1):
        others = scores[:, (joint[owner] == joint[j]) & (owner != j)]
        # The ridge keeps a cluster with more members than rows from predicting each exactly.
        gram = others.T @ others + 0.01 * np.eye(others.shape[1])
        expected = others @ np.linalg.solve(gram, others.T @ scores[:, owner == j])
        own[j] = len(source)
        source.append(len(donors))
        donors.append([_among_neighbours(expected, rng) for _ in range(repeats)])
    return Shuffles(joint, own, np.array(source), np.array(donors))


def _scores(x: Floats, n_levels: Integers) -> tuple[Floats, Integers]:
    """Centred ranks, or a category's indicators, of unit length; and the covariate of each."""
    parts = [
        x[:, [j]] == np.arange(count) if count else pd.Series(x[:, j]).rank().to_numpy()[:, None]
        for j, count in enumerate(n_levels)
    ]
    scores = np.hstack(parts, dtype=float)
    scores = np.nan_to_num(scores - pd.DataFrame(scores).mean().to_numpy())
    scores /= np.maximum(np.linalg.norm(scores, axis=0), 1e-300)
    return scores, np.repeat(np.arange(len(parts)), np.maximum(n_levels, 1))


def _clusters(scores: Floats, owner: Integers, p: int) -> Integers:
    """Average-linkage clusters of the absolute rank correlations, numbered as they first appear."""
    from scipy.cluster import hierarchy

    if p == 1:
        return np.zeros(1, dtype=np.int64)
    first = np.searchsorted(owner, np.arange(p))
    correlation = np.abs(scores.T @ scores)
    correlation = np.maximum.reduceat(np.maximum.reduceat(correlation, first), first, axis=1)
    tree = hierarchy.average((1 - correlation[np.triu_indices(p, 1)]).clip(min=0))
    return pd.factorize(hierarchy.fcluster(tree, 1 - CORRELATED, "distance"))[0].astype(np.int64)


def _among_neighbours(expected: Floats, rng: np.random.Generator) -> Integers:
    """A permutation that moves each row only among the few with the nearest expected values."""
    n = len(expected)
    order = np.lexsort((rng.random(n), *expected.round(12).T))
    block = (np.arange(n) + rng.integers(NEIGHBOURS)) // NEIGHBOURS
    donors = np.empty(n, dtype=np.int64)
    donors[order] = order[np.argsort(block + rng.random(n))]
    return donors
