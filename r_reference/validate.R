# External validation by glm and pROC. Needs logistic.R, roc.R and validate_curve.R.
# y holds 0 and 1 and eta is a linear predictor. A value that does not exist is NA.

# A risk of 0 or 1 that came true adds nothing to the likelihood. One that did not makes the
# likelihood 0 whatever is fitted, and then no row is of use.
validate_informative <- function(y, eta) {
  certain <- is.infinite(eta)
  !certain & all(y[certain] == (eta[certain] > 0))
}

validate_has_both <- function(y) sum(y) > 0 && sum(y) < length(y)

# The intercept with the slope fixed at 1, and its standard error.
validate_calibration_intercept <- function(y, eta) {
  kept <- validate_informative(y, eta)
  if (!validate_has_both(y[kept])) return(c(NA_real_, NA_real_))
  fit <- logistic_fit(matrix(1, sum(kept)), y[kept], eta[kept])
  intercept <- fit$coef
  if (max(abs(eta[kept])) <= 20) return(c(intercept, sqrt(fit$covariance)))
  # With such offsets glm's steps leap about, and where its rule stops them is an accident of its
  # clipping. The fit is taken on to the maximum.
  for (step in 1:2) {
    information <- sum(stats::dlogis(intercept + eta[kept]))
    if (!isTRUE(information > 1e-20)) return(c(NA_real_, NA_real_)) # Flat to the last digit.
    intercept <- intercept + sum(y[kept] - stats::plogis(intercept + eta[kept])) / information
  }
  c(intercept, 1 / sqrt(information))
}

# The slope of a fit with its own free intercept, and its standard error.
validate_calibration_slope <- function(y, eta) validate_calibration_line(y, eta)[2, ]

# The intercept and slope fitted together (rows), with their standard errors (second column).
validate_calibration_line <- function(y, eta) {
  kept <- validate_informative(y, eta)
  fit <- if (validate_has_both(y[kept])) logistic_fit(cbind(1, eta[kept]), y[kept])
  if (is.null(fit) || any(fit$aliased)) return(matrix(NA_real_, 2, 2))
  unname(cbind(fit$coef, sqrt(diag(fit$covariance))))
}

# Estimate, standard error and interval; an interval of no width is withheld.
validate_wald <- function(estimate, se, z, least = -Inf, most = Inf) {
  if (!isTRUE(se > 0)) return(c(estimate, se, NA, NA))
  c(estimate, se, max(estimate - z * se, least), min(estimate + z * se, most))
}

validate_on_log_scale <- function(estimate, se_of_log, z) {
  c(estimate, estimate * se_of_log, estimate * exp(validate_wald(0, se_of_log, z)[3:4]))
}

# 1 - unexplained, from each row's influence on the log of that share.
validate_explained <- function(unexplained, influence, z) {
  if (!is.finite(unexplained) || unexplained <= 0) return(c(1 - unexplained, NA, NA, NA))
  se_of_log <- stats::sd(influence) / sqrt(length(influence))
  row <- validate_on_log_scale(unexplained, if (isTRUE(se_of_log > 1e-12)) se_of_log else 0, z)
  c(1 - unexplained, row[2], 1 - row[4], 1 - row[3])
}

validate_deviances <- function(y, eta) -2 * stats::plogis((2 * y - 1) * eta, log.p = TRUE)

validate_accuracy <- function(y, risk, eta, z) {
  n <- length(y)
  rate <- mean(y)
  squares <- (risk - y)^2
  brier <- mean(squares)
  se_of_log <- if (rate > 0) sqrt((1 - rate) / sum(y)) else NA
  rows <- list(
    brier = validate_wald(brier, sqrt(sum((1 - 2 * risk)^2 * risk * (1 - risk))) / n, z, 0, 1),
    oe_ratio = validate_on_log_scale(rate / mean(risk), se_of_log, z))
  if (!validate_has_both(y)) return(rows)
  variance <- rate * (1 - rate)
  own <- validate_deviances(y, eta)
  null <- validate_deviances(y, stats::qlogis(rate))
  c(rows, list(
    scaled_brier = validate_explained(
      brier / variance, squares / brier - y * (1 - 2 * rate) / variance, z),
    r2_cox_snell = validate_explained(exp(mean(own) - mean(null)), own - null, z),
    r2_nagelkerke = validate_explained(
      expm1(mean(own)) / expm1(mean(null)),
      null / expm1(-mean(null)) - own / expm1(-mean(own)), z)))
}

# Net benefit, its standard error and interval, and the net benefit of treating all.
validate_net_benefit <- function(y, risk, thresholds, z) {
  treated <- function(risks) {
    (length(risks) - findInterval(thresholds, sort(risks), left.open = TRUE)) / length(y)
  }
  hits <- treated(risk[y == 1])
  alarms <- treated(risk[y == 0])
  odds <- thresholds / (1 - thresholds)
  benefit <- hits - odds * alarms
  se <- sqrt((hits * (1 - hits) + odds^2 * alarms * (1 - alarms) + 2 * odds * hits * alarms) /
               length(y))
  margin <- ifelse(se > 0, z * se, NA)
  unname(cbind(benefit, se, benefit - margin, benefit + margin, mean(y) - odds * (1 - mean(y))))
}

# Every measure of one score, whose scale is "risk", "logit" or "score".
validate_score <- function(y, score, scale = "risk", thresholds = 1:99 / 100, level = 0.95,
                           curve = "spline", normals = matrix(stats::rnorm(1600), ncol = 4)) {
  z <- stats::qnorm((1 + level) / 2)
  rows <- list()
  smooth <- validate_no_curve()
  benefit <- matrix(NA_real_, length(thresholds), 5)
  expected <- NA
  impossible <- 0
  if (validate_has_both(y)) {
    area <- roc_delong(y, score)
    rows$auc <- validate_wald(area$auc, sqrt(drop(area$covariance)), z, 0, 1)
  }
  if (scale != "score") {
    risk <- if (scale == "risk") score else stats::plogis(score)
    eta <- if (scale == "risk") stats::qlogis(score) else score
    expected <- sum(risk)
    impossible <- sum((1 - 2 * y) * eta == Inf)
    benefit <- validate_net_benefit(y, risk, thresholds, z)
    smooth <- if (curve == "isotonic") validate_isotonic_curve(y, eta, risk)
              else validate_spline_curve(y, eta, level, normals)
    intercept <- validate_calibration_intercept(y, eta)
    line <- validate_calibration_line(y, eta)
    rows <- c(rows, validate_accuracy(y, risk, eta, z), list(
      calibration_intercept = validate_wald(intercept[1], intercept[2], z),
      calibration_slope = validate_wald(line[2, 1], line[2, 2], z),
      recalibration_intercept = validate_wald(line[1, 1], line[1, 2], z),
      ici = smooth$distances[1, ], e50 = smooth$distances[2, ], e90 = smooth$distances[3, ]))
  }
  measures <- matrix(NA_real_, 12, 4, dimnames = list(
    c("auc", "oe_ratio", "calibration_intercept", "calibration_slope", "recalibration_intercept",
      "brier", "scaled_brier", "r2_cox_snell", "r2_nagelkerke", "ici", "e50", "e90"),
    c("estimate", "se", "lower", "upper")))
  for (name in names(rows)) measures[name, ] <- rows[[name]]
  list(measures = measures, curve = smooth$grid, net_benefit = benefit,
       counts = c(n = length(y), events = sum(y), expected = expected, impossible = impossible,
                  knots = smooth$knots))
}

# Each column of `scores` on all rows, and then in each of the `groups` (from 1; 0 is none). These
# cells run along the last dimension of every array.
validate_scores <- function(y, scores, scales, groups = NULL, ...) {
  subsets <- c(list(seq_along(y)), if (!is.null(groups)) split(which(groups > 0), groups[groups > 0]))
  cells <- do.call(c, lapply(seq_along(scales), function(k) {
    lapply(unname(subsets), function(rows) {
      validate_score(y[rows], scores[rows, k], scales[k], ...)
    })
  }))
  sapply(names(cells[[1]]), simplify = FALSE, function(name) {
    vapply(cells, `[[`, cells[[1]][[name]], name)
  })
}

# A further check: the same validation by predRupdate, which pybridge itself does not need.
validate_by_predrupdate <- function(y, risk) {
  found <- predRupdate::pred_val_probs(y, risk, cal_plot = FALSE)
  Filter(is.numeric, unclass(found))
}
