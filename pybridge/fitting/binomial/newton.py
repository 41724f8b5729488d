"""Plain Newton steps, for methods that refit many neighbouring models.

They serve well-conditioned fits whose existence a step proves (see `irls`), and give None for any
other, which then goes to the general solver. `signed` rows are negated for non-events.
"""

from contextlib import suppress

import numpy as np

from pybridge.core.types import Floats, Mask
from pybridge.fitting.binomial.irls import MAX_MARGIN_CHANGE
from pybridge.fitting.family import Refit

MAX_STEPS = 12
# The greatest variance inflation factor of a well-conditioned fit.
MAX_INFLATION = 1e9


def fit_from(signed: Floats, weights: Floats, start: Floats) -> Refit | None:
    """The fully converged fit, from a `start` that is near it."""
    coef = start
    with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
        for _ in range(MAX_STEPS):
            odds = np.exp(np.dot(-coef, signed))
            total = odds + 1
            residuals = weights * odds / total
            score = np.dot(signed, residuals)
            information = np.dot(signed * (residuals / total), signed.T)
            step = np.linalg.solve(information, score)
            coef = coef + step
            if abs(gain := float(np.dot(step, score))) < 1e-9:
                covariance, is_plain = _inverse(information, np.dot(step, signed))
                deviance = 2 * float(np.dot(np.log(total), weights)) - gain
                return Refit(coef, deviance, covariance, True) if is_plain else None
    return None


def fit_many(signed: Floats, weights: Floats, start: Floats | None) -> list[Refit | None]:
    """The fit on each matrix of `signed`, all at once. They stop as R's glm does and, without a
    `start`, start as it does too, and so have its errors."""
    found: list[Refit | None] = [None] * len(signed)
    is_live, coefs = np.ones(len(signed), dtype=bool), np.zeros(signed.shape[:2])
    with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
        if start is None:  # At glm's starting risks, ¼ and ¾, all IRLS weights are equal.
            margins, previous = np.zeros(1), 2 * weights.sum() * np.log(4 / 3)
            residuals, variances = weights * (3 / 16 * np.log(3) + 1 / 4), weights * (3 / 16)
        else:
            coefs[:], margins = start, start @ signed
            previous, residuals, variances = _at(margins, weights)
        for _ in range(MAX_STEPS):
            information = signed * variances[..., None, :] @ signed.mT
            steps = np.linalg.solve(information, signed @ residuals[..., None])
            changes = (steps.mT @ signed)[:, 0]
            coefs, margins = coefs + steps[..., 0], margins + changes
            deviances, residuals, variances = _at(margins, weights)
            is_done = is_live & (np.abs(deviances - previous) < 1e-8 * (deviances + 0.1))
            if is_done.any():
                covariances, is_plain = _inverse(information, changes)
                # Beyond 30, glm clips log odds.
                for k in np.flatnonzero(is_done & is_plain & (margins.min(axis=1) > -30)):
                    found[k] = Refit(coefs[k], float(deviances[k]), covariances[k], True)
                if not (is_live := is_live & ~is_done).any():
                    break
            previous = deviances
    return found


def _at(margins: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """The deviances, and each row's absolute residual and IRLS weight."""
    odds = np.exp(-margins)
    total = odds + 1
    odds /= total
    odds *= weights
    return 2 * (np.log(total) @ weights), odds, np.divide(odds, total, out=total)


def _inverse(information: Floats, changes: Floats) -> tuple[np.ndarray, Mask]:
    """The covariance, and whether the fit is plain, given the margins' last changes."""
    covariance = np.linalg.inv(information)
    inflation = np.abs(covariance * information).max(axis=(-2, -1))
    return covariance, (inflation < MAX_INFLATION) & (changes.max(axis=-1) < MAX_MARGIN_CHANGE)
