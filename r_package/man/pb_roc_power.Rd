% Generated from the Python package by r_package/generate.py. Do not edit.
\name{pb_roc_power}
\alias{pb_roc_power}
\title{The power, sample size or detectable AUC of a test of one area against 0.5, or of two areas}
\description{The power, sample size or detectable AUC of a test of one area against 0.5, or of two areas.

Give two of \samp{auc}, \samp{n_events} and \samp{power} to get the third, or all three to get \samp{alpha}.}
\usage{pb_roc_power(pilot = NULL, ..., auc = NULL, n_events = NULL, n_nonevents = NULL,
    ratio = NULL, power = NULL, alpha = NULL, alternative = "two-sided",
    backend = "python")}
\arguments{\item{pilot}{(RocCurve or RocTest, optional) A curve, or DeLong's test of two paired curves, whose areas and sizes are used. With \samp{power}, the sizes are solved for, in the pilot's ratio.}
\item{auc}{(number, optional) The true area of one curve, above 0.5.}
\item{n_events, n_nonevents}{(integer, optional) The size of each class.}
\item{ratio}{(number, optional) The non-events for each event, in place of \samp{n_nonevents}. The default is 1.}
\item{power}{(number, optional) The chance of a significant result.}
\item{alpha}{(number, optional) The significance level. The default is 0.05, unless it is solved for.}
\item{alternative}{("two-sided", "one-sided") The kind of test.}
\item{backend}{Where to compute: "python" or "r".}
\item{...}{Further arguments of the Python function. Those that follow must be named in full.}}
\value{RocPower: The areas, the sizes, the significance level and the power.
\item{aucs}{(vector of number) The area that is tested against 0.5, or the two that are tested against each other.}
\item{n_events, n_nonevents}{(number) The size of each class, not rounded.}
\item{alpha, power}{(number) The significance level and the power.}
\item{alternative}{("two-sided", "one-sided") The kind of test.}}
\note{With m events and n non-events, δ√m = z(α)√V₀ + z(β)√V₁ is solved for what is not given. For one
curve δ = θ − ½, V₀ = V(½) and V₁ = V(θ), where V(θ) = 0.0099·exp(−A²/2)(5A² + 8 + (A² + 8)m/n)
and A = 1.414Φ⁻¹(θ).

For two curves δ = θ₁ − θ₂, V₀ = 2(Σ₁₁ − Σ₁₂) and V₁ = Σ₁₁ + Σ₂₂ − 2Σ₁₂, where Σ is the pilot's
DeLong covariance times its events. So the first curve is the reference, as in pROC. The pilot
must be unweighted, and of whole areas; its estimates are taken as the truth.}
\references{Obuchowski NA, Lieber ML, Wians FH (2004). ROC curves in Clinical Chemistry: uses, misuses, and
possible solutions. Clinical Chemistry 50:1118–1125.

Obuchowski NA, McClish DK (1997). Sample size determination for diagnostic accuracy studies
involving binormal ROC curve indices. Statistics in Medicine 16:1529–1542.}
\seealso{\link{pybridge-package}, for formulas, fits, results and conditions.}
