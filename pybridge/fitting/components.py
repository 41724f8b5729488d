"""Regression on principal or partial least squares components, on arrays."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from pybridge.core.progress import track
from pybridge.core.types import Floats, Integers, Mask
from pybridge.fitting.family import NO_ESTIMATE, Family, Solution
from pybridge.fitting.scaling import standardize

# A component this much smaller than the first is rounding error.
NEGLIGIBLE = 1e-7


@dataclass
class Path:
    """The fits on 1, 2, … components. It is `separated` if the next one does not exist."""

    coefs: list[Floats] = field(default_factory=list)
    deviances: list[float] = field(default_factory=list)
    separated: bool = False

    def has_least_aic(self, floor: float) -> bool:
        """Whether more components cannot lower the AIC, if no deviance is below the `floor`."""
        return any(d - 2 * later < floor for later, d in enumerate(self.deviances[::-1], 1))


def fit_pca(
    x: Floats,
    family: Family,
    n_components: int | str = "aic",
    folds: Integers | None = None,
    coef_only: bool = False,
) -> Solution:
    """`n_components` is a number, "aic", or "cv" with a fold number from 0 for each row. With
    `coef_only`, numbers of components that cannot have the least AIC are not fitted."""
    return _choose(pca_path, x, family, n_components, folds, coef_only)


def fit_pls(
    x: Floats,
    family: Family,
    n_components: int | str = "aic",
    folds: Integers | None = None,
    p_stop: float | None = None,
    sparse: bool = False,
    coef_only: bool = False,
) -> Solution:
    """As `fit_pca`. Components end once no column has a p-value under `p_stop`, if that is given;
    with `sparse`, columns whose p-value is not under it get no weight."""
    path_of = partial(pls_path, p_stop=p_stop, sparse=sparse)
    return _choose(path_of, x, family, n_components, folds, coef_only)


def pca_path(x: Floats, family: Family, max_count: int, floor: float) -> Path:
    """The columns are centred but not scaled: linear predictors share the scale of log odds."""
    rows, (centre, scale) = standardize(x, family.weights)
    centred = rows[1:] * scale[:, None]
    weighted = centred if family.weights is None else centred * np.sqrt(family.weights)
    _, lengths, rotation = np.linalg.svd(np.linalg.qr(weighted.T, mode="r"), full_matrices=False)
    rotation = rotation[lengths > NEGLIGIBLE * lengths[0]][:max_count]
    rows[1 : len(rotation) + 1] = rotation @ centred
    path = Path()
    for h in range(1, len(rotation) + 1):
        fit = family.refit(rows, np.arange(h + 1))
        if fit is None:
            path.separated = True
            break
        coef, slopes = fit.coef, fit.coef[1:] @ rotation[:h]
        path.coefs.append(np.append(coef[0] - slopes @ centre, slopes))
        path.deviances.append(fit.deviance)
        if path.has_least_aic(floor):
            break
    return path


def pls_path(
    x: Floats, family: Family, max_count: int, floor: float, p_stop: float | None, sparse: bool
) -> Path:
    """Bastien, Esposito Vinzi and Tenenhaus's algorithm, with plsRglm's rules for stopping."""
    standard, scaling = standardize(x, family.weights)
    varying = np.flatnonzero(standard[1:].any(axis=1))
    max_count, p = min(max_count, len(varying)), len(varying)
    # Rows: the intercept, the components, and each column's residual on the components.
    rows = np.zeros((1 + max_count + p, len(x)))
    rows[0], rows[1 + max_count :] = standard[0], standard[1 + varying]
    residual = rows[1 + max_count :]
    weights, loadings = np.zeros((max_count, p)), np.zeros((max_count, p))
    path, coef, is_brief = Path(), family.null_coef(0), not math.isnan(floor)
    for h in track(range(max_count), max_count, "Extracting components"):
        if np.einsum("ji,ji->j", residual, residual).min() < 1e-22 * len(x):
            break
        # Fits from glm's own start have R's errors in the eighth digit. Late slopes have none.
        is_late = h > 1 and path.deviances[-2] - path.deviances[-1] < 1e-6
        start = coef if is_brief or is_late else None
        tested = _residual_slopes(family, rows[: h + 1], residual, start, p_stop)
        if tested is None:
            path.separated = True
            break
        slopes, significant = tested
        if (h > 0 and not significant.any()) or not slopes.any():
            break
        if sparse and significant.sum() > 1:
            slopes[~significant] = 0.0
        weights[h] = slopes / math.sqrt(slopes @ slopes)
        component = rows[h + 1] = weights[h] @ residual
        weighted = family.weighted(component)
        loadings[h] = residual @ weighted / (component @ weighted)
        residual -= loadings[h][:, None] * component
        fit = family.refit(rows, np.arange(h + 2), np.append(coef, 0.0) if is_brief else None)
        if fit is None:
            path.separated = True
            break
        coef, w = fit.coef, weights[: h + 1]
        full = np.zeros(len(standard))
        full[0], full[1 + varying] = coef[0], np.linalg.solve(loadings[: h + 1] @ w.T, coef[1:]) @ w
        path.coefs.append(scaling.undo(full))
        path.deviances.append(fit.deviance)
        if not significant.any() or path.has_least_aic(floor):
            break
    return path


def _residual_slopes(
    family: Family, base: Floats, residual: Floats, start: Floats | None, p_stop: float | None
) -> tuple[Floats, Mask] | None:
    """The slope of each `residual` row beside the `base`, and its Wald test."""
    slopes, significant = np.empty(len(residual)), np.ones(len(residual), dtype=bool)
    for j, fit in enumerate(family.fit_each(base, residual, start)):
        if fit is None:
            return None
        slopes[j] = fit.coef[-1]
        if p_stop is not None:
            z = slopes[j] / math.sqrt(fit.covariance[-1, -1])
            significant[j] = math.erfc(abs(z) / math.sqrt(2)) < p_stop
    return slopes, significant


def _choose(
    path_of: Callable[[Floats, Family, int, float], Path],
    x: Floats,
    family: Family,
    n_components: int | str,
    folds: Integers | None,
    coef_only: bool,
) -> Solution:
    floor = family.fit(x).deviance if coef_only and n_components == "aic" else np.nan
    fixed = not isinstance(n_components, str)
    path = path_of(x, family, int(n_components) if fixed else x.shape[1], floor)
    count = len(path.coefs)
    if path.separated and (fixed or count == 0):
        return NO_ESTIMATE
    if count == 0:  # No column varies with the outcome.
        coef = family.null_coef(x.shape[1])
        path = Path([coef], [float(family.deviance(np.full(len(x), coef[0])))])
    aic = np.array(path.deviances) + 2 * (
        np.arange(len(path.coefs)) + family.has_intercept + min(count, 1)
    )
    held_out, failed = np.full(len(aic), np.nan), 0
    if n_components == "cv" and count:
        assert folds is not None
        held_out, failed = _cross_validate(path_of, x, family, folds, count)
        if np.isnan(held_out).all():
            return NO_ESTIMATE
        chosen = _first_best(held_out)
    else:
        chosen = len(aic) - 1 if fixed else _first_best(aic)
    return {
        "exists": True,
        "coef": path.coefs[chosen],
        "deviance": path.deviances[chosen],
        "n_components": min(chosen + 1, count),
        "aic": aic,
        "cv_deviance": held_out,
        "failed_folds": failed,
        "separated": path.separated,
    }


def _first_best(values: Floats) -> int:
    """Late components can change a fit by no more than rounding error; the fewest win such ties."""
    return int(np.argmax(values <= np.nanmin(values) + 1e-6))


def _cross_validate(
    path_of: Callable[[Floats, Family, int, float], Path],
    x: Floats,
    family: Family,
    folds: Integers,
    count: int,
) -> tuple[Floats, int]:
    """The mean held-out deviance of each number of components, and how many folds lacked a fit.

    A number that some fold cannot fit is not considered; a fold that can fit none is left out.
    """
    total, size, failed = np.zeros(count), 0.0, 0
    n_folds = int(folds.max()) + 1
    for fold in track(range(n_folds), n_folds, "Cross-validating"):
        held = folds == fold
        path = path_of(x[~held], family.subset(~held), count, np.nan)
        failed += path.separated or not path.coefs
        if path.coefs:
            coefs, held_out = np.array(path.coefs), family.subset(held)
            reached = held_out.deviance(coefs[:, 1:] @ x[held].T + coefs[:, :1])
            beyond = np.nan if path.separated else reached[-1]
            total += np.append(reached, np.full(count - len(reached), beyond))
            size += held_out.size
    return total / size if size else total + np.nan, failed
