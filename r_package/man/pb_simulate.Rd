% Generated from the Python package by r_package/generate.py. Do not edit.
\name{pb_simulate}
\alias{pb_simulate}
\title{Rerun a published simulation study, with the paper's design or your own}
\description{Rerun a published simulation study, with the paper's design or your own.

A setting that is left out keeps its default, and one of the other study is refused.
docs/simulation.md says which defaults are the paper's.}
\usage{pb_simulate(study, replicates = 1000, seed = 0, n_jobs = 1, ..., checkpoint = NULL,
    scheduler = NULL, client = NULL, progress = NULL, backend = "python",
    methods = NULL, scenario = NULL, correlation = NULL, preset = NULL, delta = NULL,
    n_train = NULL, sigma = NULL, event_rate = NULL, n_validate = NULL, n_models = NULL,
    n_existing = NULL, n_clusters = NULL, cluster_size = NULL, rho = NULL,
    binary_share = NULL, prevalence = NULL, binary_effect = NULL,
    continuous_effect = NULL, inclusion = NULL, intercept_sd = NULL,
    n_components = NULL, folds = NULL)}
\arguments{\item{study}{("synthesis", "aggregation") The study of Yoneoka et al., whose grid is \samp{scenario} × \samp{correlation}, or that of Martin et al., whose grid is \samp{n_train} × \samp{sigma} × \samp{event_rate}.}
\item{replicates}{(integer) How many times each cell of the grid is run.}
\item{seed}{(integer or NULL) The seed of all random draws, or NULL for a fresh one.}
\item{n_jobs}{(integer) How many cores to use; −1 for all. The result does not depend on it.}
\item{checkpoint}{(path, optional) A folder in which replicates are saved as they finish. The same call resumes the run.}
\item{scheduler}{(character, optional) The address of a dask cluster to run on.}
\item{client}{(distributed.Client, optional) An open client of a dask cluster to run on.}
\item{progress}{(logical, optional) Whether to show progress. By default, it is shown for long runs.}
\item{backend}{Where to compute: "python" or "r".}
\item{methods}{(character or list of character, optional) The methods to run; by default all. "synthesis" has "pooled", "auc", "mean", "best" and "study". "aggregation" has "stacked", "pca", "pls", "aic", "ridge" and "pooled".}
\item{scenario}{(character or list of character, optional) Synthesis: any of "S1" to "S6". By default all.}
\item{correlation}{(number or list of number, optional) Synthesis: between the blocks of variables. By default −0.3, −0.1, 0.1, 0.3 and 0.6.}
\item{preset}{("paper", "script", optional) Synthesis: variable j has the variance j ("paper", the default) or the SD j ("script").}
\item{delta}{("fixed", "random", "mean", optional) Synthesis: how "auc" pools the class means, as in \samp{synthesize}. By default "fixed".}
\item{n_train}{(integer or list of integer, optional) Aggregation: the local patients to fit on. By default six sizes from 150 to 10,000.}
\item{sigma}{(number or list of number, optional) Aggregation: the SD of an effect between populations. By default seven from 0 to 1.}
\item{event_rate}{(number or list of number, optional) Aggregation: the share of events. By default 0.2 and 0.5.}
\item{n_validate}{(integer, optional) Aggregation: the local patients to validate on (5,000).}
\item{n_models}{(integer, optional) Aggregation: the number of existing models (5).}
\item{n_existing}{(integer, optional) Aggregation: the patients behind each existing model (5,000).}
\item{n_clusters}{(integer, optional) Aggregation: the number of clusters of predictors (10).}
\item{cluster_size}{(integer, optional) Aggregation: the predictors in each cluster (5).}
\item{rho}{(number, optional) Aggregation: the correlation of neighbours in a cluster (0.75).}
\item{binary_share}{(number, optional) Aggregation: the chance that a cluster is binary (0.5).}
\item{prevalence}{(pair of number, optional) Aggregation: the range of a binary cluster's prevalence (0.1 to 0.5).}
\item{binary_effect}{(pair of number, optional) Aggregation: the range of a binary cluster's mean log odds ratio (0.8 to 1.6).}
\item{continuous_effect}{(pair of number, optional) Aggregation: the same for a continuous cluster (0.08 to 0.1).}
\item{inclusion}{(number, optional) Aggregation: the chance that an existing model takes a predictor from a cluster (0.5).}
\item{intercept_sd}{(number, optional) Aggregation: the SD of the populations' intercepts (0.25).}
\item{n_components}{(integer or "aic", "cv", optional) Aggregation: the components of PCA and PLS, or how to choose their number ("aic").}
\item{folds}{(integer, optional) Aggregation: the folds of cross-validation (10).}
\item{...}{Further arguments of the Python function. Those that follow must be named in full.}}
\value{SynthesisSimulation or AggregationSimulation: Every replicate, and the means by cell and method.}
\note{In the aggregation study, a continuous cluster has x₁ ~ N(0, 1) and xₖ = ρxₖ₋₁ + √(1 − ρ²)ε. In
a binary one, x₁ has the cluster's prevalence, and xₖ copies xₖ₋₁ with probability ρ and is
otherwise drawn afresh. Both have the correlation ρᵈ at distance d. A population's true risk q
has logit q = α₀ + Σαx₁ over the clusters, where each α is normal about the cluster's mean
effect, with SD σ. α₀ gives a mean risk of \samp{event_rate} in 5,000 further patients, and then gets
its random shift. An existing model takes at least one predictor. AIC and ridge start from the
predictors that any existing model has, and "pooled" is told the models' standard errors and
sizes.

\samp{mse_risk} is the mean squared error of the risks in the validation set, and \samp{mse_coef} that of
all predictors' coefficients, with 0 for any that a model lacks. The other measures are those of
\samp{validate}, and all are kept to eight decimals, as the last bits of compiled sums vary between
processes. A Monte Carlo standard error over R replicates is SD/√R.

A checkpoint holds \samp{settings.json} (format \samp{pybridge-simulation}, version 1) and files
\samp{part-N.npz}. A part has \samp{values}, as in \samp{Simulation}, and \samp{about}: JSON with the settings, the
replicates' numbers from 0 and the packages' versions. Nothing is pickled. A part that fails its
checksum is run again, with a warning.}
\references{Yoneoka, Omae, Henmi and Eguchi (2023). Area under the curve-optimized synthesis of prediction
models from a meta-analytical perspective. Research Synthesis Methods.

Martin, Mamas, Peek, Buchan and Sperrin (2017). Clinical prediction in defined populations: a
simulation study investigating when and how to aggregate existing models. BMC Medical Research
Methodology.}
\seealso{\link{pybridge-package}, for formulas, fits, results and conditions.}
