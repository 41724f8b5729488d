# The best monotone partition with limits on the groups, for isotonic_groups() in isotonic.R.

isotonic_restrict <- function(levels, fit, family, min_size, max_groups) {
  search <- function(minimum) {
    cuts <- isotonic_cuts(levels, fit$starts, minimum)
    found <- isotonic_partitions(levels, cuts$at, family, fit$sign, minimum, max_groups)
    list(starts = found[[length(found)]], exhaustive = cuts$exhaustive)
  }
  found <- list(starts = fit$starts, exhaustive = TRUE)
  if (max_groups > 0 && max_groups < length(fit$starts)) found <- search(0)
  if (min(isotonic_sums(levels$size, found$starts)) < min_size) found <- search(min_size)
  found
}

# Where a group may start: at the isotonic blocks, or with a minimum size at any level.
isotonic_cuts <- function(levels, blocks, min_size, max_cuts = 600) {
  thin <- function(at, n) if (length(at) <= n) at else at[((0:(n - 1)) * as.numeric(length(at))) %/% n + 1]
  m <- length(levels$x)
  cuts <- if (min_size > 0) seq_len(m) else blocks
  if (length(cuts) <= max_cuts) return(list(at = cuts, exhaustive = TRUE))
  if (min_size == 0) return(list(at = thin(blocks, max_cuts), exhaustive = FALSE))
  before <- c(0, cumsum(levels$size))
  edges <- thin(blocks, max_cuts / 6)
  at_edges <- before[c(edges, m + 1)]
  chosen <- c(edges, findInterval(at_edges + min_size, before, left.open = TRUE) + 1,
              findInterval(at_edges - min_size, before), thin(cuts, max_cuts / 2))
  list(at = sort(unique(pmin(pmax(chosen, 1), m))), exhaustive = FALSE)
}

# The starts of the best partitions into at most 1, ..., `max_groups` groups; for 0, into any number.
isotonic_partitions <- function(levels, cuts, family, sign, min_size, max_groups) {
  n <- length(cuts)
  runs <- function(values) {  # At [i, j], the sum from cut i through cut j.
    values <- isotonic_sums(values, cuts)
    t(vapply(seq_len(n), function(i) c(rep(NA, i - 1), cumsum(values[i:n])), numeric(n)))
  }
  total <- runs(levels$total)
  weight <- runs(levels$weight)
  means <- sign * total / weight
  margin <- 1e-12 * max(abs(means), na.rm = TRUE)
  gain <- isotonic_explained(total, weight, sum(levels$total) / sum(levels$weight), family)
  # Whole numbers add exactly, so that rounding does not choose among equally good partitions.
  unit <- 1e-12 * max(sum(diag(gain)), gain, na.rm = TRUE)
  gain <- round(gain / if (unit > 0) unit else 1)
  gain[is.na(gain) | runs(levels$size) < min_size * (1 - 1e-9)] <- -Inf

  # best[i, j, g]: the greatest gain of g groups, the last running from cut i through cut j.
  layers <- max(max_groups, 1)
  step <- min(max_groups, 1)
  best <- array(-Inf, c(n, n, layers))
  best[1, , 1] <- gain[1, ]
  for (i in seq_len(n)[-1]) {
    by_mean <- order(means[1:(i - 1), i - 1])
    lower <- findInterval(means[i, i:n] - margin, means[by_mean, i - 1], left.open = TRUE)
    for (g in seq_len(layers - step)) {
      best[i, i:n, g + step] <- gain[i, i:n] + c(-Inf, cummax(best[by_mean, i - 1, g]))[lower + 1]
    }
  }
  finals <- vapply(seq_len(layers), function(g) max(best[, n, g]), 0)
  lapply(seq_len(layers), function(k) {
    g <- which.max(finals[1:k])
    last <- n
    starts <- which.max(best[, n, g])
    while ((i <- starts[1]) > 1) {
      g <- g - step
      allowed <- means[1:(i - 1), i - 1] < means[i, last] - margin
      starts <- c(which.max(ifelse(allowed, best[1:(i - 1), i - 1, g], -Inf)), starts)
      last <- i - 1
    }
    cuts[starts]
  })
}

# The fewest groups whose held-out squared error is within a standard error of the lowest.
# pieces: a list of x, total, weight, size and fold.
isotonic_cross_validate <- function(pieces, family, direction, min_size, max_groups) {
  pieces <- as.data.frame(pieces)
  folds <- sort(unique(pieces$fold))
  errors <- t(vapply(folds, function(k) {
    held <- pieces[pieces$fold == k, ]
    rest <- pieces[pieces$fold != k, ]
    levels <- isotonic_levels(rest$x, rest$total, rest$weight, rest$size)
    fit <- isotonic_direction(levels, family, direction)
    minimum <- min_size * sum(levels$size) / sum(pieces$size)
    cuts <- isotonic_cuts(levels, fit$starts, minimum)$at
    vapply(isotonic_partitions(levels, cuts, family, fit$sign, minimum, max_groups), function(starts) {
      means <- isotonic_sums(levels$total, starts) / isotonic_sums(levels$weight, starts)
      predicted <- means[pmax(findInterval(held$x, levels$x[starts]), 1)]
      sum(held$weight * (held$total / held$weight - predicted)^2)
    }, 0)
  }, numeric(max_groups))) * length(folds) / sum(pieces$weight)
  error <- colMeans(errors)
  rounding <- 1e-9 * max(error)
  best <- which.max(error <= min(error) + rounding)
  se <- apply(errors - errors[, best], 2, stats::sd) / sqrt(length(folds))
  list(max_groups = which.max(error <= error[best] + se + rounding), cv_error = error, cv_se = se)
}
