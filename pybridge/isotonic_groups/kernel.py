"""The Python computation of isotonic groups; r_reference/isotonic.R is its twin."""

from typing import Any

import numpy as np

from pybridge.core.progress import track
from pybridge.core.types import Floats
from pybridge.isotonic_groups.axis import step_numbers
from pybridge.isotonic_groups.intervals import limits, n_comparisons, pearson_dispersion
from pybridge.isotonic_groups.partition import best_partitions, candidate_cuts
from pybridge.isotonic_groups.pava import Levels, Starts, best_direction, pool_ties, sums


def fit_groups(
    x: Floats,
    total: Floats,
    weight: Floats,
    family: str,
    direction: int,
    dispersion: str,
    level: float,
    min_size: float,
    max_groups: int,
    pieces: dict[str, Any] | None,
) -> dict[str, Any]:
    """A `min_size` or `max_groups` of 0 sets no limit. With `pieces` (rows, or parts of rows, and
    their folds) the number of groups is cross-validated, up to `max_groups`."""
    chosen: dict[str, Any] = {}
    if pieces is not None:
        chosen = _cross_validate(pieces, family, direction, min_size, max_groups)
        max_groups = chosen["max_groups"]
    order = np.argsort(x)
    total = total[order]
    weight = weight if weight.min() == weight.max() else weight[order]
    size = weight if family == "binomial" else np.broadcast_to(1.0, len(x))
    levels = pool_ties(x[order], total, weight, size)
    sign, blocks = best_direction(levels, family, direction)
    starts, exhaustive = _restrict(levels, blocks, family, sign, min_size, max_groups)

    rows, n_levels = levels.first_row[starts], len(levels.x)
    totals, weights = sums(total, rows), sums(weight, rows)
    merged = not np.array_equal(starts, blocks)
    # Overdispersion is judged about the unrestricted fit, as merging groups adds lack of fit.
    about = levels.first_row[blocks] if dispersion == "checked" else rows
    phi = pearson_dispersion(total, weight, about, n_levels, family, dispersion)
    if merged and dispersion == "checked" and phi.pooled != 1:
        phi = pearson_dispersion(total, weight, rows, n_levels, family, "estimated")
    comparisons = n_comparisons(len(starts), n_levels, merged, 1 if direction else 2)
    lower, upper = limits(totals, weights, family, phi, (1 - level) / (2 * comparisons))
    fitted = np.empty(len(x))
    fitted[order] = np.repeat(totals / weights, np.diff(rows, append=len(x)))
    return chosen | {
        "fitted": fitted,
        "x_min": levels.x[starts],
        "x_max": levels.x[np.append(starts[1:], n_levels) - 1],
        "size": sums(size, rows),
        "total": totals,
        "weight": weights,
        "estimate": totals / weights,
        "lower": lower,
        "upper": upper,
        "sign": sign,
        "dispersion": phi.pooled,
        "exhaustive": exhaustive,
    }


def _restrict(
    levels: Levels, blocks: Starts, family: str, sign: int, min_size: float, max_groups: int
) -> tuple[Starts, bool]:
    """The best partition within the limits. The quicker searches come first: if the best partition
    under fewer limits satisfies them all, it is the answer.
    """
    starts, exhaustive = blocks, True
    if 0 < max_groups < len(blocks):
        cuts, exhaustive = candidate_cuts(levels, blocks, 0)
        starts = best_partitions(levels, cuts, family, sign, 0, max_groups)[-1]
    if min_size and sums(levels.size, starts).min() < min_size:
        cuts, exhaustive = candidate_cuts(levels, blocks, min_size)
        starts = best_partitions(levels, cuts, family, sign, min_size, max_groups)[-1]
    return starts, exhaustive


def _cross_validate(
    pieces: dict[str, Any], family: str, direction: int, min_size: float, max_groups: int
) -> dict[str, Any]:
    """The fewest groups whose held-out squared error is within a standard error of the lowest."""
    x, total, weight, size, fold = (pieces[k] for k in ("x", "total", "weight", "size", "fold"))
    n_folds = int(fold.max()) + 1
    errors = np.empty((n_folds, max_groups))
    for k in track(range(n_folds), n_folds, "Cross-validating"):
        held, rest = fold == k, fold != k
        levels = pool_ties(x[rest], total[rest], weight[rest], size[rest])
        sign, blocks = best_direction(levels, family, direction)
        minimum = min_size * levels.size.sum() / size.sum()
        cuts, _ = candidate_cuts(levels, blocks, minimum)
        held_x, held_mean, held_weight = x[held], total[held] / weight[held], weight[held]
        partitions = best_partitions(levels, cuts, family, sign, minimum, max_groups)
        for g, starts in enumerate(partitions):
            means = sums(levels.total, starts) / sums(levels.weight, starts)
            predicted = means[step_numbers(levels.x[starts], held_x)]
            errors[k, g:] = held_weight @ (held_mean - predicted) ** 2
    errors *= n_folds / weight.sum()
    error = errors.mean(axis=0)
    rounding = 1e-9 * error.max()
    best = int(np.argmax(error <= error.min() + rounding))
    se = (errors - errors[:, [best]]).std(axis=0, ddof=1) / np.sqrt(n_folds)
    chosen = int(np.argmax(error <= error[best] + se + rounding)) + 1
    return {"max_groups": chosen, "cv_error": error, "cv_se": se}
