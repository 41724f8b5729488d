"""What a learner is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from pybridge.core.types import Floats, Integers


@dataclass(frozen=True, eq=False)
class Training:
    """One fold's training rows, and the patient (`unit`) of each. A measurement is standardised."""

    x: Floats
    y: Floats
    exposure: Floats
    family: str
    unit: Integers


class Learner(NamedTuple):
    """`predict` takes rows of only the `columns` that the fit uses, and gives their means."""

    columns: Integers
    predict: Callable[[Floats], Floats]
