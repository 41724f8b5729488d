# The risk of each row, or with risks = FALSE its linear predictor. `columns` is a list or a data
# frame with the values of each term. A row with a missing value gets NA.
predict_rows <- function(columns, coef, intercept, n_rows = length(columns[[1]]), risks = TRUE) {
  score <- rep(intercept, n_rows)
  for (j in seq_along(coef)) score <- score + coef[j] * columns[[j]]
  list(prediction = if (risks) stats::plogis(score) else score)
}
