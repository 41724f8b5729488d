# Standard errors and sensitivity for every method of combine_lp(). `local` is its result, or just
# the entries n and covariance of it; the other arguments are as there.

# By the delta method; NA where a study's precision is unknown.
combine_lp_standard_errors <- function(local, studies, method = "pooled", delta = "fixed",
                                       prevalence = NULL) {
  studies <- combine_lp_complete(studies)
  fit <- combine_lp_fit(local, studies, method, delta)
  span <- combine_lp_span(local, studies$slopes)
  target <- drop(local$covariance %*% fit$coef)
  scale <- combine_lp_scale(fit, prevalence)
  correlation <- pooled_correlation(local)
  coef <- 0 * target
  weights <- 0 * span$kept
  for (k in seq_along(weights)) {
    errors <- combine_lp_errors(local, correlation, studies, k, fit$between)
    change <- fit$respond(k, errors$slopes, errors$means)
    if (method != "best") {
      weights <- weights + rowSums(span$respond(target, k, errors$slopes, local$covariance %*% change)^2)
    }
    of_scale <- if (scale[2] == 0) 0 else fit$coef %*% (2 * scale[2] * target %*% change)
    coef <- coef + rowSums((scale[1] * change + of_scale)^2)
  }
  se <- sqrt(coef)
  if (!is.null(fit[["se"]])) se <- ifelse(is.na(se) | is.na(fit$se), se, fit$se)
  list(coef = se, weights = ifelse(span$kept, sqrt(weights), NA_real_))
}

# The errors of study k's slopes and class mean differences as multiples of independent standard
# normal variables: those of linear discriminant analysis, resized to what the study reports.
combine_lp_errors <- function(local, correlation, studies, k, between) {
  terms <- studies$reported[, k]
  q <- pooled_outcome_variance(studies)
  sd <- sqrt(diag(local$covariance))[terms]
  factor <- combine_lp_inflation(combine_lp_variances(local, studies$slopes[, k]), q)
  precision <- solve(correlation[terms, terms, drop = FALSE]) +
    q / factor * tcrossprod(studies$slopes[terms, k] * sd)
  upper <- chol(precision)
  sd[sd == 0] <- NA
  size <- 1 / (1 / studies$n_events[k] + 1 / studies$n_nonevents[k])
  resize <- function(errors, unit, reported) {
    errors * ifelse(is.na(reported), unit / sqrt(size), reported / sqrt(rowSums(errors^2)))
  }
  none <- 0 * upper
  slopes <- means <- matrix(0, length(terms), 3 * sum(terms))
  of_slopes <- cbind(t(upper), sqrt(factor - 1) * t(upper))
  slopes[terms, ] <- cbind(resize(of_slopes, 1 / sd, studies$se[terms, k]), none)
  reported <- sqrt(combine_lp_difference_variances(studies)[terms, k])
  random <- if (is.null(between)) none else diag(sqrt(between[terms]), sum(terms))
  means[terms, ] <- cbind(resize(backsolve(upper, diag(sum(terms))), sd, reported), none, random)
  list(slopes = slopes, means = means)
}

# A column of coefficients per study left out, and the correlation of its score with that of coef.
combine_lp_leave_one_out <- function(local, studies, coef, method = "pooled", delta = "fixed",
                                     prevalence = NULL) {
  studies <- combine_lp_complete(studies)
  without <- NA_real_ * studies$slopes
  for (k in seq_len(ncol(without))) {
    terms <- rowSums(studies$reported[, -k, drop = FALSE]) > 0
    if (!any(terms)) next
    rest <- combine_lp_subset(local, studies, terms, -k)
    fit <- combine_lp_fit(rest$local, rest$studies, method, delta)
    refitted <- combine_lp_scale(fit, prevalence)[1] * fit$coef
    if (!anyNA(refitted)) without[, k] <- replace(0 * coef, terms, refitted)
  }
  list(coef = without, correlation = combine_lp_correlations(local, without, coef))
}
