# The risk of each row, or with risks = FALSE its linear predictor. `columns` is a list or a data
# frame with the values of each term. A row with a missing value gets NA. `steps`, a list of `cuts`
# and `risks`, is a step function that takes the place of the logistic one. So that equal sums
# stay equal, one that times ties[1] is within ties[2] of a whole number is rounded.
predict_rows <- function(columns, coef, intercept, n_rows = length(columns[[1]]), risks = TRUE,
                         steps = NULL, ties = NULL) {
  score <- numeric(n_rows)
  for (j in seq_along(coef)) score <- score + coef[j] * columns[[j]]
  if (!is.null(ties)) {
    whole <- round(score * ties[1])
    near <- which(abs(score * ties[1] - whole) <= ties[2])
    score[near] <- whole[near] / ties[1]
  }
  score <- score + intercept
  if (!risks) return(list(prediction = score))
  if (is.null(steps)) return(list(prediction = stats::plogis(score)))
  list(prediction = steps$risks[findInterval(score, c(-Inf, steps$cuts))])
}
