"""`compare`: which way of using published models and local outcomes works best here."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, get_args

import pandas as pd

from pybridge.bridge.backend import resolve_backend
from pybridge.comparison.as_validated import published_measures
from pybridge.comparison.plan import Plan
from pybridge.comparison.result import Comparison
from pybridge.core.errors import (
    EstimationError,
    InputError,
)
from pybridge.core.method import public_method
from pybridge.core.options import job_count, one_of, resolve_seed, whole_number
from pybridge.core.types import Backend, Level, Variable
from pybridge.fitting.complete_rows import with_complete_rows
from pybridge.fitting.strategies import BASELINE, BY_NAME, STRATEGIES, Rule, Strategy, StrategyName
from pybridge.model.cohort_checks.declarations import (
    Accept,
    Levels,
    MissingCodes,
)
from pybridge.model.compound import only_horizon
from pybridge.model.model import Model
from pybridge.model.model_set import Models, align, as_models
from pybridge.sample.cohort import CohortData, Missing, describes_study, read_cohort
from pybridge.sample.folds import MAX_FOLDS
from pybridge.sample.follow_up import Competing
from pybridge.sample.reader import read_samples
from pybridge.sample.samples import Samples
from pybridge.synthesis.prior import synthesis_prior

MAX_MODELS = 100


@public_method
@describes_study
def compare(
    models: Models,
    data: CohortData,
    outcome: Variable,
    *,
    strategies: Sequence[StrategyName] | None = None,
    rule: Rule = "log_loss",
    folds: int | None = None,
    repeats: int | None = None,
    seed: int | None = 0,
    event: Level | None = None,
    n_jobs: int = -1,
    progress: bool | None = None,
    missing: Missing = "impute",
    imputations: int = 20,
    cluster: Variable | None = None,
    patient: Variable | None = None,
    weights: Variable | None = None,
    time: Variable | None = None,
    horizon: float | None = None,
    competing: Competing | None = None,
    entry: Variable | None = None,
    missing_codes: MissingCodes | None = None,
    levels: Levels | None = None,
    accept: Accept = False,
    backend: Backend | None = None,
) -> Comparison:
    """Cross-validate every strategy, recommend one, and refit it on all rows.

    Parameters
    ----------
    models : list or dict of Model
        The published models.
    data : DataFrame or dict
        The local patients, one to a row.
    outcome : str or array_like
        The column of the yes/no outcome (with `time`, of the status), or its value in each row.
    strategies : list of str, optional
        Any of "published", "intercept" (or "baseline"), "recalibrate" and "refit", each for every
        model; "synthesis", "pooled", "stacked", "pca" and "pls"; and, on the union of the models'
        terms, "full", "aic", "ridge", "lasso", "elastic_net" and "redevelop_pls". The default is
        all of them.
    rule : {"log_loss", "martin"}
        "log_loss" starts from "pooled", leaves it only for a clearly lower log loss, and breaks
        ties towards the strategy that estimates least. "martin" is the rule of Martin et al.:
        calibration first, then the AUC.
    folds : int, optional
        The number of folds: by default 10, and 5 or 3 in large cohorts. All tuning and imputation
        is done inside them. With `cluster`, each centre is left out once instead.
    repeats : int, optional
        How often the folds are drawn; at least twice. By default 5, and fewer in large cohorts.
    seed : int or None
        The seed of folds and imputations. None draws a fresh one, which the result records.
    n_jobs : int
        The number of processes, or -1 for all cores. The answer does not depend on it.
    progress : bool, optional
        Whether to show a progress bar. By default it appears in a terminal or a notebook.
    event : str or number, optional
        The value that marks the event, unless the outcome is 0/1, TRUE/FALSE or yes/no.
    backend : {"python", "r"}, optional
        Where to compute. The default is that of `use_backend`, else Python.

    Returns
    -------
    Comparison
        The performance of each strategy, the `recommendation` and its `model`.

    Notes
    -----
    Folds are stratified. The defaults are 5 repeats of 10 folds up to 5,000 rows, then 2 of 5, and
    one of 3 beyond 50,000 rows with 1,000 of each class. There are fewer folds if some would have
    under two of either class.

    The log loss and the Brier score are means over the held-out patients, with the standard error
    of a mean, and differences are paired. Calibration is that of `validate`, on all held-out
    predictions of a repeat. The AUC is the mean over the K folds, with DeLong's covariance summed
    and divided by K²: pooling the folds would rank their intercepts, which run against the held-out
    outcomes. A published model needs no folds, and has the figures of `validate`.

    At a horizon, the log loss and the AUC weight patients by the inverse of their chance of being
    seen, which is taken as known. With delayed entry these weights serve all the measures, and
    calibration is on the scale of log odds.

    An estimate is the mean over the repeats. They reuse the same patients, so its variance is V +
    B(K + 1)/2, where V is the mean variance of one repeat and B the variance between repeats. The
    second term is ours, and approximate: V takes each fold's model as given, although every patient
    also trains the models that score the others.

    References
    ----------
    Martin GP, Mamas MA, Peek N, Buchan I, Sperrin M (2017). Clinical prediction in defined
    populations: a simulation study investigating when and how to aggregate existing models.

    Examples
    --------
    >>> import numpy as np
    >>> import pybridge as pb
    >>> rng = np.random.default_rng(1)
    >>> age, bmi = rng.normal(size=(2, 1000))
    >>> died = rng.random(1000) < 1 / (1 + np.exp(1 - age + bmi))
    >>> models = [pb.Model({"age": 1.0, "bmi": 1.0}, -1.0)]
    >>> data = {"age": age, "bmi": bmi, "died": died}
    >>> pb.compare(models, data, "died", strategies=["published", "ridge"]).recommendation
    'ridge'
    """
    backend, seed = resolve_backend(backend), resolve_seed(seed)
    published = as_models(models)
    if time is not None and horizon is None:
        horizon = only_horizon(published)
    cohort = read_cohort(
        data, missing_codes, levels, accept, missing=missing, imputations=imputations, seed=seed,
        cluster=cluster, patient=patient, weights=weights, time=time, horizon=horizon,
        competing=competing, entry=entry,
    )  # fmt: skip
    frame = cohort.frame
    one_of("rule", rule, get_args(Rule))
    folds = None if folds is None else whole_number("folds", folds, 3, MAX_FOLDS)
    repeats = None if repeats is None else whole_number("repeats", repeats, 2, 1000)
    job_count(n_jobs)
    chosen = _strategies(strategies, cohort.is_timed)
    if cohort.is_timed and horizon is None:
        raise InputError("Survival models are compared at one time. Give horizon= (--horizon).")
    family = "binomial" if time is None else "cox" if competing is None else "fine_gray"
    notes: list[str] = []
    if len(published) > MAX_MODELS:
        raise InputError(f"There are {len(published):,} models; compare's limit is {MAX_MODELS}.")
    aligned = align(published, frame, cohort.is_timed)
    samples = read_samples(
        cohort, outcome, event=event, design=aligned.design, published=published,
        rewritten=aligned.models, backend=backend,
    )  # fmt: skip

    # The synthesis sees no outcome, so it is made once, and the folds fit only its intercept.
    # Lining up may move a constant into a survival model's baseline.
    scored = list(aligned.models if cohort.is_timed else published)
    prior: dict[str, Any] = {}
    if STRATEGIES["synthesis"] in chosen or STRATEGIES["pooled"] in chosen:
        try:
            synthesis, prior = synthesis_prior(aligned, frame, backend, missing, cohort.supplied)
            scored.append(synthesis)
        except (InputError, EstimationError) as error:
            notes.append(f"The synthesis failed. From synthesize: {error}")
    entries: dict[str, tuple[Strategy, int]] = {}
    for strategy in chosen:
        if strategy.is_per_model:
            entries |= {
                f"{strategy.name}: {m.name}": (strategy, k)
                for k, m in enumerate(published)
                if not (m.points and strategy.inputs == "offset")  # A point is not 1 log odds.
            }
        elif strategy.name == "synthesis":
            entries[strategy.name] = strategy, len(published) if scored[len(published) :] else -1
        else:
            entries[strategy.name] = strategy, -1 if strategy.name == "pooled" and not prior else 0
    if not entries:
        raise InputError("A points score needs a slope too. Add the strategy 'recalibrate'.")

    def validated(models: list[Model], rows: Samples) -> dict[str, pd.DataFrame]:
        alone = replace(cohort, missing="complete") if rows.filling is None else cohort
        return published_measures(models, alone, outcome, event, backend)

    plan = Plan(
        aligned, scored, entries, folds, repeats, seed, n_jobs, progress, backend, notes,
        family, None if horizon is None else float(horizon), rule, prior, validated,
    )  # fmt: skip
    return with_complete_rows(plan.run(samples), samples, plan.run)


def _strategies(names: Sequence[str] | None, is_timed: bool) -> list[Strategy]:
    """The strategies to run, in their usual order."""
    if names is None:
        return list((STRATEGIES | ({"intercept": BASELINE} if is_timed else {})).values())
    given = [names] if isinstance(names, str) else list(names)
    asked = {one_of("Each of strategies", name, BY_NAME) for name in given or [""]}
    return [strategy for name, strategy in BY_NAME.items() if name in asked]
