"""The simulation studies, beside the same work in plain R with each package's defaults.

In the aggregation study R shares what pybridge shares: the existing models are fitted once for all
training sizes. R is also handed the data, which pybridge has to draw.
"""

import numpy as np

import pybridge as pb
from benchmarks.harness import Case, InR
from pybridge.simulation.aggregation_study import AggregationStudy
from pybridge.simulation.scenarios import CORRELATIONS, covariance_root

SHARED = """
logistic <- function(x, y, ...) glm.fit(cbind(1, x), y, family = binomial(), ...)
area <- function(y, score) as.numeric(pROC::auc(y, score, levels = 0:1, direction = "<"))
"""
AGGREGATION = """
stack <- function(lp, y) {
  design <- cbind(1, lp)
  loss <- function(w) -sum(plogis((2 * y - 1) * drop(design %*% w), log.p = TRUE))
  slope <- function(w) -drop(crossprod(design, y - plogis(drop(design %*% w))))
  optim(c(0, rep(1 / ncol(lp), ncol(lp))), loss, slope, method = "L-BFGS-B",
        lower = c(-Inf, rep(0, ncol(lp))))$par
}
components <- function(lp, y) {
  pca <- prcomp(lp)
  fits <- lapply(seq_len(ncol(lp)), function(h) logistic(pca$x[, 1:h], y))
  coef <- fits[[which.min(sapply(fits, `[[`, "aic"))]]$coefficients
  slopes <- pca$rotation[, seq_along(coef[-1]), drop = FALSE] %*% coef[-1]
  c(coef[1] - sum(slopes * pca$center), slopes)
}
backward <- function(x, y) {
  data <- data.frame(x, y = y)
  full <- glm(y ~ ., binomial(), data)
  kept <- coef(step(full, trace = 0))
  replace(0 * coef(full), names(kept), kept)
}
study <- function(existing, uses, training, folds, validation, true_slopes, ...) {
  candidates <- rowSums(uses) > 0
  published <- sapply(seq_along(existing), function(j) {
    fit <- logistic(existing[[j]]$x, existing[[j]]$y)
    replace(numeric(1 + sum(candidates)), c(TRUE, uses[candidates, j]), fit$coefficients)
  })
  pooled <- function(w) drop(published %*% w[-1]) + c(w[1], numeric(sum(candidates)))
  measure <- function(coef) {
    y <- validation$y
    eta <- drop(cbind(1, validation$x) %*% coef)
    c(mean((plogis(eta) - validation$risk)^2),
      mean((replace(0 * true_slopes, candidates, coef[-1]) - true_slopes)^2),
      logistic(matrix(0, length(y), 0), y, offset = eta)$coefficients,
      logistic(eta, y)$coefficients[2], area(y, eta))
  }
  lapply(folds, function(fold) {
    x <- training$x[seq_along(fold), ]
    y <- training$y[seq_along(fold)]
    lp <- cbind(1, x) %*% published
    ridge <- glmnet::cv.glmnet(x, y, family = "binomial", alpha = 0, foldid = fold + 1)
    models <- list(pooled(stack(lp, y)), pooled(components(lp, y)), pooled(fit_pls(lp, y)$coef),
                   backward(x, y), as.numeric(coef(ridge, s = "lambda.min")))
    sapply(models, measure)[5, ]
  })
}
"""
SYNTHESIS = """
study <- function(root) {
  y <- rep(0:1, each = 500)
  draw <- function(terms) {
    x <- matrix(rnorm(10000), 1000) %*% t(root) + outer(y, rep(c(1, 0.5), each = 5))
    x[, c(4, 9)] <- x[, c(4, 9)] > 1
    x[, terms]
  }
  studies <- lapply(list(1:5, 6:10), function(terms) {
    x <- draw(terms)
    fit <- glm(y ~ x, binomial())
    list(slopes = replace(numeric(10), terms, coef(fit)[-1]), auc = area(y, fitted(fit)),
         difference = colMeans(x[y == 1, ]) - colMeans(x[y == 0, ]),
         sd = apply(x, 2, tapply, y, sd))
  })
  part <- function(name) sapply(studies, `[[`, name)
  x <- draw(1:10)
  scores <- x %*% part("slopes")
  weights <- solve(cov(scores), crossprod(part("slopes"), c(part("difference"))))
  areas <- apply(cbind(scores %*% weights, rowSums(scores), scores), 2, area, y = y)
  c(areas[1:2], areas[2 + which.max(part("auc"))], areas[3:4])
}
"""


def aggregation(name, n_train, seed=0, target=None):
    design = {"n_train": n_train, "sigma": 0.25, "event_rate": 0.2}
    design["methods"] = ("stacked", "pca", "pls", "aic", "ridge")  # The paper's, which R runs.
    data = {"inputs": next(AggregationStudy(**design).inputs(seed, 0))}
    packages = ("glmnet", "pROC", "plsRglm")
    return Case(
        name,
        f"one replicate, n = {' / '.join(f'{n:,}' for n in n_train)}",
        ours=lambda backend: pb.simulate("aggregation", 1, seed, backend=backend, **design),
        answer=lambda result: result.values[..., -1],
        r=InR("do.call(study, inputs)", data, packages, SHARED + AGGREGATION),
        tolerance=1e-3,  # optim and glmnet stop early by default.
        target=target,
    )


def synthesis(replicates):
    design = {"scenario": "S1", "preset": "script", "methods": ["auc", "mean", "best", "study"]}
    roots = [covariance_root("S1", r, "script") for r in CORRELATIONS]
    code = f"set.seed(1); lapply(roots, function(r) rowMeans(replicate({replicates}, study(r))))"
    return Case(
        "simulate synthesis",
        f"S1, 5 correlations × {replicates} replicates",
        ours=lambda backend: pb.simulate("synthesis", replicates, backend=backend, **design),
        answer=lambda result: result.values[..., -1].mean(axis=0),
        r=InR(code, {"roots": roots}, ("pROC",), SHARED + SYNTHESIS),
        tolerance=0.05 / np.sqrt(replicates),  # R draws its own data: 4 standard errors.
    )


def cases(size):
    yield synthesis({"small": 2, "usual": 20, "large": 200}[size])
    n_train = {"small": 150, "usual": 1000, "large": 10_000}[size]
    yield aggregation("simulate aggregation, one cell", [n_train], seed=1)
    if size == "usual":
        yield aggregation("simulate aggregation, every size", AggregationStudy.n_train, target=30)
