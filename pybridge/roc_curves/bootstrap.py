"""The stratified bootstrap of ROC curves, a batch of resamples at a time.

The resamples are those of R's `set.seed(seed)` and `sample(replace = TRUE)`, drawn in pROC's order
(non-events, then events), so that intervals and tests equal pROC's exactly.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pybridge.core.jit import cached_jit
from pybridge.core.progress import track
from pybridge.core.types import Floats
from pybridge.roc_curves.scores import ByClass

_WORDS = 624
_BATCH_CELLS = 100_000  # A batch stays in the processor's cache.
_BATCH_DRAWS = 10_000_000  # Ctrl-C is noticed between batches.


def resample(
    samples: Sequence[ByClass],
    statistic: Callable[[Floats, Floats, Floats], Floats],
    n_boot: int,
    seed: int,
    *,
    corners_only: bool = False,
) -> list[Floats]:
    """For each score of each sample, `statistic(distinct, specificity, sensitivity)` of all its
    resampled curves, which run along the first axis. A sample's scores share their resamples.

    With `corners_only`, points in the middle of a straight stretch are dropped: areas need none.
    """
    ranked = [_ranks(sample, corners_only) for sample in samples]
    distinct = [values for of_sample, _ in ranked for values in of_sample]
    ranks = np.hstack([of_sample for _, of_sample in ranked])
    strata = [
        np.ones(len(rows)) if weights is None else weights
        for s in samples
        for rows, weights in (
            (s["controls"], s["control_weights"]),
            (s["cases"], s["case_weights"]),
        )
    ]
    bounds, weights = np.cumsum([0, *map(len, strata)]), np.concatenate(strata)
    n_scores, n_points = len(ranks), max(map(len, distinct)) + 1
    # The size is even because `one_best` breaks ties by whether a resample's number is odd.
    most = min(_BATCH_CELLS // (len(strata) * n_scores * n_points), _BATCH_DRAWS // ranks.size)
    batch = 2 * max(1, most // 2)
    shares = np.empty((len(strata), n_scores, min(batch, n_boot), n_points))
    state, position = _seeded_state(seed), _WORDS
    values: list[list[Floats]] = [[] for _ in distinct]
    for done in track(range(0, n_boot, batch), -(-n_boot // batch), "Resampling"):
        size = min(batch, n_boot - done)
        position = _draw_curves(state, position, bounds, ranks, weights, size, shares)
        for j, scores in enumerate(distinct):
            number, k = divmod(j, n_scores)
            curves = shares[2 * number : 2 * number + 2, k, :size, : len(scores) + 1]
            values[j].append(statistic(scores, *curves))
    return [np.concatenate(batches) for batches in values]


def _ranks(sample: ByClass, corners_only: bool) -> tuple[list[Floats], Any]:
    """Each score's distinct values, and each row's rank among them, from 1; non-events first."""
    n_controls = len(sample["controls"])
    all_distinct, all_ranks = [], []
    for score in np.vstack([sample["controls"], sample["cases"]]).T:
        distinct, ranks = np.unique(score, return_inverse=True)
        if corners_only:
            classes = np.zeros(len(distinct), dtype=np.int8)
            classes[ranks[:n_controls]] = 1
            classes[ranks[n_controls:]] += 2
            turns = (np.diff(classes, prepend=0) != 0) | (classes == 3)
            distinct, ranks = distinct[turns], (turns.cumsum() - 1)[ranks]
        all_distinct.append(distinct)
        all_ranks.append(ranks + 1)
    return all_distinct, np.array(all_ranks, dtype=np.uint32)


def _seeded_state(seed: int) -> Any:
    """R seeds the Mersenne Twister from a linear congruential generator, skipping 51 values."""
    powers = np.full(51 + _WORDS, 69069, dtype=np.uint32).cumprod(dtype=np.uint32)
    increments = powers.cumsum(dtype=np.uint32) - powers + np.uint32(1)
    return (powers * np.uint32(seed) + increments)[51:].copy()


@cached_jit(inline="always")
def _twist(high: Any, low: Any, far: Any) -> Any:
    mixed = (high & 0x80000000) | (low & 0x7FFFFFFF)
    return far ^ (mixed >> 1) ^ ((mixed & 1) * 0x9908B0DF)


@cached_jit()
def _advance(state: Any) -> None:
    """The next 624 words of MT19937 (Matsumoto and Nishimura 1998)."""
    for i in range(227):
        state[i] = _twist(state[i], state[i + 1], state[i + 397])
    for i in range(396):
        state[i + 227] = _twist(state[i + 227], state[i + 228], state[i])
    state[623] = _twist(state[623], state[0], state[396])


@cached_jit()
def _temper(state: Any, output: Any) -> None:
    """The top 16 bits of each output, which are all that R's `sample` uses."""
    for i in range(_WORDS):
        word = state[i] ^ (state[i] >> 11)
        word ^= (word << 7) & 0x9D2C5680
        output[i] = (word ^ ((word << 15) & 0xEFC60000)) >> 16


@cached_jit(error_model="numpy")
def _draw_curves(
    state: Any, position: int, bounds: Any, ranks: Any, weights: Floats, size: int, shares: Floats
) -> int:
    """Fill `shares` (stratum × score × resample × point); return the generator's position."""
    output = np.empty(_WORDS, np.uint32)
    _temper(state, output)
    picks = np.empty(len(weights), np.uint32)
    for draw in range(size):
        for stratum in range(len(bounds) - 1):
            start, end = bounds[stratum], bounds[stratum + 1]
            n, mask = end - start, 0
            while mask < n - 1:
                mask = 2 * mask + 1
            filled, value, is_long, is_whole = 0, 0, mask >= 0xFFFF, True
            while filled < n:  # Rejection sampling, from one 16-bit output or, if n is large, two.
                if position == _WORDS:
                    _advance(state)
                    _temper(state, output)
                    position = 0
                value = ((value << 16) | output[np.uint32(position)]) & mask
                position += 1
                is_whole ^= is_long
                picks[np.uint32(filled)] = value
                filled += is_whole & (value < n)
            for k in range(len(ranks)):
                curve, rank, weight = shares[stratum, k, draw], ranks[k, start:], weights[start:]
                for point in range(len(curve)):
                    curve[point] = 0.0
                for i in range(n):
                    curve[rank[picks[i]]] += weight[picks[i]]
                total = 0.0
                for point in range(len(curve)):
                    total += curve[point]
                    curve[point] = total
                origin = total * (stratum % 2)  # Sensitivity counts from the top.
                for point in range(len(curve)):
                    curve[point] = abs(origin - curve[point]) / total
    return position
