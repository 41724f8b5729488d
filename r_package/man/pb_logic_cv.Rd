% Generated from the Python package by r_package/generate.py. Do not edit.
\name{pb_logic_cv}
\alias{pb_logic_cv}
\title{Choose the numbers of trees and leaves by cross-validation, and fit that model}
\description{Choose the numbers of trees and leaves by cross-validation, and fit that model.

Every size up to \samp{n_trees} and \samp{max_leaves} is tried. The choice is the smallest whose held-out
loss is within one standard error of the lowest.}
\usage{pb_logic_cv(X, y, family = "classification", weights = NULL, ..., folds = 10,
    n_trees = 1, max_leaves = 8, penalty = 0.0, iterations = NULL, restarts = NULL,
    seed = 0, covariates = NULL, operators = "both", min_mass = 0, temperature = NULL,
    event = NULL, n_jobs = -1, missing_codes = NULL, levels = NULL, accept = FALSE,
    backend = "python")}
\arguments{\item{X}{(table or vector) The predictors: yes/no columns, genotypes (AA/AG/GG or 0/1/2) and categories. An array's columns are called x1, x2, …}
\item{y}{(character or vector) The outcome: the name of a column of \samp{X}, or its values. Given a name, the other columns are the predictors, but for identifiers; one that gives the outcome away is refused.}
\item{family}{("classification", "linear", "logistic", default "classification") The model. In classification a single tree is itself the prediction.}
\item{weights}{(character or vector, optional) Case weights: the name of a column of \samp{X}, or their values.}
\item{folds}{(integer or vector, default 10) The number of folds, or a label for each row, which keeps clusters together.}
\item{n_trees}{(integer, default 1) The maximum number of trees.}
\item{max_leaves}{(integer, default 8) The maximum number of leaves, in all trees together.}
\item{penalty}{(number, default 0) It must be 0, as cross-validation takes the place of a penalty.}
\item{iterations}{(integer, optional) The number of models that each restart scores. By default it suits the problem.}
\item{restarts}{(integer, optional) The number of independent searches. By default they go on until enough agree.}
\item{seed}{(integer or NULL, default 0) The seed of all random choices. NULL draws one, which the result records.}
\item{covariates}{(character, vector of character, table or vector, optional) Terms that enter a linear or logistic model beside the trees: names in \samp{X}, or values.}
\item{operators}{("both", "and", "or", default "both") The operators that trees may use. Leaves can always be negated.}
\item{min_mass}{(integer, default 0) A tree must be true in at least this many rows, and false in as many. 0 keeps rare rules.}
\item{temperature}{((number, number), optional) The first and last annealing temperatures, in score units. By default a short run sets them.}
\item{event}{(character, number or logical, optional) The value of a binary \samp{y} that marks the event, unless it is 0/1, TRUE/FALSE or yes/no.}
\item{n_jobs}{(integer, default -1) The number of threads, or -1 for all cores. It does not change the result.}
\item{missing_codes}{(named list or vector of character to value or values, or values, optional) The values that mean missing, by column, as in \samp{\{"age": 999\}}. Values without a column apply to every column.}
\item{levels}{(named list or vector of character to vector, optional) The levels of a category, reference first, where a model does not state them.}
\item{accept}{(character, vector of character or logical, default FALSE) Columns whose values are real and meant as they are, although they look like missing codes, another coding or unit, or repeated patients. TRUE accepts every column.}
\item{backend}{Where to compute: "python" or "r".}
\item{...}{Further arguments of the Python function. Those that follow must be named in full.}}
\value{LogicCV: The held-out loss of each size, and the model of the chosen size on all rows.
\item{fit}{(LogicFit) The model of the chosen size, fitted on all rows.}
\item{n_trees, n_leaves}{(integer) The chosen size.}
\item{table}{(data frame) For each size: the training score, the held-out loss, the standard error of its difference from the lowest, and whether it was chosen.}
\item{n_folds}{(integer) The number of folds.}
\item{plot()}{Draw the held-out loss against the size.}}
\note{The held-out loss is the weighted mean of misclassification, squared error or deviance; for it,
the log odds of a separated model are kept within ±ln(2n). Its standard error is that of the
differences from the best size, over folds.

A table with several rows for a patient is refused, unless \samp{folds} keeps them together. An
automatic search does at most a tenth of the work that it may do in \code{\link{pb_logic_regression}}; so do
those of \code{\link{pb_logic_test}} and \code{\link{pb_logic_importance}}.}
\references{Ruczinski I, Kooperberg C, LeBlanc M (2003). Logic regression. Journal of Computational and
Graphical Statistics 12:475-511.}
\seealso{\link{pybridge-package}, for formulas, fits, results and conditions.}
