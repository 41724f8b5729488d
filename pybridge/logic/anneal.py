"""The compiled annealing loop.

numba renews its cache when this file changes, but not when scoring.py or moves.py does: after
editing those, delete __pycache__.
"""

import math
from typing import NamedTuple

import numpy as np

from pybridge.logic.compiled import helper, inlined, kernel, popcount
from pybridge.logic.layout import CLASSIFICATION, COUNT, Integers, Packed, Scratch, Words
from pybridge.logic.moves import (
    below,
    copy,
    delete_leaf,
    evaluate,
    find_open_leaf,
    grow,
    propose,
    split,
    uniform,
)
from pybridge.logic.scoring import (
    OPEN,
    PART,
    SURE,
    TRIAL,
    Focus,
    focus_on,
    measure,
    measure_all,
    residual,
    score,
)
from pybridge.logic.tree import AND, OR

# Turning to another tree costs a pass over the rows, so each gets this many moves in a row.
TURN = 24
# An open leaf is tried with up to this many predictors and their negations; the best is proposed.
BREADTH = 32
BRANCH_SHARE = 0.05
KICK_SHARE, KICK = 0.4, 3


class Chain(NamedTuple):
    """The state of one restart. A row of `trees` or `best` is a length, then that many tokens."""

    trees: Integers
    best: Integers
    saved: Integers
    trial: Integers  # The changed tree, and a row for the moves to work in.
    stack: Words
    others: Words
    stream: Words


def start_chain(data: Packed, n_trees: int, seed: int) -> Chain:
    width, n_words = 2 * data.max_leaves, data.bits.shape[1]
    return Chain(
        trees=np.zeros((n_trees, width), dtype=np.int64),
        best=np.zeros((n_trees, width), dtype=np.int64),
        saved=np.zeros((n_trees, width), dtype=np.int64),
        trial=np.zeros((2, width), dtype=np.int64),
        stack=np.zeros((data.max_leaves + 1, n_words), dtype=np.uint64),
        others=np.zeros((n_trees, n_words), dtype=np.uint64),
        stream=np.array([seed], dtype=np.uint64),
    )


@kernel
def anneal(
    data: Packed, room: Scratch, chain: Chain, hot: float, cold: float, iterations: int, tie: float
) -> tuple[float, int]:
    """Anneal from `chain.best`, and leave the best model met there. Return its penalised score
    and the number of models scored, which is what `iterations` counts.

    Each leaf costs `tie` more than its penalty, so that the shorter of equal models wins.
    """
    trees, trial, stream, n_trees = chain.trees, chain.trial[0], chain.stream, len(chain.trees)
    _copy_trees(chain.best, trees)
    leaf_cost, temperature = data.leaf_cost + tie, hot
    lowest = penalised = np.inf
    done, k = 0, below(stream, n_trees)
    while done == 0 or done < iterations:
        k = (k + 1) % n_trees
        tree, before = trees[k], penalised
        # Single moves seldom pass a leaf from one tree to another, or leave a deep valley. So
        # some turns start by taking leaves away, and are then accepted or rejected whole.
        is_kicked = done > 0 and uniform(stream) < KICK_SHARE
        if is_kicked:
            _copy_trees(trees, chain.saved)
            for _ in range(1 + below(stream, KICK)):
                loser = trees[below(stream, n_trees)]
                if loser[0]:
                    loser[0] = delete_leaf(loser[1:], loser[0], stream)
        focus, other_leaves = _turn_to(k, data, room, chain)
        copy(tree[1:], trial, tree[0])
        proposed, count = _score_trial(data, room, chain, focus, tree[0], np.int64(1), np.inf)
        length, limit = tree[0], np.inf
        for move in range(TURN + 1):
            done += count
            if proposed <= limit:
                tree[0] = length
                copy(trial, tree[1:], length)
                penalised = proposed + leaf_cost * (other_leaves + (length + 1) // 2)
                if penalised < lowest - tie / 2 and _have_mass(data, chain):
                    lowest = penalised
                    _copy_trees(trees, chain.best)
            if done >= iterations or move == TURN:
                break
            temperature = hot * (cold / hot) ** (done / iterations) if hot else 0.0
            length, tries = _move(data, room, chain, focus, tree, data.max_leaves - other_leaves)
            tries = min(tries, (iterations - done + 1) // 2)
            limit = _threshold(penalised, temperature, tie, stream)
            limit -= leaf_cost * (other_leaves + (length + 1) // 2)
            proposed, count = _score_trial(data, room, chain, focus, length, tries, limit)
        if is_kicked and penalised > _threshold(before, temperature, tie, stream):
            _copy_trees(chain.saved, trees)
            penalised = before
    return lowest, done


@helper
def _threshold(current: float, temperature: float, tie: float, stream: Words) -> float:
    """The worst score to accept, by Metropolis's rule. An infinite score is never accepted."""
    return min(current + tie / 4 - temperature * math.log(1 - uniform(stream)), 1e300)


@helper
def _copy_trees(source: Integers, target: Integers) -> None:
    for k in range(len(source)):
        copy(source[k], target[k], source[k, 0] + 1)


@helper
def _have_mass(data: Packed, chain: Chain) -> bool:
    """Whether all trees have the minimum mass, which one that lost leaves in a kick may not."""
    for k in range(len(chain.trees) if data.min_mass else 0):
        length, mass = chain.trees[k, 0], 0
        evaluate(chain.trees[k][1:], length, data.bits, np.False_, chain.stack)
        for word in range(data.bits.shape[1]):
            mass += popcount(chain.stack[0, word] & data.bits[-1, word])
        if length and min(mass, data.n_rows - mass) < data.min_mass:
            return False
    return True


@inlined
def _move(
    data: Packed, room: Scratch, chain: Chain, focus: Focus, tree: Integers, most: int
) -> tuple[int, int]:
    """Make the trial a changed `tree` of at most `most` leaves. Return its length, and how many
    predictors to try in its open leaf."""
    trial, length, stream = chain.trial[0], tree[0], chain.stream
    copy(tree[1:], trial, length)
    if most > 1 and uniform(stream) < BRANCH_SHARE:
        return _grow_branch(data, room, chain, focus, length, most), len(data.bits)
    can_grow = (length + 1) // 2 < most
    length = propose(trial, length, can_grow, data.only_operator, chain.trial[1], stream)
    return length, 1 + below(stream, min(BREADTH, len(data.bits)))


@helper
def _turn_to(k: int, data: Packed, room: Scratch, chain: Chain) -> tuple[Focus, int]:
    """The model without tree `k`, and its number of leaves."""
    count = leaves = 0
    for j in range(len(chain.trees)):
        length = chain.trees[j, 0]
        if j != k and length:
            evaluate(chain.trees[j][1:], length, data.bits, np.bool_(False), chain.stack)
            for word in range(chain.stack.shape[1]):
                chain.others[count, word] = chain.stack[0, word]
            count += 1
            leaves += (length + 1) // 2
    return focus_on(data, room, chain.others[:count]), leaves


@helper
def _open_up(data: Packed, room: Scratch, chain: Chain, focus: Focus, length: int) -> int:
    """Sum the rows where the trial tree holds for sure. If it has an open leaf, return its place,
    and leave the rows that it decides in `stack[1]`, summed too."""
    trial, stack = chain.trial[0], chain.stack
    hole = find_open_leaf(trial, length)
    evaluate(trial, length, data.bits, np.False_, stack)
    measure_all(data, room, focus, stack[0], np.int64(TRIAL if hole < 0 else SURE))
    if hole >= 0:
        evaluate(trial, length, data.bits, np.True_, stack[1:])
        sure, decided = stack[0], stack[1]
        for word in range(len(decided)):
            decided[word] &= ~sure[word]
        measure_all(data, room, focus, decided, np.int64(OPEN))
    return hole


@helper
def _score_trial(
    data: Packed, room: Scratch, chain: Chain, focus: Focus, length: int, tries: int, limit: float
) -> tuple[float, int]:
    """Score the trial tree, filling any open leaf with the best of `tries` predictors and their
    negations. Also return how many models that scored."""
    hole, sums = _open_up(data, room, chain, focus, length), room.sums
    if hole < 0:
        return score(data, room, focus, length > 0, limit), 1
    n_columns = len(data.bits) - 1
    column, tries = below(chain.stream, n_columns), min(tries, n_columns)
    lowest = np.inf
    for _ in range(tries):
        column = column + 1 if column + 1 < n_columns else 0
        predictor = data.bits[column]
        measure(data, room, focus, chain.stack[1], predictor, np.int64(PART), data.min_mass > 0)
        for negated in range(2):
            for i in range(focus.n_sums):
                part = sums[OPEN, i] - sums[PART, i] if negated else sums[PART, i]
                sums[TRIAL, i] = sums[SURE, i] + part
            value = score(data, room, focus, length > 0, min(limit, lowest))
            if value < lowest:
                lowest, chain.trial[0, hole] = value, 2 * column + negated
    return lowest, 2 * tries


@helper
def _grow_branch(
    data: Packed, room: Scratch, chain: Chain, focus: Focus, length: int, most: int
) -> int:
    """Give the trial tree a branch of several leaves, the last one open; return its length.

    A rule such as `a & b & c` can help when each part of it does harm, and then single steps never
    reach it. Its parts do go with the residuals, and that is how these leaves are chosen.
    """
    trial, stream, only = chain.trial[0], chain.stream, data.only_operator
    size = 2 + below(stream, min(most - 1, 4))
    while (length + 1) // 2 + size > most:
        length = delete_leaf(trial, length, stream)
    length = grow(trial, length, only, stream)
    operator = AND if uniform(stream) < 0.5 else OR
    if only or length > 1:
        operator = only if only else AND + OR - trial[find_open_leaf(trial, length) - 1]
    sign = 1.0 if data.family == CLASSIFICATION or uniform(stream) < 0.5 else -1.0
    n_columns = len(data.bits) - 1
    for _ in range(size - 1):
        hole = _open_up(data, room, chain, focus, length)
        rows = room.sums[OPEN, COUNT]
        mean = residual(data, room, focus, np.int64(OPEN)) / rows
        strongest, trial[hole] = 0.0, below(stream, 2 * n_columns)
        for column in range(n_columns):
            if uniform(stream) < 0.25:  # Or the same branch would be grown every time.
                continue
            measure(data, room, focus, chain.stack[1], data.bits[column], np.int64(PART), np.True_)
            ones = room.sums[PART, COUNT]
            excess = sign * (residual(data, room, focus, np.int64(PART)) - mean * ones)
            if 0 < ones < rows and excess**2 > strongest * ones * (rows - ones):
                strongest = excess**2 / (ones * (rows - ones))
                trial[hole] = 2 * column + (excess < 0)
        length = split(trial, length, hole, operator)
    return length
