"""`simulate`: check the design, run it, and present it."""

import os
from collections.abc import Sequence
from dataclasses import fields, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from pybridge.bridge.backend import resolve_backend
from pybridge.core.errors import InputError, listing
from pybridge.core.files import PathLike
from pybridge.core.method import public_method
from pybridge.core.options import job_count, one_of, resolve_seed, whole_number
from pybridge.core.types import Backend
from pybridge.simulation.aggregation_result import AggregationSimulation
from pybridge.simulation.aggregation_study import PAPER_METHODS, AggregationStudy
from pybridge.simulation.checkpoint import saved_methods
from pybridge.simulation.runner import run
from pybridge.simulation.study import Study
from pybridge.simulation.synthesis_result import SynthesisSimulation
from pybridge.simulation.synthesis_study import SynthesisStudy
from pybridge.simulation.workers import on_cluster, on_cores
from pybridge.synthesis.kernel import Delta

if TYPE_CHECKING:
    from distributed import Client

STUDIES: dict[str, type[Study]] = {"synthesis": SynthesisStudy, "aggregation": AggregationStudy}
MAX_REPLICATES = 1_000_000
MAX_FITS = 20_000_000


@public_method
def simulate(
    study: Literal["synthesis", "aggregation"],
    replicates: int = 1000,
    seed: int | None = 0,
    n_jobs: int = 1,
    *,
    checkpoint: PathLike | None = None,
    scheduler: str | None = None,
    client: "Client | None" = None,
    progress: bool | None = None,
    backend: Backend | None = None,
    methods: str | Sequence[str] | None = None,
    scenario: str | Sequence[str] | None = None,
    correlation: float | Sequence[float] | None = None,
    preset: Literal["paper", "script"] | None = None,
    delta: Delta | None = None,
    n_train: int | Sequence[int] | None = None,
    sigma: float | Sequence[float] | None = None,
    event_rate: float | Sequence[float] | None = None,
    n_validate: int | None = None,
    n_models: int | None = None,
    n_existing: int | None = None,
    n_clusters: int | None = None,
    cluster_size: int | None = None,
    rho: float | None = None,
    binary_share: float | None = None,
    prevalence: tuple[float, float] | None = None,
    binary_effect: tuple[float, float] | None = None,
    continuous_effect: tuple[float, float] | None = None,
    inclusion: float | None = None,
    intercept_sd: float | None = None,
    n_components: int | Literal["aic", "cv"] | None = None,
    folds: int | None = None,
) -> SynthesisSimulation | AggregationSimulation:
    """Rerun a published simulation study, with the paper's design or your own.

    A setting that is left out keeps its default, and one of the other study is refused.
    docs/simulation.md says which defaults are the paper's.

    Parameters
    ----------
    study : {"synthesis", "aggregation"}
        The study of Yoneoka et al., whose grid is `scenario` × `correlation`, or that of Martin et
        al., whose grid is `n_train` × `sigma` × `event_rate`.
    replicates : int
        How many times each cell of the grid is run.
    seed : int or None
        The seed of all random draws, or None for a fresh one.
    n_jobs : int
        How many cores to use; −1 for all. The result does not depend on it.
    checkpoint : path, optional
        A folder in which replicates are saved as they finish. The same call resumes the run.
    scheduler : str, optional
        The address of a dask cluster to run on.
    client : distributed.Client, optional
        An open client of a dask cluster to run on.
    progress : bool, optional
        Whether to show progress. By default, it is shown for long runs.
    backend : {"python", "r"}, optional
        Where to compute. By default, as set by `use_backend` or PYBRIDGE_BACKEND, else Python.
    methods : str or list of str, optional
        The methods to run; by default all. "synthesis" has "pooled", "auc", "mean", "best" and
        "study". "aggregation" has "stacked", "pca", "pls", "aic", "ridge" and "pooled".
    scenario : str or list of str, optional
        Synthesis: any of "S1" to "S6". By default all.
    correlation : float or list of float, optional
        Synthesis: between the blocks of variables. By default −0.3, −0.1, 0.1, 0.3 and 0.6.
    preset : {"paper", "script"}, optional
        Synthesis: variable j has the variance j ("paper", the default) or the SD j ("script").
    delta : {"fixed", "random", "mean"}, optional
        Synthesis: how "auc" pools the class means, as in `synthesize`. By default "fixed".
    n_train : int or list of int, optional
        Aggregation: the local patients to fit on. By default six sizes from 150 to 10,000.
    sigma : float or list of float, optional
        Aggregation: the SD of an effect between populations. By default seven from 0 to 1.
    event_rate : float or list of float, optional
        Aggregation: the share of events. By default 0.2 and 0.5.
    n_validate : int, optional
        Aggregation: the local patients to validate on (5,000).
    n_models : int, optional
        Aggregation: the number of existing models (5).
    n_existing : int, optional
        Aggregation: the patients behind each existing model (5,000).
    n_clusters : int, optional
        Aggregation: the number of clusters of predictors (10).
    cluster_size : int, optional
        Aggregation: the predictors in each cluster (5).
    rho : float, optional
        Aggregation: the correlation of neighbours in a cluster (0.75).
    binary_share : float, optional
        Aggregation: the chance that a cluster is binary (0.5).
    prevalence : pair of float, optional
        Aggregation: the range of a binary cluster's prevalence (0.1 to 0.5).
    binary_effect : pair of float, optional
        Aggregation: the range of a binary cluster's mean log odds ratio (0.8 to 1.6).
    continuous_effect : pair of float, optional
        Aggregation: the same for a continuous cluster (0.08 to 0.1).
    inclusion : float, optional
        Aggregation: the chance that an existing model takes a predictor from a cluster (0.5).
    intercept_sd : float, optional
        Aggregation: the SD of the populations' intercepts (0.25).
    n_components : int or {"aic", "cv"}, optional
        Aggregation: the components of PCA and PLS, or how to choose their number ("aic").
    folds : int, optional
        Aggregation: the folds of cross-validation (10).

    Returns
    -------
    SynthesisSimulation or AggregationSimulation
        Every replicate, and the means by cell and method.

    Notes
    -----
    In the aggregation study, a continuous cluster has x₁ ~ N(0, 1) and xₖ = ρxₖ₋₁ + √(1 − ρ²)ε. In
    a binary one, x₁ has the cluster's prevalence, and xₖ copies xₖ₋₁ with probability ρ and is
    otherwise drawn afresh. Both have the correlation ρᵈ at distance d. A population's true risk q
    has logit q = α₀ + Σαx₁ over the clusters, where each α is normal about the cluster's mean
    effect, with SD σ. α₀ gives a mean risk of `event_rate` in 5,000 further patients, and then gets
    its random shift. An existing model takes at least one predictor. AIC and ridge start from the
    predictors that any existing model has, and "pooled" is told the models' standard errors and
    sizes.

    `mse_risk` is the mean squared error of the risks in the validation set, and `mse_coef` that of
    all predictors' coefficients, with 0 for any that a model lacks. The other measures are those of
    `validate`, and all are kept to eight decimals, as the last bits of compiled sums vary between
    processes. A Monte Carlo standard error over R replicates is SD/√R.

    A checkpoint holds `settings.json` (format `pybridge-simulation`, version 1) and files
    `part-N.npz`. A part has `values`, as in `Simulation`, and `about`: JSON with the settings, the
    replicates' numbers from 0 and the packages' versions. Nothing is pickled. A part that fails its
    checksum is run again, with a warning.

    References
    ----------
    Yoneoka, Omae, Henmi and Eguchi (2023). Area under the curve-optimized synthesis of prediction
    models from a meta-analytical perspective. Research Synthesis Methods.

    Martin, Mamas, Peek, Buchan and Sperrin (2017). Clinical prediction in defined populations: a
    simulation study investigating when and how to aggregate existing models. BMC Medical Research
    Methodology.

    Examples
    --------
    >>> result = simulate("synthesis", 20, scenario="S1", correlation=0.6, methods=["auc", "mean"])
    >>> result.tidy()[["method", "replicates", "failed"]]
      method  replicates  failed
    0    auc          20       0
    1   mean          20       0
    """
    planned = plan(
        study,
        methods=methods,
        scenario=scenario,
        correlation=correlation,
        preset=preset,
        delta=delta,
        n_train=n_train,
        sigma=sigma,
        event_rate=event_rate,
        n_validate=n_validate,
        n_models=n_models,
        n_existing=n_existing,
        n_clusters=n_clusters,
        cluster_size=cluster_size,
        rho=rho,
        binary_share=binary_share,
        prevalence=prevalence,
        binary_effect=binary_effect,
        continuous_effect=continuous_effect,
        inclusion=inclusion,
        intercept_sd=intercept_sd,
        n_components=n_components,
        folds=folds,
    )
    replicates = whole_number("replicates", replicates, most=MAX_REPLICATES)
    if (fits := replicates * len(planned.rows())) > MAX_FITS:
        raise InputError(
            f"That is {fits:,} fits, and the limit is {MAX_FITS:,}. Split the grid over several "
            "runs with the same seed: a cell's results do not depend on the other cells."
        )
    if checkpoint is not None and not (isinstance(checkpoint, str | os.PathLike) and checkpoint):
        raise InputError(f"checkpoint must name a folder, not {checkpoint!r}.")
    # A run that was begun with only the paper's methods as the default goes on with those.
    if (
        checkpoint
        and methods is None
        and saved_methods(checkpoint) == PAPER_METHODS
        and study == "aggregation"
    ):
        planned = replace(planned, methods=PAPER_METHODS)  # type: ignore[call-arg]
    seed, backend = resolve_seed(seed), resolve_backend(backend)
    workers = _workers(n_jobs, scheduler, client)
    values, provenance = run(planned, replicates, seed, backend, workers, checkpoint, progress)
    result: Any = SynthesisSimulation if study == "synthesis" else AggregationSimulation
    return result(provenance=provenance, seed=seed, study=planned, values=values)


def plan(study: str, /, **design: Any) -> Study:
    """The checked design; settings that are None keep their defaults."""
    kind = STUDIES[one_of("study", study, STUDIES)]
    given = {name: value for name, value in design.items() if value is not None}
    known = [field.name for field in fields(kind)]
    if unknown := [name for name in given if name not in known]:
        raise InputError(
            f"The {study} study has no setting {listing(unknown)}. It has {listing(known, 30)}."
        )
    return kind(**given)


def _workers(n_jobs: int, scheduler: str | None, client: Any) -> Any:
    job_count(n_jobs)
    if scheduler is None and client is None:
        return partial(on_cores, n_jobs=n_jobs)
    if (scheduler is not None) + (client is not None) + (n_jobs != 1) > 1:
        raise InputError("Give only one of n_jobs, scheduler and client.")
    return partial(on_cluster, scheduler=scheduler if client is None else client)
