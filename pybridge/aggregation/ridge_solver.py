"""Compiled ridge fits along a path, for all folds at once, so that each pass is a matrix product.

`blocks` holds signed rows (see `compiled`) in blocks of patients, each block from the one fold that
`fold_of` names, padded with zeros. Fit f leaves out fold f, and the last fit leaves out none.
"""

import math

import numpy as np

from pybridge.aggregation.compiled import deviance_of, factorize, kernel, solve, to_misses
from pybridge.core.data import Floats

# Each fit starts on the polynomial through this many earlier ones.
ORDER = 5


@kernel
def _scores(blocks: Floats, fold_of: np.ndarray, coef: Floats, scores: Floats) -> None:
    miss, part = np.empty((len(coef), blocks.shape[2])), np.empty_like(scores)
    total, added = scores.reshape(-1), part.reshape(-1)
    total.fill(0.0)
    for b in range(len(blocks)):
        np.dot(coef, blocks[b], miss)
        to_misses(miss.reshape(-1))
        if fold_of[b] < len(coef) - 1:
            miss[fold_of[b]].fill(0.0)
        np.dot(miss, blocks[b].T, part)
        for i in range(len(total)):
            total[i] += added[i]


@kernel
def _informations(blocks: Floats, fold_of: np.ndarray, coef: Floats, out: Floats) -> None:
    """Each fit's information, all with the weights at the one row of `coef`."""
    size, length = blocks.shape[1:]
    miss, scaled, part = np.empty((1, length)), np.empty((size, length)), np.empty((size, size))
    flat, added = out.reshape(len(out), -1), part.reshape(-1)
    flat.fill(0.0)
    weight, total = miss[0], flat[-1]
    for b in range(len(blocks)):
        np.dot(coef, blocks[b], miss)
        to_misses(weight)
        for j in range(size):
            values, row = blocks[b, j], scaled[j]
            for i in range(length):
                row[i] = values[i] * weight[i] * (1.0 - weight[i])
        np.dot(scaled, blocks[b].T, part)
        for i in range(len(total)):
            total[i] += added[i]
        if fold_of[b] < len(out) - 1:
            own = flat[fold_of[b]]
            for i in range(len(total)):
                own[i] += added[i]
    for f in range(len(out) - 1):
        own = flat[f]
        for i in range(len(total)):
            own[i] = total[i] - own[i]


@kernel
def _prepare(information: Floats, penalty: Floats, factor: Floats) -> None:
    for j in range(len(penalty)):
        for k in range(len(penalty)):
            factor[j, k] = information[j, k]
        factor[j, j] += penalty[j]
    factorize(factor)


@kernel
def _step(factor: Floats, score: Floats, penalty: Floats, coef: Floats, step: Floats) -> float:
    for j in range(len(step)):
        step[j] = score[j] - penalty[j] * coef[j]
    solve(factor, step)
    total = 0.0
    for j in range(len(step)):
        total += step[j] ** 2
    return math.sqrt(total)


@kernel
def converge(
    blocks: Floats, fold_of: np.ndarray, penalty: Floats, coef: Floats, tolerance: float
) -> bool:
    """Improve `coef` (fits × terms) in place until no step is longer than `tolerance`.

    The folds borrow the weights of the last fit, which are close to their own. A fit whose steps
    then shrink slowly gets its own.
    """
    fits, size = coef.shape
    informations, factors = np.empty((fits, size, size)), np.empty((fits, size, size))
    scores, step, previous = np.empty((fits, size)), np.empty(size), np.full(fits, np.inf)
    _informations(blocks, fold_of, coef[fits - 1 :], informations)
    for f in range(fits):
        _prepare(informations[f], penalty[f], factors[f])
    for _ in range(100):
        _scores(blocks, fold_of, coef, scores)
        unsettled = 0
        for f in range(fits):
            if previous[f] < tolerance:
                continue
            length = _step(factors[f], scores[f], penalty[f], coef[f], step)
            if length > max(tolerance, 0.4 * previous[f]):
                _informations(blocks, fold_of, coef[f : f + 1], informations)
                _prepare(informations[f], penalty[f], factors[f])
                length = _step(factors[f], scores[f], penalty[f], coef[f], step)
            for j in range(size):
                coef[f, j] += step[j] / max(length, 1.0)
            previous[f] = length
            unsettled += not length < tolerance
        if not unsettled:
            return True
    return False


@kernel
def follow(
    blocks: Floats, fold_of: np.ndarray, penalties: Floats, coefs: Floats, deviances: Floats
) -> bool:
    """Fill in `coefs` (nodes × fits × terms) and `deviances` (padding included) for `penalties`
    that fall by a constant factor from node to node. `coefs[0]` holds the first start."""
    margins = np.empty((coefs.shape[1], blocks.shape[2]))
    flat = coefs.reshape(len(coefs), -1)
    for node in range(len(coefs)):
        order, factor = min(node, ORDER), -1.0
        for back in range(1, order + 1):
            factor *= -(order - back + 1) / back
            for i in range(flat.shape[1]):
                flat[node, i] += factor * flat[node - back, i]
        if not converge(blocks, fold_of, penalties[node], coefs[node], 1e-6):
            return False
        for b in range(len(blocks)):
            np.dot(coefs[node], blocks[b], margins)
            for f in range(len(margins)):
                if f != fold_of[b] or f == len(margins) - 1:
                    deviances[node, f] += deviance_of(margins[f], np.inf)
    return True
