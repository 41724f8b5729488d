"""Several logistic fits at once, in compiled passes over blocks of patients.

Near the last exact pass, only the change in the scores is computed. That is small, so single
precision gives the scores to nine digits, in a third of the time.
"""

import math
from itertools import pairwise

import numpy as np
from numba import float32, int64, uint64

from pybridge.core.types import Floats, Integers, Mask
from pybridge.fitting.compiling import kernel
from pybridge.fitting.trainings import Trainings, products

# Patients per block: few enough to stay in the processor's fastest cache.
BLOCK = 128
# How far the coefficients, and any patient's log odds, may be from those of the exact pass.
MAX_MOVE, MAX_SHIFT = 0.005, 0.4
_EXP_SERIES = tuple(1 / math.factorial(k) for k in range(12, -1, -1))
_LOG_SERIES = tuple(2 / k for k in range(25, 0, -2))


class BinomialTrainings(Trainings):
    """`rows` are negated for events, so coefficients × rows are the log odds of the other class.
    Patients are sorted by the fit that leaves them out."""

    def __init__(self, rows: Floats, used: Mask, y: Floats, weights: Floats) -> None:
        (n_fits, n), size = used.shape, rows.shape[-2]
        shares, self.null = weights * used, np.zeros((n_fits, size))
        self.null[:, 0] = np.log(shares @ y / (shares @ (1 - y)))
        order = np.where(used.all(axis=0), n_fits, used.argmin(axis=0)).argsort(kind="stable")
        self.bounds = [0, *(n - used.sum(axis=1)).cumsum().tolist(), n]
        self.used, self.weights = used.take(order, axis=1), weights[order]
        self.rows = rows.take(order, axis=-1)
        self.rows *= 1.0 - 2.0 * y[order]
        width = -(-size // 4) * 4
        # For exact passes and the others: the blocks, a vector of each fit, and a row of space.
        self.arrays = [
            (
                _in_blocks(self.rows.reshape(-1, size, n), width, kind),
                _zeros(kind, n_fits, width),
                _zeros(kind, BLOCK),
            )
            for kind in (np.float64, np.float32)[:n_fits]
        ]
        self.shares = _in_blocks((self.weights * self.used)[None], n_fits, np.float64)[:, 0]
        self.risks = _zeros(np.float32, len(self.shares), 2, n_fits, BLOCK)
        # The coefficients, scores and deviance of each fit's last exact pass, and space for sums.
        self.exact = np.zeros((4, n_fits, width))
        self.exact[0] = np.inf
        longest = math.sqrt(np.einsum("...ji,...ji->...i", rows, rows).max())
        self.reach = min(MAX_MOVE, MAX_SHIFT / longest) if n_fits > 1 else 0.0

    def evaluate(
        self, coefs: Floats, live: Floats, scores: Floats, deviances: Floats, is_exact: bool = True
    ) -> None:
        given = coefs, live, scores, deviances, self.exact, self.risks, self.reach
        if is_exact or not (self.reach and _pass(*given, *self.arrays[1], None)):
            _pass(*given, *self.arrays[0], self.shares)

    def informations(self, coefs: Floats, members: Integers, out: Floats) -> None:
        roots = self._roots(products(coefs, self.rows)) * self.used
        for f, terms in enumerate(members):
            rows = (self.rows if self.rows.ndim == 2 else self.rows[f]).take(terms, axis=0)
            rows *= roots[f]
            np.dot(rows, rows.T, out=out[f])

    def shared_informations(self, coef: Floats, members: Integers, out: Floats) -> None:
        """All use the IRLS weights of `coef`, and each takes away its own held-out patients."""
        rows = self.rows if len(members) == len(coef) else self.rows[members]
        roots, parts = self._roots(coef @ self.rows), np.zeros((len(out) + 1, *out.shape[1:]))
        for part, (first, end) in zip(parts, pairwise(self.bounds), strict=True):
            if first < end:
                held = rows[:, first:end] * roots[first:end]
                np.dot(held, held.T, out=part)
        np.subtract(parts.sum(axis=0), parts[:-1], out=out)

    def _roots(self, etas: Floats) -> Floats:
        """The square roots of the IRLS weights."""
        half = np.exp(-0.5 * np.abs(etas))
        return half / (1 + half * half) * np.sqrt(self.weights)


def _zeros(kind: type, *shape: int) -> np.ndarray:
    """Zeros that start on a cache line, which NumPy does not promise."""
    space: np.ndarray = np.zeros(math.prod(shape) + 16, kind)
    skipped = -space.ctypes.data % 64 // space.itemsize
    return space[skipped : skipped - 16].reshape(shape)


def _in_blocks(matrices: Floats, width: int, kind: type) -> np.ndarray:
    """Matrices of terms × patients, as blocks × matrices × `width` × BLOCK, padded with zeros."""
    count, size, n = matrices.shape
    blocks, whole = _zeros(kind, -(-n // BLOCK), count, width, BLOCK), n // BLOCK
    split = matrices[..., : whole * BLOCK].reshape(count, size, whole, BLOCK)
    blocks[:whole, :, :size] = split.transpose(2, 0, 1, 3)
    blocks[whole:, :, :size, : n % BLOCK] = matrices[..., whole * BLOCK :]
    return blocks


@kernel
def _pass(
    coefs: Floats,
    live: Floats,
    scores: Floats,
    deviances: Floats,
    exact: Floats,
    risks: Floats,
    reach: float,
    blocks: Floats,
    vectors: Floats,
    row: Floats,
    shares: Floats | None,
) -> bool:
    """With each patient's `shares` in each fit, an exact pass, which keeps their `risks` q and IRLS
    weights. Without, a nearby one, or False if some fit is not within `reach` of its exact pass.

    A shift d in log odds changes q by q(1 − q)E/(1 + qE), where E = exp(d) − 1. Padé's
    approximation of E is exact to single precision within MAX_SHIFT. The exact exp and log are
    series too, as loops cannot be vectorised around the C library's.
    """
    for f in range(len(live)):
        if live[f] != 0:
            distance = deviances[f] = 0.0
            for j in range(coefs.shape[1]):
                move = coefs[f, j] - exact[0, f, j] if shares is None else coefs[f, j]
                vectors[f, j], exact[3, f, j] = move, 0.0
                distance += move * move
            if shares is None and not distance < reach * reach:
                return False
    for b in range(len(blocks)):
        for f in range(len(live)):
            if live[f] == 0:
                continue
            x = blocks[b, f if blocks.shape[1] > 1 else 0]
            for i in range(BLOCK):
                row[i] = 0
            for j in range(uint64(0), uint64(len(x)), uint64(4)):
                k, m, n = j + uint64(1), j + uint64(2), j + uint64(3)
                p, q, r, s = vectors[f, j], vectors[f, k], vectors[f, m], vectors[f, n]
                for i in range(BLOCK):
                    row[i] += p * x[j, i] + q * x[k, i] + r * x[m, i] + s * x[n, i]
            if shares is None:
                for i in range(BLOCK):
                    d = row[i]
                    odd, even = d * (float32(60) + d * d), float32(60) + float32(6) * d * d
                    even += (risks[b, 0, f, i] - float32(0.5)) * odd
                    row[i] = risks[b, 1, f, i] * odd / even
            else:
                total = 0.0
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
                deviances[f] += 2 * total
            for j in range(uint64(0), uint64(len(x)), uint64(4)):
                k, m, n = j + uint64(1), j + uint64(2), j + uint64(3)
                p = q = r = s = float32(0)
                for i in range(BLOCK):
                    p, q = p + row[i] * x[j, i], q + row[i] * x[k, i]
                    r, s = r + row[i] * x[m, i], s + row[i] * x[n, i]
                exact[3, f, j] -= p
                exact[3, f, k] -= q
                exact[3, f, m] -= r
                exact[3, f, n] -= s
    for f in range(len(live)):
        if live[f] != 0:
            for j in range(coefs.shape[1]):
                if shares is None:
                    scores[f, j] = exact[1, f, j] + exact[3, f, j]
                    deviances[f] -= (scores[f, j] + exact[1, f, j]) * vectors[f, j]
                else:
                    exact[0, f, j] = coefs[f, j]
                    exact[1, f, j] = scores[f, j] = exact[3, f, j]
            if shares is None:
                deviances[f] += exact[2, f, 0]
            else:
                exact[2, f, 0] = deviances[f]
    return True
