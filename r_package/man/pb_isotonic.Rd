% Generated from the Python package by r_package/generate.py. Do not edit.
\name{pb_isotonic}
\alias{pb_isotonic}
\title{Fit a monotone step function of x, whose steps group the patients}
\description{Fit a monotone step function of \samp{x}, whose steps group the patients.

The fit is the weighted pool-adjacent-violators solution, which is the maximum likelihood
estimate in all three families. Rows with the same x share one fitted value, and rows with a
missing value are left out.}
\usage{pb_isotonic(x, y, family = NULL, weights = NULL, exposure = NULL, increasing = TRUE,
    ..., trials = NULL, variances = NULL, event = NULL, order = NULL, min_size = NULL,
    max_groups = NULL, level = 0.95, test = NULL, seed = 0, missing_codes = NULL,
    accept = FALSE, backend = "python")}
\arguments{\item{x}{(vector) The ordered covariate: numbers, an ordered Categorical, or labels with their \samp{order}.}
\item{y}{(vector) The outcome. For "normal", measurements. For "binomial", 0/1 values, events with \samp{trials}, or shares with the trials as \samp{weights}. For "poisson", counts.}
\item{family}{("normal", "binomial", "poisson", optional) The distribution of \samp{y}. The fit is a mean, a share or a rate. By default "binomial" for a binary outcome or with \samp{trials}, "poisson" with an \samp{exposure} or for 40 or more whole numbers that start at 0, and otherwise "normal".}
\item{weights}{(vector, optional) For "normal", inverse relative variances. For counts, how many rows each row stands for.}
\item{exposure}{(vector, optional) The time at risk of each count. For "binomial" it means the same as \samp{trials}.}
\item{increasing}{(logical or "auto", default TRUE) The direction of the trend. With "auto" the data choose it, and the tests and intervals allow for that choice. The result says so if the data go the other way, or both ways.}
\item{trials}{(vector, optional) The number of trials in each row, for "binomial".}
\item{variances}{(vector or named list, optional) The known variance of each measurement, by row or by level of \samp{x}.}
\item{event}{(character, number or logical, optional) The value of a binary \samp{y} that marks the event, unless it is 0/1, TRUE/FALSE or yes/no.}
\item{order}{(vector, optional) The levels of a categorical \samp{x}, from first to last.}
\item{min_size}{(integer, optional) The minimum number of rows (for "binomial", trials) in a group.}
\item{max_groups}{(integer or "cv", optional) The maximum number of groups, or "cv" to choose it by 10-fold cross-validation.}
\item{level}{(number, default 0.95) The simultaneous confidence level of the groups' intervals.}
\item{test}{("auto", "lrt", "permutation", optional) Add this test of trend to the result; see \samp{IsotonicFit.test}.}
\item{seed}{(integer or NULL, default 0) The seed of the folds and of the test. NULL draws one, which the result records.}
\item{missing_codes}{(named list or vector of character to value or values, or values, optional) The values that mean missing, by column, as in \samp{\{"age": 999\}}. Values without a column apply to every column.}
\item{accept}{(character, vector of character or logical, default FALSE) Columns whose values are real and meant as they are, although they look like missing codes, another coding or unit, or repeated patients. TRUE accepts every column.}
\item{backend}{Where to compute: "python" or "r".}
\item{...}{Further arguments of the Python function. Those that follow must be named in full.}}
\value{IsotonicFit: The groups with their intervals, and the fitted value of each row.
\item{family}{(character) The distribution of the outcome, as given or inferred.}
\item{increasing}{(logical) Whether the fitted trend rises.}
\item{direction}{(integer) The direction that was asked for: 1 for increasing, -1 for decreasing, 0 for either.}
\item{level}{(number) The simultaneous confidence level of the intervals.}
\item{trend}{(TrendTest or NULL) The test of trend, if \samp{isotonic} was asked for one.}
\item{shape}{(Shape) Its \samp{p_value} tests the lack of fit of any monotone curve, and its \samp{caution} says in words if the data are not monotone, or go the other way.}
\item{data}{(Observations) The rows that were fitted. Reports and \samp{to_dict} leave them out.}
\item{output}{(Output) The backend's arrays, which \samp{groups} and \samp{fitted} present.}
\item{is_shareable}{(logical) Whether small groups have been merged and the extremes of x left out, as for a report.}
\item{measure}{What the estimates are, such as "mean of age".}
\item{fitted}{The fit at every row, in input order; NaN for a row with a missing value.}
\item{groups}{A row per group, numbered from 1 along x. \samp{estimate} is \samp{total / weight}: for counts,
events over trials or exposure. \samp{size} counts rows, or for "binomial" trials.}
\item{cross_validation}{With max_groups="cv": the held-out squared error, and the standard error of its
difference from the lowest.}
\item{predict(x)}{Predict the mean, share or rate at new values.

A group runs from its \samp{x_min} to the next group's, and the outer groups are unbounded.}
\item{assign(x)}{Find the group of each new value.}
\item{test(method = "auto", n_permutations = 1999, seed = 0, backend = "python")}{Test equal means against a monotone trend, by the likelihood ratio.

\samp{min_size} and \samp{max_groups} play no part in the test.}
\item{plot(points = TRUE, labels = NULL)}{Draw the steps and their intervals over the rows.}}
\note{A level j of x has the total Sⱼ (Σwy, or the events) and the weight Wⱼ (Σw, the trials or the
exposure). The fit minimises ΣWⱼ(Sⱼ/Wⱼ − μⱼ)² over monotone μ. For fewer groups, dynamic
programming finds the partition with strictly monotone means and the least deviance. "cv" takes
the fewest groups, from 1 to 10, whose held-out squared error is within a standard error of the
least; a table of counts with under 50 rows has its events dealt out among the folds.

Intervals are Student's, Clopper and Pearson's or Garwood's, at the level 1 − α/M. For K groups
on m levels, M is K; times 2(1 + ln m) if steps were merged; times 2 if the data chose the
direction; and at most m(m + 1)/2. The variance is the greater of the pooled one and the group's
own, and each cut that the data placed costs half a degree of freedom (Meyer and Woodroofe
2000). If Pearson's statistic is 3.5 standard errors too high, counts are divided by the
dispersion.

For lack of fit, the rows are cut into K = 1.2∛n bins of similar weight, within 3 to 20, where n
counts rows or the rarer events. The deviance D of the bins about their monotone fit, in the
better direction and scaled by the dispersion within bins, has p = ΣP(l)·Pr(χ²ₖ₋ₗ ≥ D), with
P(l) as in \samp{IsotonicFit.test}, and F for χ² if the dispersion is estimated. It is named if p <
0.025, and the other direction if its trend in the bins has a two-sided p < 0.05.}
\references{Robertson T, Wright FT, Dykstra RL (1988). Order Restricted Statistical Inference. Wiley.}
\seealso{\link{pybridge-package}, for formulas, fits, results and conditions.}
