# Scoring pairs of a variable and a target from their yes/no rules, in base R. The trees themselves
# are grown by logic_search() in logic.R, and the paper's cut-offs come from roc.R.

# Rows by clauses. A row of `clauses` has 1 for a rule that must hold and -1 for one that must not.
match_holds <- function(x, clauses) {
  holds <- vapply(seq_len(nrow(clauses)), function(k) {
    rowSums(!x[, clauses[k, ] > 0, drop = FALSE]) + rowSums(x[, clauses[k, ] < 0, drop = FALSE]) == 0
  }, logical(nrow(x)))
  matrix(holds, nrow(x))
}

# The mean of two opinions, or the one that there is: a logistic model on the clauses `terms`, and
# the share of trees that are true. A tree is the OR of the `clauses` that have its number, from 0.
match_score <- function(x, terms, weights, base, clauses, tree, n_trees) {
  opinions <- NULL
  if (length(weights)) opinions <- stats::plogis(base + match_holds(x, terms) %*% weights)
  if (n_trees > 0) {
    holds <- match_holds(x, clauses)
    votes <- vapply(seq_len(n_trees) - 1, function(k) {
      rowSums(holds[, tree == k, drop = FALSE]) > 0
    }, logical(nrow(x)))
    opinions <- cbind(opinions, rowMeans(matrix(votes, nrow(x))))
  }
  list(score = rowMeans(opinions))
}
