"""Several logistic fits at once, in compiled passes over blocks of patients.

Near the last exact pass, only the change in the scores is computed. That is small, so single
precision gives the scores to nine digits, in a third of the time.
"""

import math
from itertools import pairwise

import numpy as np

from pybridge.core.types import Floats, Integers, Mask
from pybridge.fitting.binomial.family import Binomial
from pybridge.fitting.binomial.passes import BLOCK, exact_pass, nearby_pass
from pybridge.fitting.trainings import Trainings, products

# How far the coefficients, and any patient's log odds, may be from those of the exact pass.
MAX_MOVE, MAX_SHIFT = 0.005, 0.4
# With fewer terms × patients, nearby passes would save less than a millisecond a path.
MIN_NEARBY_CELLS = 3_000


class BinomialTrainings(Trainings[Binomial]):
    """`rows` are negated for events, so coefficients × rows are the log odds of the other class.
    Patients are sorted by the fit that leaves them out."""

    def __init__(self, rows: Floats, used: Mask, family: Binomial) -> None:
        y, weights = family.y, family.weighted(np.ones(len(family.y)))
        (n_fits, n), size = used.shape, rows.shape[-2]
        shares, self.null = weights * used, np.zeros((n_fits, size))
        self.null[:, 0] = np.log(shares @ y / (shares @ (1 - y)))
        order = np.where(used.all(axis=0), n_fits, used.argmin(axis=0)).argsort(kind="stable")
        self.bounds = [0, *(n - used.sum(axis=1)).cumsum().tolist(), n]
        self.used, self.weights = used.take(order, axis=1), weights[order]
        self.rows = rows.take(order, axis=-1)
        self.rows *= 1.0 - 2.0 * y[order]
        width, matrices = -(-size // 4) * 4, self.rows.reshape(-1, size, n)
        self.shares = _in_blocks((self.weights * self.used)[None], n_fits, np.float64)[:, 0]
        risks = _zeros(np.float32, len(self.shares), 2, n_fits, BLOCK)
        self.double = _in_blocks(matrices, width, np.float64), _zeros(np.float64, BLOCK), risks
        self.exact, self.single = np.zeros((4, n_fits, width)), None
        self.exact[0, :, 0] = np.inf
        if n_fits > 1 and size * n >= MIN_NEARBY_CELLS:
            longest = math.sqrt(np.einsum("...ji,...ji->...i", rows, rows).max())
            self.single = (
                *(_in_blocks(matrices, width, np.float32), _zeros(np.float32, BLOCK), risks),
                *(
                    self.exact,
                    _zeros(np.float32, n_fits, width),
                    min(MAX_MOVE, MAX_SHIFT / longest),
                ),
            )

    def evaluate(
        self, coefs: Floats, live: Floats, scores: Floats, deviances: Floats, is_exact: bool = True
    ) -> None:
        if (
            self.single
            and not is_exact
            and nearby_pass(live, *self.single, coefs, scores, deviances)
        ):
            return
        exact_pass(live, *self.double, self.shares, self.exact, coefs, scores, deviances)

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
