% Generated from the Python package by r_package/generate.py. Do not edit.
\name{pb_validate}
\alias{pb_validate}
\title{The discrimination, calibration and net benefit of one model, or of several side by side}
\description{The discrimination, calibration and net benefit of one model, or of several side by side.

All models are judged on the same rows. Missing predictors are imputed, and the results pooled
by Rubin's rules. With \samp{time}, survival models are judged at the \samp{horizon}, which defaults to
their only one.}
\usage{pb_validate(model, data, outcome, ..., event = NULL, by = NULL, curve = "spline",
    thresholds = NULL, harm = 0.0, interval = "wald", val_prob = FALSE, level = 0.95,
    seed = 0, missing = "impute", imputations = 20, cluster = NULL, patient = NULL,
    weights = NULL, time = NULL, horizon = NULL, competing = NULL, entry = NULL,
    missing_codes = NULL, levels = NULL, accept = FALSE, backend = "python")}
\arguments{\item{model}{(model or fit, or a list or named list or vector of them) The models, which are not refitted. One that gives only scores gets only an AUC.}
\item{data}{(data frame or named list or vector of columns, or a list of imputed ones) The patients, one in each row unless \samp{patient} is given.}
\item{outcome}{(character or vector) The binary outcome, or with \samp{time} the status: a column's name, or a value for each row.}
\item{event}{(character, number or logical, optional) The value of the outcome that marks the event. Needed unless the outcome is 0/1, TRUE/FALSE or yes/no.}
\item{by}{(character or vector, or a list of them, optional) Columns, or terms such as "age >= 65". Each in turn divides the rows into subgroups, which get results of their own and are compared. Rows without one are the group "(missing)".}
\item{curve}{("spline", "isotonic", "lowess", "loess") The calibration curve: a logistic fit on a natural cubic spline, an isotonic fit, or one of R's two local regressions, which add Emax.}
\item{thresholds}{(vector, optional) The risks at which net benefit is computed. The default is 0.01, 0.02 … 0.99, with finer steps at the low end if the observed risk is under 2\%.}
\item{harm}{(number or named list or vector) What using a model costs each patient, in true positives; one number, or one for each name.}
\item{interval}{("wald", "profile") The intervals of the calibration intercepts and slope: Wald's, or by profile likelihood.}
\item{val_prob}{(logical) Adds the statistics of \samp{rms::val.prob}, Spiegelhalter's z among them.}
\item{level}{(number) The confidence level.}
\item{seed}{(integer or NULL) The seed of the imputations.}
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
\note{Imputations are pooled by Rubin's rules, with his degrees of freedom, as in \samp{mice::pool.scalar}.
A measure that any imputation lacks is NaN.

\itemize{
\item The AUC is pooled on the logit scale, O:E on the log scale, and the scaled Brier score and R²
  on the log of 1 less the value. With few events the AUC's interval is widened to the score
  interval. Other intervals are Wald's, even with \samp{interval="profile"}.
\item The spline is pooled on the log odds, at the risks that every imputation spans. Other curves
  and Emax are averaged, and \samp{val_prob} takes medians.
\item For ICI, E50 and E90, each side of the mean interval grows as a Wald interval would, and the
  lower limit is 0 if it is so in any imputation.
\item The ROC curve, the histogram and the groups by risk show the first imputation.

}

With \samp{patient} or \samp{weights}, every variance is a sandwich: the rows' weighted influences are
summed by patient, and the squares are summed, times G/(G − 1) for G patients. For the fits that
is \samp{sandwich::vcovCL(type = "HC0")}; for the AUC, G counts each class, which extends DeLong's
variance. O:E takes the expected events as fixed, unless there are weights. Weights give the
estimates of repeated rows, whatever their scale, and quantiles repeat each row by its weight
over the smallest.}
\references{Steyerberg EW et al. (2010). Assessing the performance of prediction models: a framework for
traditional and novel measures. Epidemiology 21:128–138.}
\seealso{\link{pybridge-package}, for formulas, fits, results and conditions.}
