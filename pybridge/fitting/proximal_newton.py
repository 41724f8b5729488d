"""Following a path of penalties by proximal Newton steps, for several fits of any likelihood.

A fit minimises deviance/2 + Σ l1·|b| + Σ l2·b²/2. Each starts on the polynomial through the earlier
fits, and reuses their information for as long as its steps shrink quickly. The scores are carried
along the same polynomial, so that a first step can bend the path where a term enters or leaves.
"""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from pybridge.core.progress import track
from pybridge.core.types import Floats
from pybridge.fitting.active_set import minimise
from pybridge.fitting.trainings import Trainings

# The l1 of a coefficient that is held at 0.
HELD = 1e200
# The information covers only the members: the terms whose score has come this near to l1.
NEAR, MIN_MEMBERS = 0.9, 40
MAX_STEPS, MAX_WHOLE_STEPS = 1000, 15
# A step that is more than this share of the last one calls for fresh information.
SLOW = 0.3
# Fresh information is worth its price once this many steps have been spent. The lasso needs two
# a node in any case, and those do not count.
PRICE = 9


class ProximalNewton:
    """`lambdas` are by node and fit, and fall by a constant factor. `factors` turn them into l1 and
    l2, by fit and term. A node holds l1, l2, the coefficients, the scores and the signs."""

    def __init__(
        self, trainings: Trainings, lambdas: Floats, factors: Floats, start: Floats
    ) -> None:
        self.trainings, self.lambdas, self.factors = trainings, lambdas[..., None], factors
        self.nodes = np.empty((len(lambdas), 5, *start.shape))
        self.coefs, self.deviances = self.nodes[:, 2], np.zeros((len(lambdas), len(start)))
        self.nodes[0, 2:] = start, 0 * start, np.sign(start) * (factors[0] > 0)
        self.has_kinks, self.has_l2 = (bool(((f > 0) & (f < HELD)).any()) for f in factors)
        # With few patients for each term, the fits have too little in common to share the work.
        self.shares = len(start) > 1 and trainings.rows.shape[-1] > 4 * start.shape[1]
        self.counts, self.lengths = np.empty((len(start), 2), np.int64), np.empty(len(start))
        # `minimise` describes the arrays. `is_member` is None if all terms are members.
        self.arrays: tuple[np.ndarray, ...] = ()
        self.is_member: Floats | None = None

    def follow(
        self,
        order: int,
        tolerance: float,
        ratio: float = 1.0,
        is_over: Callable[[int], object] | None = None,
    ) -> int:
        """Solve the nodes until one fails or the path `is_over`, and return how many are solved.

        Each starts from the `order` before it, on a polynomial in log λ or, given the `ratio` of
        one penalty to the last, in λ. It has converged when its error is below the `tolerance`.
        """
        weights = _extrapolation(ratio, order)
        count, wasted = len(self.nodes), math.inf
        carried = self.nodes.reshape(count, 5, -1)[:, 2:4].reshape(count, -1)
        for k in track(range(count), count, "Fitting"):
            node = self.nodes[k]
            np.multiply(self.factors, self.lambdas[k], out=node[:2])
            if known := min(k, order):
                np.matmul(weights[known - 1], carried[k - known : k], out=carried[k])
                node[4] = self.nodes[k - 1, 4]
            if is_fresh := wasted >= PRICE:
                # The information will serve the next nodes too.
                self._inform(node, 2 * node[2] - self.coefs[max(k - 1, 0)])
                wasted = 0
            elif self.has_l2:
                self.counts[:, 1] = 0
            steps = self._converge(k, tolerance, is_fresh)
            if not steps:
                return k
            wasted += max(steps - 2, 0) if self.has_kinks else steps
            if is_over and k % 4 == 3 and is_over(k + 1):
                break
        return k + 1

    def _converge(self, k: int, tolerance: float, is_fresh: bool) -> int:
        """The number of steps that a node takes, or 0 if it fails."""
        node, deviances, lengths = self.nodes[k], self.deviances[k], self.lengths
        coefs, scores = node[2], node[3]
        lengths.fill(-1.0)
        if self.has_kinks and k:
            if minimise(node, *self.arrays, deviances, 0.0, 0.0)[1] == math.inf:
                self._inform(node, coefs)
                minimise(node, *self.arrays, deviances, 0.0, 0.0)
            lengths.fill(-1.0)
        if self.is_member is not None:
            coefs *= self.is_member
        is_hard = False
        taken: Floats | float = 1.0
        last: Floats | float = 0.0
        for number in range(1, MAX_STEPS):
            self.trainings.evaluate(coefs, lengths, scores, deviances, is_hard)
            stride = 0.04 * 0.96**number  # It falls, so that steps cannot overshoot for ever.
            before = coefs.copy() if number > MAX_WHOLE_STEPS else None
            longest, slowest = minimise(node, *self.arrays, deviances, stride, tolerance)
            if before is not None:
                # Whole steps can cycle, so a fit takes less of them each time that it turns back.
                step = coefs - before
                turns = np.sum(step * last, axis=1) < 0
                taken, last = np.where(turns, taken / 2, np.minimum(1.25 * taken, 1)), step
                coefs -= step * ((1 - taken) * (lengths > 0))[:, None]
            if longest == 0:
                return number if math.isfinite(deviances.sum()) else 0
            if not math.isfinite(longest):
                break
            if longest > 2 and number == 1 and k:  # The polynomial has carried on a jump.
                node[2:], lengths[:] = self.nodes[k - 1, 2:], -1.0
            if slowest > SLOW or longest > 1 or number % 10 == 0:
                # If even fresh shared information is slow, each fit needs its own.
                self.shares &= not ((is_fresh or is_hard) and slowest < math.inf)
                self._inform(node, coefs)
                lengths[lengths > 0], is_hard = -1.0, True
        return 0

    def _inform(self, node: Floats, coefs: Floats) -> None:
        """Choose the members, and take their information at `coefs`."""
        n_fits, size = coefs.shape
        members = np.arange(size)[None]
        if size > MIN_MEMBERS and self.has_kinks:
            need = np.abs(node[3]) / (node[0] + 1e-100)
            need[(node[2] != 0) | (node[4] != 0) | (node[0] == 0)] = np.inf
            need = need.max(axis=0, keepdims=True) if self.shares else need
            size = min(max((need > NEAR).sum(axis=1).max() // 8 * 8 + 8, MIN_MEMBERS), size)
            members = np.sort(np.argpartition(-need, size - 1)[:, :size])
        if self.has_kinks and not self.shares:
            # A term that leaves spoils the factor from its place on, so small ones come last.
            sizes = np.take_along_axis(np.abs(coefs), members, 1)
            members = np.take_along_axis(members, (-sizes).argsort(kind="stable"), 1)
        if not self.arrays or self.arrays[0].shape[-1] != size:
            square = np.empty((n_fits, 2, size, size))
            places = np.empty((n_fits, 2, size), np.uint64)
            self.arrays = square, places, self.counts, np.empty((6, size)), self.lengths
        matrices, orders = self.arrays[:2]
        orders[:, 0], self.counts[:] = members, (-1, 0)
        self.is_member = None
        if size < coefs.shape[1]:
            self.is_member = np.zeros(coefs.shape)
            np.put_along_axis(self.is_member, orders[:, 0], 1.0, axis=1)
        if self.shares:
            self.trainings.shared_informations(coefs[-1], members[0], matrices[:, 0])
        else:
            self.trainings.informations(coefs, orders[:, 0].astype(int), matrices[:, 0])


@cache
def _extrapolation(ratio: float, order: int) -> list[np.ndarray]:
    """The weights of the last 1, 2, … nodes in the next."""
    return [-np.poly(ratio ** np.arange(known))[:0:-1] for known in range(1, order + 1)]
