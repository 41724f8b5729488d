"""A list of terms, and how to compute them from a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pybridge.core.data import Floats, as_frame, column, find_column, missing_columns, numbers


@dataclass(frozen=True)
class Design:
    terms: tuple[str, ...]

    @classmethod
    def from_predictors(cls, data: Any, predictors: Sequence[str]) -> "Design":
        """The terms for these columns or term names, a category giving one term per level."""
        return cls(tuple(predictors))

    def lacking(self, data: Any) -> list[str]:
        """The terms that cannot be computed because the data lack a column."""
        frame = as_frame(data)
        return [term for term in self.terms if find_column(frame, term) is None]

    def variables(self, data: Any) -> list[Any]:
        """The labels of the columns of `data` that the terms read."""
        frame = as_frame(data)
        return [column(frame, term).name for term in self.terms]

    def subset(self, terms: Sequence[str]) -> "Design":
        return Design(tuple(terms))

    def columns(self, data: Any) -> dict[str, Floats]:
        """The values of each term, NaN where missing. Float columns are not copied."""
        frame = as_frame(data)
        if lacking := self.lacking(frame):
            raise missing_columns(frame, lacking)
        return {term: numbers(column(frame, term), term) for term in self.terms}

    def combine(self, data: Any, coef: Floats) -> Floats:
        """The sum of coefficient × term for every row."""
        frame = as_frame(data)
        total = np.zeros(len(frame))
        for values, b in zip(self.columns(frame).values(), coef, strict=True):
            total += b * values
        return total


def stack_columns(columns: Sequence[Floats], n_rows: int, keep: Any = slice(None)) -> Floats:
    """The kept rows of the columns as one column-major matrix with `n_rows` rows."""
    matrix = np.empty((n_rows, len(columns)), order="F")
    for j, values in enumerate(columns):
        matrix[:, j] = values[keep]
    return matrix
