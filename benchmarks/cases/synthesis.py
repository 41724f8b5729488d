"""Synthesis beside its R twin called directly. No Python package does the same job.

Both sides start from a data frame and from models with named terms. Only ours checks the cohort.
"""

import numpy as np
import pandas as pd

import pybridge as pb
from benchmarks.harness import Case, InR
from pybridge.model.model_set import align
from pybridge.stats.link import expit
from pybridge.synthesis.result import MAX_REFITS
from pybridge.synthesis.studies import Studies, publish

# Rows, terms and models.
SHAPES = {
    "tall": {"small": (500, 8, 3), "usual": (100_000, 50, 10), "large": (1_000_000, 50, 10)},
    "wide, binary": {"small": (30, 40, 3), "usual": (100, 60, 6), "large": (100, 60, 60)},
}
# Untimed: the data frame, and each model as a list of named vectors.
SETUP = """
d <- setNames(as.data.frame(columns), present)
models <- lapply(seq_along(studies$auc), function(k) lapply(studies, function(a) {
  if (is.matrix(a)) setNames(a[, k], terms)[studies$reported[, k]] else a[k]
}))
lined_up <- function(f, ...) {
  wanted <- unique(unlist(lapply(models, function(m) names(m$slopes))))
  used <- intersect(wanted, names(d))
  by_term <- c("slopes", "se", "mean0", "mean1", "sd0", "sd1")
  given <- c(
    sapply(by_term, function(key) sapply(models, function(m) unname(m[[key]][used])), simplify = FALSE),
    sapply(c("auc", "n_events", "n_nonevents"), function(key) sapply(models, `[[`, key), simplify = FALSE)
  )
  given$reported <- !is.na(given$slopes)
  given$slopes[!given$reported] <- 0
  reduced <- colSums(given$reported) < lengths(lapply(models, `[[`, "slopes"))
  given$se[, reduced] <- given$auc[reduced] <- NA
  f(d[used], given, reduced = reduced, ...)
}
"""  # noqa: E501
BEST = "lined_up(combine_lp, method = method)$weights"
WITH_ERRORS = """{
fit <- lined_up(combine_lp_with_uncertainty, prevalence = prevalence)
c(sqrt(diag(fit$errors$covariance)), fit$refits$correlation)
}"""


def inputs(n, p, count, binary):
    rng = np.random.default_rng(0)
    terms, effects = [f"x{j}" for j in range(p)], rng.normal(0, 1 / np.sqrt(p), p)

    def sample(rows):
        x = rng.normal(size=(rows, p)) + 0.5 * rng.normal(size=(rows, 1))
        x = (x > 0.8).astype(float) if binary else x
        return x, (rng.random(rows) < expit(x @ effects - 1.5)).astype(float)

    reported = rng.random((p, count)) < 0.6
    studies = publish([sample(2000) for _ in range(count)], reported)
    return studies.models(terms, [f"m{k}" for k in range(count)]), pd.DataFrame(
        sample(n)[0], columns=terms
    )


def coefficients(result):
    return result.model.per_term("coef")


def with_errors(result):
    """The standard errors, and the fits without each model if a summary would show them."""
    refits = result.leave_one_out()["correlation"] if len(result.weights) <= MAX_REFITS else []
    return [*result.tidy()["se"].iloc[1:], *refits]


def case(name, models, data, answer=coefficients, code=None, bridge=False, **options):
    aligned = align(models)
    terms = [term for term in aligned.design.terms if term in data]
    given = {
        "columns": [data[term].to_numpy() for term in terms],
        "terms": list(aligned.design.terms),
        "studies": Studies.of(aligned)._asdict(),
    }
    in_r = {key: value for key, value in options.items() if key != "missing_terms"}
    listed = "".join(f", {key} = {key}" for key in in_r)
    return Case(
        f"synthesize {name}",
        f"{len(data):,} × {len(terms)}, {len(models)} models",
        ours=lambda backend: pb.synthesize(models, data, backend=backend, **options),
        answer=answer,
        r=InR(
            code or f"lined_up(combine_lp{listed})$coef",
            given | in_r | {"present": terms},
            ("metafor",) if options.get("method") == "auc" else (),
            SETUP,
        ),
        tolerance=1e-8,
        bridge=bridge,
    )


def cases(size):
    tall, wide = (inputs(*sizes[size], binary=shape != "tall") for shape, sizes in SHAPES.items())
    for shape, given in zip(SHAPES, (tall, wide), strict=True):
        yield case(f"pooled, {shape}", *given, prevalence=0.2)
        yield case(f"auc, {shape}", *given, method="auc")
        # The R backend always works out the intervals, so this is the case that times it.
        name = f"pooled with intervals, {shape}"
        yield case(name, *given, with_errors, WITH_ERRORS, bridge=given is tall, prevalence=0.2)
    yield case("auc with random effects, wide, binary", *wide, method="auc", delta="random")
    yield case("mean, tall", *tall, method="mean", prevalence=0.2)
    yield case("best, tall", *tall, lambda result: result.weights, BEST, method="best")
    models, data = tall
    yield case(
        "pooled without one column, tall", models, data.drop(columns=models[0].terms[0]),
        missing_terms="project",
    )  # fmt: skip
    # mice would draw other values, and benchmarks/cases/imputation.py times it, so there is no R.
    gaps = data.iloc[: len(data) // 10 + 150].copy()
    gaps.iloc[::10, 0] = np.nan
    yield Case(
        "synthesize pooled with missing values, tall",
        f"{len(gaps):,} × {gaps.shape[1]}, {len(models)} models",
        ours=lambda backend: pb.synthesize(models, gaps, backend=backend),
    )
