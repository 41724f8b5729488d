"""The elastic net of the default engine, on scikit-learn's coordinate descent."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.linear_model import enet_path

from pybridge.core.types import Floats
from pybridge.isotonic_groups.pava import explained
from pybridge.screening.training import Learner, Training
from pybridge.stats.link import expit, logit

L1_RATIO, PENALTIES, PENALTY_PATIENCE = 0.5, np.geomspace(1, 0.01, 15), 3
MIN_ROWS_FOR_GRAM = 500
Solver = Callable[[float, Floats], tuple[float, Floats]]

LINKS: dict[str, Any] = {"normal": np.positive, "binomial": logit, "poisson": np.log}
INVERSE_LINKS: dict[str, Any] = {"normal": np.positive, "binomial": expit, "poisson": np.exp}


def elastic_net(data: Training) -> Learner:
    """The fit at the penalty, on glmnet's scale, of lowest corrected AIC."""
    n = len(data.y)
    centre, scale = data.x.mean(axis=0), data.x.std(axis=0)
    scale[np.ptp(data.x, axis=0) == 0] = np.inf
    z = np.asfortranarray((data.x - centre) / scale)
    intercept = float(LINKS[data.family](np.average(data.y, weights=data.exposure)))
    slopes, eta = np.zeros(z.shape[1]), np.full(n, intercept)
    residual, weight = _newton(data, eta)
    largest = np.abs(z.T @ (residual * weight)).max() / (n * L1_RATIO)
    path = [(_aic(data, eta, 0), intercept, slopes)]
    linear = _least_squares(data, z, eta) if data.family == "normal" else None
    for penalty in largest * PENALTIES[1:] if largest > 1e-10 else []:
        for _ in range(1 if linear else 25):
            intercept, slopes = (linear or _least_squares(data, z, eta))(penalty, slopes)
            previous, eta = eta, intercept + z @ slopes
            if np.abs(eta - previous).max() < 0.05:  # The next change is about this squared.
                break
        path.append((_aic(data, eta, np.count_nonzero(slopes)), intercept, slopes))
        if len(path) - 1 - np.argmin([fit[0] for fit in path]) >= PENALTY_PATIENCE:
            break
    _, intercept, slopes = min(path, key=lambda fit: fit[0])
    slopes, columns = slopes / scale, np.flatnonzero(slopes)
    intercept, inverse = intercept - centre @ slopes, INVERSE_LINKS[data.family]
    return Learner(columns, lambda x: inverse(intercept + x @ slopes[columns]))


def _newton(data: Training, eta: Floats) -> tuple[Floats, Floats]:
    """The working residuals and weights at the linear predictor `eta`."""
    mean = INVERSE_LINKS[data.family](eta)
    if data.family == "normal":
        return data.y - mean, data.exposure
    variance = np.maximum(mean * (1 - mean), 1e-5) if data.family == "binomial" else mean
    return (data.y - mean) / variance, variance * data.exposure


def _least_squares(data: Training, z: Floats, eta: Floats) -> Solver:
    """The weighted problem at `eta`. Given a penalty and first slopes, it solves for the fit."""
    residual, weight = _newton(data, eta)
    working, root = eta + residual, np.sqrt(weight)
    centre, mean_response = weight @ z / weight.sum(), weight @ working / weight.sum()
    design, response = (z - centre) * root[:, None], (working - mean_response) * root
    options = {"precompute": False, "check_input": False, "tol": 1e-6, "max_iter": 20_000}
    if len(z) > max(z.shape[1], MIN_ROWS_FOR_GRAM):
        options |= {"precompute": design.T @ design, "Xy": design.T @ response}

    def solve(penalty: float, start: Floats) -> tuple[float, Floats]:
        with config_context(skip_parameter_validation=True, assume_finite=True):
            path = enet_path(
                design,
                response,
                l1_ratio=L1_RATIO,
                alphas=[penalty],
                coef_init=start.copy(),
                **options,
            )
        slopes = path[1][:, 0]
        return mean_response - centre @ slopes, slopes

    return solve


def _aic(data: Training, eta: Floats, df: Any) -> float:
    """Measurements and counts have a dispersion to estimate."""
    n, mean = len(data.y), INVERSE_LINKS[data.family](eta)
    deviance = explained(data.y * data.exposure, data.exposure, mean, data.family).sum()
    misfit = deviance if data.family == "binomial" else n * np.log(max(deviance, 1e-300))
    return misfit + 2 * df * n / (n - df - 2) if df < n - 2 else np.inf
