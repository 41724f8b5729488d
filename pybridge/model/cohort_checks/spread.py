"""The range and moments of a column: enough to pass nearly every clean one at little cost."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pybridge.core.types import Floats

MAX_SAMPLE = 2000


def thinned(values: Floats) -> Floats:
    """Evenly spaced rows, at most MAX_SAMPLE of them."""
    return values if len(values) <= MAX_SAMPLE else values[:: -(-len(values) // MAX_SAMPLE)]


class Spread:
    """`low` and `high` are of all `values`. `ordered` is a sorted sample of `n` that are not
    missing, from which the rest comes."""

    __slots__ = ("high", "low", "mean", "n", "ordered", "sd", "values")

    def __init__(self, values: NDArray[Any]) -> None:
        self.values, ordered = values, thinned(values).astype(np.float64)
        ordered.sort()
        if len(ordered) and math.isnan(ordered[-1]):
            is_sparse = ordered.searchsorted(np.nan) < MAX_SAMPLE // 10 < len(values) // 10
            ordered = np.sort(thinned(values[~np.isnan(values)])) if is_sparse else ordered
            ordered = ordered[: ordered.searchsorted(np.nan)]
        self.ordered, self.n = ordered, len(ordered)
        self.low = self.high = self.mean = self.sd = math.nan
        if not self.n:
            return
        if len(values) > MAX_SAMPLE:
            self.low, self.high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
        else:
            self.low, self.high = ordered.item(0), ordered.item(-1)
        if max(-self.low, self.high) < 1e150:  # Else the squares overflow.
            self.mean = float(np.add.reduce(ordered)) / self.n
            variance = float(ordered.dot(ordered)) / self.n - self.mean**2
            self.sd = math.sqrt(max(variance, 0)) if self.low < self.high else 0.0

    def quantile(self, share: float) -> float:
        return self.ordered.item(int(share * self.n))

    @property
    def is_share(self) -> bool:
        return self.low >= 0 and self.high <= 1

    @property
    def is_measurement(self) -> bool:
        """Whether it may have a unit: it is neither 0/1, nor centred or standardised."""
        return self.low >= 0 and not (self.low in (0, 1) and self.high in (0, 1))
