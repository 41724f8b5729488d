"""The public function."""

import math
from dataclasses import replace
from numbers import Real
from typing import Any, Literal

import numpy as np

from pybridge.core.errors import InputError
from pybridge.core.method import public_method
from pybridge.core.options import one_of, whole_number
from pybridge.core.types import Backend, Data
from pybridge.model.cohort_checks.declarations import (
    Accept,
    Levels,
    MissingCodes,
    describes_declarations,
)
from pybridge.model.model import Model
from pybridge.model.model_set import as_models
from pybridge.planning.plans import development, validation
from pybridge.planning.result import SampleSize
from pybridge.prediction.api import predict

_PLANS = {"development": development, "validation": validation}
# The open range of each number that is not a proportion.
_RANGES: dict[str, tuple[float, float]] = {
    "auc": (0.5, 1),
    "mean": (-math.inf, math.inf),
    **dict.fromkeys(["rate", "horizon", "follow_up", "sd"], (0, math.inf)),
    **dict.fromkeys(["oe_width", "slope_width", "net_benefit_width"], (0.001, 5)),
}


@public_method
@describes_declarations
def sample_size(
    purpose: Literal["development", "validation"],
    model: Model | None = None,
    data: Data | None = None,
    *,
    prevalence: float | None = None,
    auc: float | None = None,
    parameters: int | None = None,
    r2: float | None = None,
    nagelkerke_r2: float | None = None,
    shrinkage: float | None = None,
    rate: float | None = None,
    horizon: float | None = None,
    follow_up: float | None = None,
    mean: float | None = None,
    sd: float | None = None,
    lp_normal: tuple[float, float] | None = None,
    lp_beta: tuple[float, float] | None = None,
    oe_width: float | None = None,
    slope_width: float | None = None,
    auc_width: float | None = None,
    threshold: float | None = None,
    sensitivity: float | None = None,
    specificity: float | None = None,
    net_benefit_width: float | None = None,
    missing_codes: MissingCodes | None = None,
    levels: Levels | None = None,
    accept: Accept = False,
    backend: Backend | None = None,
) -> SampleSize:
    """The number of patients needed to develop or to validate a model, by Riley's criteria.

    Parameters
    ----------
    purpose : {"development", "validation"}
        Development needs `parameters`, the outcome's frequency and the expected fit. Validation,
        with a binary outcome, needs `prevalence` and `auc`, or the distribution of the risks.
    model : Model, optional
        A model whose risks in `data` give the prevalence, the fit and that distribution.
    data : DataFrame or mapping of columns, optional
        Patients like those of the study. They need no outcomes.
    prevalence : float, optional
        The share of patients with the event. A model's risks are shifted to it.
    auc : float, optional
        The expected c statistic.
    parameters : int, optional
        The number of candidate predictor parameters, without the intercept.
    r2, nagelkerke_r2 : float, optional
        In place of `auc`, the expected R² after adjustment for optimism: Cox and Snell's (for a
        continuous outcome, the usual one), or Nagelkerke's.
    shrinkage : float, optional
        The least acceptable shrinkage factor. The default is 0.9.
    rate, horizon, follow_up : float, optional
        For a time to event: the events for each unit of person-time, the time of prediction and
        the mean follow-up, all in one unit.
    mean, sd : float, optional
        The mean and standard deviation of a continuous outcome.
    lp_normal, lp_beta : pair of float, optional
        The mean and SD of a normal linear predictor, or the two shapes of beta-distributed risks.
    oe_width, slope_width, auc_width, net_benefit_width : float, optional
        The widest acceptable 95% intervals. The defaults are 0.2, 0.2, 0.1 and 0.2.
    threshold : float, optional
        A risk threshold, which adds the criterion for standardised net benefit.
    sensitivity, specificity : float, optional
        Those at the threshold. By default they follow from the distribution.
    backend : {"python", "r"}, optional
        Where to compute; by default, the backend in use.

    Returns
    -------
    SampleSize
        `.n` meets every criterion, and `.tidy()` has what each needs.

    References
    ----------
    Riley RD, Ensor J, Snell KIE, et al. (2020). Calculating the sample size required for developing
    a clinical prediction model. BMJ 368:m441.

    Riley RD, Debray TPA, Collins GS, et al. (2021). Minimum sample size for external validation of
    a clinical prediction model with a binary outcome. Statistics in Medicine 40:4230–4251.

    Examples
    --------
    >>> sample_size("development", parameters=24, prevalence=0.174, r2=0.288).n
    662
    """
    arguments = {
        "prevalence": prevalence, "auc": auc, "parameters": parameters, "r2": r2,
        "nagelkerke_r2": nagelkerke_r2, "shrinkage": shrinkage, "rate": rate, "horizon": horizon,
        "follow_up": follow_up, "mean": mean, "sd": sd, "lp_normal": lp_normal, "lp_beta": lp_beta,
        "oe_width": oe_width, "slope_width": slope_width, "auc_width": auc_width,
        "threshold": threshold, "sensitivity": sensitivity, "specificity": specificity,
        "net_benefit_width": net_benefit_width,
    }  # fmt: skip
    given = {name: _checked(name, value) for name, value in arguments.items() if value is not None}
    plan = _PLANS[one_of("purpose", purpose, _PLANS)]
    if model is None and data is None:
        return plan(given, None, backend)
    if model is None or data is None or len(members := as_models(model)) > 1:
        raise InputError("To plan from a cohort, give one model and the data.")
    if members[0].intercept is None and not members[0].steps:
        raise InputError(
            f"{members[0].name!r} does not give the risks of a binary outcome. Leave out the model "
            "and the data, and give the figures that you expect, such as prevalence and auc."
        )
    predicted = predict(
        members, data, missing_codes=missing_codes, levels=levels, accept=accept, backend=backend
    )
    risks = predicted.values["risk"]
    if np.isnan(risks).all():
        raise InputError("No row has all the values that the model needs.")
    return replace(plan(given, risks[~np.isnan(risks)], backend), rows=predicted.rows)


def _checked(name: str, value: Any) -> Any:
    if name == "parameters":
        return whole_number(name, value)
    if name.startswith("lp_"):
        if np.shape(value) != (2,):
            raise InputError(f"{name} must be two numbers, not {value!r}.")
        first = _between(f"The first of {name}", value[0], -30 if name == "lp_normal" else 0, 1e6)
        return first, _between(f"The second of {name}", value[1], 0, 1e6)
    if name == "mean" and value == 0:
        raise InputError("A mean of 0 cannot be estimated within 10%. Give the uncentred mean.")
    return _between(name, value, *_RANGES.get(name, (0, 1)))


def _between(name: str, value: Any, low: float, high: float) -> float:
    if not isinstance(value, Real) or not low < float(value) < high:
        raise InputError(f"{name} must lie strictly between {low:g} and {high:g}, not {value!r}.")
    return float(value)
