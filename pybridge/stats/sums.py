"""Sums along the last axis, which are most of the work on times to an event.

NumPy's cumsum waits for each addition before it starts the next. A product with a triangle of ones
sums a block of values at once, which on long arrays is several times faster.
"""

import numpy as np

from pybridge.core.types import Floats, Integers

_BLOCK, _MIN_BLOCKED = 16, 3000
_ONES = np.ones(_BLOCK)
_UPPER, _LOWER = np.triu(np.ones((_BLOCK, _BLOCK))), np.tril(np.ones((_BLOCK, _BLOCK)))


def running_sum(values: np.ndarray) -> Floats:
    """The sums of the first 0, 1, …, n finite values.

    >>> running_sum(np.array([1.0, 2, 4])).tolist()
    [0.0, 1.0, 3.0, 7.0]
    """
    *rows, n = values.shape
    if values.size < _MIN_BLOCKED or n < _BLOCK:
        total = np.zeros((*rows, n + 1))
        np.add.accumulate(values, -1, out=total[..., 1:])
        return total
    blocks = _in_blocks(values, 1)
    blocks[..., 0] += running_sum(blocks @ _ONES)[..., :-1]
    return (blocks @ _UPPER).reshape(*rows, -1)[..., : n + 1]


def remaining_sum(values: np.ndarray) -> Floats:
    """The sums of all but the first 0, 1, …, n finite values.

    >>> remaining_sum(np.array([1.0, 2, 4])).tolist()
    [7.0, 6.0, 4.0, 0.0]
    """
    *rows, n = values.shape
    if values.size < _MIN_BLOCKED or n < _BLOCK:
        total = np.zeros((*rows, n + 1))
        np.add.accumulate(values[..., ::-1], -1, out=total[..., -2::-1])
        return total
    blocks = _in_blocks(values, 0)
    blocks[..., -1] += remaining_sum(blocks @ _ONES)[..., 1:]
    return (blocks @ _LOWER).reshape(*rows, -1)[..., : n + 1]


def add_at(totals: Floats, places: Integers, values: Floats) -> None:
    """Add each value at its place, which may repeat. NumPy is quick at that only on one row."""
    for total, row in zip(totals, values, strict=True) if values.ndim > 1 else [(totals, values)]:
        np.add.at(total, places, row)


def _in_blocks(values: np.ndarray, start: int) -> Floats:
    """The values from place `start` on, among zeros."""
    *rows, n = values.shape
    padded = np.empty((*rows, (n // _BLOCK + 1) * _BLOCK))
    padded[..., :start], padded[..., start : start + n], padded[..., start + n :] = 0, values, 0
    return padded.reshape(*rows, -1, _BLOCK)
