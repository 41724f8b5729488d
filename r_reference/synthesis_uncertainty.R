# Standard errors and sensitivity for every method of combine_lp(). `local` is its result, or just
# the entries n, mean and covariance of it; the other arguments are as there.

# The fit with all that a summary shows, so that displaying it needs no further call. With more than
# 30 models the summary omits the leave-one-out fits.
combine_lp_with_uncertainty <- function(columns, studies, reduced, copies = 1, ...) {
  out <- combine_lp_model(columns, studies, reduced = reduced, copies = copies, ...)
  if (is.null(out$coef) || anyNA(out$coef)) return(out)
  studies$slopes <- out$slopes
  out$errors <- combine_lp_standard_errors(out, studies, ...)
  if (ncol(out$slopes) %in% 2:30) out$refits <- combine_lp_leave_one_out(out, studies, out$coef, ...)
  out
}

# The covariance of the coefficients, and for "auc" the standard errors of the weights, by the delta
# method with bias counted as error; NA where a study's precision is unknown.
combine_lp_standard_errors <- function(local, studies, method = "pooled", delta = "fixed",
                                       prevalence = NULL) {
  studies <- combine_lp_complete(studies)
  fit <- combine_lp_fit(local, studies, method, delta)
  span <- combine_lp_span(local, studies$slopes)
  target <- drop(local$covariance %*% fit$coef)
  correlation <- pooled_correlation(local)
  covariance <- 0 * local$covariance
  bias <- 0 * target
  weight_variances <- weight_bias <- 0 * span$kept
  # Where every term was pooled, the fit's own covariance leaves nothing to the delta method.
  for (k in if (is.null(fit$pooled) || !all(fit$pooled)) seq_along(span$kept)) {
    errors <- combine_lp_errors(local, correlation, studies, k, fit$between)
    change <- fit$first_order(k, errors$slopes, errors$means)
    if (method == "auc") {
      bias <- bias + fit$second_order(k, errors$slopes, errors$means)
      given <- list(target, k, errors$slopes, local$covariance %*% change)
      weight_variances <- weight_variances + rowSums(do.call(span$first_order, given)^2)
      weight_bias <- weight_bias + do.call(span$second_order, given)
    }
    if (!is.null(prevalence) && !is.null(fit$scale_change)) {
      relative <- fit$scale_change(prevalence * (1 - prevalence), k, errors$slopes, change)
      change <- change + fit$coef %*% relative
    }
    covariance <- covariance + tcrossprod(change)
  }
  covariance <- combine_lp_scale(fit, prevalence)^2 * (covariance + tcrossprod(bias))
  if (!is.null(fit$pooled)) {
    unrated <- is.na(studies$n_events + studies$n_nonevents) & colSums(!is.na(studies$se)) == 0
    blank <- ifelse(rowSums(studies$reported[, unrated, drop = FALSE]) > 0, NA_real_, 0)
    own <- outer(fit$pooled, fit$pooled, "|")
    covariance[own] <- (fit$covariance + outer(blank, blank, "+"))[own]
  }
  weight_bias <- weight_bias + span$weights(local$covariance %*% bias)
  weights <- sqrt(weight_variances + weight_bias^2)
  list(covariance = covariance, weights = ifelse(span$kept & method == "auc", weights, NA_real_))
}

# The errors of study k's slopes and class mean differences as multiples of independent standard
# normal variables: those of linear discriminant analysis, resized to what the study reports.
combine_lp_errors <- function(local, correlation, studies, k, between) {
  terms <- studies$reported[, k]
  q <- pooled_outcome_variance(studies)
  sd <- sqrt(diag(local$covariance))[terms]
  factor <- combine_lp_inflation(combine_lp_variances(local, studies$slopes[, k]), q)
  standardised <- studies$slopes[terms, k] * sd
  inverse <- solve(correlation[terms, terms, drop = FALSE])
  upper <- chol(inverse + q / factor * tcrossprod(standardised))
  sd[sd == 0] <- NA
  size <- 1 / (1 / studies$n_events[k] + 1 / studies$n_nonevents[k])
  resize <- function(errors, unit, reported) {
    errors * ifelse(is.na(reported), unit / sqrt(size), reported / sqrt(rowSums(errors^2)))
  }
  none <- 0 * upper
  slopes <- means <- matrix(0, length(terms), 3 * sum(terms) + 1)
  of_slopes <- cbind(t(upper), sqrt(factor - 1) * t(upper), sqrt(q) * standardised)
  slopes[terms, ] <- cbind(resize(of_slopes, 1 / sd, studies$se[terms, k]), none)
  reported <- sqrt(combine_lp_difference_variances(studies)[terms, k])
  random <- if (is.null(between)) none else diag(sqrt(between[terms]), sum(terms))
  means[terms, ] <- cbind(resize(backsolve(upper, diag(sum(terms))), sd, reported), none, 0, random)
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
    refitted <- combine_lp_scale(fit, prevalence) * fit$coef
    if (!anyNA(refitted)) without[, k] <- replace(0 * coef, terms, refitted)
  }
  list(coef = without, correlation = combine_lp_correlations(local, without, coef))
}
