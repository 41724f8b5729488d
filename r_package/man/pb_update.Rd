% Generated from the Python package by r_package/generate.py. Do not edit.
\name{pb_update}
\alias{pb_update}
\title{Fit part of one published model to local outcomes}
\description{Fit part of one published model to local outcomes.}
\usage{pb_update(model, data, outcome, method = "recalibrate", ..., add = NULL, seed = 0,
    event = NULL, missing = "impute", imputations = 20, cluster = NULL, patient = NULL,
    weights = NULL, time = NULL, horizon = NULL, competing = NULL, entry = NULL,
    missing_codes = NULL, levels = NULL, accept = FALSE, backend = "python")}
\arguments{\item{model}{(model or fit) The published model. It needs no intercept.}
\item{data}{(data frame or named list) The local patients, one to a row.}
\item{outcome}{(character or vector) The column of the yes/no outcome (with \samp{time}, of the status), or its value in each row.}
\item{method}{("intercept", "baseline", "recalibrate", "refit", "extend", "closed_test") What to estimate afresh: the intercept or the baseline hazard (either word serves for both); that and an overall slope; every coefficient; or the intercept, the slope and the terms of \samp{add}. The closed test takes the least of no update, "intercept", "recalibrate" and "refit" that the data do not reject.}
\item{add}{(list of character, optional) For "extend", the new predictors: columns, or terms such as \samp{log(crp)}.}
\item{seed}{(integer or NULL) The seed of imputations. NULL draws a fresh one, which the result records.}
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
\value{Update: The updated \samp{model}, and the \samp{parameters} that were fitted.
\item{model}{(model or fit) The fitted model.}
\item{imputed}{(Imputed or NULL) How much was imputed, if anything was.}
\item{complete}{(Update or NULL) With imputations, the same analysis of the complete rows, if they allow one.}
\item{published}{(model or fit) The model as it was before.}
\item{parameters}{What was estimated: the intercept's shift, that and the slope, or every coefficient.
A survival model has no intercept: its new baseline hazard is in \samp{model}.}
\item{plot()}{The updated coefficients beside the published ones.}}
\references{Steyerberg's methods of updating, as the R package predRupdate defines them.

Vergouwe Y, Nieboer D, Oostenbrink R, et al. (2017). A closed testing procedure to select an
appropriate method for updating prediction models. Statistics in Medicine.}
\seealso{\link{pybridge-package}, for formulas, fits, results and conditions.}
