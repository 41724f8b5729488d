% Generated from the Python package by r_package/generate.py. Do not edit.
\name{pb_tune_matcher}
\alias{pb_tune_matcher}
\title{Run the paper's factorial study of method, weight, tree size and minimum mass}
\description{Run the paper's factorial study of method, weight, tree size and minimum mass.

As in the paper, each of the 32 runs is scored on the cohorts to which it was fitted.}
\usage{pb_tune_matcher(cohorts, truth, targets, labels = NULL, ..., rules = NULL, seed = 0,
    backend = "python")}
\arguments{\item{cohorts}{(named list or vector of character to table or Profile) The cohorts by name, or a single cohort.}
\item{truth}{(table) A row (dataset, variable, target) for every match. All other pairs count as non-matches.}
\item{targets}{(list of character or table) The wanted variables: their names, or a table with the columns target, description and unit.}
\item{labels}{(named list or vector, optional) For each cohort's name, its variables' labels: a mapping, or a codebook with the columns variable and label.}
\item{rules}{(table, optional) The rules of the paper's method, in the columns target, field, test and value. By default, \samp{pb.draft_rules(targets)}.}
\item{seed}{(integer or NULL, default 0) The seed of the searches. NULL draws one, which the result records.}
\item{backend}{Where to compute: "python" or "r".}
\item{...}{Further arguments of the Python function. Those that follow must be named in full.}}
\value{TuningStudy: The accuracy of each run. Its \samp{plot()} shows the sweet spot.
\item{runs}{(data frame) Each run's method, weight, tree size and minimum mass, with its sensitivity, specificity, PPV and NPV.}
\item{pairs}{(named list of character to integer) The denominators of sensitivity and specificity, in pairs of a variable and a target.}
\item{surface(measure, method, weight, tree_size, min_mass)}{Interpolate a rate between the runs.

The response surface is a least-squares fit to the rate's empirical logit. It is quadratic
in the log of the weight, and has all two-way interactions.}
\item{plot(method = "classification", factor = "min_mass")}{Draw the sweet spot, where sensitivity and specificity both reach the paper's limits.}}
\note{The runs cross classification or logistic, a weight of 0.0005, 0.005, 0.05 or 0.5 for
non-matches, tree size 5 or 10, and minimum mass 4 or 8. The sweet spot has sensitivity ≥ 0.99
and specificity ≥ 0.75. The paper does not print its surface, so \samp{TuningStudy.surface} is ours.}
\references{Lorenz MW, Abdi NA, Scheckenbach F, et al. (2017). Automatic identification of variables in
epidemiological datasets using logic regression. BMC Medical Informatics and Decision Making
17, 40.}
\seealso{\link{pybridge-package}, for formulas, fits, results and conditions.}
