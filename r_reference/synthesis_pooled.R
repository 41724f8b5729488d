# The default synthesis: one full model, of which each published model is a projection. Call it
# through combine_lp(method = "pooled"), which describes the arguments.
#
# On standardised terms with correlations R, and on the scale of a linear probability model, a model
# on the terms J estimates solve(R[J, J], R[J, ]) %*% gamma. The studies are pooled by generalised
# least squares, and the estimate is shrunk by empirical Bayes.
pooled_fit <- function(local, studies) {
  plain <- combine_lp_mean(local, studies)[c("coef", "first_order")]
  varies <- diag(local$covariance) > 0
  useful <- colSums(studies$reported & varies) > 0
  kept <- combine_lp_subset(local, studies, varies, useful)
  local <- kept$local
  studies <- kept$studies
  plain$covariance <- diag(0, length(varies))
  if (!any(varies)) return(plain)

  q <- pooled_outcome_variance(studies)
  sd <- sqrt(diag(local$covariance))
  correlation <- pooled_correlation(local)
  factors <- combine_lp_inflation(combine_lp_variances(local, studies$slopes), q)
  parts <- lapply(seq_along(factors), function(k) {
    terms <- studies$reported[, k]
    inverse <- solve(correlation[terms, terms, drop = FALSE])
    unit <- sd[terms] / factors[k]
    list(terms = terms, inverse = inverse, design = inverse %*% correlation[terms, , drop = FALSE],
         y = studies$slopes[terms, k] * unit,
         implied_size = diag(inverse) / factors[k] / (studies$se[terms, k] * unit)^2)
  })
  sizes <- pooled_sizes(parts, studies, local$n * if (q > 0) q else 1 / 6)
  rounding <- pooled_rounding(studies$slopes) * outer(sd, factors, "/")^2
  for (k in seq_along(parts)) {
    # A standard error adjusts its term's precision as far as the term is independent of the others.
    part <- parts[[k]]
    ratio <- (sizes[k] / part$implied_size)^(0.5 / pmax(diag(part$inverse), 1))
    ratio[is.na(ratio)] <- 1
    parts[[k]]$noise <- part$inverse * outer(ratio, ratio) / (sizes[k] * factors[k]) +
      diag(rounding[part$terms, k], sum(part$terms))
  }
  if (all(studies$slopes == studies$slopes[, 1])) {  # One model: there is nothing to pool.
    used <- which(varies)[parts[[1]]$terms]
    plain$covariance[used, used] <- parts[[1]]$noise * tcrossprod(factors[1] / sd[parts[[1]]$terms])
    return(plain)
  }

  fit <- pooled_gls(parts, 0)
  spread <- pooled_heterogeneity(parts, fit)
  if (spread$heterogeneity > 0) fit <- pooled_gls(parts, spread$heterogeneity)
  shrunk <- pooled_shrink(fit$estimate, fit$information, correlation, pooled_exclusive(local))

  linear <- shrunk$mean / sd
  within <- 1 - q * combine_lp_variances(local, cbind(linear, deparse.level = 0))
  back <- 1 / max(within, 0.05)
  # Along the slopes themselves, their variance is larger by the factor 2c - 1 (Efron 1975).
  stretch <- 2 * q * back / (1 + sqrt(1 + 2 * back * (1 - within)))
  to_slopes <- back * (diag(length(sd)) + stretch * tcrossprod(linear) %*% local$covariance)
  plain$coef[varies] <- back * linear
  plain$covariance[varies, varies] <- to_slopes %*% (shrunk$error / tcrossprod(sd)) %*% t(to_slopes)
  c(plain, list(pooled = varies, diagnostics = c(spread, within = within)))
}

# The variance that a slope has from being printed as an odds ratio of 2 or 3 decimals.
pooled_rounding <- function(slopes) {
  ratios <- exp(pmin(pmax(slopes, -10), 10))
  has <- function(decimals) abs(ratios - round(ratios, decimals)) < 1e-12 * ratios
  step <- ifelse(colSums(has(3) & !has(2)) > 0, 0.001, 0.01)
  has(3) * t(step / t(ratios))^2 / 12
}

# The pairs of terms whose product is 0 in every row, such as the levels of a category.
pooled_exclusive <- function(local) {
  products <- tcrossprod(local$mean)
  share <- -local$covariance / products
  products > 0 & share > 1 - 1e-9 & share < local$n / (local$n - 1) + 1e-9
}

# The local correlations, shrunk towards 0 by their sampling error (Schaefer and Strimmer 2005). No
# eigenvalue is raised by more than sampling can have lowered it, unless it is 0.
pooled_correlation <- function(local) {
  varies <- diag(local$covariance) > 0
  shrunk <- diag(length(varies))
  if (sum(varies) < 2) return(shrunk)
  observed <- stats::cov2cor(local$covariance[varies, varies])
  r <- observed[upper.tri(observed)]
  shrinkage <- min(sum((1 - r^2)^2) / local$n / sum(r^2), 1)
  spectrum <- eigen(observed, symmetric = TRUE)
  wanted <- (1 - shrinkage) * spectrum$values + shrinkage
  most <- spectrum$values / max(1 - sqrt(sum(varies) / local$n), 1e-9)^2
  values <- ifelse(spectrum$values > 1e-9, pmin(wanted, most), pmax(wanted, 0.01))
  shrunk[varies, varies] <- tcrossprod(sweep(spectrum$vectors, 2, sqrt(values), "*"))
  shrunk
}

# pi (1 - pi) in the studies; without counts, its mean over all pi.
pooled_outcome_variance <- function(studies) {
  q <- studies$n_events * studies$n_nonevents / (studies$n_events + studies$n_nonevents)^2
  q[is.infinite(studies$n_nonevents)] <- 0
  if (all(is.na(q))) 1 / 6 else mean(q, na.rm = TRUE)
}

# n1 n0 / n for each study: given, implied by its standard errors, or else assumed.
pooled_sizes <- function(parts, studies, local_size) {
  implied <- vapply(parts, function(part) {
    exp(stats::weighted.mean(log(part$implied_size), 1 / diag(part$inverse), na.rm = TRUE))
  }, 0)
  sizes <- 1 / (1 / studies$n_events + 1 / studies$n_nonevents)
  sizes <- ifelse(is.na(sizes), implied, sizes)
  known <- sizes[!is.na(sizes)]
  assumed <- if (length(known)) min(known) else max(local_size, 10 * colSums(studies$reported))
  replace(sizes, is.na(sizes), assumed)
}

# The mean differences and total variances of the terms in study k.
pooled_own_moments <- function(studies, k) {
  share <- studies$n_events[k] / (studies$n_events[k] + studies$n_nonevents[k])
  if (is.infinite(studies$n_nonevents[k])) share <- 0
  if (is.na(share)) share <- 0.5
  difference <- studies$mean1[, k] - studies$mean0[, k]
  within <- share * studies$sd1[, k]^2 + (1 - share) * studies$sd0[, k]^2
  q <- share * (1 - share)
  list(q = q, difference = difference, variance = within + q * difference^2)
}

pooled_gls <- function(parts, extra) {
  invert <- function(part, more) chol2inv(chol(part$noise + more * part$inverse))
  precisions <- Map(invert, parts, extra)
  weighted <- Map(function(part, precision) precision %*% part$design, parts, precisions)
  total <- function(name) Reduce(`+`, Map(crossprod, weighted, lapply(parts, `[[`, name)))
  information <- total("design")
  covariance <- chol2inv(chol(information))
  list(estimate = drop(solve(information, total("y"), tol = 0)), information = information,
       covariance = covariance, precisions = precisions, weighted = weighted)
}

# DerSimonian and Laird's moment estimate, for a between-study covariance of tau^2 solve(R[J, J]),
# and Satterthwaite's degrees of freedom for a variance of which it makes up the share I^2.
pooled_heterogeneity <- function(parts, fit) {
  freedom <- sum(vapply(parts, function(part) length(part$y), 0)) - length(fit$estimate)
  sums <- Reduce(`+`, Map(function(part, precision, w) {
    residual <- part$y - part$design %*% fit$estimate
    hat <- precision - w %*% fit$covariance %*% t(w)
    c(sum(residual * precision %*% residual), sum(diag(hat %*% part$inverse)))
  }, parts, fit$precisions, fit$weighted))
  if (freedom == 0 || sums[1] <= freedom) return(list(heterogeneity = 0, df = Inf))
  df <- max(freedom / (1 - freedom / sums[1])^2, 3)
  list(heterogeneity = (sums[1] - freedom) / sums[2], df = df)
}

# The posterior mean under priors of several shapes and sizes, averaged by marginal likelihood, and
# its mean squared error under the first shape, which takes no two terms to be alike.
pooled_shrink <- function(estimate, information, correlation, exclusive) {
  upper <- chol(information)
  one <- diag(length(estimate))
  pilot <- drop(solve(information + one, information %*% estimate, tol = 0))
  noise <- 1 / diag(information)
  scales <- function(squares) drop(sqrt(squares + 0.1 * mean(squares)))
  of_slopes <- scales(pilot^2 + noise)
  of_differences <- scales((correlation %*% pilot)^2 + correlation^2 %*% noise)
  likeness <- correlation * !exclusive
  roots <- lapply(list(one, likeness, likeness %*% likeness %*% likeness), `*`, of_slopes)
  roots <- c(roots, list(solve(correlation, of_differences * correlation)))
  sizes <- 2^seq(-4, 2, by = 0.5)

  # A row per direction in which both the prior and the errors are independent; a column per size.
  fits <- lapply(roots, function(root) {
    parts <- svd(upper %*% root / sqrt(sum(root * correlation %*% root)))
    z <- drop(crossprod(parts$u, upper %*% estimate))
    prior <- outer(parts$d^2, sizes^2)
    likelihood <- matrix(stats::dnorm(z, 0, sqrt(1 + prior), log = TRUE), length(z))
    basis <- backsolve(upper, parts$u)
    kept <- prior / (1 + prior)
    list(basis = basis, kept = kept, means = basis %*% (z * kept),
         log_weights = colSums(likelihood) + log(sizes))
  })
  shares <- function(logs) proportions(exp(logs - max(logs)))
  means <- do.call(cbind, lapply(fits, `[[`, "means"))
  mean <- drop(means %*% shares(unlist(lapply(fits, `[[`, "log_weights"))))
  first <- fits[[1]]
  weights <- shares(first$log_weights)
  gaps <- first$means - mean
  within <- first$basis %*% (drop(first$kept %*% weights) * t(first$basis))
  list(mean = mean, error = within + gaps %*% (weights * t(gaps)))
}
