# Ridge, the lasso and the elastic net, by glmnet.

# `penalty` is lambda itself, or "min" or "1se" with a fold number from 0 for each row.
fit_ridge <- function(x, y, folds = NULL, penalty = "min", ...) {
  fit_elastic_net(x, y, folds, penalty, 0, ...)
}

# As fit_ridge. `l1_ratio` is glmnet's alpha: 1 for the lasso.
fit_elastic_net <- function(x, y, folds = NULL, penalty = "min", l1_ratio = 1, ...) {
  family <- outcome_family(y, ...)
  if (l1_ratio == 1) {
    # The lasso could split a coefficient between a column and its repeat in any way.
    products <- crossprod(scale(x, scale = FALSE))
    repeats <- products^2 > (1 - 1e-12) * tcrossprod(diag(products)) & upper.tri(products)
    x[, colSums(repeats) > 0] <- 0
  }
  # glmnet refuses a single column, and ignores a constant one.
  padded <- if (ncol(x) == 1) cbind(x, 0) else x
  tuned <- list(penalty = penalty)
  if (is.character(penalty)) {
    varies <- function(fold) length(varying_columns(x[folds != fold, , drop = FALSE])) > 0
    if (!all(vapply(unique(folds), varies, TRUE))) return(list(exists = FALSE))
    tuned <- tune_penalty(padded, family, folds, l1_ratio)
    tuned$penalty <- tuned[[paste0("lambda_", penalty)]]
    # The first fit of glmnet's own sequence has no slopes, even for ridge.
    if (tuned$penalty == tuned$lambdas[1]) {
      return(c(list(exists = TRUE, coef = family$null_coef(ncol(x))), tuned))
    }
  }
  # Coordinate descent needs a gradual approach to a small penalty.
  descent <- tuned$penalty * 1000^seq(1, 0, length.out = 16)
  # The centres' intercepts are free. glmnet rescales the penalty's factors to a mean of 1.
  both <- cbind(padded, family$indicators)
  factors <- as.numeric(seq_len(ncol(both)) <= ncol(padded))
  path <- glmnet_path(both, family, l1_ratio, 1e-20, descent * mean(factors), penalty.factor = factors)
  if (length(path$lambda) < 16) return(list(exists = FALSE))
  c(list(exists = TRUE, coef = unname(path$coefs[seq_len(ncol(x) + 1), 16])), tuned)
}

# glmnet's default threshold leaves errors near 3e-5, and near separation it needs millions of
# passes. Version 5 moved the arguments.
converged_glmnet <- function(method, threshold, x, y, ...) {
  control <- list(thresh = threshold, maxit = 1e7)
  if ("control" %in% names(formals(glmnet::glmnet))) control <- list(control = control)
  suppressWarnings(do.call(method, c(list(quote(x), quote(y), ...), control)))
}

# A survival family's rows. Times are replaced by their ranks, as glmnet needs positive ones.
glmnet_rows <- function(family) {
  y <- family$response
  times <- unclass(y)[, -ncol(y), drop = FALSE]
  times[] <- match(times, sort(unique(c(times))))
  y <- do.call(survival::Surv, c(unname(split(times, col(times))), list(y[, "status"])))
  if (family$ties == "efron") return(list(y = y, row = seq_len(nrow(y)), weights = family$weights))
  list(y = y, row = family[["row"]], weights = family$row_weights)
}

# The penalties, and a column of coefficients for each. Fine and Gray's model has several rows for a
# patient, so columns and penalties are scaled here, by the patients.
glmnet_path <- function(x, family, alpha, threshold, lambda = NULL, ...) {
  if (family$glmnet == "binomial") {
    fit <- converged_glmnet(glmnet::glmnet, threshold, x, family$y, family = "binomial",
                            weights = family$weights, alpha = alpha, lambda = lambda, ...)
    return(list(lambda = fit$lambda, coefs = rbind(fit$a0, as.matrix(fit$beta))))
  }
  rows <- glmnet_rows(family)
  shares <- family$weights / sum(family$weights)
  x <- sweep(x, 2, x[1, ])
  x <- sweep(x, 2, colSums(x * shares))
  sd <- sqrt(colSums(x^2 * shares))
  sd[sd == 0] <- 1
  ratio <- sum(rows$weights) / sum(family$weights)
  fit <- converged_glmnet(
    glmnet::glmnet, threshold, sweep(x, 2, sd, "/")[rows$row, ], rows$y, family = "cox",
    weights = rows$weights, alpha = alpha, lambda = if (length(lambda)) lambda / ratio,
    lambda.min.ratio = if (nrow(x) < ncol(x)) 1e-2 else 1e-4, standardize = FALSE,
    cox.ties = family$ties, ...)
  list(lambda = fit$lambda * ratio, coefs = rbind(0, as.matrix(fit$beta) / sd))
}

# The held-out deviance at each penalty (`cvm`), and its standard error (`cvsd`).
held_out_curve <- function(x, family, folds, alpha, lambda = NULL) {
  threshold <- if (alpha == 0 && is.null(lambda)) 1e-15 else 1e-18
  if (family$glmnet == "binomial") {
    return(converged_glmnet(glmnet::cv.glmnet, threshold, x, family$y, family = "binomial",
                            weights = family$weights, alpha = alpha, lambda = lambda, foldid = folds + 1))
  }
  # cv.glmnet's steps, but each training set estimates its own censoring for Fine and Gray's weights.
  deviance <- function(family, eta) {
    rows <- glmnet_rows(family)
    glmnet::coxnet.deviance(eta[rows$row, , drop = FALSE], rows$y, weights = rows$weights,
                            std.weights = FALSE, cox.ties = "breslow")
  }
  whole <- glmnet_path(x, family, alpha, threshold, lambda)$lambda
  losses <- do.call(cbind, lapply(sort(unique(folds)), function(fold) {
    kept <- folds != fold
    training <- family$subset(kept)
    path <- glmnet_path(x[kept, ], training, alpha, threshold, lambda)
    between <- function(coef) stats::approx(path$lambda, coef, whole, rule = 2)$y
    eta <- tcrossprod(x, apply(path$coefs[-1, ], 1, between))
    deviance(family, eta) - deviance(training, eta[kept, , drop = FALSE])
  }))
  sizes <- drop(rowsum(family$weights, folds))
  mean <- rowSums(losses) / sum(sizes)
  spread <- drop((sweep(losses, 2, sizes, "/") - mean)^2 %*% sizes)
  list(lambda = whole, cvm = mean, cvsd = sqrt(spread / sum(sizes) / (length(sizes) - 1)))
}

# While the least deviance is at the end and still falls, the sequence goes on to a tenth of its
# last penalty, at most four times.
tune_penalty <- function(x, family, folds, alpha) {
  parts <- c("lambda", "cvm", "cvsd")
  cv <- lapply(held_out_curve(x, family, folds, alpha)[parts], unname)
  is_least <- function(mean) mean <= min(mean) + 1e-13 * abs(min(mean))
  for (extension in 1:4) {
    last <- length(cv$lambda)
    if (!is_least(cv$cvm)[last] || cv$cvm[max(last - 4, 1)] - cv$cvm[last] < 1e-6) break
    more <- held_out_curve(x, family, folds, alpha, cv$lambda[last] * 10^(-(1:8) / 8))
    if (length(more$lambda) < 8) break
    cv <- Map(c, cv, lapply(more[parts], unname))
  }
  best <- which(is_least(cv$cvm))[1]
  list(lambdas = cv$lambda, cv_deviance = cv$cvm, cv_se = cv$cvsd, lambda_min = cv$lambda[best],
       lambda_1se = cv$lambda[which(cv$cvm <= cv$cvm[best] + cv$cvsd[best])[1]])
}
