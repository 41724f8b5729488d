"""Compiled passes over the patients, which give the scores and deviances of several logistic fits.

`blocks` are by block, fit (or one for all), term and patient, and are negated for events, so that
coefficients × terms are the log odds of the other class. The terms are padded to a multiple of 4.
`risks` are by block, kind, fit and patient: the risk q of the other class, and the IRLS weight.
`exact` keeps the coefficients, scores and deviance of each fit's last exact pass, and a sum.
Only the `live` fits are passed over, and `row` is space for one block.
"""

import math

import numpy as np

from pybridge.core.types import Floats
from pybridge.fitting.compiling import float32, inner, int64, kernel, uint64

# Patients per block: few enough to stay in the processor's fastest cache.
BLOCK = 128
# Loops cannot be vectorised around the C library's exp and log.
_EXP_SERIES = tuple(1 / math.factorial(k) for k in range(12, -1, -1))
_LOG_SERIES = tuple(2 / k for k in range(25, 0, -2))


@inner
def _combine(vector: Floats, block: Floats, row: Floats) -> None:
    """Set `row` to `vector @ block`."""
    for i in range(BLOCK):
        row[i] = 0
    for j in range(uint64(0), uint64(len(block)), uint64(4)):
        k, m, n = j + uint64(1), j + uint64(2), j + uint64(3)
        p, q, r, s = vector[j], vector[k], vector[m], vector[n]
        if p == 0 and q == 0 and r == 0 and s == 0:  # Most of a wide lasso's are.
            continue
        for i in range(BLOCK):
            row[i] += p * block[j, i] + q * block[k, i] + r * block[m, i] + s * block[n, i]


@inner
def _subtract_products(block: Floats, row: Floats, sums: Floats) -> None:
    """Take `block @ row` from `sums`."""
    for j in range(uint64(0), uint64(len(block)), uint64(4)):
        k, m, n = j + uint64(1), j + uint64(2), j + uint64(3)
        p = q = r = s = float32(0)
        for i in range(BLOCK):
            p, q = p + row[i] * block[j, i], q + row[i] * block[k, i]
            r, s = r + row[i] * block[m, i], s + row[i] * block[n, i]
        sums[j], sums[k], sums[m], sums[n] = sums[j] - p, sums[k] - q, sums[m] - r, sums[n] - s


@kernel
def exact_pass(
    live: Floats,
    blocks: Floats,
    row: Floats,
    risks: Floats,
    shares: Floats,
    exact: Floats,
    coefs: Floats,
    scores: Floats,
    deviances: Floats,
) -> None:
    """The scores and deviances at `coefs`, where each patient has `shares` in the fits."""
    for f in range(len(live)):
        for j in range(coefs.shape[1] if live[f] != 0 else 0):
            exact[0, f, j] = coefs[f, j]
            exact[1, f, j] = exact[2, f, j] = 0.0
    for b in range(len(blocks)):
        for f in range(len(live)):
            if live[f] != 0:
                block, total = blocks[b, f if blocks.shape[1] > 1 else 0], 0.0
                _combine(exact[0, f], block, row)
                for i in range(BLOCK):
                    eta, share = row[i], shares[b, f, i]
                    power = -abs(eta) if abs(eta) < 700 else -700.0
                    whole = int64(power * 1.4426950408889634 - 0.5)
                    rest, odds, series = power - whole * 0.6931471805599453, 0.0, 0.0
                    for term in _EXP_SERIES:
                        odds = odds * rest + term
                    odds *= np.int64((whole + 1023) << 52).view(np.float64)
                    inverse = 1.0 / ((1.0 + odds) * (2.0 + odds))
                    ratio, larger = odds * (1.0 + odds) * inverse, (2.0 + odds) * inverse
                    for term in _LOG_SERIES:
                        series = series * (ratio * ratio) + term
                    total += share * (series * ratio + (eta if eta > 0 else 0.0))
                    risk = larger if eta > 0 else odds * larger
                    risks[b, 0, f, i], risks[b, 1, f, i] = risk, share * odds * larger * larger
                    row[i] = share * risk
                _subtract_products(block, row, exact[1, f])
                deviances[f] = exact[2, f, 0] = exact[2, f, 0] + 2 * total
    for f in range(len(live)):
        for j in range(coefs.shape[1] if live[f] != 0 else 0):
            scores[f, j] = exact[1, f, j]


@kernel
def nearby_pass(
    live: Floats,
    blocks: Floats,
    row: Floats,
    risks: Floats,
    exact: Floats,
    moves: Floats,
    reach: float,
    coefs: Floats,
    scores: Floats,
    deviances: Floats,
) -> bool:
    """The scores and deviances at `coefs`, or False if one is not within `reach` of its exact pass.

    A shift d in log odds changes q by q(1 − q)E/(1 + qE), where E = exp(d) − 1. Padé's
    approximation of E is exact to single precision for shifts up to 0.4.
    """
    for f in range(len(live)):
        if live[f] != 0:
            distance = 0.0
            for j in range(coefs.shape[1]):
                moves[f, j] = move = coefs[f, j] - exact[0, f, j]
                exact[3, f, j] = exact[1, f, j]
                distance += move * move
            if not distance < reach * reach:
                return False
    for b in range(len(blocks)):
        for f in range(len(live)):
            if live[f] != 0:
                block = blocks[b, f if blocks.shape[1] > 1 else 0]
                _combine(moves[f], block, row)
                for i in range(BLOCK):
                    d = row[i]
                    odd, even = d * (float32(60) + d * d), float32(60) + float32(6) * d * d
                    even += (risks[b, 0, f, i] - float32(0.5)) * odd
                    row[i] = risks[b, 1, f, i] * odd / even
                _subtract_products(block, row, exact[3, f])
    for f in range(len(live)):
        if live[f] != 0:
            deviances[f] = exact[2, f, 0]
            for j in range(coefs.shape[1]):
                scores[f, j] = exact[3, f, j]
                deviances[f] -= (scores[f, j] + exact[1, f, j]) * moves[f, j]
    return True
