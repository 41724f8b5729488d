# Logistic regression by glm.fit, with a verdict on whether the estimate exists.
#
# glm's warnings miss quasi-complete separation and fire on strong but finite effects, so the
# verdict comes from a Newton step. Call a row's log odds of its own class its margin. A step that
# raises no margin by 1 proves that the estimate exists; one that lowers none separates the classes.

# x holds the column of ones if an intercept is wanted. Of collinear columns the first is kept; the
# others are `aliased`, with a coefficient of 0. If not `exists`, the estimates are NA and the
# likelihood rises without end along `direction`.
logistic_fit <- function(x, y, offset = NULL) {
  x <- as.matrix(x)
  if (is.null(offset)) offset <- numeric(length(y))
  decomposition <- qr(x, tol = 1e-11)
  rank <- seq_len(decomposition$rank)
  kept <- decomposition$pivot[rank]
  triangle <- qr.R(decomposition)[rank, rank, drop = FALSE]
  back <- matrix(0, ncol(x), length(rank))
  back[kept, ] <- backsolve(triangle, diag(length(rank)))
  basis <- x %*% back
  sign <- 2 * y - 1
  aliased <- !seq_len(ncol(x)) %in% kept

  fit <- suppressWarnings(
    stats::glm.fit(basis, y, offset = offset, family = stats::binomial(), intercept = FALSE))
  coef <- fit$coefficients
  information <- crossprod(basis * sqrt(fit$weights))
  margins <- sign * fit$linear.predictors
  # glm clips log odds at 30; and where weights underflow, a step is rounding error.
  proved <- fit$converged && !anyNA(coef) && min(margins) >= -30 &&
    min(eigen(information, symmetric = TRUE, only.values = TRUE)$values) >= 1e-12 &&
    max(logistic_newton_step(sign * basis, margins)$change) < 0.5
  if (proved) {
    covariance <- chol2inv(chol(information))
  } else {
    novelty <- min(abs(diag(triangle)) / sqrt(colSums(triangle^2)))
    careful <- logistic_with_care(sign * basis, 0, max(1e-10, 1e-14 / novelty))
    if (!is.null(careful$covariance) && any(offset != 0)) {
      careful <- logistic_with_care(sign * basis, sign * offset, NULL)
    }
    coef <- careful$coef
    covariance <- careful$covariance
  }
  if (is.null(covariance)) {
    return(list(coef = rep(NA_real_, ncol(x)), covariance = matrix(NA_real_, ncol(x), ncol(x)),
                deviance = NA_real_, aliased = aliased, exists = FALSE,
                direction = drop(back %*% coef)))
  }
  covariance <- back %*% covariance %*% t(back)
  covariance[aliased, ] <- covariance[, aliased] <- NA
  list(coef = drop(back %*% coef), covariance = covariance,
       deviance = logistic_deviance(sign * (drop(basis %*% coef) + offset)),
       aliased = aliased, exists = TRUE)
}

logistic_deviance <- function(margins) -2 * sum(stats::plogis(margins, log.p = TRUE))

# `signed` is the design with the rows of non-events negated.
logistic_newton_step <- function(signed, margins) {
  miss <- stats::plogis(-margins)
  # Rows far on the wrong side pull but have no weight.
  weight <- stats::dlogis(margins) + 1e-12 * miss + 1e-40
  triangle <- qr.R(qr(signed * sqrt(weight), tol = 0))
  root <- backsolve(triangle, diag(ncol(signed)))
  step <- drop(root %*% crossprod(root, crossprod(signed, miss)))
  list(step = step, change = drop(signed %*% step), covariance = tcrossprod(root))
}

# Newton's method with halved steps, for what glm.fit leaves open: the estimate and its covariance,
# or else a separating direction alone. Separation is looked for only if `slack` is given.
logistic_with_care <- function(signed, shift, slack) {
  coef <- drop(crossprod(signed, rep(log(3) + 4 / 3, nrow(signed)) - shift))
  margins <- drop(signed %*% coef) + shift
  for (iteration in 1:200) {
    if (!is.null(slack) && min(margins) > slack * max(margins)) break
    newton <- logistic_newton_step(signed, margins)
    change <- newton$change
    if (!is.null(slack) && max(change) >= 0.5 && min(change) > -slack * max(change)) {
      return(list(coef = newton$step))
    }
    if (all(abs(change) < 1e-6 * (1 + abs(margins)))) {
      return(list(coef = coef + newton$step, covariance = newton$covariance))
    }
    bound <- logistic_deviance(margins) * (1 + 1e-12)
    size <- 1
    while (size > 2^-200 && logistic_deviance(margins + size * change) > bound) size <- size / 2
    coef <- coef + size * newton$step
    margins <- margins + size * change
  }
  list(coef = coef)
}
