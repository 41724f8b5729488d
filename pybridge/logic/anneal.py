"""The compiled annealing loop."""

import math

import numpy as np

from pybridge.logic.compiled import State, at, call, copy, keep_small
from pybridge.logic.lanes import LANES, as_bits, fill, first_bit, lane, numbered, where
from pybridge.logic.moves import cut, grow, pick_leaf, split, uniform
from pybridge.logic.scoring import COUNT
from pybridge.logic.sums import evaluate, sum_candidates, sum_rows
from pybridge.logic.tree import AND, OR

# Switching to another tree costs a pass over the rows, so each gets this many moves in a row.
MOVES_PER_TREE = 24
# An open leaf is tried with up to this many predictors and their negations; the best is proposed.
MAX_CANDIDATES = 32
BRANCH_SHARE = 0.05
PERTURB_SHARE, MAX_DELETED = 0.25, 3


def anneal(s: State) -> None:
    """Anneal from `s.best`, and leave the best model met there. Its penalised score is `s.lowest`,
    and `s.done` is the number of models scored, which is what `s.iterations` counts.

    Each leaf costs `s.tie` more than its penalty, so that the shorter of equal models wins.
    """
    keep_small()
    width, trial, leaf_cost = 2 * s.max_leaves, s.trial, s.leaf_cost + s.tie
    size = s.n_trees * width
    copy(s.best, s.trees, size)
    s.lowest = penalised = math.inf
    s.done, k = 0, int(uniform(s) * s.n_trees)
    while (s.done == 0 or s.done < s.iterations) and not s.stop[0]:
        k = k + 1 if k + 1 < s.n_trees else 0
        tree, before = at(s.trees, k * width), penalised
        temperature = s.hot * (s.cold / s.hot) ** (s.done / s.iterations) if s.hot else 0.0
        # Single moves seldom pass a leaf between trees or escape a deep local minimum. So some
        # sequences of moves start by deleting leaves, and are then accepted or rejected whole.
        is_perturbed = s.done > 0 and uniform(s) < PERTURB_SHARE
        if is_perturbed:
            copy(s.trees, s.saved, size)
            for _ in range(1 + int(uniform(s) * MAX_DELETED)):
                pruned = at(s.trees, int(uniform(s) * s.n_trees) * width)
                if pruned[0]:
                    cut(pruned, pick_leaf(s, pruned))
        other_leaves, have_mass, s.slot = 0, True, 0
        for j in range(s.n_trees - 1):
            other = at(s.trees, (j + (j >= k)) * width)
            other_leaves += (other[0] + 1) >> 1
            evaluate(s, other, at(s.masks, (1 + j) * s.n_blocks))
            if s.min_mass and other[0]:  # A tree that was perturbed may lack the minimum mass.
                sum_rows(s, at(s.masks, (1 + j) * s.n_blocks), s.sure)
                have_mass &= s.min_mass <= s.sure[COUNT] <= s.n_rows - s.min_mass
        call(s.fix, s)
        s.max_own_leaves, penalised = s.max_leaves - other_leaves, math.inf
        for move in range(MOVES_PER_TREE + 1):
            copy(tree, trial, tree[0] + 1)
            s.slot, s.tries = 0, s.n_columns
            if move and s.max_own_leaves > 1 and uniform(s) < BRANCH_SHARE:
                call(s.grow_branch, s)
            elif move:
                call(s.propose, s)
                choices = MAX_CANDIDATES if s.n_columns >= MAX_CANDIDATES else s.n_columns + 1
                s.tries = 1 + int(uniform(s) * choices)
            penalty = leaf_cost * (other_leaves + ((trial[0] + 1) >> 1))
            # The worst score to accept, by Metropolis's rule.
            limit = penalised + s.tie / 4 - temperature * math.log(1 - uniform(s)) - penalty
            s.limit = limit
            call(s.score_trial, s)
            if s.limit < limit:
                copy(trial, tree, trial[0] + 1)
                penalised = s.limit + penalty
                if penalised < s.lowest - s.tie / 2 and have_mass:
                    s.lowest = penalised
                    copy(s.trees, s.best, size)
            if s.done >= s.iterations or s.stop[0]:
                break
        if is_perturbed and penalised > before + s.tie / 4 - temperature * math.log(1 - uniform(s)):
            copy(s.saved, s.trees, size)
            penalised = before


def score_trial(s: State) -> None:
    """Lower `s.limit` to the trial's score, if that is below it. An open leaf is filled with the
    best of `s.tries` predictors and their negations."""
    keep_small()
    evaluate(s, s.trial, s.stack)
    sum_rows(s, s.stack, s.sure)
    if s.slot:
        sum_rows(s, s.open_rows, s.decided)
    column = int(uniform(s) * s.n_columns)
    tries = (s.tries if s.tries < s.n_columns else s.n_columns) if s.slot else 1
    while tries > 0 and not s.stop[0]:
        left = (s.iterations - s.done + 1) >> 1
        tries = left if s.slot and left < tries else tries
        s.done += 2 * (tries if tries < LANES else LANES) if s.slot else 1
        if s.slot:
            sum_candidates(s, column)
        for negated in range(2 if s.slot else 1):
            for term in range(s.first_term, s.n_terms):
                part = s.decided[term] - s.part[term] if negated else s.part[term]
                s.sums[term] = s.sure[term] + (part if s.slot else fill(0.0))
            is_wanted, mass = numbered() < tries, s.sums[COUNT]
            if s.min_mass and s.trial[0]:
                is_wanted &= (s.min_mass <= mass) & (mass <= s.n_rows - s.min_mass)
            s.scores[0] = where(is_wanted, 0.0, math.inf)
            call(s.score, s)
            scores = s.scores[0]
            while as_bits(scores < s.limit):
                i = first_bit(as_bits(scores < s.limit))
                s.limit = lane(scores, i)
                if s.slot:
                    s.trial[s.slot] = 2 * ((column + i) % s.n_columns) + negated
        tries -= LANES
        column += LANES if column + LANES < s.n_columns else LANES - s.n_columns


def grow_branch(s: State) -> None:
    """Give the trial a branch of several leaves, the last one open.

    A rule such as `a & b & c` can lower the score when each part of it raises it, and then single
    moves never reach it. Its parts do correlate with the residuals, so that chooses the leaves.
    """
    keep_small()
    trial, budget = s.trial, s.max_own_leaves
    size = 2 + int(uniform(s) * (budget - 1 if budget < 5 else 4))
    while ((trial[0] + 1) >> 1) + size > budget:
        cut(trial, pick_leaf(s, trial))
    grow(s)
    operator = AND + OR - trial[s.slot - 1] if trial[0] > 1 else AND if uniform(s) < 0.5 else OR
    first_term, s.first_term = s.first_term, 0
    sign = 1.0 if s.n_coefficients == 0 or uniform(s) < 0.5 else -1.0
    for _ in range(size - 1):
        evaluate(s, trial, s.stack)
        sum_rows(s, s.open_rows, s.decided)
        rows, strongest = s.decided[COUNT], 0.0
        trial[s.slot], column = int(uniform(s) * 2 * s.n_columns), np.int64(0)
        while column < s.n_columns and not s.stop[0]:
            sum_candidates(s, column)
            ones, excess = s.part[COUNT], fill(0.0)
            share = ones / rows
            for term in range(1, s.n_terms):
                excess += s.to_residual[term] * (s.part[term] - share * s.decided[term])
            spread = ones * (rows - ones)
            strength = where(spread > 0.0, excess * excess / spread, 0.0)
            for i in range(LANES):
                # Some are skipped, so that the branches vary.
                if lane(strength, i) > strongest and column + i < s.n_columns and uniform(s) > 0.25:
                    strongest = lane(strength, i)
                    trial[s.slot] = 2 * (column + i) + (sign * lane(excess, i) < 0)
            column += LANES
        split(s, s.slot, s.only_operator or operator)
    s.first_term = first_term
