"""Chained equations on arrays. The R twin, r_reference/impute.R, calls mice."""

from collections.abc import Callable, Sequence

import numpy as np

from pybridge.core.blas import one_thread
from pybridge.core.progress import progress_bar
from pybridge.core.types import Floats, Integers, Mask
from pybridge.sample.imputation.matching import MAX_BATCH, match_donors
from pybridge.sample.imputation.regressions import Coefficients, Regression, Sums
from pybridge.stats.link import expit

# Imputations are drawn together while their predictors fit the processor's cache.
MAX_BATCH_CELLS = 130_000


def chained_equations(
    columns: Sequence[Floats],
    n_levels: Sequence[int],
    centre: Integers | None,
    m: int,
    iterations: int,
    seed: int,
) -> dict[str, np.ndarray]:
    """`donors` has a row for each missing value, column after column, and a column for each
    imputation. It gives the row of the data, from 0, whose value fills the gap.

    A column with `n_levels` above 0 is a category, whose codes from 0 all occur.
    """
    n, rng = len(columns[0]), np.random.default_rng(seed)
    order = np.arange(n) if centre is None else np.argsort(centre, kind="stable")
    starts = np.flatnonzero(np.diff([0] if centre is None else centre[order], prepend=-1))
    variables, width = [], 1
    for values, count in zip(columns, n_levels, strict=True):
        variables.append(_Variable(values if centre is None else values[order], count, width))
        width = variables[-1].block.stop
    z = np.ones((min(max(MAX_BATCH_CELLS // (width * n), 1), MAX_BATCH, m), width, n))
    for variable in variables:
        z[:, variable.block] = variable.predictors(slice(None))

    incomplete = [variable for variable in variables if len(variable.missing)]
    ends = np.cumsum([0, *(len(variable.missing) for variable in incomplete)])
    donors = np.empty((m, ends[-1]), np.int32)
    with one_thread(), progress_bar(m * iterations * len(incomplete), "Imputing") as advance:
        for first in range(0, m, len(z)):
            drawn = _run_chains(z[: m - first], incomplete, starts, iterations, rng, advance)
            for variable, start, end in zip(incomplete, ends, ends[1:], strict=False):
                as_given = slice(None) if centre is None else order[variable.missing].argsort()
                donors[first : first + len(z), start:end] = order[drawn[variable]][:, as_given]
    return {"donors": donors.T}


def default_iterations(columns: Sequence[Floats]) -> int:
    """A chain forgets its start the more slowly, the more is missing."""
    shares = sorted(share for values in columns if (share := np.isnan(values).mean()))
    if len(shares) < 2:
        return 1
    return 5 if shares[-1] <= 0.3 else 10 if shares[-1] <= 0.6 else 20


class _Variable:
    """One column, and its `block` among the predictors."""

    def __init__(self, values: Floats, n_levels: int, first: int) -> None:
        self.is_known = ~np.isnan(values)
        self.known, self.missing = np.flatnonzero(self.is_known), np.flatnonzero(~self.is_known)
        self.n_levels, seen = n_levels, values[self.known]
        self.block = slice(first, first + (n_levels - 1 if n_levels else 1))
        if not n_levels:
            size = np.abs(seen).max() or 1.0  # Squares of the values themselves may overflow.
            mean, sd = (seen / size).mean(), (seen / size).std()
            self.values = np.nan_to_num((values / size - mean) / (sd if sd > 1e-12 else np.inf))
            return
        _, examples, counts = np.unique(seen, return_index=True, return_counts=True)
        commonest_first = np.argsort(-counts, kind="stable")
        self.examples = self.known[examples[commonest_first]]
        self.shares = counts[commonest_first][1:] / len(seen)
        self.values = np.argsort(commonest_first)[np.nan_to_num(values).astype(int)]

    def predictors(self, rows: Integers | slice) -> Floats:
        """Indicators are scaled as if half the rows had each, so rare ones get no wider prior."""
        values = self.values[rows][..., None, :]
        if not self.n_levels:
            return values
        return 2 * ((values == np.arange(1, self.n_levels)[:, None]) - self.shares[:, None])


def _run_chains(
    z: Floats,
    incomplete: list[_Variable],
    starts: Integers,
    iterations: int,
    rng: np.random.Generator,
    advance: Callable[[float], object],
) -> dict[_Variable, Integers]:
    """The first round uses no variable that it has yet to fill, so it needs no starting values,
    and is already a proper draw if the pattern of missing values is monotone.

    A draw changes only the missing rows, so the sums over all rows are kept up to date from those.
    """
    is_filled = np.ones(z.shape[1], dtype=bool)
    for variable in incomplete:
        is_filled[variable.block] = False
    modes: dict[_Variable, dict[int, Coefficients]] = {variable: {} for variable in incomplete}
    donors, whole = {}, Sums.of(z, starts)
    for variable in sorted(incomplete, key=lambda each: len(each.missing)) * iterations:
        is_filled[variable.block] = False
        lacking, their_starts = z.take(variable.missing, 2), variable.missing.searchsorted(starts)
        known = whole.plus(Sums.of(lacking, their_starts), -1)
        regression = Regression(z, np.flatnonzero(is_filled), variable.is_known, starts, rng)
        if variable.n_levels:
            rows = variable.examples[_draw_levels(variable, regression, modes[variable])]
        else:
            scores = regression.draw_scores(variable.block.start, known)
            rows = match_donors(scores, variable.known, variable.missing, rng)
        z[:, variable.block, variable.missing] = drawn = variable.predictors(rows)
        lacking[:, variable.block] = drawn
        whole = known.plus(Sums.of(lacking, their_starts))
        advance(len(z))
        donors[variable], is_filled[variable.block] = rows, True
    return donors


def _draw_levels(
    variable: _Variable, whole: Regression, modes: dict[int, Coefficients]
) -> Integers:
    """A logistic regression for each level against all rarer ones, the commonest first."""
    levels = np.zeros((len(whole.z), len(variable.missing)), np.int64)
    for level in range(variable.n_levels - 1):
        known: Mask = whole.known & (variable.values >= level)
        regression = Regression(whole.z, whole.used, known, whole.starts, whole.rng)
        eta, modes[level] = regression.draw_log_odds(variable.values > level, modes.get(level))
        is_rarer = whole.rng.random(levels.shape) < expit(eta.take(variable.missing, axis=1))
        levels += is_rarer & (levels == level)
    return levels
