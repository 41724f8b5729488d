"""Penalised fits along glmnet's sequence of penalties, for any family.

As in `cv.glmnet`, each fold standardises its own rows and has its own sequence. Ridge's paths are
smooth in log λ, so about ten penalties a decade are solved, and the rest are interpolated.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from pybridge.core.types import Floats, Mask
from pybridge.fitting.binomial.family import Binomial
from pybridge.fitting.binomial.trainings import BinomialTrainings
from pybridge.fitting.cox_trainings import CoxTrainings
from pybridge.fitting.family import Family
from pybridge.fitting.proximal_newton import HELD, ProximalNewton
from pybridge.fitting.row_span import RowSpan
from pybridge.fitting.scaling import standardize
from pybridge.fitting.survival.family import Cox, FineGray
from pybridge.fitting.trainings import Trainings

_TRAININGS: dict[type, type[Trainings]] = {
    Binomial: BinomialTrainings,
    Cox: CoxTrainings,
    FineGray: CoxTrainings,
}
N_PENALTIES = 100
STENCIL = 10
POSITIONS = np.arange(N_PENALTIES)


@dataclass(frozen=True)
class PenaltyPath:
    """Falling penalties, and a row of coefficients for each."""

    lambdas: Floats
    coefs: Floats

    def at(self, lambdas: Floats) -> Floats:
        """Coefficients at other penalties: linear between its own, constant beyond them."""
        position = np.interp(-lambdas, -self.lambdas, np.arange(len(self.lambdas)))
        left = position.astype(np.int64)
        below = self.coefs[left]
        above = self.coefs[np.minimum(left + 1, len(self.lambdas) - 1)]
        return below + (position - left)[:, None] * (above - below)


class PenalisedFits:
    """Several fits, each of which has `used` some rows. `l1_ratio` is glmnet's α. The coefficients
    of `unpenalised` columns are fitted and left out."""

    def __init__(
        self,
        x: Floats,
        family: Family,
        l1_ratio: float,
        used: Mask,
        unpenalised: Floats | None = None,
    ) -> None:
        self.family, self.l1_ratio, self.n_columns = family, l1_ratio, x.shape[1]
        rows, self.scaling = standardize(x, family.weights)
        weights = family.weighted(used.astype(float))
        self.n_rows, self.size = used.sum(axis=1), weights.sum(axis=1)
        mean, squares = (weights @ v.T / self.size[:, None] for v in (rows[1:], rows[1:] ** 2))
        sd = np.sqrt((squares - mean**2) * (squares > (1 + 1e-12) * mean**2))
        self.span = RowSpan(rows[1:], sd) if l1_ratio == 0 and x.shape[1] > len(x) else None
        if self.span:
            rows = self.span.rows
            sd = sd.any(axis=1, keepdims=True) * np.ones(len(x))
        self.slopes = slice(1, rows.shape[-2])
        if unpenalised is not None:
            rows = np.vstack([rows.reshape(-1, len(x)), unpenalised.T])
        self.sd, self.held = np.zeros((2, len(sd), rows.shape[-2]))
        self.sd[:, self.slopes], self.held[:, self.slopes] = sd, HELD * (sd == 0)
        self.held[:, 0] = 0.0 if family.has_intercept else HELD
        self.trainings = _TRAININGS.get(type(family), Trainings)(rows, used, family)
        self.ends = self.trainings.null

    def paths(self) -> list[PenaltyPath]:
        """Each fit's path, ending where glmnet's would; none if one of them fails."""
        if not self.sd.any(axis=1).all():
            return []
        largest, null_deviance = self._at_null()
        is_wide = self.n_rows < self.n_columns
        ratio = np.where(is_wide, 1e-2, 1e-4) ** (1 / (N_PENALTIES - 1))
        is_ridge = self.l1_ratio == 0
        solved, weights = _interpolation(6 if is_wide.all() else 3) if is_ridge else (POSITIONS, 0)
        path = self._path(largest * ratio ** solved[:, None], self.trainings.null)

        def ends(count: int) -> np.ndarray:
            deviances = weights @ path.deviances if is_ridge else path.deviances[:count]
            return self.family.ends_path(1 - deviances / np.maximum(null_deviance, 1e-300))

        if is_ridge:
            count = path.follow(8, 1e-6)
        else:
            # Near separation, the held-out deviance is several times less exact than the fit.
            count = path.follow(3, 1e-8, ratio[-1], lambda count: ends(count).any(axis=0).all())
        if count < (len(solved) if is_ridge else 5):
            return []
        is_end = ends(count)
        if count < len(solved) and not is_end.any(axis=0).all():
            return []  # A step failed before the end, and the best penalty may lie beyond it.
        is_end[-1] = True
        lasts, coefs = is_end.argmax(axis=0), path.coefs[:count].transpose(1, 0, 2)
        coefs = weights @ coefs if is_ridge else coefs
        coefs[:, 0] = self.trainings.null
        self.ends = coefs[np.arange(len(lasts)), lasts]
        lambdas, coefs = largest * ratio ** POSITIONS[:, None], self._on_own_scales(coefs)
        return [PenaltyPath(lambdas[: k + 1, f], coefs[f, : k + 1]) for f, k in enumerate(lasts)]

    def go_on(self, lambdas: Floats) -> list[PenaltyPath]:
        """The paths from where they ended, at penalties that fall by a constant factor."""
        path = self._path(lambdas[:, None], self.ends)
        if path.follow(4, 1e-6) < len(lambdas):
            return []
        self.ends = path.coefs[-1]
        coefs = self._on_own_scales(path.coefs.transpose(1, 0, 2))
        return [PenaltyPath(lambdas, own) for own in coefs]

    def solve(self, penalty: float, start: Floats | None) -> Floats | None:
        """The one fit at one penalty, fully converged, or None if it does not converge."""
        coef, steps = self.trainings.null.copy(), 0
        if start is None:
            steps = max(math.ceil(math.log(self._at_null()[0][0] / penalty)), 0)
        else:
            scaled = self.scaling.apply(start)
            coef[0, 0] = scaled[0] * self.family.has_intercept
            coef[0, self.slopes] = self.span.rotated(scaled[1:]) if self.span else scaled[1:]
        path = self._path(penalty * np.exp(np.arange(steps, -1, -1))[:, None], coef)
        is_solved = path.follow(1, 1e-9) > steps
        return self._on_own_scales(path.coefs[-1:])[0, 0] if is_solved else None

    def _at_null(self) -> tuple[Floats, Floats]:
        """Each fit's largest penalty, and its deviance without slopes."""
        null = self.trainings.null
        scores, deviances = np.empty(null.shape), np.empty(len(null))
        self.trainings.evaluate(null, np.ones(len(null)), scores, deviances)
        pull = (scores / (self.sd + (self.sd == 0) * HELD))[:, self.slopes]
        pull = self.span.unrotated(pull[:, None])[:, 0] if self.span else pull
        # Ridge has no λ at which every slope is 0, so glmnet starts where an α of 0.001 would.
        largest = np.abs(pull).max(axis=1, initial=0) / self.size / max(self.l1_ratio, 1e-3)
        return np.maximum(largest, 1e-12), deviances

    def _path(self, lambdas: Floats, start: Floats) -> ProximalNewton:
        scaled = self.size[:, None] * self.sd
        factors = [scaled * self.l1_ratio + self.held, scaled * self.sd * (1 - self.l1_ratio)]
        return ProximalNewton(self.trainings, lambdas, np.array(factors), start)

    def _on_own_scales(self, coefs: Floats) -> Floats:
        """`coefs` are by fit, penalty and term."""
        if self.span:
            slopes = self.span.unrotated(coefs[..., self.slopes]) * self.span.units
            coefs = np.concatenate([coefs[..., :1], slopes], -1)
        coefs = self.scaling.undo(coefs[..., : self.n_columns + 1])
        coefs[..., 0] *= self.family.has_intercept
        return coefs


@cache
def _interpolation(stride: int) -> tuple[np.ndarray, Floats]:
    """The positions that ridge solves, and Lagrange's weights from those to all of them. Positions
    beyond the ends keep the interpolation centred."""
    solved = np.arange(-2 * stride, N_PENALTIES + 3 * stride - 3, stride)
    weights = np.zeros((N_PENALTIES, len(solved)))
    for position in POSITIONS:
        near = np.argsort(np.abs(solved - position), kind="stable")[:STENCIL]
        known = solved[near]
        gaps = known[:, None] - known + np.eye(STENCIL)
        weights[position, near] = np.where(np.eye(STENCIL), 1.0, (position - known) / gaps).prod(1)
    return solved, weights
