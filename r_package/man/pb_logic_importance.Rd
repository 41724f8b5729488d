% Generated from the Python package by r_package/generate.py. Do not edit.
\name{pb_logic_importance}
\alias{pb_logic_importance}
\title{Rank interactions by how much they improve prediction in bagged logic regression}
\description{Rank interactions by how much they improve prediction in bagged logic regression.

As in logicFS, a model is fitted to each bootstrap sample, and its trees are split into their
prime implicants. Each of those interactions is judged on the rows that the sample left out.}
\usage{pb_logic_importance(X, y, family = "classification", weights = NULL, ...,
    bootstraps = 100, n_trees = 1, max_leaves = 8, penalty = 0.0, iterations = NULL,
    restarts = NULL, seed = 0, covariates = NULL, operators = "both", min_mass = 0,
    temperature = NULL, event = NULL, n_jobs = -1, missing_codes = NULL, levels = NULL,
    accept = FALSE, backend = "python")}
\arguments{\item{X}{(table or vector) The predictors: yes/no columns, genotypes (AA/AG/GG or 0/1/2) and categories. An array's columns are called x1, x2, …}
\item{y}{(character or vector) The outcome: the name of a column of \samp{X}, or its values. Given a name, the other columns are the predictors, but for identifiers; one that gives the outcome away is refused.}
\item{family}{("classification", "linear", "logistic", default "classification") The model. In classification a single tree is itself the prediction.}
\item{weights}{(character or vector, optional) Case weights: the name of a column of \samp{X}, or their values.}
\item{bootstraps}{(integer, default 100) The number of bootstrap samples.}
\item{n_trees}{(integer, default 1) The maximum number of trees.}
\item{max_leaves}{(integer, default 8) The maximum number of leaves, in all trees together: 20 at most.}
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
\value{LogicImportance: Each interaction's importance, and the share of the models that contain it.
\item{table}{(data frame) For each interaction, the most important first: its importance, the share of the models that contain it, its leaves, and the number of rows in which it is true.}
\item{rare}{(numpy.vector of logical) For each interaction, whether it sets apart fewer than five patients.}
\item{scores}{(numpy.vector) The score of each model on its bootstrap sample.}
\item{family}{(character) "classification", "linear" or "logistic".}
\item{outcome}{(character) The name of the outcome.}
\item{refit_gap}{(number) How far R's importances lie from Python's for the same models; 0 on the Python backend.}
\item{plot()}{Draw the importance of the ten most important interactions.}}
\note{Samples are drawn within each class. Prime implicants are the shortest conjunctions that make a
tree true. A tree with a negative coefficient is negated first, so interactions raise the
outcome. The importance of one is a mean over all models:

\itemize{
\item classification: the correct classifications lost by removing it from a tree that has it, or
  gained by adding it to one that lacks it;
\item logistic: those lost by removing it and refitting, with an event predicted at a risk above one
  half;
\item linear: the rise in log₂ of the squared error on removing it and refitting.

}

If one class is rare, give it more weight. Rows that one sample leaves out help to choose the
trees of the others, so in classification a rule that holds, even by chance, for k more events
than non-events scores about 0.37k.}
\references{Schwender H, Ickstadt K (2008). Identification of SNP interactions using logic regression.
Biostatistics 9:187-198.}
\seealso{\link{pybridge-package}, for formulas, fits, results and conditions.}
