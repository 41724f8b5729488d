"""Cox's model and Fine and Gray's, as families. Neither has an intercept, so it is held at 0."""

from functools import cached_property

import numpy as np

from pybridge.core.types import Floats, Integers, Mask
from pybridge.fitting.basis import Basis, orthonormal_basis
from pybridge.fitting.binomial.irls import with_intercept
from pybridge.fitting.family import Family, Fit
from pybridge.fitting.survival.likelihood import PartialLikelihood, few_at_a_time, maximise
from pybridge.fitting.survival.risk_sets import RiskSets, SubdistributionRiskSets
from pybridge.stats.sums import running_sum

R_PACKAGES = {"cox": ("survival",), "fine_gray": ("survival", "cmprsk")}


class Cox(Family):
    """`y` has columns for the time, the status (1 for the event) and perhaps the time of entry.

    Ties are Efron's. As in R's coxph, tied events share their mean weight, so a weight of k on an
    event is close to k copies of it, and not the same. The deviance is −2 log partial likelihood.
    """

    has_intercept = False

    @cached_property
    def sets(self) -> RiskSets:
        return RiskSets(self.y, self.weights)

    def at(self, eta: Floats) -> PartialLikelihood:
        if len(unused := self.sets.unused) and len(self.sets.events):
            eta = eta.copy()
            # Whatever they hold must not set the scale.
            eta[..., unused] = eta[..., self.sets.events[:1]]
        return PartialLikelihood(self.sets, self.weights, eta)

    def fit(self, x: Floats, offset: Floats | None = None) -> Fit:
        undefined = np.full((x.shape[1] + 1,) * 2, np.nan)
        if not len(self.sets.events):
            aliased = np.zeros(len(undefined), dtype=bool)
            return Fit(undefined[0], undefined, np.nan, aliased, False, np.zeros(len(aliased)))
        basis = self._basis(x)
        rows, back = basis.rows[1:], basis.back[:, 1:].copy()
        back[0] = 0.0
        coef, inverse, end = maximise(self.at, rows, np.zeros(len(x)) if offset is None else offset)
        if inverse is None:
            return Fit(undefined[0], undefined, np.nan, basis.aliased, False, back @ coef)
        covariance = back @ self._covariance(end, rows, inverse) @ back.T
        covariance[basis.aliased] = covariance[:, basis.aliased] = np.nan
        return Fit(back @ coef, covariance, end.deviance, basis.aliased, True)

    def deviance(self, eta: Floats) -> Floats:
        return np.apply_along_axis(lambda row: self.at(row).deviance, -1, eta)

    def residuals(self, eta: Floats) -> Floats:
        return self.at(eta).residuals()

    def information(self, rows: Floats, eta: Floats) -> Floats:
        """The observed information of `rows` (terms × patients), which should be centred."""
        return self.at(eta).information(rows)

    def score_residuals(self, rows: Floats, eta: Floats) -> Floats:
        """Each patient's weighted part of the score of `rows`, both as terms × patients."""
        return self.at(eta).score_residuals(rows)

    def robust_variances(
        self, x: Floats, offset: Floats | None, fit: Fit, patients: Integers
    ) -> Floats:
        """As in `coxph(cluster = patients)`, which takes weights as sampling's."""
        free = np.append(False, ~fit.aliased[1:])
        rows = (x - x.mean(axis=0)).T[free[1:]]
        here = self.at(fit.coef[free] @ rows + (0.0 if offset is None else offset))
        variances = np.where(fit.aliased, np.nan, 0.0)
        if free.any():
            totals = [np.bincount(patients, row) for row in here.score_residuals(rows)]
            variances[free] = ((np.linalg.inv(here.information(rows)) @ totals) ** 2).sum(axis=1)
        return variances

    def cumulative_hazard(self, eta: Floats, times: Floats) -> Floats:
        """H0 at `times`, where the linear predictor is 0, with the ties of the likelihood."""
        sets, here = self.sets, self.at(eta)
        reached = np.append(0, sets.so_far)[np.searchsorted(sets.times, times, side="right")]
        return running_sum(here.jumps)[reached] * np.exp(-here.shift)

    def log_hazard(self, eta: Floats, time: float | None) -> float:
        """log H0 at one time, which stays in range whatever the size of `eta`."""
        hazard = self.cumulative_hazard(eta - eta.mean(), np.array([time]))[0]
        return float(np.log(max(hazard, 1e-300)) - eta.mean())

    def saturated_deviance(self) -> float:
        """Each event then shares its risk set only with those that are tied with it."""
        return _saturated(self.sets)

    def ends_path(self, explained: Floats) -> Mask:
        ends, now = np.zeros(explained.shape, dtype=bool), explained[4:]
        ends[4:] = (now - explained[:-4] < 1e-3 * now) | (now > 0.99)
        return ends

    def held_out_deviance(self, x: Floats, held: Integers, coefs: Floats) -> Floats:
        """Verweij and van Houwelingen's: the deviance of all rows less that of the training rows.
        cv.glmnet takes both with Breslow's ties, whichever the fits have."""
        kept = np.delete(np.arange(len(x)), held)
        training, losses = self.subset(kept), np.empty(len(coefs))
        whole, part = self.sets.with_breslow_ties(), training.sets.with_breslow_ties()
        for some in few_at_a_time(len(coefs), len(x)):
            eta = coefs[some, 1:] @ x.T
            losses[some] = (
                PartialLikelihood(whole, self.weights, eta).deviance
                - PartialLikelihood(part, training.weights, eta.take(kept, 1)).deviance
            )
        return np.nan_to_num(losses - _saturated(whole) + _saturated(part), nan=1e100)

    def null_coef(self, n_terms: int) -> Floats:
        return np.zeros(n_terms + 1)

    def _basis(self, x: Floats) -> Basis:
        """A constant, and then the ways in which the columns vary within risk sets."""
        design = with_intercept(x)
        if self.sets.anchors is not None:
            design[:, 1:] -= design[self.sets.anchors, 1:]
        design[self.sets.unused] = 0.0
        return orthonormal_basis(design)

    def _covariance(self, here: PartialLikelihood, rows: Floats, inverse: Floats) -> Floats:
        return inverse


class FineGray(Cox):
    """The subdistribution hazard of status 1, with status 2 competing, as in cmprsk's crr:
    Breslow's ties, and a sandwich variance that allows for the estimated censoring."""

    @cached_property
    def sets(self) -> SubdistributionRiskSets:
        return SubdistributionRiskSets(self.y, self.weights)

    def _covariance(self, here: PartialLikelihood, rows: Floats, inverse: Floats) -> Floats:
        parts = here.score_residuals(rows)
        return inverse @ ((parts / self.sets.case_weights) @ parts.T) @ inverse


SURVIVAL_FAMILIES: dict[str, type[Cox]] = {"cox": Cox, "fine_gray": FineGray}


def _saturated(sets: RiskSets) -> float:
    totals = np.bincount(sets.event_rank, sets.event_weights)[sets.event_rank]
    if len(sets.tied):
        totals[sets.tied] *= 1 - sets.gone
    return 2 * float(sets.factor_weights @ np.log(totals))
