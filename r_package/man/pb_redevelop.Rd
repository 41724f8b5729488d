% Generated from the Python package by r_package/generate.py. Do not edit.
\name{pb_redevelop}
\alias{pb_redevelop}
\title{Develop a new logistic, Cox or Fine–Gray model from local data alone}
\description{Develop a new logistic, Cox or Fine–Gray model from local data alone.}
\usage{pb_redevelop(data, outcome, predictors = NULL, method = "ridge", ..., penalty = "min",
    l1_ratio = NULL, n_components = NULL, p_stop = NULL, sparse = FALSE, folds = 10,
    seed = 0, event = NULL, missing = "impute", imputations = 20, cluster = NULL,
    patient = NULL, weights = NULL, time = NULL, horizon = NULL, competing = NULL,
    entry = NULL, missing_codes = NULL, levels = NULL, accept = FALSE,
    backend = "python")}
\arguments{\item{data}{(data frame, named list or vector) The local patients, one to a row. The columns of an array are called x1, x2, and so on.}
\item{outcome}{(character or vector) The column of the yes/no outcome (with \samp{time}, of the status), or its value in each row.}
\item{predictors}{(list of character, optional) Columns or terms, such as \samp{log(crp)} or \samp{factor(race)}. The default is every other column but identifiers; one that gives the outcome away is then refused.}
\item{method}{("ridge", "lasso", "elastic_net", "full", "aic", "pls") A penalised fit as by \samp{cv.glmnet}, maximum likelihood, backward elimination as by R's \samp{step}, or partial least squares.}
\item{penalty}{(number, "min" or "1se") The penalty λ, or the rule by which cross-validation chooses it.}
\item{l1_ratio}{(number, optional) The elastic net's share of the lasso penalty, which is glmnet's α. The default is 0.5.}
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
\value{Redevelopment: The new \samp{model}, and the \samp{path} by which it was chosen.
\item{model}{(model or fit) The fitted model.}
\item{imputed}{(Imputed or NULL) How much was imputed, if anything was.}
\item{complete}{(Redevelopment or NULL) With imputations, the same analysis of the complete rows, if they allow one.}
\item{candidates}{(vector of character) The terms that the model could have used.}
\item{penalty}{The λ of a penalised model.}
\item{lambda_min}{The λ with the least cross-validated deviance.}
\item{lambda_1se}{The largest λ whose deviance is within a standard error of the least.}
\item{path}{The steps of elimination, the numbers of components or the penalties that were tried.}
\item{plot()}{The criterion along the \samp{path}; if there is none, the coefficients.}}
\note{Penalised fits, as in glmnet, minimise D/(2n) + λΣ[α|b| + (1 − α)b²/2], where D is the deviance
and b the coefficient of a term z scaled by its population SD. The 100 penalties fall
geometrically from max |zᵀ(y − ȳ)|/(n·max(α, 0.001)) to 10⁻⁴ of that (10⁻² with more terms than
rows), and end once the share of deviance explained grows by under 10⁻⁵ or passes 0.999. Each
fold has its own sequence, interpolated linearly to that of all rows. While the least held-out
deviance is the last, and fell by 10⁻⁶ over the last five, the sequence goes on by eight values,
down to a tenth, at most four times. A survival model's held-out deviance is that of all rows
less that of the training rows, with Breslow's ties.

Backward elimination removes the term that lowers D + 2k most, until none does. The levels of a
category, and the columns of a spline, leave together, and a term stays while an interaction
with it does. Only candidates that can win are refitted: if the Newton step that sets a term to
0 has the Wald statistic W and changes no log odds by more than m, removing the term raises D by
at least 2W(m − 1 + exp(−m))/m².

Separation is proved from a Newton step that changes each row's log odds of its own class by Δ.
If every Δ < 1 the estimate exists, and if no Δ is negative the data are separated. Classes that
overlap by less than 10⁻¹⁰ of a term's range count as separated.}
\references{Martin GP, Mamas MA, Peek N, Buchan I, Sperrin M (2017). Clinical prediction in defined
populations: a simulation study investigating when and how to aggregate existing models.}
\seealso{\link{pybridge-package}, for formulas, fits, results and conditions.}
