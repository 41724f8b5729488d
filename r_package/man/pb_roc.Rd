% Generated from the Python package by r_package/generate.py. Do not edit.
\name{pb_roc}
\alias{pb_roc}
\title{The ROC curve of a score, and the area under it with its variance and interval}
\description{The ROC curve of a score, and the area under it with its variance and interval.

Rows with a missing value are left out and counted.}
\usage{pb_roc(y, score, ..., event = NULL, weights = NULL, weight_kind = NULL, method = "auto",
    level = 0.95, alternative = "two-sided", partial = NULL, focus = "specificity",
    at = NULL, input = "threshold", best_method = "youden", smooth = FALSE,
    n_boot = 2000, seed = 0, missing_codes = NULL, accept = FALSE, backend = "python")}
\arguments{\item{y}{(vector) The binary outcome.}
\item{score}{(vector) Numbers, or an ordered category. A higher score always means the event, so an AUC below 0.5 is reported as it is. Levels that are numbers count as those numbers, and others by their position from 1.}
\item{event}{(character, number or logical, optional) The value of the outcome that marks the event. Needed unless the outcome is 0/1, TRUE/FALSE or yes/no.}
\item{weights}{(vector, optional) Case weights, one for each row.}
\item{weight_kind}{("frequency", "sampling", optional) A frequency weight counts as that many patients; the scale of sampling weights does not matter. The default is "frequency" if all the weights are whole numbers.}
\item{method}{("auto", "delong", "bootstrap") How the AUC's interval is made. "delong" is pROC's. "auto" is the same, but gives a score interval where there are too few events, or too few misranked, for DeLong's to hold.}
\item{level}{(number) The confidence level.}
\item{alternative}{("two-sided", "greater", "less") "greater" gives lower bounds, and "less" upper ones.}
\item{partial}{((number, number), optional) Adds the area over this range, such as (0.8, 1), with a bootstrap interval.}
\item{focus}{("specificity", "sensitivity") What \samp{partial} is a range of.}
\item{at}{("best" or vector, optional) Adds the best points, or those at which \samp{input} has these values, with bootstrap intervals.}
\item{input}{("threshold", "specificity", "sensitivity") What the values in \samp{at} are.}
\item{best_method}{("youden", "topleft") The best point has the highest Youden index, or is nearest to the top left corner.}
\item{smooth}{(logical) Adds the binormal curve, and its area with a bootstrap interval.}
\item{n_boot}{(integer) The number of bootstrap resamples, which are stratified by outcome.}
\item{seed}{(integer or NULL) The seed of the resamples, which are pROC's after \samp{set.seed(seed)}. NULL draws a fresh one.}
\item{missing_codes}{(named list or vector of character to value or values, or values, optional) The values that mean missing, by column, as in \samp{\{"age": 999\}}. Values without a column apply to every column.}
\item{accept}{(character, vector of character or logical, default FALSE) Columns whose values are real and meant as they are, although they look like missing codes, another coding or unit, or repeated patients. TRUE accepts every column.}
\item{backend}{Where to compute: "python" or "r".}
\item{...}{Further arguments of the Python function. Those that follow must be named in full.}}
\value{RocCurve: The area and its interval. Its methods give further intervals, partial areas and points.
\item{name}{(character) The name of the score.}
\item{auc, variance}{(number) The area under the curve, and DeLong's variance of it.}
\item{n_events, n_nonevents}{(integer) The size of each class. Frequency weights count as patients.}
\item{method}{("delong", "score", "bootstrap") How the AUC's interval was made.}
\item{how}{(Inference) The settings \samp{level}, \samp{alternative}, \samp{n_boot} and \samp{seed}.}
\item{areas}{(named list) The rows of \samp{tidy()}, by name.}
\item{points}{(data frame or NULL) The points that \samp{at} asked for, with the columns of \samp{coords(ci=TRUE)}.}
\item{smoothed}{(data frame or NULL) With \samp{smooth=True}, the specificity and sensitivity of the binormal curve, at 512 points.}
\item{ci(method = "auto", n_boot = 2000, seed = 0, level = NULL, alternative = NULL, partial = NULL, focus = "specificity")}{The confidence interval of the AUC or of a partial AUC.}
\item{partial_auc(partial, focus = "specificity", standardized = FALSE)}{The area over a range of specificity or sensitivity.}
\item{coords(x = "all", input = "threshold", best_method = "youden", best_weights = c(1, 0.5), ci = FALSE, level = NULL, n_boot = 2000, seed = 0)}{Points of the curve. A score at or above the threshold is positive.}
\item{plot()}{Draw the curve, its binormal form, and the chosen points with their intervals.}}
\note{The definitions are pROC's. With m events and n non-events, an event's placement V is the share
of non-events with a lower score, and a non-event's placement W the share of events with a
higher one; ties count ½.

\itemize{
\item The AUC is θ = mean(V) = mean(W), and DeLong's covariance is cov(V)/m + cov(W)/n. With
  sampling weights (ours), the events give m/(m − 1) · Σ(w/Σw)²(V − θ)(V − θ)ᵀ, and the
  non-events likewise.
\item The partial AUC over a to b is the trapezoidal area A, interpolated at a and b. McClish's
  scale is (1 + (A − c)/(b − a − c))/2, where c = (b − a)(1 − (a + b)/2) is chance.
\item The best point has the largest Se + r·Sp, or the least (1 − Se)² + r(1 − Sp)², where r = (1 −
  prevalence)/(cost · prevalence). Each resample chooses it anew.
\item The binormal curve is Φ⁻¹(Sp) = a + bΦ⁻¹(Se), by least squares on the points off the edges,
  and has the area Φ(a/√(1 + b²)). Resamples that cannot be smoothed are left out.

}

The interval of the AUC is θ ± z·SE if k = min(m, n) ≥ 30 and k·min(θ, 1 − θ) ≥ 7. Otherwise
each limit is the wider of two, by a rule of ours:

\itemize{
\item Newcombe's (2006) score interval: every A with (θ − A)² ≤ z²v(A), where N = (m + n)/2 and v(A)
  = A(1 − A)[1 + (N − 1)((1 − A)/(2 − A) + A/(1 + A))]/(mn).
\item logit θ ± t·SE/(θ(1 − θ)), where t = z(1 + (z² + 1)/(4(k − 1))) stands for Student's quantile.
}
}
\references{DeLong ER, DeLong DM, Clarke-Pearson DL (1988). Comparing the areas under two or more correlated
receiver operating characteristic curves: a nonparametric approach. Biometrics 44:837–845.}
\seealso{\link{pybridge-package}, for formulas, fits, results and conditions.}
