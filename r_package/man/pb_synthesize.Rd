% Generated from the Python package by r_package/generate.py. Do not edit.
\name{pb_synthesize}
\alias{pb_synthesize}
\title{Combine published models into one for a cohort that has no outcomes}
\description{Combine published models into one for a cohort that has no outcomes.}
\usage{pb_synthesize(models, data, method = "pooled", delta = "fixed", prevalence = NULL, ...,
    missing_terms = "error", check_units = TRUE, seed = 0, missing = "impute",
    missing_codes = NULL, levels = NULL, accept = FALSE, backend = "python")}
\arguments{\item{models}{(model or fit, or a vector or named list or vector of model or fit) The published logistic models. Survival models are refused.}
\item{data}{(data frame or named list or vector of columns) The local patients.}
\item{method}{("pooled", "auc", "mean", "best") "pooled" is generalised least squares with empirical Bayes shrinkage, and needs only coefficients. "auc" is equation 3 of Yoneoka et al. "mean" averages each coefficient, and "best" takes the model with the best reported AUC.}
\item{delta}{("fixed", "random", "mean") How "auc" pools each term's difference of class means: by a fixed effect, by random effects (DerSimonian and Laird), or by the plain mean.}
\item{prevalence}{(number, optional) The share of local patients expected to have the event. With it the model gives risks, and without it scores.}
\item{missing_terms}{("error", "project", "drop") What to do with a model that has a term which the data lack: refuse it, project it onto its other terms, or leave it out.}
\item{check_units}{(logical) Whether to refuse covariates that look as if they were in other units than a study's. \samp{accept} does the same for single columns.}
\item{seed}{(integer or NULL, default 0) The seed of the imputations, if any value is missing.}
\item{missing}{("impute", "complete", default "impute") Impute missing predictors by chained equations, or use only the complete rows. A row without an outcome is left out either way. For imputations of your own, give as \samp{data} a list of tables, the result of \samp{impute}, or mice's long format.}
\item{missing_codes}{(named list or vector of character to value or values, or values, optional) The values that mean missing, by column, as in \samp{\{"age": 999\}}. Values without a column apply to every column.}
\item{levels}{(named list or vector of character to vector, optional) The levels of a category, reference first, where a model does not state them.}
\item{accept}{(character, vector of character or logical, default FALSE) Columns whose values are real and meant as they are, although they look like missing codes, another coding or unit, or repeated patients. TRUE accepts every column.}
\item{backend}{Where to compute: "python" or "r".}
\item{...}{Further arguments of the Python function. Those that follow must be named in full.}}
\value{Synthesis: The combined \samp{model}, with intervals, its weights and checks of covariate shift.
\item{model}{(model or fit) The combined model. It gives risks if \samp{prevalence} was given, and otherwise scores.}
\item{method, delta}{(character) The options of \samp{synthesize}.}
\item{prevalence}{(number or NULL) The mean risk that the intercept was set to give.}
\item{contrasts}{(named list of character to data frame) For each variable with several terms, how they change over its range. \samp{effect()} uses them.}
\item{selection}{(Selection) The models that entered, and what their studies published.}
\item{covariates}{(Shift) The means and SDs of the terms, locally and in each study. \samp{shift()} tabulates them.}
\item{output}{(Output) The arrays that the backend returned.}
\item{weights}{The weights of the models' scores. Under "pooled" and "mean", which combine term by
term, they are those of the weighted sum that comes nearest to the combined score.}
\item{expected_auc}{The AUC that the risks imply, if the studies hold locally; under "auc", the paper's
binormal one. NULL without a prevalence.}
\item{effect(variable)}{The combined effect of a variable that has several terms, such as age and its bands.}
\item{weight_table()}{The weights. They have no intervals, as none covers when a model adds mostly noise.}
\item{published()}{Each model's coefficients as they entered the synthesis.}
\item{alone()}{Each model by itself (the paper's M2).}
\item{leave_one_out()}{The synthesis without each model in turn.}
\item{shift()}{Each study's covariate means and SDs beside the local ones.}
\item{plot(kind = "coefficients", variable = NULL)}{Draw one figure of the synthesis.}}
\note{B (p × K) holds the published slopes, 0 where a study lacks a term. S is the covariance of the
local terms, π a share of events and q = π(1 − π). Calibrated log odds with total variance v
have variance D² within a class, where v = D² + qD⁴; write c = 1 + qD².

"auc" has the weights w = (BᵀSB)⁻¹Bᵀδ and the slopes Bw. δ is each term's difference of class
means, pooled with weights 1/(sd₁²/n₁ + sd₀²/n₀), with τ² added, or equally. So it needs class
means, and also SDs and counts unless \samp{delta="mean"}.

"pooled" is ours. It works on standardised terms, and on the slopes γ = β/c of a linear
probability model, for which omitting terms follows an exact rule. q is the studies' mean, or
1/6 without counts. Log hazard ratios, for \samp{aggregate}, have q = 0 and m the number of events,
as risk sets have boundless non-events.

\enumerate{
\item R is the local correlation matrix, shrunk towards the identity by Σ(1 − r²)²/(nΣr²). No
   eigenvalue grows by more than (1 − √(p/n))⁻², so collinear terms stay collinear.
\item A study on the terms J estimates R_JJ⁻¹R_J·γ, with covariance (1/(mc) + τ²)R_JJ⁻¹. τ² is the
   moment estimate from the studies' disagreement Q, on f degrees of freedom. m = n₁n₀/n.
   Without counts it comes from the standard errors, else from the smallest other study, else
   from the local cohort, and is at least 10 per term. A standard error also adjusts its own
   term's precision, as far as the term is not collinear with others.
\item An odds ratio that is a multiple of 0.001 is taken as rounded, and its slope gains the
   variance (step/OR)²/12. The step is 0.01, or 0.001 if the study needs three decimals.
\item Generalised least squares gives the estimate g, with information H.
\item g is shrunk towards 0 under 52 normal priors, averaged by their marginal likelihood. The 4
   shapes are ΛLᵃΛ for γ (a = 0, 2, 6) and ΛR²Λ for Rγ. L is R with 0 for pairs of terms whose
   product is always 0, such as levels. Λ² is diagonal: each term's expected square, for γ with
   mean (H + I)⁻¹Hg and variances 1/Hⱼⱼ, plus a tenth of the mean of these. The 13 sizes give
   the score the SD s = 2⁻⁴, 2^−3.5 … 2², with weights in proportion to s.
\item β = cγ, for c = 1/max(1 − qγᵀSγ, 0.05). One model, or several equal ones, stays as it is.

}

For risks, a score with variance v and a gap d between the classes is multiplied by d/(v − qd²).
For "auc", d = v = δᵀBw; for "mean", d comes from the implied class means Sb/c; "pooled" and
"best" are log odds already. The intercept makes the mean risk π. The expected AUC weights pairs
of patients by pᵢ(1 − pⱼ), or under "auc" is Φ(D/√2). A single model's is the binormal AUC that
follows from its correlation with the combined score.

Projection replaces a model's slopes by Sₖ⁻¹δ/(1 − qδᵀSₖ⁻¹δ) on its remaining terms, where Sₖ
has the study's SDs and the local correlations. Without class means and SDs, "pooled" takes
those slopes as they are, and the other methods leave the model out.}
\references{Yoneoka, Omae, Henmi and Eguchi (2023). Area under the curve-optimized synthesis of prediction
models from a meta-analytical perspective. Research Synthesis Methods.}
\seealso{\link{pybridge-package}, for formulas, fits, results and conditions.}
