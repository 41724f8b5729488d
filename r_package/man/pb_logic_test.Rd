% Generated from the Python package by r_package/generate.py. Do not edit.
\name{pb_logic_test}
\alias{pb_logic_test}
\title{Test whether the predictors carry any signal, by repeating the search on permuted rows}
\description{Test whether the predictors carry any signal, by repeating the search on permuted rows.

This is the null model test. Each outcome keeps its weight and its covariates.}
\usage{pb_logic_test(X, y, family = "classification", weights = NULL, ..., permutations = 99,
    n_trees = 1, max_leaves = 8, penalty = 0.0, iterations = NULL, restarts = NULL,
    seed = 0, covariates = NULL, operators = "both", min_mass = 0, temperature = NULL,
    event = NULL, n_jobs = -1, missing_codes = NULL, levels = NULL, accept = FALSE,
    backend = "python")}
\arguments{\item{X}{(table or vector) The predictors: yes/no columns, genotypes (AA/AG/GG or 0/1/2) and categories. An array's columns are called x1, x2, …}
\item{y}{(character or vector) The outcome: the name of a column of \samp{X}, or its values. Given a name, the other columns are the predictors, but for identifiers; one that gives the outcome away is refused.}
\item{family}{("classification", "linear", "logistic", default "classification") The model. In classification a single tree is itself the prediction.}
\item{weights}{(character or vector, optional) Case weights: the name of a column of \samp{X}, or their values.}
\item{permutations}{(integer, default 99) The number of permutations.}
\item{n_trees}{(integer, default 1) The maximum number of trees.}
\item{max_leaves}{(integer, default 8) The maximum number of leaves, in all trees together.}
\item{penalty}{(number, default 0) The cost of each leaf. For a logistic model, 2 resembles AIC.}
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
\value{LogicTest: The observed and the permuted scores, and the p-value.
\item{p_value}{(number) The share of searches, the observed one included, that scored as well as the observed one.}
\item{score}{(number) The best score on the observed data.}
\item{null_score}{(number) The score of the model without trees.}
\item{permuted_scores}{(numpy.vector) The best score on each permutation.}
\item{family}{(character) "classification", "linear" or "logistic".}
\item{outcome}{(character) The name of the outcome.}
\item{n_as_good}{How many shuffles scored as well as the data. Equal scores can differ by rounding.}
\item{plot()}{Draw the permuted scores beside the observed one.}}
\references{Ruczinski I, Kooperberg C, LeBlanc M (2003). Logic regression. Journal of Computational and
Graphical Statistics 12:475-511.}
\seealso{\link{pybridge-package}, for formulas, fits, results and conditions.}
