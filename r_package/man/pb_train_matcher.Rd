% Generated from the Python package by r_package/generate.py. Do not edit.
\name{pb_train_matcher}
\alias{pb_train_matcher}
\title{Train a matcher on cohorts whose true matches are known}
\description{Train a matcher on cohorts whose true matches are known.}
\usage{pb_train_matcher(cohorts, truth, targets, labels = NULL, ..., preset = "bagged",
    rules = NULL, validation = c(), folds = 10, seed = 0, backend = "python")}
\arguments{\item{cohorts}{(named list or vector of character to table or Profile) The cohorts by name, or a single cohort.}
\item{truth}{(table) A row (dataset, variable, target) for every match. All other pairs count as non-matches.}
\item{targets}{(list of character or table) The wanted variables: their names, or a table with the columns target, description and unit.}
\item{labels}{(named list or vector, optional) For each cohort's name, its variables' labels: a mapping, or a codebook with the columns variable and label.}
\item{preset}{("bagged", "paper", default "bagged") "bagged" adds bagged logic trees over generated rules to the general knowledge. "paper" is the method of Lorenz et al.: one logic tree per target, over \samp{rules}.}
\item{rules}{(table, optional) The rules of the paper's method, in the columns target, field, test and value. By default, \samp{pb.draft_rules(targets)}.}
\item{validation}{(collection of character, optional) The names of cohorts that are held out of training and only scored.}
\item{folds}{(integer, default 10) The number of cross-validation folds: of cohorts, or of variables in the paper's method.}
\item{seed}{(integer or NULL, default 0) The seed of the folds and searches. NULL draws one, which the result records.}
\item{backend}{Where to compute: "python" or "r".}
\item{...}{Further arguments of the Python function. Those that follow must be named in full.}}
\value{Matcher: Its \samp{tidy()} is the accuracy in construction, cross-validation and validation.
\item{targets}{(vector of Target) The wanted variables, each with its name, description, unit and training examples.}
\item{accuracy}{(data frame or NULL) What training measured, by sample and target. NULL if the matcher was not trained.}
\item{with_targets(targets)}{Look for other targets. Those that the matcher was trained on keep their examples.}
\item{with_confirmed(mapping)}{Learn from a mapping sheet, so that what was confirmed in one cohort helps in the next.}
\item{suggest(data, labels = NULL, top = 5, backend = "python")}{Rank one cohort's variables for each target.}
\item{match(cohorts, labels = NULL, always = NULL, backend = "python")}{Rank the variables of several cohorts for each target.}
\item{evaluate(cohorts, truth, labels = NULL, backend = "python")}{Measure the matcher's accuracy in cohorts whose true matches are known.}
\item{save(path)}{Write the matcher as JSON, for \code{\link{pb_read_matcher}}. It holds no patient's values.}}
\note{"bagged" scores (p + v)/2, where p is the score of \code{\link{pb_default_matcher}} and v the share of about 60
trees that are true. For each fold of cohorts, the examples and a share of the trees come from
the other folds, and give its cross-validated scores; the matcher keeps them all. A tree has at
most 8 leaves, and serves all targets. It is grown on a bootstrap sample of whole cohorts, each
with and without its labels, from 70\% of the rules and of five thresholds on p. It minimises
c·(missed matches) + (false matches) + 0.9·leaves, with c log-uniform from 0.7 to 3.

"paper" has one tree per target, of at most 8 leaves, which minimises 0.9995·(missed) +
0.0005·(false) in 25,000 steps of annealing from temperature 0.1 to 0.0001. A blank cut-off
maximises sensitivity + specificity (of several, the most sensitive), anew in each fold. The
paper has no ranking: here variables that the tree accepts come first, then those for which most
rules hold.

Sensitivity, specificity, PPV and NPV count pairs of a variable and a target. Top-1 is the share
of the targets present in a cohort whose first candidate is a match.}
\references{Lorenz MW, Abdi NA, Scheckenbach F, et al. (2017). Automatic identification of variables in
epidemiological datasets using logic regression. BMC Medical Informatics and Decision Making
17, 40.}
\seealso{\link{pybridge-package}, for formulas, fits, results and conditions.}
