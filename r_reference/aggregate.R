# Combining the linear predictors in the columns of x, given outcomes y (Martin et al. 2017).
# Needs logistic.R and update.R.

# Stacked regression. Weights are kept non-negative by Lawson and Hanson's active sets around
# glm.fit, which ends exactly on the bound where optim stops near it.
fit_stacked <- function(x, y, nonnegative = TRUE) {
  if (!nonnegative) return(fit_regression(x, y))
  design <- cbind(1, x)
  centred <- scale(x, scale = FALSE)
  lengths <- sqrt(colSums(centred^2)) + 1e-300
  coef <- intercept_only(x, y)
  active <- tried <- seq_along(coef) == 1
  repeat {
    score <- c(0, crossprod(centred, y - stats::plogis(design %*% coef)) / lengths)
    score[active | tried] <- 0
    if (max(score) < 1e-9) break
    entering <- which(score >= max(score) * (1 - 1e-9))[1]
    moved <- stacked_enter(design, y, coef, active, entering)
    if (is.null(moved)) return(list(exists = FALSE))
    if (moved$active[entering]) {
      coef <- moved$coef
      active <- moved$active
      tried[] <- FALSE
    }
    tried[entering] <- TRUE
  }
  ranked <- order(!active)
  decomposition <- qr(design[, ranked], tol = 1e-11)
  aliased <- !seq_along(coef) %in% ranked[decomposition$pivot[seq_len(decomposition$rank)]]
  list(exists = TRUE, coef = coef, se = rep(NA_real_, length(coef)), aliased = aliased[-1],
       deviance = deviance_by_model(x, y, coef))
}

# The best non-negative fit on the active models and one more, or NULL if it has no end.
stacked_enter <- function(design, y, coef, active, entering) {
  active[entering] <- TRUE
  repeat {
    fit <- logistic_fit(design[, active, drop = FALSE], y)
    if (any(fit$aliased)) return(list(coef = coef, active = replace(active, entering, FALSE)))
    path <- numeric(length(coef))
    path[active] <- if (fit$exists) fit$coef - coef[active] else fit$direction
    if (!fit$exists) {
      size <- abs(path) * apply(design, 2, function(column) diff(range(column)))
      path[-1][size[-1] < 1e-7 * max(size)] <- 0
    }
    room <- c(Inf, ifelse(path < 0, coef / -path, Inf)[-1])
    leaving <- which.min(room)
    if (fit$exists && room[leaving] > 1) return(list(coef = coef + path, active = active))
    if (is.infinite(room[leaving])) return(NULL)
    coef <- replace(coef + room[leaving] * path, leaving, 0)
    active[leaving] <- FALSE
  }
}

# Regression on principal components. `n_components` is a number, "aic", or "cv" with a fold number
# from 0 for each row.
fit_pca <- function(x, y, n_components = "aic", folds = NULL) {
  choose_components(pca_path, x, y, n_components, folds)
}

# The fits on 1, 2, ... components: a column of `coefs` each. `separated` if the next does not exist.
pca_path <- function(x, y, most) {
  if (!length(varying_columns(x))) return(list(separated = FALSE))
  pca <- stats::prcomp(x, tol = 1e-7, rank. = most)
  coefs <- NULL
  for (h in seq_len(ncol(pca$rotation))) {
    fit <- fit_regression(pca$x[, 1:h, drop = FALSE], y)
    if (!fit$exists) return(list(coefs = coefs, separated = TRUE))
    slopes <- pca$rotation[, 1:h, drop = FALSE] %*% fit$coef[-1]
    coefs <- cbind(coefs, c(fit$coef[1] - sum(slopes * pca$center), slopes))
  }
  list(coefs = coefs, separated = FALSE)
}

choose_components <- function(path_of, x, y, n_components, folds) {
  fixed <- is.numeric(n_components)
  path <- path_of(x, y, if (fixed) n_components else ncol(x))
  count <- if (is.null(path$coefs)) 0 else ncol(path$coefs)
  if (path$separated && (fixed || count == 0)) return(list(exists = FALSE))
  coefs <- if (count) path$coefs else cbind(intercept_only(x, y))
  deviance <- deviance_by_model(x, y, coefs)
  aic <- deviance + 2 * (seq_along(deviance) + min(count, 1))
  held_out <- list(deviance = rep(NA_real_, length(aic)), failed = 0)
  # Late components can change a fit by no more than rounding error; the fewest win such ties.
  first_best <- function(values) which(values <= min(values, na.rm = TRUE) + 1e-6)[1]
  if (n_components == "cv" && count) {
    held_out <- cross_validate_components(path_of, x, y, folds, count)
    if (all(is.na(held_out$deviance))) return(list(exists = FALSE))
    chosen <- first_best(held_out$deviance)
  } else {
    chosen <- if (fixed) length(aic) else first_best(aic)
  }
  list(exists = TRUE, coef = coefs[, chosen], deviance = deviance[chosen],
       n_components = min(chosen, count), aic = aic, cv_deviance = held_out$deviance,
       failed_folds = held_out$failed, separated = path$separated)
}

# A number that some fold cannot fit is out of the running; a fold that can fit none is left out.
cross_validate_components <- function(path_of, x, y, folds, count) {
  total <- numeric(count)
  rows <- failed <- 0
  for (fold in unique(folds)) {
    held <- folds == fold
    path <- path_of(x[!held, , drop = FALSE], y[!held], count)
    failed <- failed + (path$separated || is.null(path$coefs))
    if (is.null(path$coefs)) next
    reached <- deviance_by_model(x[held, , drop = FALSE], y[held], path$coefs)
    beyond <- if (path$separated) NA else reached[length(reached)]
    total <- total + c(reached, rep(beyond, count - length(reached)))
    rows <- rows + sum(held)
  }
  list(deviance = total / rows, failed = failed)
}
