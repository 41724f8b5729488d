"""The maximum likelihood monotone partition with limits on the groups, by dynamic programming.

Without a minimum size the best groups are unions of the isotonic fit's blocks, so only those are
searched. With one, a cut may fall inside a block, and every level is a candidate.
"""

import numpy as np
from numpy.typing import NDArray

from pybridge.core.types import Floats
from pybridge.isotonic_groups.pava import Levels, Starts, explained, sums

MAX_CUTS = 600
# Each cut that a group covers outweighs any deviance, so that no best partition leaves a gap.
GAIN_PER_CUT = 2**50
ROWS_AT_ONCE = 40  # The runs from this many cuts fit in the processor's cache.
Complexes = NDArray[np.complex128]


def candidate_cuts(levels: Levels, blocks: Starts, min_size: float) -> tuple[Starts, bool]:
    """Where a group may start, and whether these are all the places that could be best."""
    cuts = np.arange(len(levels.x)) if min_size else blocks
    if len(cuts) <= MAX_CUTS:
        return cuts, True
    if not min_size:
        return _evenly_spaced(blocks, MAX_CUTS), False
    # Best cuts mostly lie on a block's edge, or as near to one as the minimum size allows.
    before = np.concatenate([[0], np.cumsum(levels.size)])
    edges = _evenly_spaced(blocks, MAX_CUTS // 6)
    at_edges = before[np.append(edges, len(cuts))]
    after = np.searchsorted(before, at_edges + min_size)
    ahead = np.searchsorted(before, at_edges - min_size, side="right") - 1
    chosen = np.concatenate([edges, after, ahead, _evenly_spaced(cuts, MAX_CUTS // 2)])
    return np.unique(chosen.clip(0, len(cuts) - 1)), False


def _evenly_spaced(cuts: Starts, count: int) -> Starts:
    return cuts if len(cuts) <= count else cuts[np.arange(count) * len(cuts) // count]


def best_partitions(
    levels: Levels, cuts: Starts, family: str, sign: int, min_size: float, max_groups: int
) -> list[Starts]:
    """The starts of the best partitions into at most 1, 2, … `max_groups` groups; the list ends
    early if more would not help. If that is 0, the one best partition into any number.
    """
    total, weight, size = (sums(v, cuts) for v in (levels.total, levels.weight, levels.size))
    common, largest = levels.mean, np.abs(total / weight).max()
    slack = np.inf if max_groups else 1e-6 * largest
    first, last, pooled = _possible_groups(sign * total + 1j * weight, size, min_size, slack)
    gain = explained(sign * pooled.real, pooled.imag, common, family)
    # Whole numbers add exactly, so that rounding does not choose among equally good partitions.
    unit = 1e-12 * max(explained(total, weight, common, family).sum(), gain.max()) or 1.0
    gain = np.rint(gain / unit).astype(np.int64) + (last - first + 1) * GAIN_PER_CUT

    # The groups are put in order of their last cut, and then of their means. A group may follow any
    # of the `n_before` first: they have lower means, or else leave a gap.
    count, mean = len(gain), pooled.real / pooled.imag
    order = mean.argsort()
    n_lower = mean[order].searchsorted(mean[order] - 1e-12 * largest)
    keys = np.sort(last[order] * count + np.arange(count))
    rank = keys % count
    first, gain = first[order[rank]], gain[order[rank]]
    n_before = keys.searchsorted((first - 1) * count + n_lower[rank])

    # ending[g][i] is the greatest gain of at most g + 1 groups that end with group i, and
    # best[g][i] the greatest among the i first.
    ending, best = list[Starts](), [np.zeros(count + 1, dtype=np.int64)]
    while len(ending) < (max_groups or len(cuts)):
        ending.append(best[-1][n_before] + gain)
        best.append(best[0].copy())
        np.maximum.accumulate(ending[-1], out=best[-1][1:])
        if not np.count_nonzero(best[-1] != best[-2]):
            break
    del best[0]

    def trace(g: int) -> Starts:
        stop, starts = count, []
        while stop:
            most = best[g][stop]
            i = best[g].searchsorted(most) - 1
            if i + 1 < stop and len(ties := (ending[g][i:stop] == most).nonzero()[0]) > 1:
                i += ties[first[i + ties].argmin()]  # The longest of equally good groups.
            starts.append(first[i])
            stop, g = n_before[i], g - (max_groups > 0)
        return cuts.take(starts[::-1])

    if not max_groups:
        return [trace(len(best) - 1)]
    partitions = [cuts[:1]]
    for g in range(1, len(best)):
        partitions.append(trace(g) if best[g][-1] > best[g - 1][-1] else partitions[-1])
    return partitions


def _possible_groups(
    values: Complexes, size: Floats, min_size: float, slack: float
) -> tuple[Starts, Starts, Complexes]:
    """The first and last cut of each run that could be a group, and the sum of its `values`, which
    are total + weight·i so that one pass adds both. Differencing a cumsum would lose small weights.

    A run that can be split into two of the minimum size, with means that rise by over `slack`, is
    in no best partition, unless the number of groups is limited.
    """
    n, least = len(values), min_size * (1 - 1e-9)
    before = np.concatenate([[0], size.cumsum()])
    is_edge = (before >= least) & (before[-1] - before >= least)
    is_edge[0] = is_edge[-1] = True
    shortest = np.maximum(before.searchsorted(before[:-1] + least) - 1, np.arange(n))
    last_split = before.searchsorted(before[1:] - least, "right") - 2
    firsts, found = np.flatnonzero(is_edge[:-1]), []
    for k in range(0, len(firsts), ROWS_AT_ONCE):
        first, start = firsts[k : k + ROWS_AT_ONCE, None], firsts[k]
        last = np.arange(start, n)
        pooled = np.where(last >= first, values[start:], 0).cumsum(axis=1)
        possible = (last >= shortest[first]) & is_edge[start + 1 :]
        if slack < np.inf:
            mean = np.full((len(first), len(last) + 1), np.inf)
            np.divide(pooled.real, pooled.imag, out=mean[:, 1:], where=possible)
            lowest = np.fmin.accumulate(mean, axis=1)
            lowest = lowest.take(last_split[start:] - start + 1, axis=1, mode="clip")
            possible &= mean[:, 1:] <= lowest + slack
        row, column = np.divmod(possible.ravel().nonzero()[0], len(last))
        found.append((first[row, 0], start + column, pooled[row, column]))
    first, last, pooled = map(np.concatenate, zip(*found, strict=True))
    return first, last, pooled
