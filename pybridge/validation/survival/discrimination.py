"""The AUC at the horizon, and Harrell's and Uno's C up to it, with their derivatives.

All three compare each event with other patients. They are computed from the weight of the pairs
that are ranked the wrong way, in which a tie counts ½.
"""

from dataclasses import dataclass

import numpy as np

from pybridge.core.types import Floats, Integers, Mask
from pybridge.stats.censoring import FollowUp
from pybridge.stats.sums import remaining_sum, running_sum

Rows = Integers | slice


@dataclass(frozen=True, eq=False)
class Ranking:
    """`events` are the rows with the event, by time. A row's `place` is twice the number of their
    distinct scores that lie below its own, plus 1 if the next one equals it."""

    events: Integers
    place: Integers

    @classmethod
    def of(cls, score: Floats, is_case: Mask, order: Integers) -> "Ranking":
        """`order` sorts the scores."""
        rising, place = score.take(order), np.empty(len(score), dtype=np.int64)
        rank = np.append(0, rising[1:] != rising[:-1]).cumsum()
        has_event = np.zeros(rank[-1] + 1, dtype=np.int64)
        has_event[rank.compress(is_case.take(order))] = 1
        place[order] = (2 * has_event.cumsum() - has_event).take(rank)
        return cls(np.flatnonzero(is_case), place)

    def wrong_among_all(self, rows: Rows, of_events: Floats, of_rows: Floats) -> list[Floats]:
        """For each of `rows` the weight of the events that it outranks, and for each event the
        weight of the rows that outrank it. The weights have a row for each way of weighting."""
        own, place = self.place.take(self.events), self.place[rows]
        size = int(own.max()) + 2
        events = np.array([np.bincount(own, each, size) for each in of_events])
        others = np.array([np.bincount(place, each, size) for each in of_rows])
        below, above = running_sum(events)[:, :-1], remaining_sum(others)[:, 1:]
        return [(below + events / 2).take(place, 1), (above + others / 2).take(own, 1)]

    def wrong_before(
        self, rows: Rows, stops: Integers, of_events: Floats, of_rows: Floats
    ) -> list[Floats]:
        """The same, where row j meets only the first `stops[j]` events.

        This is a wavelet matrix (Claude and Navarro 2012), in O(n log n). At each bit of the
        places, from the highest, the events are parted by that bit, and each row's span follows the
        events that have so far matched it. Where the row has a 1, it outranks those that have a 0,
        or at the last bit ties with them. Spans start alike if their rows have so far matched, so
        the starts are followed once for each pattern of bits.
        """
        own, place = self.place.take(self.events) - 1, self.place[rows]
        bits, which = int(own.max() + 2).bit_length(), np.arange(len(own))
        masses = [
            np.reshape([np.bincount(place, each, 2**bits) for each in of_rows], (-1, 2**bits))
        ]
        while masses[-1].shape[1] > 2:
            masses.append(masses[-1][:, ::2] + masses[-1][:, 1::2])
        by_row, by_start = np.zeros((len(of_events), len(place))), np.zeros((len(of_events), 1))
        by_event = np.zeros((len(of_rows), len(own)))
        lows, starts = np.zeros(len(own) + 1, dtype=np.int64), np.zeros(1, dtype=np.int64)
        for bit in reversed(range(bits)):
            is_low = own.take(which) & (1 << bit) == 0
            low, share = which.compress(is_low), 1.0 if bit else 0.5
            is_low.cumsum(out=lows[1:])
            first, last, is_high = lows.take(starts), lows.take(stops), place >> bit & 1
            counted, sums = share * is_high, running_sum(of_events.take(low, 1))
            by_start = by_start.repeat(2, axis=1)
            by_start[:, 1::2] += share * sums.take(first, 1)
            for total, each in zip(by_row, sums, strict=True):
                total += each.take(last) * counted
            for total, each, mass in zip(by_event, of_rows, masses.pop(), strict=True):
                ends = np.bincount(first, -share * mass[1::2], len(low) + 1)
                np.add.at(ends, last, each * counted)
                np.add.at(total, low, remaining_sum(ends)[1:-1])
            stops = last + is_high * (stops + len(low) - 2 * last)
            starts = np.array([first, starts - first + len(low)]).ravel("F")
            which = np.concatenate([low, which.compress(~is_low)])
        return [by_row - by_start.take(place, 1), by_event]


def auc_at_horizon(cut: FollowUp, ranking: Ranking) -> tuple[float, Floats] | None:
    """Cases have the event by the horizon. Controls are free of it then, or had a competing one."""
    events, weights = ranking.events, cut.weights * cut.inverse_weights
    of_cases, of_controls = weights[events], weights * ~cut.is_case
    cases, controls = of_cases.sum(), of_controls.sum()
    if not controls:
        return None
    (by_row,), (by_event,) = ranking.wrong_among_all(slice(None), of_cases[None], of_controls[None])
    wrong = _share(of_cases @ by_event / (cases * controls))
    parts = (wrong - by_row / cases) / controls
    parts[events] = (wrong - by_event / controls) / cases
    return 1 - wrong, cut.with_censoring(cut.n * parts * cut.inverse_weights)


def concordances(cut: FollowUp, ranking: Ranking) -> dict[str, tuple[float, Floats]]:
    """A pair is an event and anyone who outlasts it, or who had a competing event (Wolbers et al.
    2014). Uno's C divides by the chance of seeing the pair, and takes that chance as known.

    The arrays have a row for Harrell's weights and one for Uno's.
    """
    events, weights, within = ranking.events, cut.weights, slice(cut.survivors.start)
    own, seen = weights[events], 1 / cut.uncensored[within]
    earlier = _earlier_events(cut)[within]
    of_events = np.array([np.ones(len(own)), seen.take(events) ** 2])
    weighted = of_events * own
    early = ranking.wrong_before(within, earlier, weighted, weights[None, within])
    late = ranking.wrong_among_all(cut.survivors, weighted, weights[None, cut.survivors])
    wrong, pairs = np.hstack([early[0], late[0]]), np.empty((2, cut.n))
    so_far = running_sum(weighted)
    pairs[:, within], pairs[:, cut.survivors] = so_far.take(earlier, 1), so_far[:, -1:]
    later = remaining_sum(np.bincount(earlier, weights[within], len(own) + 1))[1:-1]
    wrong_at_events = of_events * (early[1] + late[1])
    pairs_at_events = of_events * (later + weights[cut.survivors].sum())
    if len(rows := np.flatnonzero(cut.status == 2)):
        # These also meet the later events, which are all the events less the earlier ones.
        of_events, of_rows = (np.array([np.ones(len(k)), seen.take(k)]) for k in (events, rows))
        stops, both = earlier.take(rows), (of_events * own, of_rows * weights.take(rows))
        whole, early = (
            ranking.wrong_among_all(rows, *both),
            ranking.wrong_before(rows, stops, *both),
        )
        so_far = running_sum(both[0])
        wrong[:, rows] += of_rows * (whole[0] - early[0])
        pairs[:, rows] += of_rows * (so_far[:, -1:] - so_far.take(stops, 1))
        wrong_at_events += of_events * (whole[1] - early[1])
        before = np.bincount(stops, minlength=len(own) + 1)[:-1].cumsum()
        pairs_at_events += of_events * running_sum(both[1]).take(before, 1)
    found = {}
    for k, name in enumerate(("harrell_c", "uno_c")):
        if (total := own @ pairs_at_events[k]) > 1e-9:
            share = _share(own @ wrong_at_events[k] / total)
            derivative = share * pairs[k] - wrong[k]
            derivative[events] += share * pairs_at_events[k] - wrong_at_events[k]
            found[name] = 1 - share, derivative * (cut.n / total)
    return found


def harrell_c(cut: FollowUp, ranking: Ranking) -> float:
    """The value alone, at a third of the cost; NaN if there is no pair."""
    own, stops = cut.weights[ranking.events], _earlier_events(cut)
    stops[cut.status == 2] = len(own)
    (wrong,), _ = ranking.wrong_before(slice(None), stops, own[None], np.empty((0, cut.n)))
    total = cut.weights @ running_sum(own).take(stops)
    return 1 - _share(cut.weights @ wrong / total) if total > 1e-9 else np.nan


def _earlier_events(cut: FollowUp) -> Integers:
    """How many events each row outlasts."""
    counts = np.bincount(cut.step.compress(cut.is_case) + 1, minlength=cut.n_steps + 1).cumsum()
    return counts.take(cut.step + ~cut.is_case)


def _share(value: float) -> float:
    """Sums of weights leave rounding error, which must not hide a perfect ranking."""
    return float(round(value) if abs(value - round(value)) < 1e-13 else value)
