"""Cox and Fine–Gray fits, on simulated cohorts."""

from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd

import pybridge as pb
from benchmarks.harness import Case, InR
from pybridge.fitting.survival.family import Cox

ROWS = {"small": 500, "usual": 5_000, "large": 100_000}
SETUP = "library(survival); d <- data.frame(x, time, status = status == 1)"
CHECKS = "basehaz(fit, centered = FALSE); cox.zph(fit); coef(fit)"
# rms corrects the C index and the slope, as pybridge does without a horizon.
VALIDATE = """fit <- rms::cph(Surv(time, status == 1) ~ x, x = TRUE, y = TRUE)
(1 + rms::validate(fit, B = 200)['Dxy', 5]) / 2"""


def with_lifelines(data):
    from lifelines import CoxPHFitter

    return CoxPHFitter().fit(data, "time", "status").params_


def with_sksurv(x, time, status):
    from sksurv.linear_model import CoxPHSurvivalAnalysis
    from sksurv.util import Surv

    return CoxPHSurvivalAnalysis(ties="efron").fit(x, Surv.from_arrays(status == 1, time)).coef_


def with_statsmodels(x, time, status):
    from statsmodels.duration.hazard_regression import PHReg

    return PHReg(time, x, status, ties="efron").fit().params


def cases(size):
    n, rng = ROWS[size], np.random.default_rng(1)
    x = rng.normal(size=(n, 20))
    times = rng.exponential(size=(n, 3)) * [1.5, 1, 3]
    times[:, 1] /= np.exp(x @ np.linspace(-0.3, 0.3, 20))
    time, cause = times.min(axis=1), times.argmin(axis=1)
    terms, shape = pd.DataFrame(x).add_prefix("x"), f"n = {n:,}, 20 terms"
    arrays, status = {"x": x, "time": time, "status": cause * 1.0}, 1 * (cause == 1)
    data, y = terms.assign(time=time, status=status), np.column_stack([time, status])
    days, weights = np.ceil(time * 365), rng.lognormal(0, 0.5, n)

    def redevelop(table, backend, **more):
        return pb.redevelop(
            table, "status", list(terms), "full", time="time", backend=backend, **more
        )

    def in_survival(code, **more):
        return InR(code, arrays | more, ("survival",), SETUP)

    def coefficients(result):
        return result.model.coef

    # None is a dependency: lifelines holds pandas back, and scikit-survival is under the GPL.
    peers = {"lifelines": partial(with_lifelines, data)} if find_spec("lifelines") else {}
    if find_spec("sksurv"):
        peers["scikit-survival"] = partial(with_sksurv, x, time, status)
    if find_spec("statsmodels") and size != "large":  # Its time grows with the square of n.
        peers["statsmodels"] = partial(with_statsmodels, x, time, status)
    yield Case(
        "Cox, the fit alone", shape, lambda _: Cox(y).fit(x), lambda fit: fit.coef[1:],
        in_survival("coef(coxph(Surv(time, status == 1) ~ x))"),
    )  # fmt: skip
    yield Case(
        "redevelop, Cox", f"{shape}, with baseline and cox.zph", partial(redevelop, data),
        coefficients, in_survival(f"fit <- coxph(Surv(time, status) ~ ., d); {CHECKS}"), peers,
        tolerance=1e-5,
    )  # fmt: skip
    yield Case(
        "redevelop, Cox with ties and weights", f"{shape}, with baseline and cox.zph",
        partial(redevelop, data.assign(time=days), weights=weights), coefficients,
        in_survival(
            f"fit <- coxph(Surv(time, status) ~ ., d, weights = w); {CHECKS}", time=days, w=weights
        ),
        tolerance=1e-5,
    )  # fmt: skip
    # crr's time grows with the square of n.
    crr = InR("cmprsk::crr(time, status, x)$coef", arrays, ("cmprsk",))
    yield Case(
        "redevelop, Fine–Gray", shape, partial(redevelop, data.assign(status=cause), competing=2),
        coefficients, None if size == "large" else crr, tolerance=1e-4,
        target=200 if size == "usual" else None,
    )  # fmt: skip
    rows = min(n, 20_000)
    rms = InR(VALIDATE, arrays, ("rms",), SETUP)
    yield Case(
        "internal_validation, Cox", f"n = {rows:,}, 20 terms, 200 resamples",
        lambda backend: redevelop(data.iloc[:rows], backend).internal_validation(),
        lambda result: [result.tidy().loc["harrell_c", "estimate"]],
        None if size == "large" else rms, tolerance=0.005,  # Each draws its own resamples.
    )  # fmt: skip
