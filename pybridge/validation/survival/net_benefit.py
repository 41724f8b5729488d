"""Net benefit at a horizon, from the risk among those treated (Vickers et al. 2008).

It does not exist at a threshold where the treated are all lost before the horizon.
"""

import numpy as np

from pybridge.core.types import Floats, Integers, Mask
from pybridge.stats.censoring import FollowUp, aalen_johansen
from pybridge.stats.sums import remaining_sum

# Thresholds are taken a few at a time, so that their tables stay in the processor's cache.
MAX_CELLS = 2**13


def benefit_at(cut: FollowUp, risk: Floats, threshold: float) -> tuple[float, Floats]:
    """The net benefit at one threshold, and its derivative."""
    is_treated = risk >= threshold
    if not (share := float(cut.weights @ is_treated) / cut.n):
        return 0.0, np.zeros(cut.n)
    observed, derivative = cut.risk_among(is_treated)
    gain = (observed - threshold) / (1 - threshold)
    return share * gain, gain * (is_treated - share) + share * derivative / (1 - threshold)


def is_defined(cut: FollowUp, risk: Floats, thresholds: Floats) -> Mask:
    """Whether someone treated is followed to the horizon, or else the last of them had an event."""
    highest = np.maximum.accumulate(risk[::-1])
    last = cut.n - 1 - highest.searchsorted(thresholds)
    is_known = np.append(cut.is_followed | ~cut.is_censored, True)
    return is_known[last]


def benefits(cut: FollowUp, risk: Floats, order: Integers, thresholds: Floats) -> Floats:
    """In a simple sample, a row of net benefits and one of variances, at rising thresholds.
    `order` sorts the risks."""
    treated = cut.n - risk.take(order).searchsorted(thresholds)
    sizes, position = np.unique(-treated, return_inverse=True)
    found = _risks_above(cut.status.astype(np.int64), order, -sizes)
    (observed, variance), share = found[:, position], treated / cut.n
    gain = (observed - thresholds) / (1 - thresholds)
    variance = (share / (1 - thresholds)) ** 2 * variance.clip(0)
    return np.array([share * gain, variance + gain**2 * share * (1 - share) / cut.n])


def _risks_above(status: Integers, order: Integers, sizes: Integers) -> Floats:
    """The observed risk and its variance among the last rows of `order`, for falling `sizes`.

    Events with no censoring between them can be taken as tied. That makes the tables small, and
    smaller again each time that half of the rows have been dropped.
    """
    found, kinds, done = np.zeros((2, len(sizes))), 3 if status.max() == 2 else 2, 0
    while done < len(sizes) and sizes[done]:
        is_kept = np.ones(len(order), dtype=bool)
        is_kept[order[: -sizes[done]]] = False
        status, order = status.compress(is_kept), is_kept.cumsum().take(order[-sizes[done] :]) - 1
        run = np.append(0, ((status[1:] > 0) > (status[:-1] > 0)).cumsum())
        n_runs = int(run[-1]) + 1
        cells = (status * n_runs + run).take(order)
        counts, dropped = np.bincount(cells, minlength=kinds * n_runs).astype(float), 0
        height = max(MAX_CELLS // n_runs, 1)
        while len(part := sizes[done : done + height]) and 2 * part[0] > len(order):
            table = np.empty((len(part), len(counts)))
            for row, below in zip(table, (len(order) - part).tolist(), strict=True):
                np.subtract.at(counts, cells[dropped:below], 1.0)
                row[:], dropped = counts, below
            found[:, done : done + height] = _risks(
                *table.reshape(-1, kinds, n_runs).swapaxes(0, 1)
            )
            done += len(part)
    return found


def _risks(censored: Floats, events: Floats, competing: Floats | None = None) -> list[Floats]:
    """For each row of counts by time, the risk and its variance."""
    leaving = censored + events if competing is None else censored + events + competing
    at_risk = remaining_sum(leaving)[:, :-1]
    if competing is None:  # Kaplan–Meier and Greenwood give the same, faster.
        hazard = events / at_risk.clip(1, np.inf)
        free = (1 - hazard).prod(axis=1)
        return [1 - free, free**2 * np.vecdot(hazard, 1 / (at_risk - events).clip(1, np.inf))]
    risk, gain, loss, drift = aalen_johansen(at_risk, events, competing)
    squares = np.vecdot(gain * events, gain) + np.vecdot(loss * competing, loss)
    return [risk, squares - np.vecdot(drift * at_risk, drift)]
