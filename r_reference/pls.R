# Partial least squares regression by plsRglm. Needs components.R.

# `n_components` is a number, "aic", or "cv" with a fold number from 0 for each row. Components end
# once no column has a p-value under `p_stop`, if that is given; with `sparse`, columns whose p-value
# is not under it get no weight.
fit_pls <- function(x, y, n_components = "aic", folds = NULL, p_stop = NULL, sparse = FALSE,
                    ...) {
  family <- outcome_family(y, ...)
  is_plain <- family$has_intercept && all(family$weights == 1) && is.null(family$indicators)
  path_of <- if (is_plain) pls_path else pls_weighted_path
  choose_components(function(...) path_of(..., p_stop, sparse), x, family, n_components, folds)
}

# The fits on 1, 2, ... components: a column of `coefs` each. `separated` if the next does not exist.
pls_path <- function(x, family, max_count, p_stop, sparse) {
  varying <- varying_columns(x)
  if (!length(varying)) return(list(separated = FALSE))
  used <- x[, varying, drop = FALSE]
  residual <- scale(used)
  whole <- family$fit(used)
  arguments <- list(
    family$y, as.data.frame(used), nt = min(max_count, sum(!whole$aliased) - 1),
    modele = "pls-glm-logistic",
    sparse = sparse, sparseStop = !is.null(p_stop), alpha.pvals.expli = c(p_stop, 0.05)[1],
    tol_Xi = 1e-11 * sqrt(nrow(x)), verbose = FALSE)
  # plsRglm looks for its own functions where it is called. Its warnings are glm's guesses at
  # separation, which is settled below.
  fit <- suppressWarnings(do.call("plsRglm", arguments, envir = asNamespace("plsRglm")))
  is_separated <- function(count, columns) {
    exists <- function(column) family$fit(cbind(fit$tt[, seq_len(count)], column))$exists
    !all(apply(columns, 2, exists))
  }
  coefs <- NULL
  for (h in seq_len(fit$computed_nt)) {
    if (!whole$exists) {
      if (is_separated(h - 1, cbind(residual, fit$tt[, h]))) return(list(coefs = coefs, separated = TRUE))
      residual[] <- residual - tcrossprod(fit$tt[, h], fit$pp[, h])
    }
    w <- fit$wwnorm[, 1:h, drop = FALSE]
    slopes <- w %*% solve(crossprod(fit$pp[, 1:h, drop = FALSE], w), fit$CoeffCFull[1 + 1:h, h])
    slopes <- slopes / attr(residual, "scaled:scale")
    coef <- c(fit$CoeffCFull[1, h] - sum(slopes * attr(residual, "scaled:center")), numeric(ncol(x)))
    coefs <- cbind(coefs, replace(coef, 1 + varying, slopes))
  }
  # A column that separates has a Wald p-value near 1, at which plsRglm stops. If no column was
  # significant to begin with, it has not looked at a second component.
  p_value <- function(column) with(family$fit(column), 2 * stats::pnorm(-abs(coef[2]) / sqrt(covariance[2, 2])))
  has_stopped <- !whole$exists && !is.null(p_stop) && fit$computed_nt < arguments$nt &&
    min(colMeans(residual^2)) >= 1e-22 && any(apply(used, 2, p_value) < p_stop)
  list(coefs = coefs, separated = has_stopped && is_separated(fit$computed_nt, residual))
}

# plsRglm's logistic fits know no weights, centres or times, so with those the algorithm is written out.
pls_weighted_path <- function(x, family, max_count, p_stop, sparse) {
  varying <- varying_columns(x)
  if (!length(varying)) return(list(separated = FALSE))
  moments <- stats::cov.wt(x[, varying, drop = FALSE], family$weights, method = "ML")
  spread <- sqrt(diag(moments$cov))
  residual <- scale(x[, varying, drop = FALSE], moments$center, spread)
  components <- w <- loadings <- coefs <- NULL
  for (h in seq_len(min(max_count, length(varying)))) {
    if (min(colMeans(residual^2)) < 1e-22) break
    fits <- apply(residual, 2, function(column) family$fit(cbind(components, column)))
    if (!all(sapply(fits, `[[`, "exists"))) return(list(coefs = coefs, separated = TRUE))
    slopes <- sapply(fits, function(fit) fit$coef[h + 1])
    z <- slopes / sapply(fits, function(fit) sqrt(fit$covariance[h + 1, h + 1]))
    significant <- 2 * stats::pnorm(-abs(z)) < c(p_stop, Inf)[1]
    if (h > 1 && !any(significant)) break
    if (sparse && sum(significant) > 1) slopes[!significant] <- 0
    w <- cbind(w, slopes / sqrt(sum(slopes^2)))
    components <- cbind(components, residual %*% w[, h])
    weighted <- components[, h] * family$weights
    loadings <- cbind(loadings, crossprod(residual, weighted) / sum(components[, h] * weighted))
    residual <- residual - tcrossprod(components[, h], loadings[, h])
    fit <- family$fit(components)
    if (!fit$exists) return(list(coefs = coefs, separated = TRUE))
    slopes <- w %*% solve(crossprod(loadings, w), fit$coef[-1]) / spread
    coef <- c(fit$coef[1] - sum(slopes * moments$center), numeric(ncol(x)))
    coefs <- cbind(coefs, replace(coef, 1 + varying, slopes))
    if (!any(significant)) break
  }
  list(coefs = coefs, separated = FALSE)
}
