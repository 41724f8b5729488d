"""The ordered covariate as numbers, and a step function along it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pybridge.core.errors import InputError, listing
from pybridge.core.levels import level_key
from pybridge.core.numbers import numbers
from pybridge.core.tables import as_frame, column, vectors
from pybridge.core.types import Floats


@dataclass(frozen=True)
class Axis:
    """A numeric covariate, or an ordered category whose `levels` stand at 0, 1, 2, …"""

    name: str
    levels: tuple[Any, ...] | None = None

    @classmethod
    def of(cls, x: Any, name: str, order: Sequence[Any] | None) -> "Axis":
        dtype = getattr(x, "dtype", None)
        if order is None and isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
            order = list(dtype.categories)
        if order is None:
            return cls(name)
        if isinstance(order, str | set) or len(set(order)) < len(order):
            raise InputError(f"order must list each level of {name!r} once, not be {order!r}.")
        return cls(name, tuple(order))

    def positions(self, x: Any) -> Floats:
        """Where each value stands; NaN for a missing one. `x` may be a table with the column."""
        if hasattr(x, "columns") or isinstance(x, dict):
            x = column(as_frame(x), self.name)
        x = vectors({self.name: [x] if np.isscalar(x) else x})[0]
        if self.levels is not None:
            return self._level_positions(x, self.levels)
        try:
            return numbers(x, self.name, infinite=True)
        except InputError as error:
            raise InputError(
                f"{error} For an ordered category, list its levels from first to last in order= "
                "(--order on the command line)."
            ) from None

    def _level_positions(self, x: Any, levels: tuple[Any, ...]) -> Floats:
        keys = [level_key(level) for level in levels]
        by_key = {key: float(j) for j, key in enumerate(keys) if keys.count(key) == 1}
        exact = {str(level): float(j) for j, level in enumerate(levels)}
        codes, found = pd.factorize(pd.Series(x))
        places = [exact.get(str(v), ({"": np.nan} | by_key).get(level_key(v))) for v in found]
        if None in places:
            unknown = places.index(None)
            raise InputError(
                f"{self.name!r} is {listing([found[unknown]])} in row "
                f"{int(np.argmax(codes == unknown)) + 1}, which is not among its ordered levels "
                f"({listing(levels)}). Add it to the order, or set it to missing."
            )
        return np.array([*places, np.nan])[codes]

    def values(self, positions: Floats) -> Any:
        """Positions as the user wrote them."""
        if self.levels is None:
            return positions
        return [None if np.isnan(p) else self.levels[int(p)] for p in positions]


def step_numbers(starts: Floats, x: Floats) -> NDArray[np.intp]:
    """The step, from 0, that holds each x. A step lasts until the next one starts."""
    return starts[1:].searchsorted(x, side="right")


def step_values(starts: Floats, heights: Floats, x: Floats) -> Floats:
    """The height of the step that holds each x; NaN where x is."""
    return np.where(np.isnan(x), np.nan, heights[step_numbers(starts, x)])
