"""Plain Newton steps, for methods that refit many neighbouring models.

They serve well-conditioned fits whose existence a step proves (see `irls`), and give None for any
other, which then goes to the general solver. `signed` rows are negated for non-events.
"""

from contextlib import suppress

import numpy as np

from pybridge.core.types import Floats
from pybridge.fitting.binomial.irls import MAX_MARGIN_CHANGE
from pybridge.fitting.family import Refit
from pybridge.stats.deviance import log_losses

MAX_STEPS = 12
# The greatest variance inflation factor of a well-conditioned fit.
MAX_INFLATION = 1e9


def fit_from(signed: Floats, weights: Floats, start: Floats) -> Refit | None:
    """The fully converged fit, from a `start` that is near it."""
    coef, previous = start, np.inf
    with suppress(np.linalg.LinAlgError):
        for _ in range(MAX_STEPS):
            losses, odds = log_losses(coef @ signed)
            deviance, total = 2 * float(losses @ weights), odds + 1
            if not deviance < previous + 1e-6:
                break
            residuals = weights * odds / total
            score, information = signed @ residuals, signed * (residuals / total) @ signed.T
            step = np.linalg.solve(information, score)
            coef, previous = coef + step, deviance
            if (gain := float(step @ score)) < 1e-9:
                return _if_plain(coef, deviance - gain, information, (step @ signed).max())
    return None


def fit_each(
    base: Floats, added: Floats, weights: Floats, start: Floats | None
) -> list[Refit | None]:
    """The fits on the `base` and each one of the `added` rows, all at once. They stop as R's glm
    does and, without a `start`, start as it does too, and so have its errors."""
    size, found = len(base), [None] * len(added)
    live, previous = np.arange(len(added)), np.full(len(added), 2 * weights.sum() * np.log(4 / 3))
    coefs, margins = np.zeros((len(added), size + 1)), 0.0
    # At glm's starting risks, ¼ and ¾, all IRLS weights are equal.
    variances = weights[None] * (3 / 16)
    residuals = variances * (np.log(3) + 4 / 3)
    if start is not None:
        coefs[:, :-1], margins = start, start @ base
        losses, odds = log_losses(margins[None])
        previous[:], residuals = 2 * losses @ weights, weights * odds / (odds + 1)
        variances = residuals / (odds + 1)
    with suppress(np.linalg.LinAlgError):
        for _ in range(MAX_STEPS):
            weighted, information = variances * added, np.empty((len(live), size + 1, size + 1))
            for j in range(size):
                products = variances @ (base[j] * base[j:]).T
                information[:, j, j:-1] = information[:, j:-1, j] = products
            information[:, -1, :-1] = information[:, :-1, -1] = weighted @ base.T
            information[:, -1, -1], scores = np.vecdot(weighted, added), np.empty(coefs.shape)
            scores[:, :-1], scores[:, -1] = residuals @ base.T, np.vecdot(residuals, added)
            steps = np.linalg.solve(information, scores[..., None])[..., 0]
            changes = steps[:, :-1] @ base
            changes += np.multiply(added, steps[:, -1:], out=weighted)
            coefs, margins = coefs + steps, np.add(margins, changes, out=weighted)
            losses, odds = log_losses(margins)
            deviances = 2 * (losses @ weights)
            is_done = np.abs(deviances - previous) < 1e-8 * (deviances + 0.1)
            for k in np.flatnonzero(is_done):
                if margins[k].min() > -30:  # Beyond that, glm clips them.
                    found[live[k]] = _if_plain(
                        coefs[k], deviances[k], information[k], changes[k].max()
                    )
            if is_done.all():
                break
            if is_done.any():
                live, added, coefs, margins, odds, deviances = (
                    values[~is_done] for values in (live, added, coefs, margins, odds, deviances)
                )
            total, previous = odds + 1, deviances
            residuals = np.divide(odds, total, out=odds)
            residuals *= weights
            variances = np.divide(residuals, total, out=total)
    return found


def _if_plain(coef: Floats, deviance: float, information: Floats, change: float) -> Refit | None:
    """`change` is the most by which the last step raised a margin."""
    covariance = np.linalg.inv(information)
    inflation = np.abs(covariance.diagonal() * information.diagonal()).max()
    is_plain = inflation < MAX_INFLATION and change < MAX_MARGIN_CHANGE
    return Refit(coef, deviance, covariance, True) if is_plain else None
