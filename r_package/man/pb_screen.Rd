% Generated from the Python package by r_package/generate.py. Do not edit.
\name{pb_screen}
\alias{pb_screen}
\title{Rank covariates by what they add to held-out predictions, and group along the top ones}
\description{Rank covariates by what they add to held-out predictions, and group along the top ones.

An elastic net, a random forest and gradient boosting are cross-validated and stacked. A
covariate's importance is the rise in the stack's deviance when it is permuted, together with
any covariates that are strongly correlated with it.}
\usage{pb_screen(data, outcome, covariates = NULL, ..., family = NULL, event = NULL,
    exposure = NULL, monotone = NULL, top = 3, max_groups = 4, min_size = NULL,
    folds = 5, engine = "sklearn", max_models = 10, seed = 0, n_jobs = 1,
    missing_codes = NULL, levels = NULL, accept = FALSE, backend = "python")}
\arguments{\item{data}{(table) A pandas or Polars table, or a named list of columns. Covariates may have missing values.}
\item{outcome}{(character or vector) The name of the outcome's column, or its values.}
\item{covariates}{(vector of character, optional) The columns to screen. By default, all others except identifiers, dates and constants; one that gives the outcome away is then refused.}
\item{family}{("normal", "binomial", "poisson", optional) The distribution of the outcome. By default "binomial" for two values, and otherwise as in \samp{isotonic}.}
\item{event}{(character, number or logical, optional) The value of a binary outcome that marks the event, unless it is 0/1, TRUE/FALSE or yes/no.}
\item{exposure}{(character or vector, optional) The time at risk of each count: a column's name, or its values.}
\item{monotone}{(named list of character to integer, optional) 1 (rising) or -1 (falling) by covariate. It constrains boosting and the covariate's groups.}
\item{top}{(integer, default 3) How many of the important covariates to cut into isotonic groups.}
\item{max_groups}{(integer, "cv" or NULL, default 4) The maximum number of groups for each, "cv" to cross-validate it, or NULL for no limit.}
\item{min_size}{(integer, optional) The minimum number of rows in a group. By default a twentieth of the rows, and at least 5.}
\item{folds}{(integer, character or vector, default 5) The number of folds, or a label for each row, or the name of a column of labels.}
\item{engine}{("sklearn", "h2o", default "sklearn") What fits the learners: scikit-learn and LightGBM, or H2O AutoML, which needs the h2o package and Java.}
\item{max_models}{(integer, default 10) The number of models that H2O AutoML fits.}
\item{seed}{(integer or NULL, default 0) The seed of the folds, learners and permutations. NULL draws one, which the result records.}
\item{n_jobs}{(integer, default 1) The number of threads, or -1 for all cores.}
\item{missing_codes}{(named list or vector of character to value or values, or values, optional) The values that mean missing, by column, as in \samp{\{"age": 999\}}. Values without a column apply to every column.}
\item{levels}{(named list or vector of character to vector, optional) The levels of a category, reference first, where a model does not state them.}
\item{accept}{(character, vector of character or logical, default FALSE) Columns whose values are real and meant as they are, although they look like missing codes, another coding or unit, or repeated patients. TRUE accepts every column.}
\item{backend}{Where to compute: "python" or "r".}
\item{...}{Further arguments of the Python function. Those that follow must be named in full.}}
\value{Screening: The leaderboard, the importance of each covariate, and the groups of the top ones.
\item{groups}{(named list of character to IsotonicFit) The isotonic groups of each top covariate.}
\item{outcome}{(character) The name of the outcome.}
\item{family}{(character) Its distribution, as given or inferred.}
\item{engine}{(character) What fitted the learners.}
\item{learners}{(list of character) The names of the learners.}
\item{covariates}{(list of character) The columns that were screened.}
\item{left_out}{(named list of character to character) The columns that were not, each with the reason.}
\item{joint, own}{(numpy.vector) For each covariate, the number of the permutation of its whole cluster, and of itself alone.}
\item{output}{(Output) The backend's arrays, which \samp{leaderboard} and \samp{importance} present.}
\item{leaderboard}{Held-out scores, the best first. \samp{explained} is a share of the plain mean's deviance.}
\item{importance}{A row per covariate, in order of rank.

\samp{importance}, its \samp{se} and its Bonferroni-adjusted \samp{p_value} belong to the covariate's
\samp{cluster} of correlated ones; \samp{own} is what it adds to the rest of that cluster. One that
only repeats a stronger member ranks after all the important ones that do not.}
\item{important}{The covariates that carry information on the outcome, in order of rank.}
\item{plot(points = TRUE, labels = NULL)}{Draw the importance, and the groups of each top covariate.}}
\note{\itemize{
\item The elastic net is half lasso and half ridge, on glmnet's scale. Of 15 penalties down to 1\% of
  the largest, it takes the one with the least corrected AIC.
\item Every tree is grown on 51\% of the rows (at most about 2,000), with leaves of 5 rows or more,
  or 10 for events and counts. Each ensemble draws on at most 100,000 rows.
\item The forest has 50 regression trees of depth 6 at most, with half of the columns per split.
\item Boosting takes steps of 0.1 with trees of 4 leaves. The number of trees, up to 300, is the
  best for a fifth of the training patients when the others are fitted; then all are fitted.
\item LightGBM cuts a covariate at up to 30 places in the forest, and 254 in boosting.
\item The stack has weights ≥ 0 that add up to 1, over the learners and the plain mean, by least
  squares on the other folds' held-out predictions (Breiman 1996).

}

With dᵢ the rise in row i's deviance under a shuffle and D₀ the plain mean's held-out deviance,
the importance is Σdᵢ/D₀; \samp{own} is conditional, after Strobl et al. (2008). Its standard error
treats patients as independent. With z their ratio and C clusters, p = 2C·Φ(−z). The AUC counts
pairs within folds. The groups' intervals share their 5\% error among all the covariates
screened.}
\references{Breiman L (2001). Random forests. Machine Learning 45:5-32.}
\seealso{\link{pybridge-package}, for formulas, fits, results and conditions.}
