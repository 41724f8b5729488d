% Generated from the Python package by r_package/generate.py. Do not edit.
\name{pb_read_models}
\alias{pb_read_models}
\title{Read models from a file. Nothing in the file is executed}
\description{Read models from a file. Nothing in the file is executed.}
\usage{pb_read_models(path, ..., event = NULL)}
\arguments{\item{path}{(character or path) A .json file from any release; a table with a row per term or per model (.csv, .tsv, .xlsx); or fits of \samp{glm}, \samp{lrm}, \samp{coxph} or \samp{cph} that were saved from R (.rds, .RData). A table's name may be followed by \samp{#scale=}, \samp{#kind=}, \samp{#coding=} or \samp{#ignore=}, and an R file's by \samp{#table=}, with the name of one fit.}
\item{event}{(character, number or logical, optional) The value of the outcome whose risk the models are to give. A fit needs it if its outcome's levels do not tell. \samp{#event=} after the file's name does the same, and may be repeated.}
\item{...}{Further arguments of the Python function. Those that follow must be named in full.}}
\value{list of Model: The models in the file's order, as a list even if there is one.}
\note{A JSON file is \samp{\{"format": "pybridge-models", "version": 1, "models": [...]\}}, where each model
has the arguments of \samp{Model}; typed by hand, it may be just a model or a list. It has version 2
if it holds \samp{steps}, \samp{mean}, \samp{sd} or what a model predicts, and version 3 for a baseline hazard,
a Fine–Gray model or an imputer. A later version is refused. The retired format
\samp{pybridge-recalibrated-model} opens too.

A wide table has a row per model, with the column \samp{Intercept} and one for each term, empty where
a model lacks it. A long table has a row per term, and these columns, whose case and punctuation
do not matter:

\itemize{
\item \samp{model} (\samp{study}, \samp{name}), for several models. An empty \samp{model} or \samp{variable} repeats the one
  above.
\item \samp{term} (\samp{predictor}, \samp{variable}, or the first column). The intercept is \samp{(Intercept)},
  \samp{Constant}, \samp{const} or \samp{_cons}.
\item \samp{level} (\samp{category}, \samp{ClassVal0}); with no estimate, it is the reference level. \samp{reference}
  (\samp{reference_row}) marks the reference row, or names its level.
\item \samp{unit}, the increment: \samp{per 10 years} makes the term \samp{age/10}.
\item \samp{coefficient} or \samp{estimate} (\samp{coef}, \samp{beta}, \samp{B}, \samp{Beta (SE)}).
\item \samp{odds_ratio} (\samp{OR}, \samp{aOR}, \samp{Exp(B)}). The intercept's is the baseline odds or, if negative,
  their log. Crude ratios beside adjusted ones are passed over.
\item \samp{hazard_ratio} (\samp{HR}, \samp{log(HR)}, or \samp{exp(coef)} with no intercept) for a Cox model, and \samp{SHR}
  for Fine–Gray. The baseline has rows such as \samp{S0(10)}, \samp{H0(5 years)},
  \samp{Baseline survival at 10 years} and \samp{Mean linear predictor}, and a whole curve \samp{H0(from 1.5)}.
\item \samp{points} (or the \samp{scale} \samp{points}, or the \samp{kind} \samp{score}). For logit = a + b × points, a is
  the intercept and b a row \samp{(Slope)} or a column \samp{slope}.
\item \samp{std.error} (\samp{se}), \samp{z} (\samp{statistic}, \samp{Wald}) and \samp{p}. A standard error beside a ratio needs a
  test or an interval, to tell whether it is that of the log.
\item \samp{lower} and \samp{upper} (\samp{conf.low}, \samp{2.5 \%}), or \samp{CI}: 95\%, unless a header or \samp{conf.level} says
  otherwise. On the log scale and beyond rounding, no arm may be over about 2.7 times the other,
  which allows profile and exact intervals.
\item By term: \samp{mean}, \samp{sd} (\samp{Mean (SD)}), \samp{mean0}, \samp{mean1}, \samp{sd0}, \samp{sd1}.
\item By model: \samp{auc}, \samp{n_events} and \samp{n_nonevents} (or \samp{events} and \samp{n}), \samp{kind}, \samp{outcome},
  \samp{event}, \samp{nonevent}.

}

Any other column is refused unless it is empty, describes the fit or the study (\samp{df}, \samp{VIF},
counts, \samp{author}), or is a label or note. So is a label or note with words such as "per",
"centred" or "log" that its term does not show. Rows are read as follows:

\itemize{
\item A heading with levels beneath, one of them \samp{ref}, a dash or 1.00, is a category. A later row
  that could be a level or the next variable is the column of that name, or else a level.
\item \samp{sex male vs female} and \samp{Race (ref: white)} give levels and their reference.
\item \samp{30–39}, \samp{<30} and \samp{70+} are levels or, of a numeric column, bands; 30–39 runs up to 40. Bands
  that share an end are refused, as are "per SD" and units with a rival, such as mg/dL.
\item Stata's \samp{1b.race}, \samp{2.race} and \samp{c.age#c.age} are levels and interactions. Its \samp{(omitted)} and
  R's \samp{NA} rows are left out.
\item SAS's levels with no reference row need \samp{#coding=}. Effects become differences from the
  reference level.
\item SPSS's \samp{race(1)}, and \samp{stage1} and \samp{stage2} of stages 1 to 3, are refused, as the number may
  count contrasts. Write \samp{race[black]} or \samp{stage[1]}.

}

A negative estimate shows log odds. Otherwise the tests, intervals or p values decide the scale,
whatever the header says. If they cannot, positive numbers are log odds in three cases, and
\samp{#scale=} is asked for in all others:

\enumerate{
\item Beside a negative intercept or coefficient, unless they gather at 1: one within 0.9 to 1.1,
   none under 0.3, and a median over 0.95. Beside an intercept alone, rounded numbers that are
   all over 0.1 could be odds ratios. They are refused if their median is over 1 (0.95 for one
   number, 1.5 if any is under 0.3), unless all are whole. Otherwise they are read with a
   warning if their median is over 0.5 or any is over 1. A wide table gets a warning at most.
\item Under \samp{coefficient}, \samp{beta} or \samp{B}, if they are whole, if any is under 0.1, or if all are
   under 0.9 and there is no intercept.
\item Under \samp{estimate}, if all are under 0.9, one is under 0.1, and there is no intercept.

}

Risk ratios are refused. \samp{#kind=} is asked for if no header speaks of odds, and the table has t
tests, or has standard errors, tests and p values but no intercept.}
\seealso{\link{pybridge-package}, for formulas, fits, results and conditions.}
