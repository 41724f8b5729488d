# Screening covariates with glmnet, ranger and gbm on given folds.
#
# x: a numeric matrix with NA for missing; a column with n_levels above 0 holds category codes.
# target: y (a mean, share or rate), exposure, family, and each row's fold and unit (patient).
# shuffles: for each covariate its `joint` and `own` shuffle; for each shuffle its `source`; and
#   donors[source, repeat, row], the row whose values it takes. All codes count from 0.
# monotone: for each covariate 1, -1 or 0, which constrains boosting.
screen_models <- function(x, n_levels, target, shuffles, monotone = 0 * n_levels, seed = 0, n_jobs = 1) {
  set.seed(seed %% .Machine$integer.max)
  n <- nrow(x)
  folds <- split(seq_len(n), target$fold)
  fits <- lapply(folds, screen_fold, x, n_levels, target, shuffles, monotone, max(n_jobs, 0))
  predicted <- matrix(NA_real_, n, 5)  # glmnet, ranger, gbm, the plain mean, the stack
  for (k in seq_along(folds)) {
    held <- folds[[k]]
    plain <- stats::weighted.mean(target$y[-held], target$exposure[-held])
    predicted[held, 1:4] <- cbind(fits[[k]]$plain, plain)
  }
  n_shuffles <- length(shuffles$source)
  rises <- array(0, c(n, n_shuffles, 4))
  for (k in seq_along(folds)) {
    held <- folds[[k]]
    weights <- screen_stack(predicted[-held, 1:4], target$y[-held], target$exposure[-held])
    predicted[held, 5] <- predicted[held, 1:4, drop = FALSE] %*% weights
    changed <- fits[[k]]$shuffled
    changed <- cbind(changed, changed %*% weights[1:3] + weights[4] * predicted[held, 4])
    for (m in 1:4) {
      after <- matrix(screen_deviance(target, changed[, m], held), length(held) * n_shuffles)
      rises[held, , m] <- rowMeans(after) - screen_deviance(target, predicted[held, c(1, 2, 3, 5)[m]], held)
    }
  }
  deviance <- apply(predicted, 2, screen_deviance, target = target, rows = seq_len(n))
  baseline <- sum(deviance[, 4])
  se <- function(values) {
    by_unit <- rowsum(values, target$unit)
    unname(apply(by_unit, 2, stats::sd)) * sqrt(nrow(by_unit)) / baseline
  }
  list(mse = colMeans(((predicted - target$y) * target$exposure)^2), deviance = colMeans(deviance),
       auc = apply(predicted, 2, screen_auc, target, folds),
       importance = t(colSums(rises)) / baseline, se = se(rises[, , 4]),
       gain_se = se(deviance[, 4] - deviance[, 5]))
}

# The learners' predictions for the held-out rows: plain, and by row, shuffle and repeat.
screen_fold <- function(held, x, n_levels, target, shuffles, monotone, threads) {
  encoded <- screen_encode(x, n_levels, -held)
  z <- encoded$x
  y <- target$y[-held]
  exposure <- target$exposure[-held]
  training <- z[-held, , drop = FALSE]
  signs <- monotone[encoded$owner] * !duplicated(encoded$owner)
  share <- min(0.51, 2000 / length(y))
  leaf <- if (target$family == "normal") 5 else 10
  learners <- list(
    screen_glmnet(training, y, exposure, target$family),
    screen_ranger(training, y, exposure, share, leaf, threads),
    screen_gbm(training, y, exposure, share, leaf, target$family, signs, target$unit[-held])
  )
  predict_all <- function(rows) do.call(cbind, lapply(learners, function(learner) learner(rows)))
  own <- z[held, , drop = FALSE]
  plain <- predict_all(own)
  grid <- expand.grid(s = seq_along(shuffles$source), r = seq_len(dim(shuffles$donors)[2]))
  shuffle <- function(s, r) {
    moved <- (shuffles$joint == s - 1 | shuffles$own == s - 1)[encoded$owner]
    rows <- own
    rows[, moved] <- z[shuffles$donors[shuffles$source[s] + 1, r, held] + 1, moved]
    changed <- rowSums(rows[, moved, drop = FALSE] != own[, moved, drop = FALSE]) > 0
    list(rows = rows[changed, , drop = FALSE], changed = changed)
  }
  # As few calls as memory allows: each costs ranger a copy of the forest.
  batches <- split(grid, (seq_len(nrow(grid)) * as.numeric(length(held)) * ncol(z)) %/% 1e7)
  shuffled <- lapply(batches, function(batch) {
    parts <- Map(shuffle, batch$s, batch$r)
    changed <- unlist(lapply(parts, `[[`, "changed"))
    predicted <- plain[rep(seq_along(held), nrow(batch)), , drop = FALSE]
    if (any(changed)) predicted[changed, ] <- predict_all(do.call(rbind, lapply(parts, `[[`, "rows")))
    predicted
  })
  list(plain = plain, shuffled = do.call(rbind, shuffled))
}

# The forest, as a function that predicts. Each tree has a `share` of the rows.
screen_ranger <- function(x, y, exposure, share, leaf, threads) {
  if (utils::packageVersion("ranger") < "0.15") {
    warning("ranger before 0.15 cannot limit a leaf's size, so its forest is only a near match")
  }
  # ranger weights rows by drawing them more often, which needs replacement.
  weighted <- diff(range(exposure)) > 0
  forest <- ranger::ranger(
    x = x, y = y, num.trees = 50, mtry = ceiling(ncol(x) / 2), max.depth = 6,
    min.node.size = 2 * leaf - 1, min.bucket = leaf, sample.fraction = share, replace = weighted,
    case.weights = if (weighted) exposure, oob.error = FALSE, verbose = FALSE, num.threads = threads
  )
  function(rows) stats::predict(forest, rows, num.threads = threads, verbose = FALSE)$predictions
}

# Boosting, for as many rounds as suit a fifth of the patients when it is fitted to the others.
screen_gbm <- function(x, y, exposure, share, leaf, family, signs, unit) {
  plain <- stats::weighted.mean(y, exposure)
  is_check <- match(unit, unique(unit)[sample.int(length(unique(unit)))]) %% 5 == 1
  if (sum(!is_check) * share <= 2 * leaf + 1 || diff(range(y[!is_check])) == 0) {
    return(function(rows) rep(plain, nrow(rows)))
  }
  # gbm takes only whole counts. Their unit does not affect its trees.
  scale <- if (family == "poisson") 1e6 / max(y * exposure) else 1
  if (family == "poisson") y <- round(y * exposure * scale)
  # It warns of constant columns, and that its predictions leave out the offset.
  boost <- function(rows, ...) suppressWarnings(gbm::gbm.fit(
    x[rows, , drop = FALSE], y[rows], offset = if (family == "poisson") log(exposure[rows]),
    distribution = switch(family, normal = "gaussian", binomial = "bernoulli", poisson = "poisson"),
    var.monotone = signs, interaction.depth = 3, n.minobsinnode = leaf, shrinkage = 0.1,
    bag.fraction = share, verbose = FALSE, ...
  ))
  trial <- boost(order(is_check), nTrain = sum(!is_check), n.trees = 11)
  while ((more <- min(which.min(trial$valid.error) + 10, 300) - trial$n.trees) > 0) {
    trial <- gbm::gbm.more(trial, more, verbose = FALSE)
  }
  fit <- boost(seq_along(y), n.trees = which.min(trial$valid.error), keep.data = FALSE)
  function(rows) suppressWarnings(stats::predict(fit, rows, fit$n.trees, type = "response")) / scale
}

# Indicators for categories and missing values, and median imputation, from the training rows alone.
screen_encode <- function(x, n_levels, training) {
  parts <- lapply(seq_len(ncol(x)), function(j) {
    values <- x[, j]
    seen <- stats::na.omit(values[training])
    new <- if (n_levels[j] > 0) {
      outer(values, which(tabulate(seen + 1) >= 3) - 1, "==")
    } else if (length(seen)) {
      filled <- ifelse(is.na(values), stats::median(seen), pmin(pmax(values, min(seen)), max(seen)))
      cbind(filled, if (anyNA(values[training])) is.na(values))
    }
    if (length(new)) new * 1 else matrix(0, length(values))
  })
  encoded <- do.call(cbind, parts)
  colnames(encoded) <- paste0("x", seq_len(ncol(encoded)))
  list(x = encoded, owner = rep(seq_along(parts), vapply(parts, ncol, 0)))
}

# The elastic net at the penalty with the lowest corrected AIC, as a function that predicts.
screen_glmnet <- function(x, y, exposure, family) {
  n <- length(y)
  plain <- stats::weighted.mean(y, exposure)
  spread <- function(values) sqrt(mean((values - mean(values))^2))
  scale <- if (family == "normal") spread(y) else 1
  varies <- apply(x, 2, function(values) diff(range(values)) > 0)
  gradient <- crossprod(x, (y - plain) * exposure / scale) / apply(x, 2, spread)
  largest <- max(abs(gradient[varies]), 0) / (0.5 * n)
  if (largest <= 1e-10) return(function(rows) rep(plain, nrow(rows)))
  # glmnet refuses a single column, and warns of few events, which the leaderboard shows anyway.
  fit <- suppressWarnings(glmnet::glmnet(
    cbind(x, 0), y * exposure / scale, family = if (family == "normal") "gaussian" else family,
    offset = if (family == "poisson") log(exposure), alpha = 0.5,
    lambda = largest * 0.01^(0:14 / 14)
  ))
  df <- c(0, fit$df[-1])
  deviance <- stats::deviance(fit)
  aic <- (if (family == "binomial") deviance else n * log(pmax(deviance, 1e-300))) +
    ifelse(df < n - 2, 2 * df * n / (n - df - 2), Inf)
  # The search stops after three penalties that do no better.
  stalled <- vapply(seq_along(aic), function(i) i - which.min(aic[1:i]) >= 3, TRUE)
  best <- which.min(aic[seq_len(min(which(stalled), length(aic)))])
  inverse <- switch(family, normal = function(eta) eta * scale, binomial = stats::plogis, poisson = exp)
  slopes <- fit$beta[seq_len(ncol(x)), best]
  function(rows) inverse(unname(fit$a0[best]) + as.vector(rows %*% slopes))
}

screen_deviance <- function(target, predicted, rows) {
  y <- rep_len(target$y[rows], length(predicted))
  lowest <- 0.5 / sum(target$exposure)
  switch(target$family,
    normal = (y - predicted)^2,
    binomial = stats::binomial()$dev.resids(y, pmin(pmax(predicted, lowest), 1 - lowest), 1),
    poisson = stats::poisson()$dev.resids(y, pmax(predicted, lowest), rep_len(target$exposure[rows], length(y)))
  )
}

# The weights, none negative and adding up to 1, with the least squared error.
screen_stack <- function(predicted, y, exposure) {
  errors <- (predicted - y) * sqrt(exposure)
  weights <- nnls::nnls(rbind(errors / sqrt(sum(errors^2)), 1), c(0 * y, 1))$x
  weights / sum(weights)
}

# The AUC over the pairs within folds.
screen_auc <- function(scores, target, folds) {
  if (target$family != "binomial") return(NA_real_)
  counts <- rowSums(vapply(folds, function(held) {
    y <- target$y[held]
    c(sum(rank(scores[held])[y == 1]) - sum(y) * (sum(y) + 1) / 2, sum(y) * sum(1 - y))
  }, c(0, 0)))
  counts[1] / counts[2]
}
