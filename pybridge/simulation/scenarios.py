"""Scenarios S1 to S6 of Yoneoka, Omae, Henmi and Eguchi (2023), as arrays.

The paper gives the j-th variable the variance j (preset "paper"); the authors' script, which
covers S1 only, gives it the standard deviation j (preset "script").
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pybridge.core.errors import InputError
from pybridge.core.types import Floats, Mask
from pybridge.synthesis.studies import Studies, publish

CORRELATIONS = (-0.3, -0.1, 0.1, 0.3, 0.6)
# The SD of variable j is j to this power.
PRESETS = {"paper": 0.5, "script": 1.0}
PER_CLASS = 500


@dataclass(frozen=True)
class Scenario:
    """Variables are numbered from 1, as in the paper's Table 2."""

    case_means: tuple[float, ...]
    blocks: tuple[int, ...]
    within_block: float
    binary: tuple[int, ...]
    studies: tuple[tuple[int, ...], ...]

    @cached_property
    def reported(self) -> Mask:
        """Which study (column) uses which variable (row)."""
        variables = np.arange(1, len(self.case_means) + 1)
        return np.column_stack([np.isin(variables, study) for study in self.studies])


def _span(first: int, last: int) -> tuple[int, ...]:
    return tuple(range(first, last + 1))


_S1 = Scenario((1.0,) * 5 + (0.5,) * 5, (3, 3, 4), 0.5, (4, 9), (_span(1, 5), _span(6, 10)))
_S3 = replace(
    _S1,
    within_block=0.8,
    binary=(1,),
    studies=tuple(_span(1, 3) + _span(*own) for own in [(4, 5), (6, 7), (8, 10)]),
)
_S5 = Scenario(
    case_means=(2.0,) * 7 + (1.0,) * 7 + (0.5,) * 6,
    blocks=(7, 7, 6),
    within_block=0.8,
    binary=(1,),
    studies=tuple(
        _span(1, 5) + _span(*own)
        for own in [(6, 10), (7, 11), (9, 13), (11, 15), (13, 17), (15, 20)]
    ),
)
SCENARIOS = {
    "S1": _S1,
    "S2": replace(_S1, binary=(4, 5, 9, 10)),
    "S3": _S3,
    "S4": replace(_S3, binary=(1, 9)),
    "S5": _S5,
    "S6": replace(_S5, binary=(1, 9, 19)),
}


@dataclass(frozen=True, eq=False)
class Draw:
    """The current cohort (`y` is for scoring only), what the prior studies published, and their
    own patients as (x, y) with every variable, used or not."""

    x: Floats
    y: Floats
    studies: Studies
    samples: list[tuple[Floats, Floats]]


def covariance_root(scenario: str, correlation: float, preset: str = "paper") -> Floats:
    """The Cholesky factor of the variables' covariance within a class, before any is cut in two.

    It exists in every scenario at each of `CORRELATIONS`.
    """
    design = SCENARIOS[scenario]
    block = np.repeat(np.arange(len(design.blocks)), design.blocks)
    matrix = np.where(block[:, None] == block, design.within_block, float(correlation))
    np.fill_diagonal(matrix, 1.0)
    sd = np.arange(1.0, len(block) + 1) ** PRESETS[preset]
    try:
        return sd[:, None] * np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        raise InputError(
            f"No variables can have the correlation {correlation} between the blocks of {scenario}:"
            " the matrix is not positive definite. Every value from −0.3 to 0.6 is possible."
        ) from None


def draw(
    scenario: str, correlation: float, rng: np.random.Generator, preset: str = "paper"
) -> Draw:
    """One run: 500 controls and 500 cases for the current cohort and for each prior study.

    >>> draw("S3", 0.1, np.random.default_rng(0)).studies.slopes.shape
    (10, 3)
    """
    return next(draw_each(scenario, [correlation], rng, preset))


def draw_each(
    scenario: str, correlations: Sequence[float], rng: np.random.Generator, preset: str
) -> Iterator[Draw]:
    """A run for each correlation, all from the same normal draws."""
    design, y = SCENARIOS[scenario], np.repeat([0.0, 1.0], PER_CLASS)
    normal = rng.standard_normal((1 + len(design.studies), len(y), len(design.case_means)))
    normal = normal.mT.copy()  # A row per variable, which makes every later step quick.
    shift = np.outer(design.case_means, y)
    for correlation in correlations:
        x = covariance_root(scenario, correlation, preset) @ normal
        x += shift
        for variable in design.binary:
            x[:, variable - 1] = x[:, variable - 1] > 1
        samples = [(prior.T, y) for prior in x[1:]]
        yield Draw(x[0].T, y, publish(samples, design.reported), samples)
