"""Compiled Newton steps, for methods that refit many neighbouring models.

Data come as `signed` rows: a row per term and a column per patient, negated for non-events. A
patient's margin, coefficients × column, is then the log odds of their own class.
"""

import math

import numpy as np
from numba import njit

from pybridge.core.data import Floats
from pybridge.core.logistic import PROOF

# Patients per block: few enough to stay in the cache, and for a product of terms in [1, 2].
BLOCK = 256
_SERIES = tuple(1 / math.factorial(k) for k in range(12, -1, -1))
_ROUNDER = 1.5 * 2.0**52

kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "reassoc", "nsz"})


@njit(cache=True, error_model="numpy", fastmath={"contract"})
def _odds(margin: float) -> float:
    """exp(−|margin|) to rounding error. Loops cannot be vectorised around the C library's."""
    power = max(-abs(margin), -700.0)
    rounded = power * 1.4426950408889634 + _ROUNDER
    whole = rounded - _ROUNDER
    rest = power - whole * 0.6931471803691238 - whole * 1.9082149292705877e-10
    value = 0.0
    for term in _SERIES:
        value = value * rest + term
    return value * np.int64((np.float64(rounded).view(np.int64) + 1023) << 52).view(np.float64)


@kernel
def to_misses(margins: Floats) -> None:
    """Replace each margin by the probability of the other class."""
    for i in range(len(margins)):
        odds = _odds(margins[i])
        margins[i] = (odds if margins[i] > 0 else 1.0) / (1.0 + odds)


@kernel
def deviance_of(margins: Floats, limit: float) -> float:
    """The deviance, with margins held within ±`limit`."""
    total = 0.0
    for first in range(0, len(margins), BLOCK):
        block, product = margins[first : first + BLOCK], 1.0
        for i in range(len(block)):
            margin = min(max(block[i], -limit), limit)
            product *= 1.0 + _odds(margin)
            total += max(-margin, 0.0)
        total += math.log(product)
    return 2 * total


@kernel
def deviances_of(margins: Floats, limit: float) -> Floats:
    """`deviance_of` each row."""
    deviances = np.empty(len(margins))
    for row in range(len(margins)):
        deviances[row] = deviance_of(margins[row], limit)
    return deviances


@kernel
def factorize(matrix: Floats) -> None:
    """Overwrite the upper triangle with U, where UᵀU is the matrix; NaN if that is singular."""
    size = len(matrix)
    for j in range(size):
        row = matrix[j, j:]
        for k in range(j):
            above, factor = matrix[k, j:], matrix[k, j]
            for i in range(len(row)):
                row[i] -= factor * above[i]
        scale = 1.0 / np.sqrt(row[0])
        for i in range(len(row)):
            row[i] *= scale


@kernel
def solve(factor: Floats, vector: Floats) -> None:
    """Overwrite `vector` with the solution of the system that `factorize` has prepared."""
    size = len(vector)
    for j in range(size):
        value = vector[j] = vector[j] / factor[j, j]
        row, rest = factor[j, j + 1 :], vector[j + 1 :]
        for i in range(len(rest)):
            rest[i] -= value * row[i]
    for j in range(size - 1, -1, -1):
        value, row, rest = vector[j], factor[j, j + 1 :], vector[j + 1 :]
        for i in range(len(rest)):
            value -= row[i] * rest[i]
        vector[j] = value / factor[j, j]


@kernel
def _combine(signed: Floats, terms: np.ndarray, coef: Floats, first: int, out: Floats) -> None:
    out.fill(0.0)
    for j in range(len(terms)):
        values, factor = signed[terms[j], first : first + len(out)], coef[j]
        for i in range(len(out)):
            out[i] += factor * values[i]


@kernel
def _derivatives(
    signed: Floats, terms: np.ndarray, coef: Floats, score: Floats, information: Floats
) -> float:
    size, n = len(terms), signed.shape[1]
    space, scaled, part = np.empty(2 * BLOCK), np.zeros((size, BLOCK)), np.empty((size, size))
    score.fill(0.0)
    information.fill(0.0)
    deviance = 0.0
    for first in range(0, n, BLOCK):
        count = min(BLOCK, n - first)
        miss, root = space[:count], space[BLOCK : BLOCK + count]
        _combine(signed, terms, coef, first, miss)
        deviance += deviance_of(miss, np.inf)
        to_misses(miss)
        for i in range(count):
            root[i] = np.sqrt(miss[i] * (1.0 - miss[i]))
        if count < BLOCK:
            scaled.fill(0.0)
        for j in range(size):
            values, row, total = signed[terms[j], first : first + count], scaled[j], 0.0
            for i in range(count):
                row[i] = values[i] * root[i]
                total += values[i] * miss[i]
            score[j] += total
        np.dot(scaled, scaled.T, part)
        for j in range(size):
            for k in range(size):
                information[j, k] += part[j, k]
    return deviance


@kernel
def newton(signed: Floats, terms: np.ndarray, coef: Floats, information: Floats) -> float:
    """Improve `coef` in place to the estimate on these terms, and fill in its information.

    Returns the deviance; or NaN, unless plain steps lead to an estimate that provably exists.
    """
    size = len(terms)
    score, previous = np.empty(size), np.inf
    for _ in range(20):
        deviance = _derivatives(signed, terms, coef, score, information)
        factor, step, gain = information.copy(), score.copy(), 0.0
        factorize(factor)
        solve(factor, step)
        for j in range(size):
            coef[j] += step[j]
            gain += step[j] * score[j]
            if not factor[j, j] ** 2 > 1e-9 * information[j, j]:
                return np.nan
        if not deviance < previous + 1e-6:
            return np.nan
        if gain < 1e-9:
            change, unproved = np.empty(signed.shape[1]), 0
            _combine(signed, terms, step, 0, change)
            for i in range(len(change)):
                unproved += change[i] >= PROOF
            return np.nan if unproved else deviance - gain
        previous = deviance
    return np.nan
