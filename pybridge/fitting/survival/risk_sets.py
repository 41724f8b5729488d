"""Sums over the patients at risk, after one sort.

A partial likelihood has one factor for each event. Let A[k, i] be the share of row i in the risk
set of event k: `sums` multiplies by A, and `spread` by its transpose. Both are cumulative sums,
along the last axis.
"""

from copy import copy
from functools import cached_property
from typing import Self

import numpy as np

from pybridge.core.types import Floats, Integers
from pybridge.stats.sums import add_at, remaining_sum, running_sum

# As in R's survival package, times this close are tied: they differ by rounding error.
NEAR_TIE = float(np.sqrt(np.finfo(float).eps))
# Additions to one bin wait for each other, so the many rows that outlast every event get several.
_LAST_BINS = 8


class RiskSets:
    """The risk sets of Cox's model, with Efron's shares for tied events.

    `y` has the time, the status (1 for the event) and perhaps the time of entry. `events` are the
    rows with the event, by rising time. Row i is at risk for those from `first[i]` (None without
    delayed entry) up to, but not including, `last[i]`. `rank` places it among the distinct `times`.
    """

    def __init__(self, y: Floats, weights: Floats | None) -> None:
        n, has_entry, is_event = len(y), y.shape[1] > 2, y[:, 1] == 1
        order, ranks, self.times = _ranks(y[:, [0, 2]].T.ravel() if has_entry else y[:, 0].copy())
        self.order, self.rank = order[order < n] if has_entry else order, ranks[:n]
        self.events = self.order.compress(is_event.take(self.order))
        self.event_rank = self.rank.take(self.events)
        self.counts = np.bincount(self.event_rank, minlength=len(self.times))
        self.so_far = self.counts.cumsum()
        self.last = self.so_far.take(self.rank)
        self._bins = self.last + (self.last == len(self.events)) * (np.arange(n) & _LAST_BINS - 1)
        # A stay so short that its ends are tied still includes its end.
        self.entry_rank = np.minimum(ranks[n:], self.rank - 1) if has_entry else None
        self.first = None if self.entry_rank is None else np.append(self.so_far, 0)[self.entry_rank]
        # The events that share a time, the size of each one's tie, and the part that has left.
        self.tied = np.flatnonzero(self.counts.take(self.event_rank) > 1)
        self.tied_rows, self.tie_sizes = (
            self.events[self.tied],
            self.counts[self.event_rank[self.tied]],
        )
        place = self.tied - self.last[self.tied_rows] + self.tie_sizes
        self.gone = place / self.tie_sizes
        self._tie_starts, self._tie = np.flatnonzero(place == 0), (place == 0).cumsum() - 1
        self.event_weights = np.ones(len(self.events)) if weights is None else weights[self.events]
        self.factor_weights = self.tie_means(self.event_weights)

    def sums(self, values: Floats) -> Floats:
        """For each event, the sum over its risk set of a value per row."""
        bins = np.zeros((*values.shape[:-1], len(self.events) + _LAST_BINS))
        add_at(bins, self._bins, values)
        if self.first is not None:
            add_at(bins, self.first, -values)
        total = remaining_sum(bins)[..., 1:-_LAST_BINS]
        if len(self.tied):
            add_at(total, self.tied, -self.gone * self._tie_sums(values.take(self.tied_rows, -1)))
        return total

    def spread(self, values: Floats) -> Floats:
        """For each row, the sum of a value per event over the risk sets that it is in."""
        running = running_sum(values)
        total = running.take(self.last, -1)
        if self.first is not None:
            total -= running.take(self.first, -1)
        if len(self.tied):
            add_at(total, self.tied_rows, -self._tie_sums(self.gone * values.take(self.tied, -1)))
        return total

    def add_censoring(
        self, parts: Floats, rows: Floats, means: Floats, risks: Floats, jumps: Floats
    ) -> None:
        """Cox's risk sets do not depend on an estimate of censoring, so `parts` are complete."""

    def with_breslow_ties(self) -> Self:
        sets = copy(self)
        sets.tied, sets.factor_weights = self.tied[:0], self.event_weights
        return sets

    def tie_means(self, values: Floats) -> Floats:
        """A value per event, averaged over the events at its time."""
        means = values.copy()
        if len(self.tied):
            means[..., self.tied] = self._tie_sums(values.take(self.tied, -1)) / self.tie_sizes
        return means

    @cached_property
    def unused(self) -> Integers:
        """The rows that are in no risk set, and so say nothing."""
        return np.flatnonzero(self.last == (0 if self.first is None else self.first))

    @cached_property
    def anchors(self) -> Integers | None:
        """For each row, one row of its chain of overlapping risk sets; None if all form one chain.
        Rows are compared only within a chain, and delayed entry can break it."""
        if self.first is None or not len(self.events):
            return None
        reach = np.zeros(len(self.events) + 1, dtype=np.int64)
        np.maximum.at(reach, self.first, self.last)
        position = np.arange(len(self.events))
        starts = position * (np.append(0, np.maximum.accumulate(reach)[:-2]) <= position)
        return self.events[np.maximum.accumulate(starts)][self.last - 1] if starts.any() else None

    def _tie_sums(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self._tie_starts, axis=-1).take(self._tie, -1)


class SubdistributionRiskSets(RiskSets):
    """Fine and Gray's risk sets, with Breslow's ties. After a competing event (status 2) at time s,
    a row stays with the share G(t−)/G(s−), where G is the chance of remaining uncensored."""

    def __init__(self, y: Floats, weights: Floats | None) -> None:
        super().__init__(y, weights)
        self.tied, self.factor_weights = self.tied[:0], self.event_weights
        self.case_weights = np.ones(len(y)) if weights is None else weights
        self.is_censored = y[:, 1] == 0
        # Only the times at which someone is censored matter to G.
        censored = np.bincount(self.rank, self.case_weights * self.is_censored)
        self.censorings, passed = (
            np.flatnonzero(censored > 0),
            np.append(0, (censored > 0).cumsum()),
        )
        self.followed = remaining_sum(np.bincount(self.rank, self.case_weights))[self.censorings]
        self.censoring_hazard = censored[self.censorings] / self.followed
        uncensored = np.append(1.0, np.cumprod(1 - self.censoring_hazard))
        self.n_censorings = passed[1:].take(self.rank)
        self.competing = self.order.compress((y[:, 1] == 2).take(self.order))
        at = self.rank[self.competing]
        self.at_events, self.at_competing = (
            uncensored[passed[self.event_rank]],
            uncensored[passed[at]],
        )
        # How many competing events come before each event, and before each censoring.
        before = np.append(0, np.bincount(at, minlength=len(self.times)).cumsum())
        self.before_events, self.before_censorings = (
            before[self.event_rank],
            before[self.censorings],
        )
        self.after_competing = self.last[self.competing]

    def sums(self, values: Floats) -> Floats:
        staying = self._staying(values).take(self.before_events, -1)
        return super().sums(values) + self.at_events * staying

    def spread(self, values: Floats) -> Floats:
        total, later = super().spread(values), self._onwards(values).take(self.after_competing, -1)
        add_at(total, self.competing, later / self.at_competing)
        return total

    def add_censoring(
        self, parts: Floats, rows: Floats, means: Floats, risks: Floats, jumps: Floats
    ) -> None:
        """Add to `parts` what each row gives to the score through the estimate of G, which is Fine
        and Gray's ψ. A censoring affects the pairs of an earlier competing event and an event from
        then on."""
        earlier, later = self.before_censorings, (self.so_far - self.counts)[self.censorings]
        of_risks = self._staying(risks).take(earlier) / self.followed
        of_jumps = self._onwards(jumps).take(later) / self.followed
        place = self.n_censorings + self.is_censored * len(earlier)
        for part, row, mean in zip(parts, rows, means, strict=True):
            effect = self._staying(risks * row).take(earlier) * of_jumps
            effect -= self._onwards(mean * jumps).take(later) * of_risks
            expected = running_sum(effect * self.censoring_hazard)
            part += self.case_weights * np.append(-expected, effect - expected[1:]).take(place)

    @cached_property
    def unused(self) -> Integers:
        is_unused = self.last == 0
        is_unused[self.competing] = False
        return np.flatnonzero(is_unused)

    def _staying(self, values: Floats) -> Floats:
        return running_sum(values.take(self.competing, -1) / self.at_competing)

    def _onwards(self, values: Floats) -> Floats:
        return remaining_sum(values * self.at_events)


def _ranks(times: Floats) -> tuple[Integers, Integers, Floats]:
    """The order of the times, the rank of each among the distinct times, and those."""
    order = times.argsort()
    rising = times[order]
    is_new, gaps = np.ones(len(times), dtype=bool), np.diff(rising)
    is_new[1:] = gaps > 0
    is_new[1:] = gaps > NEAR_TIE * max(1.0, np.abs(rising.compress(is_new)).mean())
    ranks = np.empty(len(times), dtype=np.int64)
    ranks[order] = is_new.cumsum() - 1
    return order, ranks, rising.compress(is_new)
