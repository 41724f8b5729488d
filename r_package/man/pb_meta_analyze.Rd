% Generated from the Python package by r_package/generate.py. Do not edit.
\name{pb_meta_analyze}
\alias{pb_meta_analyze}
\title{Pool published validations of a model by random effects, restoring missing standard errors}
\description{Pool published validations of a model by random effects, restoring missing standard errors.}
\usage{pb_meta_analyze(table, measure = "auc", ..., columns = NULL, level = 0.95,
    backend = "python")}
\arguments{\item{table}{(data frame or named list or vector of columns) A row for each study, with what it reports of: study, auc or oe_ratio, its se, its 95\% limits lower and upper, n, events and expected (or observed_risk and expected_risk).}
\item{measure}{("auc", "oe_ratio") What to pool: the AUC on the logit scale, or the O:E ratio on the log scale.}
\item{columns}{(named list or vector, optional) The table's own name for any of these, as in \{"events": "deaths"\}. Usual names, such as c.index, are recognised without it.}
\item{level}{(number) The level of the intervals that are computed.}
\item{backend}{Where to compute: "python" or "r".}
\item{...}{Further arguments of the Python function. Those that follow must be named in full.}}
\value{MetaAnalysis: \samp{.pooled()} has the mean and the prediction interval, and \samp{.tidy()} the studies.
\item{measure}{("auc", "oe_ratio") What was pooled.}
\item{level}{(number) The level of the intervals.}
\item{pooled()}{Give the mean over studies, and what a new one may expect.}
\item{plot()}{Draw the forest plot.}}
\note{\samp{se}, \samp{lower} and \samp{upper} are on the estimate's own scale. A table with both measures names them
\samp{auc_se}, \samp{oe_ratio_lower} and so on. A study's variance comes from the first of these that it
reports; the first three are as in metamisc.

\enumerate{
\item The standard error: (se/(c(1 − c)))² for logit c, and (se/ratio)² for log O:E.
\item Both limits: (their distance on that scale/3.92)².
\item The counts, O events in n: Newcombe's (1 + (n/2 − 1)((1 − c)/(2 − c) + c/(1 + c)))/(c(1 −
   c)O(n − O)) for logit c, and 1/O − 1/n, or 1/O without n, for log O:E.
\item One limit, if the other is missing or at the end of the scale: (its distance from the
   estimate/1.96)².

}

τ² is the highest peak of the restricted likelihood. The interval is Hartung and Knapp's, on k −
1 degrees of freedom; one study keeps its own. The prediction interval is the mean ± t√(τ² +
SE²), on k − 2 as in metamisc, where metafor's \samp{predict} uses k − 1.}
\references{Debray TPA, Damen JAAG, Riley RD, et al. (2019). A framework for meta-analysis of prediction
model studies with binary and time-to-event outcomes. Statistical Methods in Medical Research
28:2768–2786.}
\seealso{\link{pybridge-package}, for formulas, fits, results and conditions.}
