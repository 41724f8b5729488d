% Generated from the Python package by r_package/generate.py. Do not edit.
\name{pb_compare}
\alias{pb_compare}
\title{Cross-validate every strategy, recommend one, and refit it on all rows}
\description{Cross-validate every strategy, recommend one, and refit it on all rows.}
\usage{pb_compare(models, data, outcome, ..., strategies = NULL, rule = "log_loss",
    folds = NULL, repeats = NULL, seed = 0, event = NULL, n_jobs = -1, progress = NULL,
    missing = "impute", imputations = 20, cluster = NULL, patient = NULL,
    weights = NULL, time = NULL, horizon = NULL, competing = NULL, entry = NULL,
    missing_codes = NULL, levels = NULL, accept = FALSE, backend = "python")}
\arguments{\item{models}{(list or named list of model or fit) The published models.}
\item{data}{(data frame or named list) The local patients, one to a row.}
\item{outcome}{(character or vector) The column of the yes/no outcome (with \samp{time}, of the status), or its value in each row.}
\item{strategies}{(list of character, optional) Any of "published", "intercept" (or "baseline"), "recalibrate" and "refit", each for every model; "synthesis", "pooled", "stacked", "pca" and "pls"; and, on the union of the models' terms, "full", "aic", "ridge", "lasso", "elastic_net" and "redevelop_pls". The default is all of them.}
\item{rule}{("log_loss", "martin") "log_loss" starts from "pooled", leaves it only for a clearly lower log loss, and breaks ties towards the strategy that estimates least. "martin" is the rule of Martin et al.: calibration first, then the AUC.}
\item{folds}{(integer, optional) The number of folds: by default 10, and 5 or 3 in large cohorts. All tuning and imputation is done inside them. With \samp{cluster}, each centre is left out once instead.}
\item{repeats}{(integer, optional) How often the folds are drawn; at least twice. By default 5, and fewer in large cohorts.}
\item{seed}{(integer or NULL) The seed of folds and imputations. NULL draws a fresh one, which the result records.}
\item{n_jobs}{(integer) The number of processes, or -1 for all cores. The answer does not depend on it.}
\item{progress}{(logical, optional) Whether to show a progress bar. By default it appears in a terminal or a notebook.}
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
\value{Comparison: The performance of each strategy, the \samp{recommendation} and its \samp{model}.
\item{model}{(model or fit) The \samp{chosen} strategy, refitted on all rows.}
\item{recommendation}{(character) A strategy or, by Martin's rule, "either" of the two \samp{finalists}.}
\item{chosen}{(character) The recommended strategy, or else the finalist with the higher AUC.}
\item{rule}{(character) The rule that chose it.}
\item{finalists}{(vector of character) The best strategy that reuses the published models, and the best that starts afresh.}
\item{explanation}{(character) The reason for the recommendation.}
\item{n_events}{(integer) The number of events in the rows used.}
\item{folds, repeats}{(integer) The number of folds, and how often they were drawn.}
\item{horizon}{(number or NULL) For survival models, the time at which they were judged.}
\item{heterogeneity}{The mean SD of a coefficient across the models that report it, as in the paper, whose σ
it estimates. NaN if the models share no term.}
\item{pooled()}{With \samp{cluster}, the performance in the centres that were left out, by random effects.}
\item{plot()}{The AUC and calibration of every strategy, the chosen one shaded.}}
\note{Folds are stratified. The defaults are 5 repeats of 10 folds up to 5,000 rows, then 2 of 5, and
one of 3 beyond 50,000 rows with 1,000 of each class. There are fewer folds if some would have
under two of either class.

The log loss and the Brier score are means over the held-out patients, with the standard error
of a mean, and differences are paired. Calibration is that of \samp{validate}, on all held-out
predictions of a repeat. The AUC is the mean over the K folds, with DeLong's covariance summed
and divided by K²: pooling the folds would rank their intercepts, which run against the held-out
outcomes. A published model needs no folds, and has the figures of \samp{validate}.

At a horizon, the log loss and the AUC weight patients by the inverse of their chance of being
seen, which is taken as known. With delayed entry these weights serve all the measures, and
calibration is on the scale of log odds.

An estimate is the mean over the repeats. They reuse the same patients, so its variance is V +
B(K + 1)/2, where V is the mean variance of one repeat and B the variance between repeats. The
second term is ours, and approximate: V takes each fold's model as given, although every patient
also trains the models that score the others.}
\references{Martin GP, Mamas MA, Peek N, Buchan I, Sperrin M (2017). Clinical prediction in defined
populations: a simulation study investigating when and how to aggregate existing models.}
\seealso{\link{pybridge-package}, for formulas, fits, results and conditions.}
