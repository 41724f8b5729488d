% Generated from the Python package by r_package/generate.py. Do not edit.
\name{pb_aggregate}
\alias{pb_aggregate}
\title{Combine published models into one, with the help of local outcomes}
\description{Combine published models into one, with the help of local outcomes.}
\usage{pb_aggregate(models, data, outcome, method = "stacked", ..., add = NULL,
    nonnegative = TRUE, n_components = NULL, p_stop = NULL, sparse = FALSE, folds = 10,
    seed = 0, event = NULL, missing = "impute", imputations = 20, cluster = NULL,
    patient = NULL, weights = NULL, time = NULL, horizon = NULL, competing = NULL,
    entry = NULL, missing_codes = NULL, levels = NULL, accept = FALSE,
    backend = "python")}
\arguments{\item{models}{(list or named list of model or fit) The published models. They need no intercepts.}
\item{data}{(data frame or named list) The local patients, one to a row.}
\item{outcome}{(character or vector) The column of the yes/no outcome (with \samp{time}, of the status), or its value in each row. For "pooled" it may be NULL, or missing in every row: the result is then \samp{synthesize}'s.}
\item{method}{("stacked", "pooled", "pca", "pls") "pooled" takes the synthesis of the models as a prior, and lets the outcomes move each coefficient, which suits any sample size. The others regress the outcomes on the models' linear predictors, or on their principal or partial least squares components.}
\item{add}{(list of character, optional) For "pooled", new predictors: columns, or terms such as \samp{log(crp)}.}
\item{nonnegative}{(logical) Whether stacking keeps every weight at 0 or above.}
\item{n_components}{(integer, "aic" or "cv", optional) How many components to use, or how to choose their number. The default is "aic".}
\item{p_stop}{(number, optional) PLS stops adding components once no column has a p-value under this.}
\item{sparse}{(logical) Whether a PLS component gives no weight to columns that are not significant.}
\item{folds}{(integer, character or vector) For cross-validation: a number of folds, a column of fold labels, or a label for each row.}
\item{seed}{(integer or NULL) The seed of folds and imputations. NULL draws a fresh one, which the result records.}
\item{event}{(character or number, optional) The value that marks the event, unless the outcome is 0/1, TRUE/FALSE or yes/no.}
\item{missing}{("impute", "complete", default "impute") Impute missing predictors by chained equations, or use only the complete rows. A row without an outcome is left out either way. For imputations of your own, give as \samp{data} a list of tables, the result of \samp{impute}, or mice's long format.}
\item{imputations}{(integer, default 20) How many times to impute.}
\item{cluster}{(character or vector, optional) Each row's centre, as a column's name or as values.}
\item{patient}{(character or vector, optional) Each row's patient, if patients have several rows.}
\item{weights}{(character or vector, optional) Each row's sampling weight, as in a case-control study or a survey.}
\item{time}{(character or vector, optional) Each row's follow-up, for the time to an event. The outcome is then the status at its end: 0 censored, and 1 (or \samp{event}) the event.}
\item{horizon}{(number, optional) The time by which the risks are meant, in the unit of \samp{time}.}
\item{competing}{(character, number or a list of them, optional) The statuses that mark competing events.}
\item{entry}{(character or vector, optional) Each row's time of delayed entry, for fitting Cox models.}
\item{missing_codes}{(named list or vector of character to value or values, or values, optional) The values that mean missing, by column, as in \samp{\{"age": 999\}}. Values without a column apply to every column.}
\item{levels}{(named list or vector of character to vector, optional) The levels of a category, reference first, where a model does not state them.}
\item{accept}{(character, vector of character or logical, default FALSE) Columns whose values are real and meant as they are, although they look like missing codes, another coding or unit, or repeated patients. TRUE accepts every column.}
\item{backend}{Where to compute: "python" or "r".}
\item{...}{Further arguments of the Python function. Those that follow must be named in full.}}
\value{Aggregation or Synthesis: The combined \samp{model}, on the original terms, and the \samp{weights} of the published ones. It is a \samp{Synthesis} only for "pooled" with no outcomes.}
\note{Stacking maximises the likelihood of γ₀ + Σγₘηₘ, where ηₘ is model m's linear predictor with its
intercept. The weights need not sum to 1. PCA regresses the outcome on the first h principal
components of the ηₘ, centred but not scaled.

PLS, as in plsRglm, standardises the columns. For component h, aⱼ is the slope of column j in a
logistic fit beside the earlier components, and the component is the columns times a/‖a‖. The
columns are then replaced by their residuals on it. \samp{sparse} sets \samp{p_stop} to 0.05 unless you
do. The AIC of PCA and PLS is the deviance + 2(h + 1), with h ≥ 1, and "cv" minimises the
held-out deviance. The paper does not say how it chose h.

"pooled" is ours. On standardised terms, the slopes have the prior N(ρm, C + h²(W + diag m²) +
τ²I). m is the synthesis, and C its covariance plus half the variance between its studies. W is
the mean outer product of the models' slopes, each scaled to a score as wide as m's; points
alone start from a score with an SD of 1. Intercepts are free. A new predictor adds a variance
of ν² along what the other terms leave of it. The posterior is averaged over ρ ∈ \{1, ¾, ½, 0\}, h
∈ \{0.1, 0.25, 0.6\}, τ ∈ \{2⁻⁶, …, 2²\} and ν ∈ \{0.1, 0.3, 1\}. Each step of ρ halves its prior
odds, and given ρ a cell's are (hτ)^−ρ/(1 + 2τ). The likelihood is replaced by its quadratic
expansion at the mode under the prior that a first such pass favours. With \samp{patient} or
\samp{weights} it counts for less, by the design effect. Its \samp{tidy()} has posterior means and
intervals, which rest on the published models too; with \samp{cluster} the intercept has none. Its
\samp{weights} are those of the nearest weighted sum of the models.}
\references{Martin GP, Mamas MA, Peek N, Buchan I, Sperrin M (2017). Clinical prediction in defined
populations: a simulation study investigating when and how to aggregate existing models.}
\seealso{\link{pybridge-package}, for formulas, fits, results and conditions.}
