# Regression under a normal prior for the slopes, whose width the outcomes decide. On standardised
# terms the prior is N(rho m, C + h^2 (W + diag m^2) + tau^2 I), averaged over a grid of rho, h and
# tau by Laplace's approximation. m and C are a synthesis's; W lets each model count more or less.
#
# `published` has each model's slopes as a column, and `added` marks the terms of none. With
# `patients`, the likelihood counts for less by their design effect.
fit_bayes <- function(x, y, prior_mean, prior_covariance, published, added, patients = NULL, ...) {
  family <- outcome_family(y, ...)
  shares <- family$weights / sum(family$weights)
  centre <- colSums(x * shares)
  z <- sweep(x, 2, centre)
  sd <- sqrt(colSums(z^2 * shares))
  varies <- sd > 1e-11 * abs(centre)
  sd[!varies] <- 1
  z <- sweep(z, 2, varies / sd, `*`)
  prior <- bayes_prior(crossprod(z * shares, z), prior_mean * sd, prior_covariance * tcrossprod(sd),
                       matrix(published, ncol(x)) * sd, added)
  free <- cbind(matrix(1, nrow(x), family$has_intercept), family$indicators)
  own <- ncol(free) + seq_len(ncol(x))

  # The likelihood is expanded at the mode under a middling prior, and then under the one favoured.
  found <- list(slope = 0.75, widths = c(0.25, 0.25, 0.3))
  effect <- 1
  for (pass in 1:2) {
    spectrum <- eigen(prior$covariance(found$widths) / effect, symmetric = TRUE)
    root <- sweep(spectrum$vectors, 2, sqrt(pmax(spectrum$values, 0)), `*`)
    offset <- drop(z %*% prior$mean) * found$slope
    mode <- bayes_mode(family, z %*% root, offset, cbind(free, z))
    if (is.null(mode)) return(list(exists = FALSE))
    inverse <- if (ncol(free)) solve(mode$information[-own, -own]) else matrix(0, 0, 0)
    pull <- inverse %*% mode$information[-own, own, drop = FALSE]
    information <- mode$information[own, own] - mode$information[own, -own, drop = FALSE] %*% pull
    if (!is.null(patients) && sum(diag(information)) > 0) {
      totals <- rowsum((z - free %*% pull) * mode$residuals, patients)
      effect <- max(sum(totals^2) / sum(diag(information)), 1)
    }
    slopes <- prior$mean * found$slope + root %*% mode$slopes
    target <- drop(crossprod(z, mode$residuals) + information %*% slopes)
    found <- bayes_average(prior, information / effect, target / effect)
  }

  level <- family$fit(x[, 0], drop(z %*% found$mean))
  if (!level$exists) return(list(exists = FALSE))
  slopes <- found$mean / sd
  variance <- NA_real_
  if (family$has_intercept && is.null(family$indicators)) {
    lever <- pull[1, ] + centre / sd
    variance <- effect * inverse[1, 1] + drop(lever %*% found$covariance %*% lever)
  }
  list(exists = TRUE, coef = c((level$coef[1] - sum(slopes * centre)) * family$has_intercept, slopes),
       se = sqrt(c(variance, pmax(diag(found$covariance), 0) / sd^2)), deviance = level$deviance,
       shrinkage = c(found$slope, found$widths[1:2]),
       effective_df = sum(found$covariance * information) / effect)
}

bayes_prior <- function(correlation, mean, fixed, models, added) {
  p <- length(mean)
  variances <- colSums(models * (correlation %*% models))
  models <- sweep(models[, variances > 1e-12, drop = FALSE], 2, sqrt(variances[variances > 1e-12]), `/`)
  reweighted <- tcrossprod(models) * drop(mean %*% correlation %*% mean) / max(ncol(models), 1)
  varies <- diag(correlation) > 0
  # The published terms already stand in for the part of a new one that they predict.
  new <- diag(p)[, added & varies, drop = FALSE]
  if (ncol(new)) {
    new[!added, ] <- -solve(correlation[!added, !added] + diag(1e-3, sum(!added)),
                            correlation[!added, , drop = FALSE] %*% new)
  }
  list(mean = mean,
       grid = unname(as.matrix(expand.grid(c(0.1, 0.25, 0.6), 2^(-6:2), if (ncol(new)) c(0.1, 0.3, 1) else 1))),
       covariance = function(widths) {
         fixed + widths[1]^2 * (reweighted + diag(mean^2, p)) + widths[2]^2 * diag(varies + 0, p) +
           widths[3]^2 * tcrossprod(new)
       })
}

# Ridge regression on `u` with a penalty of 1, and free intercepts. It gives the slopes, the
# residuals, and the information of `columns`, whose first are those of the intercepts.
#
# glmnet can stop short where offsets are large, and coxph's penalised fit with weights and delayed
# entry. So Newton's steps follow, until the score is 0.
bayes_mode <- function(family, u, offset, columns) {
  centres <- cbind(matrix(0, nrow(u), 0), family$indicators)
  if (ncol(centres)) family <- family$plain
  design <- cbind(columns[, seq_len(ncol(columns) - ncol(u)), drop = FALSE], u)
  penalty <- rep(0:1, c(ncol(design) - ncol(u), ncol(u)))
  objective <- function(coef) family$deviance(offset + drop(design %*% coef)) + sum(penalty * coef^2)
  coef <- bayes_start(family, u, offset, centres)
  if (length(coef) < ncol(design) || anyNA(coef)) coef <- 0 * penalty
  for (count in 1:200) {
    eta <- offset + drop(design %*% coef)
    residuals <- family$residuals(eta)
    score <- drop(crossprod(design, residuals)) - penalty * coef
    if (max(abs(score)) < 1e-9 * sum(family$weights)) {
      return(list(slopes = coef[penalty == 1], residuals = residuals,
                  information = bayes_information(family, columns, eta)))
    }
    step <- solve(bayes_information(family, design, eta) + diag(penalty, length(penalty)), score, tol = 0)
    step <- step / max(1, abs(step) / 2)
    limit <- objective(coef) + 1e-10 * sum(family$weights)
    while (objective(coef + step) > limit) step <- step / 2
    coef <- coef + step
  }
  NULL
}

# The coefficients of glmnet or coxph: any intercept, those of the centres, and those of `u`.
bayes_start <- function(family, u, offset, centres) {
  if (family$has_intercept) {
    # glmnet refuses a single column, and rescales the penalty's factors to a mean of 1.
    x <- cbind(centres, u, 0)
    factors <- c(numeric(ncol(centres)), rep(1, ncol(u) + 1))
    control <- list(thresh = 1e-24, maxit = 1e7)
    if ("control" %in% names(formals(glmnet::glmnet))) control <- list(control = control)
    fit <- suppressWarnings(do.call(glmnet::glmnet, c(list(
      quote(x), cbind(1 - family$y, family$y), "binomial", family$weights, offset, alpha = 0,
      lambda = 1000^seq(1, 0, length.out = 8) * mean(factors) / sum(family$weights),
      standardize = FALSE, penalty.factor = factors), control)))
    return(if (length(fit$lambda) == 8) unname(c(fit$a0[8], fit$beta[-ncol(x), 8])))
  }
  data <- data.frame(shift = offset)
  data$u <- u
  data$centres <- centres
  formula <- y ~ survival::ridge(u, theta = 1, scale = FALSE) + offset(shift)
  if (ncol(centres)) formula <- y ~ centres + survival::ridge(u, theta = 1, scale = FALSE) + offset(shift)
  unname(suppressWarnings(family$formula_fit(formula, data))$coefficients)
}

bayes_information <- function(family, columns, eta) {
  if (family$has_intercept) return(crossprod(columns * family$weights * stats::dlogis(eta), columns))
  # coxph gives only the inverse of the information, which collinear terms lack.
  falls <- apply(columns * 2e-5, 2, function(h) family$residuals(eta - h) - family$residuals(eta + h))
  crossprod(columns, falls) / 4e-5
}

# For the log likelihood target'b - b'(information)b/2: the posterior mean and covariance, the
# posterior mean of rho, and the geometric means of the widths.
bayes_average <- function(prior, information, target) {
  p <- length(target)
  slopes <- c(1, 0.75, 0.5, 0)
  centres <- outer(prior$mean, slopes)
  scores <- target - information %*% centres
  cells <- lapply(seq_len(nrow(prior$grid)), function(g) {
    covariance <- prior$covariance(prior$grid[g, ])
    growth <- diag(p) + covariance %*% information
    posterior <- solve(growth, covariance, tol = 0)
    moves <- posterior %*% scores
    evidence <- colSums(moves * scores + centres * (target + scores)) - c(determinant(growth)$modulus)
    list(posterior = posterior, means = centres + moves, evidence = evidence / 2)
  })
  # The better the score holds as a whole, the less its terms are expected to differ.
  odds <- outer(prior$grid[, 1] * prior$grid[, 2], -slopes, `^`) / (1 + 2 * prior$grid[, 2])
  logs <- sapply(cells, `[[`, "evidence") + log(t(odds) / colSums(odds) * 0.5^(0:3))
  shares <- exp(logs - max(logs)) / sum(exp(logs - max(logs)))
  means <- do.call(cbind, lapply(cells, `[[`, "means"))
  mean <- drop(means %*% c(shares))
  within <- Reduce(`+`, Map(function(cell, share) share * cell$posterior, cells, colSums(shares)))
  list(mean = mean, covariance = within + (means - mean) %*% (t(means - mean) * c(shares)),
       slope = sum(rowSums(shares) * slopes), widths = exp(drop(colSums(shares) %*% log(prior$grid))))
}
