"""The AUC and DeLong's covariance on plain arrays. A higher score means the event.

`y` holds 0 and 1 with both present, and nothing is NaN; callers check that. NumPy alone is used,
so that a validation needs no slow import or compilation. The R twins are in r_reference/auc.R.
"""

from typing import Any

import numpy as np

from pybridge.core.types import Floats


def split(y: Floats, values: Floats) -> tuple[Floats, Floats]:
    """The rows of `values` for the events, and for the non-events."""
    is_event = y == 1
    return values.compress(is_event, axis=0), values.compress(~is_event, axis=0)


def auc(y: Floats, score: Floats) -> float:
    """The Mann–Whitney statistic, with ties counted ½.

    >>> auc(np.array([0, 0, 1, 1]), np.array([1.0, 2.0, 2.0, 3.0]))
    0.875
    """
    cases, controls = split(y, score)
    cases.sort()
    controls.sort()
    below, not_above = _positions(cases, controls)
    return float(below.sum() + not_above.sum()) / (2 * len(cases) * len(controls))


def auc_and_variance(cases: Floats, controls: Floats) -> tuple[float, float]:
    """The AUC and DeLong's variance (NaN if a class has one row), from each class's scores."""
    swapped = len(cases) > len(controls)
    few, many = (controls.copy(), cases.copy()) if swapped else (cases.copy(), controls.copy())
    few.sort()
    many.sort()
    m, n = len(few), len(many)
    # The smaller class is taken as runs of equal scores; `starts` ends with its size.
    is_start = np.empty(m + 1, dtype=bool)
    is_start[::m], is_start[1:m] = True, few[1:] != few[:-1]
    starts = is_start.nonzero()[0]
    counts = starts[1:] - starts[:-1]
    below, not_above = _positions(few.take(starts[:-1]), many)
    beaten = below + not_above
    total = int(counts.dot(beaten))
    area = (2 * m * n - total if swapped else total) / (2 * m * n)
    if m < 2:
        return area, np.nan
    # Each placement's distance from the mean, times 2n for the smaller class and m for the larger.
    of_few = beaten - total / m
    # The larger class needs no search, as all its scores between two runs have one placement.
    between = np.empty(len(starts))
    between[:-1], between[-1] = below, n
    between[1:] -= not_above
    of_many = starts - (m - total / (2 * n))
    squares = (between * of_many).dot(of_many)
    if not_above is not below:
        squares += (not_above - below) @ (of_many[1:] + of_many[:-1]) ** 2 / 4
    variance = float((counts * of_few).dot(of_few)) / (4 * n * n * m * (m - 1))
    return area, variance + float(squares) / (m * m * n * (n - 1))


def _positions(values: Floats, among: Floats) -> tuple[Any, Any]:
    """How many of `among` are below, and not above, each value. Both inputs are sorted."""
    below = among.searchsorted(values)
    if np.count_nonzero(among.take(below, mode="clip") == values):
        return below, among.searchsorted(values, "right")
    return below, below


def placements(values: Floats, among: Floats, weights: Floats | None = None) -> Floats:
    """For each value, the (weighted) share of `among` that lies below it, ties counted ½."""
    return both_placements(values, among, None, weights)[0]


def both_placements(
    cases: Floats,
    controls: Floats,
    case_weights: Floats | None = None,
    control_weights: Floats | None = None,
) -> tuple[Floats, Floats]:
    """Those of the cases among the controls, and of the controls among the cases."""
    of_cases, of_controls = cases.argsort(), controls.argsort()
    below, not_above = _positions(cases.take(of_cases), controls.take(of_controls))
    # The controls need no search: a case lies below those that are beyond its own position.
    mirrored = [
        np.bincount(k, minlength=len(controls) + 1)[:-1].cumsum() for k in (not_above, below)
    ]

    def shares(order: Any, places: Any, others: Any, weights: Floats | None) -> Floats:
        found = np.empty(len(order))
        if weights is None:
            found[order] = (places[0] + places[1]) / (2 * len(others))
        else:
            mass = np.append(0.0, weights.take(others).cumsum())
            found[order] = (mass.take(places[0]) + mass.take(places[1])) / (2 * mass[-1])
        return found

    return (
        shares(of_cases, (below, not_above), of_controls, control_weights),
        shares(of_controls, mirrored, of_cases, case_weights),
    )


def delong(y: Floats, scores: Floats) -> tuple[Floats, Floats]:
    """The K AUCs of the columns of `scores` (n × K), and their K × K covariance."""
    return delong_by_class(*split(y, scores.reshape(len(y), -1)))


def delong_by_class(
    cases: Floats,
    controls: Floats,
    case_weights: Floats | None = None,
    control_weights: Floats | None = None,
    sampling: bool = False,
) -> tuple[Floats, Floats]:
    """As `delong`, from each class's rows. Weights are frequencies, unless `sampling`."""
    if cases.shape[1] == 1 and case_weights is None:
        area, variance = auc_and_variance(cases[:, 0], controls[:, 0])
        return np.array([area]), np.array([[variance]])
    pairs = zip(cases.T, controls.T, strict=True)
    found = [both_placements(x, z, case_weights, control_weights) for x, z in pairs]
    of_cases, of_controls = map(np.array, zip(*found, strict=True))
    covariance = _covariance_of_mean(of_cases, case_weights, sampling)
    covariance += _covariance_of_mean(of_controls, control_weights, sampling)
    return np.average(of_cases, axis=1, weights=case_weights), covariance


def _covariance_of_mean(rows: Floats, weights: Floats | None, sampling: bool) -> Floats:
    size = rows.shape[1] if weights is None or sampling else weights.sum()
    if size < 2:
        return np.full((len(rows), len(rows)), np.nan)
    centred = rows - rows[:, :1]  # So that equal placements give exactly zero.
    centred -= np.average(centred, axis=1, weights=weights)[:, None]
    if weights is not None:
        centred *= weights * (size / weights.sum()) if sampling else np.sqrt(weights)
    return centred @ centred.T / (size * (size - 1))
