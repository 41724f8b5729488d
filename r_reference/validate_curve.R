# Calibration curves, and how far the predicted risks lie from them. Needs validate.R.
#
# Each gives `grid` (risk, observed, lower, upper), `distances` (rows ICI, E50 and E90; columns
# estimate, se, lower and upper) and `knots` (4, 2 for a line, or else 0).

validate_no_curve <- function() {
  list(grid = matrix(NA_real_, 101, 4), distances = matrix(NA_real_, 3, 4), knots = 0)
}

validate_distances <- function(gaps) {
  c(mean(gaps), stats::quantile(gaps, c(0.5, 0.9), names = FALSE))
}

# Evenly spaced risks from the 1st to the 99th percentile, and their logits.
validate_grid <- function(eta) {
  ends <- stats::quantile(eta, c(0.01, 0.99), names = FALSE)
  risk <- seq(stats::plogis(ends[1]), stats::plogis(ends[2]), length.out = 101)
  inner <- pmin(pmax(stats::qlogis(risk[2:100]), ends[1]), ends[2])
  list(risk = risk, eta = c(ends[1], inner, ends[2]))
}

validate_isotonic_curve <- function(y, eta, risk) {
  distinct <- sort(unique(eta))
  rank <- match(eta, distinct)
  counts <- tabulate(rank)
  steps <- as.vector(rowsum(y, rank)) / counts
  if (length(steps) > 1) steps <- isotone::gpava(seq_along(steps), steps, weights = counts)$x
  curve <- validate_no_curve()
  curve$distances[, 1] <- validate_distances(abs(steps[rank] - risk))
  if (any(is.finite(eta))) {
    grid <- validate_grid(eta[is.finite(eta)])
    # Rounded risks fall on grid points, and the logit must not move those to the step below.
    curve$grid[, 1:2] <- c(grid$risk, steps[findInterval(grid$eta + 1e-9, distinct)])
  }
  curve
}

# The ends and tertiles (of the distinct values, if ties merge some), then the ends alone.
validate_knots <- function(eta) {
  ends <- range(eta)
  if (diff(ends) <= 1e-9 * max(abs(ends))) return(list())
  for (values in list(eta, unique(eta))) {
    knots <- stats::quantile(values, 0:3 / 3, names = FALSE)
    if (min(diff(knots)) > 1e-6 * diff(ends)) return(list(knots, ends))
  }
  list(ends)
}

# The basis of splines::ns, turned so that the coefficients are the curve's values at the knots.
validate_spline_basis <- function(eta, knots) {
  ends <- c(1, length(knots))
  plain <- function(x) cbind(1, splines::ns(x, knots = knots[-ends], Boundary.knots = knots[ends]))
  plain(eta) %*% solve(plain(knots))
}

# A logistic fit on ns(eta, df = 3), or on a line if that fit does not exist. The distances'
# intervals come from curves simulated with the standard `normals` (draws by 4).
validate_spline_curve <- function(y, eta, level, normals) {
  finite <- is.finite(eta)
  fit <- NULL
  for (knots in if (validate_has_both(y[finite])) validate_knots(eta[finite])) {
    fit <- logistic_fit(validate_spline_basis(eta[finite], knots), y[finite])
    # A spline with log odds over 500 at a knot all but separates the classes.
    if (fit$exists && !any(fit$aliased) && (length(knots) == 2 || max(abs(fit$coef)) <= 500)) break
    fit <- NULL
  }
  if (is.null(fit)) return(validate_no_curve())

  grid <- validate_grid(eta[finite])
  basis <- validate_spline_basis(grid$eta, knots)
  centre <- drop(basis %*% fit$coef)
  margin <- stats::qnorm((1 + level) / 2) * sqrt(pmax(rowSums(basis %*% fit$covariance * basis), 0))

  # The three distances over these rows, for each column of coef.
  distances <- function(etas, coef) {
    rows <- validate_spline_basis(ifelse(is.finite(etas), etas, 0), knots)
    observed <- stats::plogis(rows %*% coef)
    # No curve on the logit reaches risks of 0 and 1.
    for (end in unique(etas[!is.finite(etas)])) observed[etas == end, ] <- mean(y[eta == end])
    apply(abs(observed - stats::plogis(etas)), 2, validate_distances)
  }
  estimates <- drop(distances(eta, fit$coef))
  size <- min(length(eta), 100)
  typical <- sort(eta)[((2 * seq_len(size) - 1) * length(eta)) %/% (2 * size) + 1]
  noise <- t(normals[, seq_along(knots)] %*% chol(fit$covariance))
  simulated <- distances(typical, cbind(fit$coef, fit$coef + noise))
  shifts <- simulated[, -1] - simulated[, 1]
  arms <- apply(shifts, 1, stats::quantile, c(1 - level, 1 + level) / 2, names = FALSE)
  # Noise alone makes a distance positive, so the lower limit takes the longer of the two arms,
  # and is 0 unless the likelihood ratio test rejects the diagonal.
  lower <- pmax(estimates - pmax(-arms[1, ], arms[2, ]), 0)
  against_diagonal <- sum(validate_deviances(y[finite], eta[finite])) - fit$deviance
  if (against_diagonal <= stats::qchisq(level, length(knots))) lower[] <- 0
  upper <- pmin(estimates + pmax(arms[2, ], 0), 1)
  band <- stats::plogis(cbind(centre, centre - margin, centre + margin))
  list(grid = unname(cbind(grid$risk, band)),
       distances = unname(cbind(estimates, apply(shifts, 1, stats::sd), lower, upper)),
       knots = length(knots))
}
