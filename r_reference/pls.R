# Partial least squares logistic regression by plsRglm. Needs logistic.R, update.R and aggregate.R.

# `n_components` is a number, "aic", or "cv" with a fold number from 0 for each row. Components end
# once no column has a p-value under `p_stop`, if that is given; with `sparse`, columns whose p-value
# is not under it get no weight.
fit_pls <- function(x, y, n_components = "aic", folds = NULL, p_stop = NULL, sparse = FALSE) {
  choose_components(function(x, y, most) pls_path(x, y, most, p_stop, sparse),
                    x, y, n_components, folds)
}

# The fits on 1, 2, ... components: a column of `coefs` each. `separated` if the next does not exist.
pls_path <- function(x, y, most, p_stop, sparse) {
  varying <- varying_columns(x)
  if (!length(varying)) return(list(separated = FALSE))
  used <- x[, varying, drop = FALSE]
  left <- scale(used)
  whole <- logistic_fit(cbind(1, used), y)
  arguments <- list(
    y, as.data.frame(used), nt = min(most, sum(!whole$aliased) - 1), modele = "pls-glm-logistic",
    sparse = sparse, sparseStop = !is.null(p_stop), alpha.pvals.expli = c(p_stop, 0.05)[1],
    tol_Xi = 1e-11 * sqrt(length(y)), verbose = FALSE)
  # plsRglm looks for its own functions where it is called. Its warnings are glm's guesses at
  # separation, which is settled below.
  fit <- suppressWarnings(do.call("plsRglm", arguments, envir = asNamespace("plsRglm")))
  coefs <- NULL
  for (h in seq_len(fit$computed_nt)) {
    if (!whole$exists) {
      earlier <- cbind(1, fit$tt[, seq_len(h - 1)])
      exists <- function(column) logistic_fit(cbind(earlier, column), y)$exists
      if (!all(apply(cbind(left, fit$tt[, h]), 2, exists))) {
        return(list(coefs = coefs, separated = TRUE))
      }
      left[] <- left - tcrossprod(fit$tt[, h], fit$pp[, h])
    }
    w <- fit$wwnorm[, 1:h, drop = FALSE]
    slopes <- w %*% solve(crossprod(fit$pp[, 1:h, drop = FALSE], w), fit$CoeffCFull[1 + 1:h, h])
    slopes <- slopes / attr(left, "scaled:scale")
    coef <- c(fit$CoeffCFull[1, h] - sum(slopes * attr(left, "scaled:center")), numeric(ncol(x)))
    coefs <- cbind(coefs, replace(coef, 1 + varying, slopes))
  }
  list(coefs = coefs, separated = FALSE)
}
