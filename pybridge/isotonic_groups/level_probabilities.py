"""The probability that the isotonic fit to pure normal noise has 1, 2, … distinct values.

These are the mixing weights of the chi-bar-square and E-bar-square distributions.
"""

import numpy as np

from pybridge.core.types import Floats
from pybridge.isotonic_groups.pava import blocks_of_rows

MAX_INTEGRATED = 60
# More values than this have a probability below 1e-60, even among a billion equal weights.
MAX_VALUES = 150
GRID_STEP, BAND = 0.025, 8
BATCH_CELLS = 2**17


def draws_needed(weight: Floats) -> int:
    """How many null data sets to simulate; 0 where the probabilities can be computed."""
    if len(weight) <= MAX_INTEGRATED or _are_equal(weight):
        return 0
    return int(np.clip(5e6 // len(weight), 1000, 10_000))


def level_probabilities(weight: Floats, n_draws: int, seed: int) -> Floats:
    if n_draws:
        return simulated(weight, n_draws, np.random.default_rng(seed))
    return stirling(len(weight)) if _are_equal(weight) else integrated(weight)


def _are_equal(weight: Floats) -> bool:
    return bool(np.ptp(weight) <= 1e-12 * weight.max())


def stirling(n_levels: int) -> Floats:
    """For equal weights: the unsigned Stirling numbers of the first kind, over n factorial."""
    sizes = np.arange(1, n_levels + 1)
    probabilities = np.zeros(min(n_levels, MAX_VALUES))
    by_size = 1 / sizes
    for count in range(len(probabilities)):
        probabilities[count] = by_size[-1]
        by_size = np.concatenate([[0], np.cumsum(by_size[:-1])]) / sizes
    return probabilities


def integrated(weight: Floats) -> Floats:
    """For any weights, by integrating over the mean of the last block.

    A fit has given blocks if each alone would pool to one value and their means rise. These events
    are independent, and the probabilities of all the partitions of a run of levels sum to 1.
    """
    m, weight = len(weight), weight / weight.sum()
    # The means' standard deviations span orders of magnitude, so the grid widens outwards.
    half_width = np.ceil(np.arcsinh(8 / np.sqrt(weight.min())) / GRID_STEP)
    grid = np.arange(-half_width, half_width + 1) * GRID_STEP
    mean, width = np.sinh(grid), np.cosh(grid) * GRID_STEP

    # below[j, i, 0]: the probability that the fit to the levels from i up to j lies below each
    # mean. below[j, c, 1]: the same from the first level, with exactly c values.
    below = np.zeros((m + 1, m + 1, 2, len(grid)))
    below[np.arange(m + 1), np.arange(m + 1), 0] = below[0, 0, 1] = 1.0
    for j in range(1, m + 1):
        pooled = np.cumsum(weight[:j][::-1])[::-1, None]
        last = np.sqrt(pooled / (2 * np.pi)) * np.exp(-pooled * mean**2 / 2) * width
        last[:, [0, -1]] = 0.0  # They are eight standard deviations out.
        rising = (below[:j, :j, 0] @ last[..., None])[..., 0]
        last *= np.linalg.solve(rising.T, np.ones(j))[:, None]
        for i in range(0, j, BAND):  # In bands, as half of the table is 0.
            stop = min(i + BAND, j)
            band = _accumulate(np.einsum("hikg,hg->ikg", below[i:j, i:stop], last[i:]))
            below[j, i:stop, 0], below[j, i + 1 : stop + 1, 1] = band[:, 0], band[:, 1]
    return below[m, 1:, 1, -1].clip(min=0)


def _accumulate(mass: Floats) -> Floats:
    """The running integral of each row: the trapezoid rule with its first end correction.

    The rows start and end with 0, so that all can be corrected as one.
    """
    correction = np.correlate(mass.ravel(), [1 / 24, -1 / 2, -1 / 24], "same")
    return np.cumsum(mass, axis=-1) + correction.reshape(mass.shape)


def simulated(weight: Floats, n_draws: int, rng: np.random.Generator) -> Floats:
    m, counts = len(weight), []
    batch = max(1, BATCH_CELLS // m)
    for done in range(0, n_draws, batch):
        totals = rng.standard_normal((min(batch, n_draws - done), m)) * np.sqrt(weight)
        counts.append(np.bincount(blocks_of_rows(totals, weight, 1) // m))
    return np.bincount(np.concatenate(counts))[1:] / n_draws
