% Generated from the Python package by r_package/generate.py. Do not edit.
\name{pb_model_from_odds_ratios}
\alias{pb_model_from_odds_ratios}
\title{Make a model from odds ratios, alone or with their confidence intervals}
\description{Make a model from odds ratios, alone or with their confidence intervals.}
\usage{pb_model_from_odds_ratios(odds_ratios, intercept = NULL, name = NULL, ...,
    confidence = 0.95, se = NULL, auc = NULL, n_events = NULL, n_nonevents = NULL,
    mean0 = NULL, mean1 = NULL, sd0 = NULL, sd1 = NULL, mean = NULL, sd = NULL,
    levels = NULL, outcome = NULL, event = NULL)}
\arguments{\item{odds_ratios}{(named list or vector or named vector) For each term its odds ratio, or (odds ratio, lower, upper).}
\item{intercept}{(number, optional) The intercept, as a log odds.}
\item{name}{(character, optional) The model's name.}
\item{confidence}{(number, default 0.95) The level of the intervals, which are taken to be Wald intervals.}
\item{se}{(named list or vector, named vector or vector of number, optional) Standard errors of the log odds ratios, in place of those that the intervals give.}
\item{auc, n_events, n_nonevents, mean0, mean1, sd0, sd1, mean, sd, levels}{(optional) As for \samp{Model}.}
\item{outcome, event}{(optional) As for \samp{Model}.}
\item{...}{Further arguments of the Python function. Those that follow must be named in full.}}
\value{Model: Its coefficients are the logs of the odds ratios.}
\note{The coefficient is ln OR, and its standard error (ln upper − ln lower)/2z.}
\seealso{\link{pybridge-package}, for formulas, fits, results and conditions.}
