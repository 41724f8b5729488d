"""Several Cox or Fine–Gray fits at once, with the sums of `RiskSets` in one compiled pass."""

import numpy as np

from pybridge.core.types import Floats, Integers, Mask
from pybridge.fitting.compiling import kernel
from pybridge.fitting.survival.family import Cox
from pybridge.fitting.survival.risk_sets import SubdistributionRiskSets
from pybridge.fitting.trainings import Trainings, products


class CoxTrainings(Trainings[Cox]):
    """Each fit has its own ties and its own estimate of censoring.

    The tables are by kind, fit, and patient or event. `places` has the first event for which a
    patient is at risk and the one after their last, and the end of each event's tie. `of_patients`
    has the weight, the weight as an event, and 1/G after a competing event. `of_events` has the
    factor's weight, the part of its tie that has gone, and G.
    """

    def __init__(self, rows: Floats, used: Mask, family: Cox) -> None:
        super().__init__(rows, used, family)
        count = max(len(part.sets.events) for part in self.parts)
        self.places, self.of_patients = (
            np.zeros((3, *used.shape), np.uint64),
            np.zeros((3, *used.shape)),
        )
        self.of_events = np.zeros((3, len(used), count))
        for f, part in enumerate(self.parts):
            sets, own, events = part.sets, np.flatnonzero(used[f]), slice(len(part.sets.events))
            self.places[0, f, own] = 0 if sets.first is None else sets.first
            self.places[1, f, own], self.places[2, f, events] = sets.last, sets.last[sets.events]
            self.of_patients[0, f, own] = part.weighted(np.ones(len(own)))
            self.of_patients[0, f, own[sets.unused]] = 0.0
            self.of_patients[1, f, own[sets.events]] = sets.event_weights
            self.of_events[0, f, events] = sets.factor_weights
            self.of_events[1, f, sets.tied] = sets.gone[: len(sets.tied)]
            if isinstance(sets, SubdistributionRiskSets):
                self.of_patients[2, f, own[sets.competing]] = 1 / sets.at_competing
                self.of_events[2, f, events] = sets.at_events
        self.counts = (self.of_patients[0] > 0) * 1.0
        self.space = np.empty((6, count + 1))

    def evaluate(
        self, coefs: Floats, live: Floats, scores: Floats, deviances: Floats, is_exact: bool = True
    ) -> None:
        # Whatever the rows that do not count may hold must not set the scale.
        etas = products(coefs, self.rows)
        etas *= self.counts
        etas -= etas.max(axis=1, keepdims=True)
        own, totals = np.vecdot(etas, self.of_patients[1]), np.ones(self.of_events.shape[1:])
        values = np.exp(etas, out=etas)
        _to_residuals(values, totals, self.places, self.of_patients, self.of_events, self.space)
        scores[:] = products(values, self.rows.mT)
        with np.errstate(all="ignore"):  # A step that is too long shows as a deviance of NaN.
            logs = np.vecdot(np.log(totals, out=totals), self.of_events[0])
        deviances[:] = 2 * (logs - own) - self.saturated


@kernel
def _to_residuals(
    values: Floats,
    totals: Floats,
    places: Integers,
    of_patients: Floats,
    of_events: Floats,
    space: Floats,
) -> None:
    """Turn relative hazards into martingale residuals, and fill in the risk sets' `totals`."""
    leaving, tied, staying, hazard, tied_hazard, later = (
        space[0], space[1], space[2], space[3], space[4], space[5],
    )  # fmt: skip
    count = totals.shape[1]
    for f in range(len(values)):
        for k in range(count + 1):
            leaving[k] = tied[k] = staying[k] = tied_hazard[k] = 0.0
        for i in range(values.shape[1]):
            risk = values[f, i] = values[f, i] * of_patients[0, f, i]
            first, last = places[0, f, i], places[1, f, i]
            leaving[last] += risk
            if first:
                leaving[first] -= risk
            tied[last] += risk if of_patients[1, f, i] > 0 else 0.0
            staying[last] += risk * of_patients[2, f, i]
        total = hazard[0] = 0.0
        for k in range(count, 0, -1):
            total = leaving[k] = total + leaving[k]
        stayed = total = 0.0
        for k in range(count):
            stayed, jump, tie = stayed + staying[k], 0.0, places[2, f, k]
            if tie:
                totals[f, k] = (
                    leaving[k + 1] - of_events[1, f, k] * tied[tie] + of_events[2, f, k] * stayed
                )
                jump = of_events[0, f, k] / totals[f, k]
                tied_hazard[tie] += of_events[1, f, k] * jump
            total = hazard[k + 1] = total + jump
            later[k] = of_events[2, f, k] * jump
        total = later[count] = 0.0
        for k in range(count - 1, -1, -1):
            total = later[k] = total + later[k]
        for i in range(values.shape[1]):
            last, observed = places[1, f, i], of_patients[1, f, i]
            expected = hazard[last] - hazard[places[0, f, i]] + of_patients[2, f, i] * later[last]
            expected -= tied_hazard[last] if observed > 0 else 0.0
            values[f, i] = observed - values[f, i] * expected
