"""ROC analysis and validation on simulated cohorts, beside pROC, glm, scikit-learn and pauc."""

import numpy as np
import pandas as pd
import pauc
from sklearn.metrics import roc_auc_score, roc_curve

import pybridge as pb
from benchmarks.harness import Case, InR
from pybridge.stats.link import expit
from pybridge.validation.kernel import NORMAL_SCALES

CURVE = "pROC::roc(y, {}, levels = 0:1, direction = '<', quiet = TRUE)"
A, B = CURVE.format("a"), CURVE.format("b")


def markers(n, rate=0.3, decimals=15):
    rng = np.random.default_rng(n)
    y = (rng.random(n) < rate) * 1.0
    a = rng.normal(size=n) + y
    return {"y": y, "a": a.round(decimals), "b": (a + rng.normal(size=n)).round(decimals)}


def in_proc(code, data):
    return InR(code, data, ("pROC",))


def delong(name, n, target=None, **shape):
    data = markers(n, **shape)
    y, a = data["y"], data["a"]
    return Case(
        name,
        f"n = {n:,}",
        ours=lambda backend: pb.roc(y, a, method="delong", backend=backend),
        answer=lambda curve: [curve.auc, *curve.areas["auc"][2:]],
        r=in_proc(f"pROC::ci.auc({A})[c(2, 1, 3)]", data),
        target=target,
        bridge=target is not None,
    )


def curves(n):
    data = markers(n)
    y, a, b = data.values()
    weights = np.random.default_rng(0).lognormal(size=n)
    shape = f"n = {n:,}"
    yield Case(
        "roc, AUC alone",
        shape,
        ours=lambda backend: pb.roc(y, a, backend=backend),
        answer=lambda curve: [curve.auc],
        peers={"scikit-learn": lambda: [roc_auc_score(y, a)]}
        | ({"pauc": lambda: [pauc.ROC(y, a, direction="<").auc]} if n <= 100_000 else {}),
    )
    yield Case(
        "roc, weighted",
        shape,
        ours=lambda backend: pb.roc(y, a, weights=weights, backend=backend),
        answer=lambda curve: [curve.auc],
        peers={"scikit-learn": lambda: [roc_auc_score(y, a, sample_weight=weights)]},
    )
    yield Case(
        "roc, every point",
        shape,
        ours=lambda backend: pb.roc(y, a, backend=backend).coords(),
        answer=lambda points: [points["sensitivity"].sum()],
        r=in_proc(f"sum(pROC::coords({A}, 'all', ret = {COORDINATES})$sensitivity)", data),
        peers={"scikit-learn": lambda: [roc_curve(y, a, drop_intermediate=False)[1].sum()]},
    )
    yield Case(
        "roc_test, DeLong",
        shape,
        ours=lambda backend: pb.roc_test(y, a, b, backend=backend),
        answer=lambda test: [test.statistic],
        r=in_proc(f"pROC::roc.test({A}, {B})$statistic", data),
    )
    half = np.arange(n) % 2
    halves = ", ".join(f"with(list(y = y[half == {k}], a = a[half == {k}]), {A})" for k in (0, 1))
    yield Case(
        "roc_test, DeLong, unpaired",
        shape,
        ours=lambda backend: pb.roc_test(y, a, by=half, backend=backend),
        answer=lambda test: [test.statistic],
        r=in_proc(f"pROC::roc.test({halves}, paired = FALSE)$statistic", data | {"half": half}),
    )


COORDINATES = "c('threshold', 'specificity', 'sensitivity', 'ppv', 'npv', 'accuracy')"


def bootstraps(n, n_boot):
    data = markers(n)
    y, a, b = data.values()
    shape, draws = f"n = {n:,}, {n_boot:,} resamples", f"boot.n = {n_boot}"
    partial = "partial.auc = c(0.8, 1), reuse.auc = FALSE"
    jobs = {
        "AUC": (
            lambda curve: curve.ci("bootstrap", n_boot),
            f"pROC::ci.auc({A}, method = 'bootstrap', {draws})[-2]",
        ),
        "partial AUC": (
            lambda curve: curve.ci("bootstrap", n_boot, partial=(0.8, 1)),
            f"pROC::ci.auc({A}, method = 'bootstrap', {partial}, {draws})[-2]",
        ),
        "sensitivity": (
            lambda curve: curve.coords(0.9, "specificity", ci=True, n_boot=n_boot).filter(
                like="sensitivity_"
            ),
            f"pROC::ci.coords({A}, 0.9, 'specificity', 'sensitivity', {draws})[[1]][-2]",
        ),
        "the best point": (
            lambda curve: curve.coords("best", ci=True, n_boot=n_boot).filter(like="accuracy_"),
            f"pROC::ci.coords({A}, 'best', ret = {COORDINATES}, best.policy = 'random', "
            f"{draws})$accuracy[-2]",
        ),
    }
    for name, (job, code) in jobs.items():
        yield Case(
            f"roc, bootstrap of {name}",
            shape,
            ours=lambda backend, job=job: job(pb.roc(y, a, backend=backend)),
            answer=np.ravel,
            r=in_proc(f"set.seed(0); {code}", data),
            tolerance=0.02 if "best" in name else 1e-6,  # pROC breaks ties at random.
            target=40 if name == "AUC" else None,
        )
    yield Case(
        "roc_test, bootstrap",
        shape,
        ours=lambda backend: pb.roc_test(
            y, a, b, method="bootstrap", n_boot=n_boot, backend=backend
        ),
        answer=lambda test: [test.statistic],
        r=in_proc(f"set.seed(0); pROC::roc.test({A}, {B}, method = 'b', {draws})$statistic", data),
    )


def smoothing_and_power(n, n_boot):
    data = markers(n)
    y, a, b = data.values()
    yield Case(
        "roc, binormal with its interval",
        f"n = {n:,}, {n_boot:,} resamples",
        ours=lambda backend: pb.roc(y, a, smooth=True, n_boot=n_boot, backend=backend),
        answer=lambda curve: curve.areas["binormal_auc"][2:],
        r=in_proc(f"set.seed(0); pROC::ci.auc(pROC::smooth({A}), boot.n = {n_boot})[-2]", data),
    )
    yield Case(
        "roc_power, two curves",
        f"n = {n:,}",
        ours=lambda backend: pb.roc_power(
            pb.roc_test(y, a, b, backend=backend), power=0.9, backend=backend
        ),
        answer=lambda plan: [plan.n_events],
        r=in_proc(f"pROC::power.roc.test({A}, {B}, power = 0.9)$ncases", data),
    )


def estimates(call):
    """R code for the estimates of a validation, in the order of `tidy()`."""
    return f"with({call}, c(rbind({', '.join(NORMAL_SCALES)})[, 1], distances[, 1]))"


def pooled_slope(sets):
    each = f"each <- sapply({sets}, `[[`, 'calibration_slope')"
    return f"{each}; mice::pool.scalar(each[1, ], each[2, ])$qbar"


def slope(result, column="estimate"):
    return result.tidy().loc["calibration_slope", [column]]


def validations(n):
    rng = np.random.default_rng(n)
    x = rng.normal(size=(n, 8))
    y = (rng.random(n) < expit(x @ np.full(8, 0.3) - 1.5)) * 1.0
    gaps = np.where((rng.random((n, 8)) < 0.1) & (np.arange(8) < 3), np.nan, x)
    data, lacking = (pd.DataFrame(terms).add_prefix("x").assign(y=y) for terms in (x, gaps))
    model = pb.Model(dict.fromkeys(data.columns[:8], 0.4), -1.2)
    setup = (
        "d <- data.frame(x, y); judge <- function(d) "
        "validate_score(d$y, drop(as.matrix(d[1:8]) %*% rep(0.4, 8)) - 1.2, 'logit')"
    )
    yield Case(
        "validate",
        f"n = {n:,}, 8 terms",
        ours=lambda backend: pb.validate(model, data, "y", backend=backend),
        answer=lambda result: result.tidy()["estimate"],
        r=InR(estimates("judge(d)"), {"x": x, "y": y}, ("pROC",), setup),
        bridge=True,
    )
    sets = "lapply(mice::complete(mice::mice(d, 20, printFlag = FALSE), 'all'), judge)"
    code = f"judge(na.omit(d)); {pooled_slope(sets)}"
    yield Case(
        "validate, imputing",
        f"n = {n:,}, 8 terms, 3 of them 10% missing, m = 20",
        ours=lambda backend: pb.validate(model, lacking, "y", backend=backend),
        answer=slope,
        r=InR(code, {"x": gaps, "y": y}, ("pROC", "mice"), setup) if n <= 5_000 else None,
        tolerance=0.5 / n**0.5,  # Each side draws its own imputations.
    )


def studies(n):
    """The R side runs the same kernel in a loop, and pools with mice and metafor."""
    rng = np.random.default_rng(n)
    eta, site = rng.normal(-1.5, 1, n), np.arange(n) % 15
    y = (rng.random(n) < expit(0.9 * eta + rng.normal(0, 0.3, 15)[site])) * 1.0
    sets = expit(eta[:, None] + (rng.random((n, 1)) < 0.3) * rng.normal(0, 0.5, (n, 20)))
    risk, who, weights = expit(eta), np.arange(n) // 4, rng.lognormal(0, 0.5, n)
    data = {"y": y, "risk": risk, "sets": sets, "site": site, "who": who, "w": weights}
    parts = "validate_score(y, risk); each <- lapply(split(seq_along(y), {}), function(k) "
    parts += "validate_score(y[k], risk[k]))"
    jobs = {
        "20 imputations": (
            {"risk": [{"risk": one} for one in sets.T]},
            slope,
            pooled_slope("apply(sets, 2, function(p) validate_score(y, p))"),
            "mice",
        ),
        "15 centres": (
            {"cluster": site},
            lambda result: result.pooled().loc["calibration_slope", ["estimate"]],
            f"{parts.format('site')}; sapply(c{tuple(NORMAL_SCALES)}, function(name) "
            "{ one <- sapply(each, `[[`, name); "
            "metafor::rma(one[1, ], one[2, ], test = 'knha', control = list(stepadj = 0.5))$beta "
            "})['calibration_slope']",
            "metafor",
        ),
        "3 groups": (
            {"by": site % 3},
            lambda result: result.side_by_side()["auc"].iloc[1:],
            f"{parts.format('site %% 3')}; sapply(each, function(one) one$auc[1])",
        ),
        "4 rows for each patient": (
            {"patient": who},
            lambda result: slope(result, "se"),
            "sqrt(validate_score(y, risk, patient = who)$calibration_slope[2])",
        ),
        "weights": (
            {"weights": weights},
            lambda result: slope(result, "se"),
            "sqrt(validate_score(y, risk, weights = w / mean(w))$calibration_slope[2])",
        ),
        "2 models compared": (
            {"risk": {"a": risk, "b": sets[:, 0]}},
            lambda result: result.differences()["se"].iloc[:1],
            "each <- lapply(list(risk, sets[, 1]), function(p) validate_score(y, p, paired = c(5, "
            "10, 20, 30, 50) / 100)$influence); "
            "sqrt(mapply(function(a, b) sum((a - b)^2), each[[1]], each[[2]]))['auc']",
        ),
    }
    for name, (options, answer, code, *packages) in jobs.items():
        yield Case(
            f"validate_risks, {name}",
            f"n = {n:,}",
            ours=lambda backend, options=options: pb.validate_risks(
                y, backend=backend, **{"risk": risk} | options
            ),
            answer=answer,
            r=InR(code, data, ("pROC", *packages)),
            tolerance=1e-3 if "centres" in name else 1e-6,  # metafor stops early.
        )


def curves_and_statistics(n):
    rng = np.random.default_rng(n)
    risk = expit(rng.normal(-1.5, 1, n))
    y, rounded = (rng.random(n) < risk**0.9) * 1.0, risk.round(2).clip(0.01, 0.99)

    def case(name, p, options, answer, code, *packages, tolerance=1e-6):
        return Case(
            f"validate_risks, {name}",
            f"n = {n:,}" + ", rounded risks" * (p is rounded),
            ours=lambda backend: pb.validate_risks(y, p, backend=backend, **options),
            answer=answer,
            r=InR(code, {"y": y, "p": p}, ("pROC", *packages)),
            tolerance=tolerance,
        )

    for curve in ("spline", "isotonic", "lowess", "loess"):
        yield case(
            curve,
            risk if curve.startswith("lo") else rounded,
            {"curve": curve},
            lambda result: result.tidy()["estimate"].iloc[:12],
            estimates(f"validate_score(y, p, curve = '{curve}')"),
            *["isotone"] * (curve == "isotonic"),
        )
    yield case(
        "val.prob", risk, {"val_prob": True}, lambda result: result.val_prob()["value"],
        "validate_score(y, p, val_prob = TRUE)$val_prob", "rms",
    )  # fmt: skip
    # R's side is confint as scripts call it, whose profile is coarser than that of the R backend.
    yield case(
        "profile intervals", risk, {"interval": "profile"},
        lambda result: result.tidy().loc["calibration_slope", "lower":],
        "validate_score(y, p); eta <- qlogis(p); suppressMessages({ "
        "confint(glm(y ~ offset(eta), binomial)); confint(glm(y ~ eta, binomial))[2, ] })",
        tolerance=1e-3,
    )  # fmt: skip


def cases(size):
    n, target = {"small": (1_000, 5), "usual": (100_000, 10), "large": (1_000_000, 20)}[size]
    yield delong("roc, DeLong", n, target)
    yield delong("roc, DeLong, many ties", n, rate=0.5, decimals=1)
    yield delong("roc, DeLong, rare events", n, rate=0.01)
    yield from curves(n)
    yield from bootstraps(
        *{"small": (200, 2000), "usual": (5_000, 2000), "large": (50_000, 200)}[size]
    )
    yield from smoothing_and_power(
        *{"small": (200, 200), "usual": (5_000, 200), "large": (50_000, 100)}[size]
    )
    rows = {"small": 500, "usual": 5_000, "large": 50_000}[size]
    yield from validations(rows)
    yield from studies(rows)
    yield from curves_and_statistics(rows)
