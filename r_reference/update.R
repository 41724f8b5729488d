# Logistic regression on an intercept and the columns of x. It serves every update of a model: the
# intercept (no columns, the linear predictor as offset), recalibration (the linear predictor as the
# one column) and a refit (the model's terms). Needs logistic.R.
fit_regression <- function(x, y, offset = NULL) {
  fit <- logistic_fit(cbind(1, x), y, offset)
  if (!fit$exists) return(list(exists = FALSE))
  list(exists = TRUE, coef = fit$coef, se = sqrt(diag(fit$covariance)), aliased = fit$aliased[-1],
       deviance = fit$deviance)
}

# The deviance of each column of `coefs`, which holds an intercept and then a slope per column of x.
deviance_by_model <- function(x, y, coefs) {
  apply((2 * y - 1) * (cbind(1, x) %*% coefs), 2, logistic_deviance)
}

intercept_only <- function(x, y) c(stats::qlogis(mean(y)), numeric(ncol(x)))

# The columns that vary by more than rounding error.
varying_columns <- function(x) which(apply(x, 2, stats::sd) > 1e-11 * abs(colMeans(x)))
