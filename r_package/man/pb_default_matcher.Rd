% Generated from the Python package by r_package/generate.py. Do not edit.
\name{pb_default_matcher}
\alias{pb_default_matcher}
\title{Make a matcher that needs no training}
\description{Make a matcher that needs no training.

It knows over a hundred common clinical variables, and finds others by their descriptions.}
\usage{pb_default_matcher(targets = NULL, ..., backend = "python")}
\arguments{\item{targets}{(list of character, table, model or fit or list of model or fit, optional) The wanted variables: their names, a table with the columns target, description and unit, or the models that need them. By default, all the built-in variables.}
\item{backend}{Where to compute: "python" or "r".}
\item{...}{Further arguments of the Python function. Those that follow must be named in full.}}
\value{Matcher: Use its \samp{suggest} for one cohort, and its \samp{match} for several.
\item{targets}{(vector of Target) The wanted variables, each with its name, description, unit and training examples.}
\item{accuracy}{(data frame or NULL) What training measured, by sample and target. NULL if the matcher was not trained.}
\item{with_targets(targets)}{Look for other targets. Those that the matcher was trained on keep their examples.}
\item{with_confirmed(mapping)}{Learn from a mapping sheet, so that what was confirmed in one cohort helps in the next.}
\item{suggest(data, labels = NULL, top = 5, backend = "python")}{Rank one cohort's variables for each target.}
\item{match(cohorts, labels = NULL, always = NULL, backend = "python")}{Rank the variables of several cohorts for each target.}
\item{evaluate(cohorts, truth, labels = NULL, backend = "python")}{Measure the matcher's accuracy in cohorts whose true matches are known.}
\item{save(path)}{Write the matcher as JSON, for \code{\link{pb_read_matcher}}. It holds no patient's values.}}
\note{Each pair of a variable and a target gets the same 37 yes/no rules: the name or label names the
target, hints at it, or marks a relative of it; the type, categories, unit or median fit; the
name, label or a word was seen among the examples; another variable fits better. The score is p
= 1/(1 + exp(−η)), where η sums fixed weights of the rules that hold.

A target that is neither built in nor trained, or that the rules do not find, is scored by
resemblance, in Python on both backends. A name is cut into pieces, each a short form of other
words of the description. The log odds rise with the pieces' length and rarity, fall with the
letters and words left over, and take in the label and the values. A pair loses log(1 + exp(c +
1)) if another target has the higher log odds c for that variable. Log odds within 0.25 of a
target's best share its score; if that is a match, the other scores are multiplied by 0.45.}
\seealso{\link{pybridge-package}, for formulas, fits, results and conditions.}
