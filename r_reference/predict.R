# The prediction of a logistic model for every row of `x`, a matrix with a column per term:
# the risk, or with risks = FALSE the linear predictor. A row with a missing value gives NA.
predict_rows <- function(x, coef, intercept = 0, risks = TRUE) {
  score <- drop(x %*% coef) + intercept
  list(prediction = if (risks) stats::plogis(score) else score)
}
