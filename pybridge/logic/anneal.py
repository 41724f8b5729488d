"""The compiled annealing loop."""

import math
from typing import NamedTuple

import numpy as np

from pybridge.logic.compiled import helper, kernel
from pybridge.logic.layout import Integers, Packed, Scratch, Words
from pybridge.logic.moves import OPEN_LEAF, below, copy, evaluate, propose, uniform
from pybridge.logic.scoring import (
    OPEN,
    PART,
    SURE,
    TRIAL,
    Focus,
    focus_on,
    measure,
    measure_all,
    score,
)

# Turning to another tree costs a pass over the rows, so each gets this many moves in a row.
TURN = 24


class Chain(NamedTuple):
    """The state of one restart. A row of `trees` or `best` is a length, then that many tokens."""

    trees: Integers
    best: Integers
    trial: Integers  # The changed tree, and a row for the moves to work in.
    stack: Words
    others: Words
    stream: Words


def start_chain(data: Packed, n_trees: int, seed: int) -> Chain:
    width, n_words = 2 * data.max_leaves, data.bits.shape[1]
    return Chain(
        trees=np.zeros((n_trees, width), dtype=np.int64),
        best=np.zeros((n_trees, width), dtype=np.int64),
        trial=np.zeros((2, width), dtype=np.int64),
        stack=np.zeros((data.max_leaves + 1, n_words), dtype=np.uint64),
        others=np.zeros((n_trees, n_words), dtype=np.uint64),
        stream=np.array([seed], dtype=np.uint64),
    )


@kernel
def anneal(
    data: Packed,
    room: Scratch,
    chain: Chain,
    hot: float,
    cold: float,
    iterations: int,
    breadth: int,
    tie: float,
    thrift: float,
) -> tuple[float, int]:
    """Anneal from `chain.best`, and leave the best model met there. Return its penalised score
    and the number of models scored, which is what `iterations` counts.

    An open leaf is tried with up to `breadth` predictors and their negations, and the best is
    proposed. Each leaf costs `tie` more than its penalty, so the shorter of equal models wins.
    """
    trees, trial, n_trees = chain.trees, chain.trial[0], len(chain.trees)
    for k in range(n_trees):
        copy(chain.best[k], trees[k], trees.shape[1])
    leaf_cost = data.leaf_cost + tie
    lowest, done, k = np.inf, 0, 0
    while done == 0 or done < iterations:
        k = (k + 1) % n_trees
        tree = trees[k]
        focus, other_leaves = _turn_to(k, data, room, chain)
        copy(tree[1:], trial, tree[0])
        current, _ = _score_trial(data, room, chain, focus, tree[0], breadth, np.inf)
        if done == 0:
            lowest = current + leaf_cost * (other_leaves + (tree[0] + 1) // 2)
        done += 1
        for _ in range(TURN if n_trees > 1 else iterations):
            if done >= iterations:
                break
            temperature = hot * (cold / hot) ** (done / iterations) if hot else 0.0
            leaves = (tree[0] + 1) // 2
            copy(tree[1:], trial, tree[0])
            can_grow = other_leaves + leaves < data.max_leaves
            length = propose(
                trial, tree[0], can_grow, data.only_operator, chain.trial[1], chain.stream
            )
            new_leaves = (length + 1) // 2
            limit = current + (leaf_cost + thrift * temperature) * (leaves - new_leaves) + tie / 4
            limit -= temperature * math.log(1 - uniform(chain.stream))
            proposed, count = _score_trial(data, room, chain, focus, length, breadth, limit)
            done += count
            if proposed <= limit and proposed < np.inf:
                current, tree[0] = proposed, length
                copy(trial, tree[1:], length)
                penalised = current + leaf_cost * (other_leaves + new_leaves)
                if penalised < lowest - tie / 2:
                    lowest = penalised
                    for j in range(n_trees):
                        copy(trees[j], chain.best[j], trees[j, 0] + 1)
    return lowest, done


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
def _score_trial(
    data: Packed, room: Scratch, chain: Chain, focus: Focus, length: int, breadth: int, limit: float
) -> tuple[float, int]:
    """Score the trial tree, filling any open leaf; also return how many models that scored."""
    trial, stack, sums = chain.trial[0], chain.stack, room.sums
    hole = -1
    for node in range(length):
        if trial[node] == OPEN_LEAF:
            hole = node
    evaluate(trial, length, data.bits, np.bool_(False), stack)
    measure_all(data, room, focus, stack[0], np.int64(TRIAL if hole < 0 else SURE))
    if hole < 0:
        return score(data, room, focus, length > 0, limit), 1

    evaluate(trial, length, data.bits, np.bool_(True), stack[1:])
    decided = stack[1]
    for word in range(len(decided)):
        decided[word] &= ~stack[0, word]
    measure_all(data, room, focus, decided, np.int64(OPEN))
    n_columns = len(data.bits) - 1
    column, tries = below(chain.stream, n_columns), min(1 + below(chain.stream, breadth), n_columns)
    lowest = np.inf
    for _ in range(tries):
        column = column + 1 if column + 1 < n_columns else 0
        measure(data, room, focus, decided, data.bits[column], np.int64(PART))
        for negated in range(2):
            for i in range(focus.n_sums):
                part = sums[OPEN, i] - sums[PART, i] if negated else sums[PART, i]
                sums[TRIAL, i] = sums[SURE, i] + part
            value = score(data, room, focus, length > 0, min(limit, lowest))
            if value < lowest:
                lowest, trial[hole] = value, 2 * column + negated
    return lowest, 2 * tries
