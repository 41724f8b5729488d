% Generated from the Python package by r_package/generate.py. Do not edit.
\name{pb_validate_risks}
\alias{pb_validate_risks}
\title{The discrimination, calibration and net benefit of risks from any source}
\description{The discrimination, calibration and net benefit of risks from any source.}
\usage{pb_validate_risks(y, risk, ..., event = NULL, by = NULL, curve = "spline",
    thresholds = NULL, harm = 0.0, interval = "wald", val_prob = FALSE, level = 0.95,
    cluster = NULL, patient = NULL, weights = NULL, time = NULL, horizon = NULL,
    competing = NULL, accept = FALSE, backend = "python")}
\arguments{\item{y}{(vector) The binary outcome, or with \samp{time} the status: 0 censored, and 1 (or \samp{event}) the event.}
\item{risk}{(vector, data frame or named list or vector of columns) Predicted risks from 0 to 1. Several columns are judged side by side, on the rows that have all of them. A list of tables holds the risks in each of several imputed data sets.}
\item{event}{(character, number or logical, optional) The value of the outcome that marks the event. Needed unless the outcome is 0/1, TRUE/FALSE or yes/no.}
\item{by}{(vector, data frame or named list or vector of columns, optional) Each column in turn divides the rows into subgroups, which get results of their own and are compared. Rows without one are the group "(missing)".}
\item{curve}{("spline", "isotonic", "lowess", "loess") The calibration curve: a logistic fit on a natural cubic spline, an isotonic fit, or one of R's two local regressions, which add Emax.}
\item{thresholds}{(vector, optional) The risks at which net benefit is computed. The default is 0.01, 0.02 … 0.99, with finer steps at the low end if the observed risk is under 2\%.}
\item{harm}{(number or named list or vector) What using a model costs each patient, in true positives; one number, or one for each name.}
\item{interval}{("wald", "profile") The intervals of the calibration intercepts and slope: Wald's, or by profile likelihood.}
\item{val_prob}{(logical) Adds the statistics of \samp{rms::val.prob}, Spiegelhalter's z among them.}
\item{level}{(number) The confidence level.}
\item{cluster, patient, weights}{(vector, optional) Each row's centre, its patient if patients have several rows, and its sampling weight.}
\item{time}{(vector, optional) Each row's follow-up, for the time to an event.}
\item{horizon}{(number, optional) The time by which the risks are meant, in the unit of \samp{time}.}
\item{competing}{(character, number or a list of them, optional) The statuses that mark competing events.}
\item{accept}{(logical) Takes the times as they are, although they look like another unit than the horizon's, and an identifier in \samp{patient} for one patient in whichever centre it occurs.}
\item{backend}{Where to compute: "python" or "r".}
\item{...}{Further arguments of the Python function. Those that follow must be named in full.}}
\value{Validation: The AUC, O:E, calibration intercept and slope, Brier score, R², ICI, calibration curve and net benefit, with their intervals. At a horizon, Harrell's and Uno's C take the place of R².
\item{names}{(vector of character) The name of each model, or of each column of risks.}
\item{by}{(character) The names of the variables of \samp{cluster} and \samp{by}.}
\item{groups}{(vector) The centres and subgroups that have results of their own.}
\item{models}{(vector of model or fit) The models that were validated; empty for \code{\link{pb_validate_risks}}.}
\item{curve}{("spline", "isotonic", "lowess", "loess") The kind of calibration curve.}
\item{level}{(number) The confidence level.}
\item{thresholds}{(vector) The risks at which net benefit was computed.}
\item{horizon}{(number or NULL) For the time to an event, the time at which the models were judged.}
\item{imputed}{(Imputed or NULL) How many values of each variable were imputed, and how often.}
\item{complete}{(Validation or NULL) If values were imputed, the validation on the complete rows alone, without groups.}
\item{table_one(by = "outcome")}{Table 1: the predictors before imputation, under the rule for small cells.}
\item{plot(kind = "calibration", measure = NULL, model = NULL)}{Draw a curve for each model or, if there is one, for a few subgroups; or a forest plot.}}
\references{Steyerberg EW et al. (2010). Assessing the performance of prediction models: a framework for
traditional and novel measures. Epidemiology 21:128–138.}
\seealso{\link{pybridge-package}, for formulas, fits, results and conditions.}
