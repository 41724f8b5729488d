"""Validation at a horizon, on simulated cohorts."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import pybridge as pb
from benchmarks.harness import Case, InR

MODEL = pb.Model({"x": 0.7}, baseline_hazard={5: 0.25})
PACKAGES = ("survival", "prodlim", "riskRegression")
SETUP = """library(survival); library(prodlim); d <- data.frame(x, time, status)
judge <- function(d, ...) {
  validate_at_horizon(cbind(d$time, d$status), log(0.25) + 0.7 * d$x, 'cloglog', 5, ...)
}"""
RISK = "d$cll <- log(0.25) + 0.7 * d$x; d$risk <- -expm1(-exp(d$cll))\n"

# pybridge gives every measure, and Score only the AUC and the Brier score. It computes the AUC's
# standard error too, but at the larger sizes that is not to be trusted.
SCORE = """with(riskRegression::Score(list(d$risk), Hist(time, status) ~ 1, d, times = 5, cause = 1,
  cens.model = 'km', summary = 'ipa'), c(AUC$score$AUC, Brier$score$Brier[2], Brier$score$se[2]))"""

# The C indices and Cox fits of the same table. Pseudo-values and net benefit would take R longer.
FITS = """for (w in c('n', 'n/G2')) concordance(Surv(time, status) ~ cll, d, timewt = w, ymax = 5)
cut <- Surv(pmin(d$time, 5), d$status * (d$time <= 5))
coxph(cut ~ cll, d)
survfit(coxph(cut ~ splines::ns(cll, df = 2), d), se.fit = FALSE)
"""


def cases(size: str) -> Iterator[Case]:
    n = {"small": 5_000, "usual": 100_000, "large": 300_000}[size]
    yield _against_score("validate at a horizon, against Score", n, None)
    yield _against_score("validate with competing risks, against Score", n, 2)
    yield _against_score(
        "validate at a horizon, against Score, concordance and coxph", n, None, FITS
    )
    yield from _whole_studies({"small": 300, "usual": 3_000, "large": 30_000}[size])


def _cohort(n: int, competing: int | None) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    x = rng.normal(size=n)
    times = [rng.uniform(0, 14, n), rng.exponential(20 * np.exp(-0.7 * x))]
    times += [rng.exponential(16, n)] * bool(competing)
    time, status = np.min(times, axis=0).round(6), np.argmin(times, axis=0)
    return pd.DataFrame({"x": x, "time": time, "status": status})


def _validate(data: pd.DataFrame, **options):
    return lambda backend: pb.validate(
        MODEL, data, "status", time="time", backend=backend, **options
    ).tidy()


def _columns(data: pd.DataFrame) -> dict[str, np.ndarray]:
    return {name: data[name].to_numpy() for name in data}


def _against_score(name: str, n: int, competing: int | None, more: str = "") -> Case:
    data = _cohort(n, competing)
    return Case(
        name,
        f"n = {n:,}",
        ours=_validate(data, competing=competing),
        answer=lambda table: table.loc[["auc", "brier"]].to_numpy()[[0, 1, 1], [0, 0, 1]],
        r=InR(RISK + more + SCORE, _columns(data), PACKAGES, SETUP),
    )


def _whole_studies(n: int) -> Iterator[Case]:
    """R's side is the R backend's, which gives every measure. Its time is mostly that of a
    Kaplan–Meier fit at each threshold, and is over ten seconds at the largest size."""
    who, weights = np.arange(n) // 3, np.random.default_rng(1).lognormal(0, 0.5, n)
    jobs = {
        "every measure": ({}, ""),
        "every measure, competing risks": ({"competing": 2}, ""),
        "weights": ({"weights": weights}, ", weights = w / mean(w)"),
        "3 rows for each patient": ({"patient": who}, ", patient = who"),
    }
    for name, (options, arguments) in jobs.items():
        data = _cohort(n, options.get("competing"))
        in_r = InR(
            f"with(judge(d{arguments}), c(auc[1], harrell_c[1], brier[1], calibration_slope[1]))",
            _columns(data) | {"w": weights, "who": who},
            (*PACKAGES, "geepack", "cmprsk"),
            SETUP,
        )
        yield Case(
            f"validate at a horizon, {name}",
            f"n = {n:,}",
            ours=_validate(data, **options),
            answer=lambda table: table["estimate"][
                ["auc", "harrell_c", "brier", "calibration_slope"]
            ],
            r=in_r if n <= 3_000 else None,
        )
