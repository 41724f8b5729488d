% Generated from the Python package by r_package/generate.py. Do not edit.
\name{pb_roc_test}
\alias{pb_roc_test}
\title{Test whether ROC curves have the same area}
\description{Test whether ROC curves have the same area.

Several scores on the same patients give a paired test, on the rows that have all of them.
\samp{y_b} or \samp{by} gives an unpaired test. Three or more curves get a joint test, and each pair gets
its own.}
\usage{pb_roc_test(y, score_a, score_b = NULL, ..., y_b = NULL, by = NULL, event = NULL,
    weights = NULL, weight_kind = NULL, method = "delong", alternative = "two-sided",
    level = 0.95, partial = NULL, focus = "specificity", n_boot = 2000, seed = 0,
    missing_codes = NULL, accept = FALSE, backend = "python")}
\arguments{\item{y}{(vector) The binary outcome.}
\item{score_a, score_b, ...}{(vector) The scores to compare; with \samp{by}, only one. A higher score always means the event.}
\item{y_b}{(vector, optional) The outcomes that go with \samp{score_b}, if it comes from other patients.}
\item{by}{(vector, optional) Each row's group, to compare one score between groups.}
\item{event}{(character, number or logical, optional) The value of the outcome that marks the event. Needed unless the outcome is 0/1, TRUE/FALSE or yes/no.}
\item{weights}{(vector, optional) Case weights, one for each row.}
\item{weight_kind}{("frequency", "sampling", optional) A frequency weight counts as that many patients; the scale of sampling weights does not matter. The default is "frequency" if all the weights are whole numbers.}
\item{method}{("delong", "bootstrap") How the covariance of the areas is estimated. Partial areas need the bootstrap.}
\item{alternative}{("two-sided", "greater", "less") "greater" is the alternative that the first of two areas is the larger.}
\item{level}{(number) The confidence level.}
\item{partial}{((number, number), optional) Compares the areas over this range, such as (0.8, 1).}
\item{focus}{("specificity", "sensitivity") What \samp{partial} is a range of.}
\item{n_boot}{(integer) The number of bootstrap resamples, which are stratified by outcome.}
\item{seed}{(integer or NULL) The seed of the resamples, which are pROC's after \samp{set.seed(seed)}. NULL draws a fresh one.}
\item{missing_codes}{(named list or vector of character to value or values, or values, optional) The values that mean missing, by column, as in \samp{\{"age": 999\}}. Values without a column apply to every column.}
\item{accept}{(character, vector of character or logical, default FALSE) Columns whose values are real and meant as they are, although they look like missing codes, another coding or unit, or repeated patients. TRUE accepts every column.}
\item{backend}{Where to compute: "python" or "r".}}
\value{RocTest: The areas, their differences with intervals, and the tests.
\item{names}{(vector of character) The name of each curve.}
\item{aucs}{(named vector) The area of each curve.}
\item{statistic, df, p_value}{(number) For two curves, z (\samp{df} is then infinite), or t in DeLong's unpaired test. For more, the joint chi-square test.}
\item{paired}{(logical) Whether the curves come from the same patients.}
\item{method}{("delong", "bootstrap") How the covariance of the areas was estimated.}
\item{how}{(Inference) The settings \samp{level}, \samp{alternative}, \samp{n_boot} and \samp{seed}.}
\item{span}{(vector or NULL) The range of the partial areas, if they are partial.}
\item{difference}{The first area minus the second; \samp{tidy()} has every pair.}
\item{ci()}{The confidence interval of \samp{difference}.}
\item{covariance}{The covariance of the areas.}
\item{plot()}{Draw the curves together.}}
\note{For two areas, (θ₁ − θ₂)/SE is taken as normal or, in DeLong's unpaired test, as t on Welch's
degrees of freedom. The joint test is (Lθ)ᵀ(LΣLᵀ)⁻(Lθ), where L takes successive differences, as
χ² on the rank of LΣLᵀ. The bootstrap takes Σ from the resamples.}
\references{DeLong ER, DeLong DM, Clarke-Pearson DL (1988). Comparing the areas under two or more correlated
receiver operating characteristic curves: a nonparametric approach. Biometrics 44:837–845.}
\seealso{\link{pybridge-package}, for formulas, fits, results and conditions.}
