"""Pooling published validations, and sample size."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import pybridge as pb
from benchmarks.harness import Case, InR
from pybridge.meta_analysis.battery import simulated_studies


def cases(size: str) -> Iterator[Case]:
    yield from _meta_analyses({"small": 20, "usual": 200, "large": 1_000}[size])
    if size == "usual":  # These have no size.
        yield from _sample_sizes()


def _meta_analyses(k: int) -> Iterator[Case]:
    table = pd.DataFrame(simulated_studies(np.random.default_rng(0), k))
    rng = np.random.default_rng(1)
    table = table[["events", "expected", "n"]].astype(float)
    table = table.assign(auc=rng.uniform(0.65, 0.85, k), auc_se=rng.uniform(0.01, 0.04, k))
    jobs = {
        "oe_ratio": ("O:E", "log(events / expected), 1 / events - 1 / n", "exp"),
        "auc": ("AUC", "qlogis(auc), (auc_se / (auc * (1 - auc)))^2", "plogis"),
    }
    for measure, (label, effects, back) in jobs.items():
        fit = f"metafor::rma({effects}, data = d, test = 'knha')"
        yield Case(
            f"meta_analyze, {label}",
            f"{k:,} studies",
            ours=lambda backend, measure=measure: pb.meta_analyze(table, measure, backend=backend),
            answer=lambda result: result.pooled().to_numpy()[0, :3],
            r=InR(
                f"fit <- {fit}; weights(fit); with(predict(fit, transf = {back}), "
                "c(pred, ci.lb, ci.ub))",
                {name: table[name].to_numpy() for name in table},
                ("metafor",),
                f"d <- data.frame({', '.join(table)})",
            ),
            tolerance=1e-4,  # metafor stops early.
        )


def _sample_sizes() -> Iterator[Case]:
    jobs = {
        "from a c statistic": (
            {"auc": 0.89, "prevalence": 0.174},
            "'b', cstatistic = 0.89, prevalence = 0.174",
        ),
        "time to an event": (
            {"r2": 0.051, "rate": 0.065, "horizon": 2, "follow_up": 2.07},
            "'s', csrsquared = 0.051, rate = 0.065, timepoint = 2, meanfup = 2.07",
        ),
        "continuous outcome": (
            {"r2": 0.2, "mean": 1.9, "sd": 0.6},
            "'c', rsquared = 0.2, intercept = 1.9, sd = 0.6",
        ),
    }
    for name, (given, arguments) in jobs.items():
        plan = f"pmsampsize::pmsampsize({arguments}, parameters = 24)$sample_size"
        yield Case(
            "sample_size",
            f"development, {name}",
            ours=lambda backend, given=given: pb.sample_size(
                "development", parameters=24, backend=backend, **given
            ),
            answer=lambda result: result.n,
            r=InR(plan, {}, ("pmsampsize",)),
            tolerance=0.005 if "auc" in given else 0,  # pmsampsize simulates the R².
        )
    yield Case(
        "sample_size",
        "validation",
        ours=lambda backend: pb.sample_size("validation", prevalence=0.2, auc=0.8, backend=backend),
    )
