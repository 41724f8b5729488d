"""Risks and weights under right censoring. The R twins are in r_reference/censoring.R.

`y` has a column of times and one of statuses: 0 censored, 1 the event, 2 a competing event. At one
time, events come before censorings.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from pybridge.core.types import Floats, Mask
from pybridge.stats.sums import remaining_sum, running_sum


def nelson_aalen(y: Floats, cause: int = 1) -> Floats:
    """The cumulative hazard over each row's time at risk, which starts at a third column if any.

    >>> nelson_aalen(np.array([[1.0, 1], [2, 0], [3, 1], [4, 0]])).tolist()
    [0.25, 0.25, 0.75, 0.75]
    """
    times, events = np.unique(y[y[:, 1] == cause, 0], return_counts=True)
    entries = y[:, 2] if y.shape[1] > 2 else np.full(len(y), -1.0)
    at_risk = np.sort(entries).searchsorted(times) - np.sort(y[:, 0]).searchsorted(times)
    hazard = np.append(0, np.cumsum(events / at_risk))
    return (
        hazard[times.searchsorted(y[:, 0], "right")] - hazard[times.searchsorted(entries, "right")]
    )


class Incidence(NamedTuple):
    """The Aalen–Johansen `risk`, and its derivatives at each time: by the weight of an event
    (`gain`), of a competing event (−`loss`), and of anyone at risk (−`drift`)."""

    risk: Floats
    gain: Floats
    loss: Floats
    drift: Floats


def aalen_johansen(at_risk: Floats, events: Floats, competing: Floats) -> Incidence:
    """The arguments hold weights, with time along the last axis."""
    left = at_risk - events - competing
    inverse = 1 / np.maximum(at_risk, 1e-100)
    share = inverse.copy()
    share[..., 1:] *= (left * inverse)[..., :-1].cumprod(axis=-1)
    to_come = remaining_sum(share * events)
    loss = to_come[..., 1:] / np.maximum(left, 1e-100)
    gain = share - loss
    return Incidence(to_come[..., 0], gain, loss, (gain * events - loss * competing) * inverse)


class FollowUp:
    """Follow-up that is cut at a horizon, in rising order of time: `order` gives its rows of `y`.

    `step` numbers the distinct times up to the horizon. The `survivors`, who are followed beyond
    it, come last, with a step of their own and the status 0. If nobody is, follow-up was cut there,
    and the survivors are those censored at the horizon. A *derivative* is that by each row's
    weight, times the number of rows.

    >>> cut = FollowUp(np.array([[1.0, 1], [2, 0], [3, 1], [4, 0]]), horizon=3)
    >>> cut.risk, cut.inverse_weights.tolist()
    (0.625, [1.0, 0.0, 1.5, 1.5])
    """

    def __init__(self, y: Floats, horizon: float, weights: Floats | None = None) -> None:
        time, status = y[:, 0], y[:, 1]
        is_beyond = time > horizon
        if not is_beyond.any():
            is_beyond = (time == horizon) & (status == 0)
        within = np.flatnonzero(~is_beyond)
        # The bits of a time sort as it does, and leave one over to put events first.
        key = time[within].view(np.uint64) << 1 | (status[within] == 0)
        within = within[key.argsort()]
        self.order = np.concatenate([within, np.flatnonzero(is_beyond)])
        self.n, self.survivors = len(y), slice(len(within), None)
        self.is_followed: Mask = time[self.order] >= horizon
        self.status = status[self.order]
        self.status[self.survivors] = 0
        self.is_case, self.is_censored = self.status == 1, self.status == 0
        self.is_censored[self.survivors] = False
        self.step = np.empty(self.n, dtype=np.int64)
        (np.diff(rising := time[within], prepend=rising[:1]) > 0).cumsum(
            out=self.step[: len(within)]
        )
        self.n_steps = int(self.step[len(within) - 1]) + 2 if len(within) else 1
        self.step[self.survivors] = self.n_steps - 1
        self.is_weighted = weights is not None
        self.weights = np.ones(self.n) if weights is None else weights[self.order]

    @cached_property
    def counts(self) -> tuple[Floats, Floats, Floats]:
        return self._counts(self.weights)

    def _by_step(self, values: Floats) -> Floats:
        totals, within = np.zeros(self.n_steps), slice(self.survivors.start)
        np.add.at(totals, self.step[within], values[within])
        totals[-1] = values[self.survivors].sum()
        return totals

    def _counts(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """At each step, the weight at risk, of the events and of the competing events."""
        at_risk = remaining_sum(self._by_step(weights))[:-1]
        events, competing = (self._by_step(weights * (self.status == k)) for k in (1, 2))
        return at_risk, events, competing

    @cached_property
    def _censored(self) -> Floats:
        return self._by_step(self.weights * self.is_censored)

    @cached_property
    def uncensored(self) -> Floats:
        """G, by Kaplan–Meier: just before each row's time, and for the survivors at the horizon."""
        later = self.counts[0][1:]
        ratios = later / np.maximum(later + self._censored[:-1], 1e-100)
        return np.append(1.0, ratios.cumprod())[self.step]

    @cached_property
    def inverse_weights(self) -> Floats:
        """1 / G for the rows whose state at the horizon is known, and 0 for the others."""
        return ~self.is_censored / self.uncensored

    def with_censoring(self, parts: Floats) -> Floats:
        """The derivative of a mean of `parts`, which are proportional to the inverse weights. It
        allows for the estimate of G, and treats ties as riskRegression's `Score` does."""
        at_risk = np.maximum(self.counts[0], 1e-100)
        effect = remaining_sum(self._by_step(self.weights * parts))[1:] / at_risk
        expected = running_sum(effect * self._censored / at_risk)[1:]
        return parts + self.is_censored * effect.take(self.step) - expected.take(self.step)

    def risk_among(self, rows: Mask | None = None) -> tuple[float, Floats]:
        """The risk by the horizon, and its derivative."""
        counts = self.counts if rows is None else self._counts(self.weights * rows)
        risk, gain, loss, drift = aalen_johansen(*counts)
        own = np.array([np.zeros_like(gain), gain, -loss]) - running_sum(drift)[1:]
        derivative = self.n * own.take(self.status.astype(np.int64) * self.n_steps + self.step)
        return float(risk), derivative if rows is None else np.where(rows, derivative, 0)

    @cached_property
    def overall(self) -> tuple[float, Floats]:
        return self.risk_among()

    @property
    def risk(self) -> float:
        return self.overall[0]

    @cached_property
    def pseudo_values(self) -> Floats:
        """The exact jackknife's, in one pass; with weights, the infinitesimal jackknife's.

        Leaving out a row takes one from every risk set up to its time, and changes no later hazard.
        """
        if self.is_weighted:
            return self.risk + self.overall[1]
        at_risk, events, competing = self.counts
        ended, others = events + competing, np.maximum(at_risk - 1, 1)
        free = (1 - ended / np.maximum(at_risk, 1)).cumprod()
        to_come = remaining_sum(np.append(1.0, free[:-1]) * events / np.maximum(at_risk, 1))
        afterwards = to_come[1:] / np.maximum(free, 1e-100)
        share = np.append(1.0, (1 - ended / others)[:-1].cumprod()) / others
        without = running_sum(share * events)[1:] + share * (others - ended) * afterwards
        own = (self.status > 0) * afterwards[self.step] - self.is_case
        return self.n * self.risk - (self.n - 1) * (without[self.step] + share[self.step] * own)

    def in_given_order(self, values: Floats) -> Floats:
        """A value for each row, along the last axis, in the order of `y`."""
        given = np.empty_like(values)
        given[..., self.order] = values
        return given
