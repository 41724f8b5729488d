"""update, aggregate, redevelop and compare, on simulated cohorts."""

from functools import partial

import numpy as np
import pandas as pd
import statsmodels.api as sm
from glmnet import LogitNet

import pybridge as pb
from benchmarks.harness import Case, InR
from pybridge.fitting.strategies import STRATEGIES, as_entry
from pybridge.model.model_set import align
from pybridge.sample.folds import draw_folds
from pybridge.updating.battery import cohort, published

ROWS = {"small": 150, "usual": 500, "large": 5_000}
# Where the best penalty is the last, R goes on to smaller ones, as we do.
CV = """{{
tune <- function(...) converged_glmnet(glmnet::cv.glmnet, {threshold}, as.matrix(d[terms]), {outcome}, alpha = {alpha}, foldid = folds + 1, ...)
cv <- tune()
for (k in 1:4) if (cv$lambda.min == min(cv$lambda)) cv <- tune(lambda = cv$lambda.min / 10^(0:8 / 8))
as.numeric(coef(cv, s = 'lambda.min'))
}}"""  # noqa: E501
ALPHAS = {"ridge": 0, "lasso": 1, "elastic_net": 0.5}
# R starts from a data frame too, and from each model's named coefficients.
FRAME = "d <- data.frame(x, y); terms <- names(d)[seq_len(ncol(x))]"
MODELS = "; models <- lapply(1:5, function(k) { m <- setNames(b[, k], c('', terms)); m[m != 0] })"
SCORES = "sapply({}, function(m) m[1] + as.matrix(d[names(m)[-1]]) %*% m[-1])"
STEP = "coef(step(glm(y ~ ., binomial, d), direction = 'backward', trace = 0))"
VALIDATE = "(1 + rms::validate(rms::lrm(y ~ x, x = TRUE, y = TRUE), B = 200)['Dxy', 5]) / 2"
POOLED = "do.call(fit_bayes, c(list(x, y), synthesis_prior(x, combine_lp_complete(list(slopes = b)))))$coef"  # noqa: E501
PLS = "plsRglm(y, {}, nt = {}, modele = 'pls-glm-logistic', verbose = FALSE)$Coeffs"


def coefficients(result):
    return [result.model.intercept, *result.model.per_term("coef")]


def weights(result):
    return [result.intercept, *result.weights]


def problem(n, p, seed=1):
    rng = np.random.default_rng(seed)
    data, slopes = cohort(rng, n, p, awkward=False)
    x, y = data.drop(columns="y").to_numpy(), data["y"].to_numpy(float)
    return data, published(rng, slopes, 5), {"x": x, "y": y, "folds": draw_folds(n, 10, rng, y)}


def call(function, *args, **options):
    return lambda backend: function(*args, **options, backend=backend)


def logit(data):
    fit = sm.Logit(data["y"], sm.add_constant(data.drop(columns="y"))).fit(disp=0)
    return pd.concat([fit.params, fit.bse, fit.conf_int(), fit.pvalues], axis=1).iloc[:, 0]


def cv_glmnet(arrays, method, threshold=None, outcome="d$y, family = 'binomial'"):
    """By default, at the loosest threshold that gives held-out deviances to our eight digits."""
    threshold = threshold or (1e-10 if method == "ridge" else 1e-14)
    code = CV.format(threshold=threshold, outcome=outcome, alpha=ALPHAS[method])
    return InR(code, arrays, ("glmnet",), FRAME)


def penalised(name, shape, data, arrays, methods):
    def ours(method):
        return call(pb.redevelop, data, "y", method=method, folds=arrays["folds"])

    for method in methods:
        yield Case(
            f"redevelop, {method}{name}", shape, ours(method), coefficients,
            cv_glmnet(arrays, method), tolerance=1e-3,
        )  # fmt: skip
    # That is R's fastest, and leaves errors of 1e-4 to 1e-3 in the held-out deviances.
    yield Case(
        f"redevelop, lasso{name}, R at its default threshold", shape, ours("lasso"), coefficients,
        cv_glmnet(arrays, "lasso", 1e-7), tolerance=2e-2,
    )  # fmt: skip


def penalised_cox(n):
    rng = np.random.default_rng(4)
    x = rng.normal(size=(n, 15)) + 0.5 * rng.normal(size=(n, 1))
    event, censoring = rng.exponential(np.exp(-x[:, :4] @ [0.5, -0.4, 0.3, 0.2])), rng.random(n) * 3
    time, y = np.minimum(event, censoring), 1.0 * (event < censoring)
    data = pd.DataFrame(x).add_prefix("x").assign(time=time, y=y)
    arrays = {"x": x, "y": y, "time": time, "folds": draw_folds(n, 10, rng, y)}
    outcome = "survival::Surv(time, d$y), family = 'cox', cox.ties = 'efron'"
    for method in ("ridge", "lasso"):
        yield Case(
            f"redevelop, Cox {method}", f"n = {n:,}, 15 terms",
            call(pb.redevelop, data, "y", method=method, time="time", folds=arrays["folds"]),
            lambda result: result.model.coef, cv_glmnet(arrays, method, outcome=outcome),
            tolerance=1e-3,
        )  # fmt: skip


def cases(size):
    n = ROWS[size]
    p = 10 if size == "small" else 30
    data, models, arrays = problem(n, p)
    x, y = arrays["x"], arrays["y"]
    eta = np.column_stack([model.linear_predictor(data) for model in models])
    scores, shape = {"eta": eta, "y": y}, f"n = {n:,}, {p} terms"
    redevelop = partial(call, pb.redevelop, data, "y")
    aggregate = partial(call, pb.aggregate, models, data, "y")
    with_pls = {"packages": ("plsRglm",), "setup": "library(plsRglm)"}

    slopes = np.column_stack([m.coef.reindex(data.columns[:-1], fill_value=0) for m in models])
    whole = arrays | {"b": np.vstack([[m.intercept for m in models], slopes])}

    def from_models(code, which="models"):
        return InR(code.format(SCORES.format(which)), whole, setup=FRAME + MODELS)

    yield Case(
        "update, recalibrate", shape, call(pb.update, models[0], data, "y"),
        lambda result: result.parameters["estimate"],
        from_models("summary(glm(d$y ~ {}, binomial))$coefficients[, 1]", "models[1]"), bridge=True,
    )  # fmt: skip
    yield Case(
        "aggregate, stacked", f"{shape}, 5 models", aggregate(), weights,
        from_models("fit_stacked({}, d$y)$coef"),
    )  # fmt: skip
    aligned = align(models, data)
    pooled = {"x": data[list(aligned.design.terms)].to_numpy(), "y": y, "b": aligned.slopes}
    yield Case(
        "aggregate, pooled", f"{shape}, 5 models", aggregate("pooled"), coefficients,
        InR(POOLED, pooled, ("glmnet",)),
    )  # fmt: skip
    yield Case(
        "aggregate, PCA", f"{shape}, 5 models", aggregate("pca"), weights,
        from_models("fit_pca({}, d$y)$coef"),
    )  # fmt: skip
    yield Case(
        "aggregate, PLS", f"{shape}, 5 models", aggregate("pls", n_components=5), weights,
        InR(PLS.format("eta", 5), scores, **with_pls), target=15,
    )  # fmt: skip
    yield Case(
        "redevelop, full", shape, redevelop(method="full"), coefficients,
        InR("summary(glm(y ~ ., binomial, d))$coefficients[, 1]", arrays, setup=FRAME),
        {"statsmodels": partial(logit, data)},
    )  # fmt: skip
    yield Case(
        "redevelop, AIC", shape, redevelop(method="aic"), coefficients,
        InR(STEP, arrays, setup=FRAME),
        target=None if size == "small" else 50,
    )  # fmt: skip
    yield Case(
        "redevelop, PLS", f"{shape}, 3 components", redevelop(method="pls", n_components=3),
        coefficients, InR(PLS.format("x", 3), arrays, **with_pls),
    )  # fmt: skip
    # Each side draws its own resamples.
    yield Case(
        "internal_validation", f"{shape}, 200 resamples",
        lambda backend: redevelop(method="full")(backend).internal_validation(),
        lambda result: result.tidy()["estimate"]["auc"],
        InR(VALIDATE, arrays, ("rms",)), tolerance=0.02, target=15,
    )  # fmt: skip
    yield from penalised("", shape, data, arrays, ALPHAS)
    yield from penalised_cox(n)
    # Its cross-validation shares one sequence of penalties, so only the time can be compared.
    net = LogitNet(alpha=0, n_splits=10, scoring="log_loss", cut_point=0)
    yield Case(
        "redevelop, ridge beside glmnet-python", shape, redevelop(),
        peers={"glmnet-python": lambda: net.fit(x, y).coef_}, tolerance=None,
    )  # fmt: skip

    rows, columns = {"small": (40, 60), "usual": (100, 200), "large": (200, 1000)}[size]
    wide, _, spread = problem(rows, columns, seed=2)
    shape = f"n = {rows}, {columns} terms"
    yield from penalised(" on wide data", shape, wide, spread, ["ridge", "lasso"])

    # R would take several minutes.
    usual, models, _ = problem(n, 20)
    yield Case(
        "compare, by default", f"n = {n:,}, 20 terms, 5 models, every strategy, 5 × 10 folds",
        call(pb.compare, models, usual, "y", n_jobs=1),
    )  # fmt: skip

    few, models, arrays = problem(n, 8, seed=3)
    kinds = ["stacked", "pca", "aic", "ridge"]
    rng = np.random.default_rng(0)
    arrays["folds"] = np.column_stack([draw_folds(n, 5, rng, arrays["y"]) for _ in range(2)])
    arrays["orders"] = np.column_stack([rng.permutation(n) for _ in range(2)])
    arrays["eta"] = np.column_stack([model.linear_predictor(few) for model in models])
    arrays["reported"] = np.ones((8, len(models)), dtype=bool)
    entries = [as_entry(STRATEGIES[name], 0) for name in kinds]
    code = (
        "rowMeans(compare_strategies(x, y, eta, reported, entries, folds, orders)$estimates[, 1, ])"
    )
    yield Case(
        "compare", f"n = {n:,}, 8 terms, 4 strategies, 2 × 5 folds",
        call(pb.compare, models, few, "y", strategies=kinds, folds=5, repeats=2, n_jobs=1),
        lambda result: result.tidy()["auc"],
        InR(code, arrays | {"entries": entries}, ("glmnet", "pROC")),
    )  # fmt: skip
