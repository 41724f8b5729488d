"""Each family's compiled scores of one changing tree, given the others.

They are LogicReg's (Ruczinski, Kooperberg and LeBlanc 2003), without the penalty. A `fix` function
prepares for the other trees, whose rows are in `s.masks`. A `score` function reads `s.sums`, and
adds each candidate's score to `s.scores`, which is infinite for those that are not wanted.
"""

import math
from typing import Any

from pybridge.logic.compiled import State, at, helper, keep_small
from pybridge.logic.lanes import as_bits, exp, fill, log, sqrt, where
from pybridge.logic.sums import sum_rows

# The terms that are summed. The first counts the rows. A linear model has one after WEIGHT for each
# covariate and other tree, and a logistic model has events and non-events for each cell.
COUNT, COST, RESPONSE, WEIGHT, EVENTS, NONEVENTS = 0, 1, 1, 2, 1, 2


def fix_classification(s: State) -> None:
    s.to_residual[COST] = -1.0


def score_classification(s: State) -> None:
    s.scores[0] += s.baseline + s.sums[COST]


def fix_linear(s: State) -> None:
    """Make each other tree orthogonal to the terms before it (Gram and Schmidt). A row of
    `s.factor` has the weights of the sums that give a product with one orthonormal term."""
    keep_small()
    size, first_tree = s.n_coefficients, s.n_coefficients + 1 - s.n_trees
    s.squares, s.df, s.to_residual[RESPONSE] = s.baseline, s.n_rows - first_tree, 1.0
    for i in range(size):
        row, spread, slope = at(s.factor, i * size), s.weight, 0.0
        s.to_residual[WEIGHT + i] = 0.0
        for j in range(size):
            row[j] = j == i
        if i >= first_tree:
            sum_rows(s, at(s.masks, (1 + i - first_tree) * s.n_blocks), s.sure)
            spread, slope = s.sure[WEIGHT], s.sure[RESPONSE]
            for k in range(i):
                slope += s.to_residual[WEIGHT + k] * s.sure[WEIGHT + k]
                earlier, product = at(s.factor, k * size), 0.0
                for j in range(k + 1):
                    product += earlier[j] * s.sure[WEIGHT + j]
                spread -= product * product
                for j in range(k + 1):
                    row[j] -= product * earlier[j]
            s.df -= spread > 1e-11 * s.weight
        scale = 1 / math.sqrt(spread) if spread > 1e-11 * s.weight else 0.0
        s.squares -= slope * slope * scale * scale
        for j in range(i + 1):
            row[j] *= scale
            s.to_residual[WEIGHT + j] -= slope * scale * row[j]


def score_linear(s: State) -> None:
    keep_small()
    squares, df, sums = fill(s.squares), s.df, at(s.sums, WEIGHT)
    if s.trial[0]:
        # The tree's sum of squares, and its product with the outcome, net of the other terms.
        spread, slope = sums[0], s.sums[RESPONSE]
        for i in range(s.n_coefficients):
            row, product = at(s.factor, i * s.n_coefficients), fill(0.0)
            for j in range(i + 1):
                product += row[j] * sums[j]
            spread -= product * product
            slope += s.to_residual[WEIGHT + i] * sums[i]
        squares = where(1e-11 * s.weight < spread, squares - slope * slope / spread, math.inf)
        df -= 1
    # Below this floor the sum of squares is rounding error, which must not choose the tree.
    floor = 1e-12 * s.baseline
    s.scores[0] += sqrt(where(floor < squares, squares, floor) * (1 / df if df > 0 else math.inf))


def fix_logistic(s: State) -> None:
    """A cell has the rows that agree on the covariates and on the other trees."""
    keep_small()
    n = s.n_blocks
    combined = at(s.masks, s.n_trees * n)
    for block in range(n):
        combined[block] = s.masks[block]
        count = 1
        for tree in range(1, s.n_trees):
            for k in range(count):
                rows = combined[k * n + block]
                combined[(count + k) * n + block] = rows & s.masks[tree * n + block]
                combined[k * n + block] = rows ^ combined[(count + k) * n + block]
            count *= 2
    sum_rows(s, s.masks, s.everywhere)
    for cell in range(s.n_terms >> 1):
        totals, weights = at(s.everywhere, 2 * cell), at(s.to_residual, 2 * cell)
        risk = totals[EVENTS] / (totals[EVENTS] + totals[NONEVENTS] + 1e-300)
        weights[EVENTS], weights[NONEVENTS] = 1 - risk, -risk


@helper
def _counts(s: State, half: int) -> tuple[Any, Any]:
    """Events and non-events in the part of a cell where the tree is false (even) or true (odd)."""
    sums, totals = at(s.sums, half & ~1), at(s.everywhere, half & ~1)
    events, nonevents = sums[EVENTS], sums[NONEVENTS]
    if not half & 1:
        events, nonevents = totals[EVENTS] - events, totals[NONEVENTS] - nonevents
    rounding = 1e-13 * (totals[EVENTS] + totals[NONEVENTS])
    return where(rounding < events, events, 0.0), where(rounding < nonevents, nonevents, 0.0)


@helper
def _saturated(s: State) -> Any:
    """The deviance with a risk of its own for each half of each cell."""
    keep_small()
    total = fill(0.0)
    for half in range(s.n_terms - 1):
        events, nonevents = _counts(s, half)
        share = 1.0 / (events + nonevents + 1e-300)
        total += events * log(events * share) + nonevents * log(nonevents * share)
    return -2.0 * total


def score_lone_tree(s: State) -> None:
    s.scores[0] += _saturated(s)


def score_logistic(s: State) -> None:
    """Newton's method on the cells, started from their empirical log odds. Under separation the
    deviance falls to its limit, so such trees are scored and not refused."""
    keep_small()
    # The saturated model bounds the deviance, and rules out most candidates.
    is_open = s.scores[0] + _saturated(s) <= s.limit
    size, lowest, row_weight = s.n_coefficients + 1, fill(math.inf), s.weight / s.n_rows
    beta, step, matrix = s.work, at(s.work, size), at(s.work, 2 * size)
    for iteration in range(30):
        if not as_bits(is_open):
            break
        for i in range(size if iteration else 0, size * (size + 2)):
            s.work[i] = fill(0.0)
        deviance = fill(0.0)
        for half in range(s.n_terms - 1):
            events, nonevents = _counts(s, half)
            weight, row = events + nonevents, at(s.design, half * size)
            if not as_bits(weight > 0.0):
                continue
            if iteration:
                eta = fill(0.0)
                for i in range(size):
                    eta += row[i] * beta[i]
                is_likely = eta > 0.0
                distance = where(is_likely, eta, 0.0 - eta)
                odds = exp(where(distance < 300.0, 0.0 - distance, -300.0))
                risk = where(is_likely, 1.0, odds) / (1.0 + odds)
                deviance += weight * log(1.0 + odds) + distance * where(
                    is_likely, nonevents, events
                )
                eta = fill(0.0)
            else:
                risk = (events + 0.25 * row_weight) / (weight + 0.5 * row_weight)
                eta = log(risk / (1.0 - risk))
            curvature = weight * risk * (1.0 - risk)
            for i in range(size):
                step[i] += row[i] * (curvature * eta + events - weight * risk)
                for j in range(i + 1):
                    matrix[i * size + j] += row[i] * row[j] * curvature
        # Gaussian elimination. The ridge keeps trees that repeat one another solvable.
        gain = fill(0.0)
        for i in range(size):
            pivot = matrix[i * size + i]
            pivot = 1.0 / (where(pivot > 0.0, pivot, 0.0) + 1e-14 * s.weight)
            for k in range(size - 1, i, -1):
                ratio = matrix[k * size + i] * pivot
                for j in range(i + 1, k + 1):
                    matrix[k * size + j] -= ratio * matrix[j * size + i]
                matrix[k * size + i] = ratio
                step[k] -= ratio * step[i]
            gain += step[i] * step[i] * pivot
            step[i] *= pivot
        for i in range(size - 1, -1, -1):
            beta[i] += step[i]
            for j in range(i):
                step[j] -= matrix[i * size + j] * step[i]
        if iteration:
            deviance *= 2.0
            lowest = where(deviance < lowest, deviance, lowest)
            # `gain` is what the step promises. Even under separation, only about twice it is left.
            is_open &= (1e-12 * s.weight < gain) & (deviance - 4.0 * gain <= s.limit)
    s.scores[0] += lowest
