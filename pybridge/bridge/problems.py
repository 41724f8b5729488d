"""The form of a seeded test problem. Each method package lists its own in `battery.py`."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pybridge.core.result import Result


@dataclass(frozen=True)
class Problem:
    """One row of `crosscheck --all`: a public function, and simulated inputs for it.

    `arguments(rng)` returns its keyword arguments, and should now and then draw awkward ones
    (ties, rare events, missing values, collinearity). `r_packages` are those that R will need.
    """

    name: str
    function: Callable[..., Result]
    arguments: Callable[[np.random.Generator], dict[str, Any]]
    r_packages: tuple[str, ...] = ()

    def draw(self, seed: int, number: int) -> dict[str, Any]:
        """The arguments of one problem of `crosscheck --all`, counting from 0."""
        return self.arguments(np.random.default_rng([seed, number, zlib.crc32(self.name.encode())]))
