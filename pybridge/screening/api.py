"""Screening covariates by cross-validated learners, then grouping along those that matter."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from pybridge.bridge.backend import resolve_backend
from pybridge.bridge.twin import Twin
from pybridge.core.errors import EstimationError, InputError, listing
from pybridge.core.method import public_method
from pybridge.core.numbers import numbers
from pybridge.core.options import job_count, one_of, resolve_seed, whole_number
from pybridge.core.tables import column, name_of, per_row
from pybridge.core.types import Backend, Data, Floats, Integers, Level, Variable
from pybridge.isotonic_groups.api import MaxGroups, check_max_groups, isotonic
from pybridge.isotonic_groups.families import Distribution, read_family_and_outcome
from pybridge.isotonic_groups.magnitudes import MAX_MAGNITUDE
from pybridge.isotonic_groups.observations import read_observations
from pybridge.model.cohort_checks.check import check_columns
from pybridge.model.cohort_checks.declarations import (
    Accept,
    Levels,
    MissingCodes,
    declare,
    describes_declarations,
)
from pybridge.sample.folds import draw_folds, labelled_folds
from pybridge.sample.giveaways import refuse_giveaways
from pybridge.sample.outcome import Outcome, read_outcome
from pybridge.sample.patients import repeated_patients
from pybridge.sample.sample import make_sample
from pybridge.screening.assessment import Target
from pybridge.screening.covariates import (
    Covariates,
    read_covariates,
    refuse_transforms,
    well_scaled,
)
from pybridge.screening.kernel import screen_models
from pybridge.screening.result import Screening
from pybridge.screening.shuffles import draw_shuffles

MIN_ROWS = 20
LEARNERS = ("elastic net", "random forest", "gradient boosting")
R_ENGINE = "glmnet, ranger and gbm"
_SCREEN = Twin(
    screen_models,
    "screen_models",
    ("glmnet", "ranger", "gbm", "nnls"),
    ("numpy", "scikit-learn", "lightgbm"),
)


@public_method
@describes_declarations
def screen(
    data: Data,
    outcome: Variable,
    covariates: Sequence[str] | None = None,
    *,
    family: Distribution | None = None,
    event: Level | None = None,
    exposure: Variable | None = None,
    monotone: Mapping[str, int] | None = None,
    top: int = 3,
    max_groups: MaxGroups = 4,
    min_size: int | None = None,
    folds: int | Variable = 5,
    engine: Literal["sklearn", "h2o"] = "sklearn",
    max_models: int = 10,
    seed: int | None = 0,
    n_jobs: int = 1,
    missing_codes: MissingCodes | None = None,
    levels: Levels | None = None,
    accept: Accept = False,
    backend: Backend | None = None,
) -> Screening:
    """Rank covariates by what they add to held-out predictions, and group along the top ones.

    An elastic net, a random forest and gradient boosting are cross-validated and stacked. A
    covariate's importance is the rise in the stack's deviance when it is permuted, together with
    any covariates that are strongly correlated with it.

    Parameters
    ----------
    data : table
        A pandas or Polars table, or a dict of columns. Covariates may have missing values.
    outcome : str or array-like
        The name of the outcome's column, or its values.
    covariates : sequence of str, optional
        The columns to screen. By default, all others except identifiers, dates and constants;
        one that gives the outcome away is then refused.
    family : {"normal", "binomial", "poisson"}, optional
        The distribution of the outcome. By default "binomial" for two values, and otherwise as in
        `isotonic`.
    event : str, number or bool, optional
        The value of a binary outcome that marks the event, unless it is 0/1, TRUE/FALSE or yes/no.
    exposure : str or array-like, optional
        The time at risk of each count: a column's name, or its values.
    monotone : dict of str to int, optional
        1 (rising) or -1 (falling) by covariate. It constrains boosting and the covariate's groups.
    top : int, default 3
        How many of the important covariates to cut into isotonic groups.
    max_groups : int, "cv" or None, default 4
        The maximum number of groups for each, "cv" to cross-validate it, or None for no limit.
    min_size : int, optional
        The minimum number of rows in a group. By default a twentieth of the rows, and at least 5.
    folds : int, str or array-like, default 5
        The number of folds, or a label for each row, or the name of a column of labels.
    engine : {"sklearn", "h2o"}, default "sklearn"
        What fits the learners: scikit-learn and LightGBM, or H2O AutoML, which needs the h2o
        package and Java.
    max_models : int, default 10
        The number of models that H2O AutoML fits.
    seed : int or None, default 0
        The seed of the folds, learners and permutations. None draws one, which the result records.
    n_jobs : int, default 1
        The number of threads, or -1 for all cores.
    backend : {"python", "r"}, optional
        Where to compute. By default, the backend that `use_backend` or PYBRIDGE_BACKEND sets, or
        else Python. R stacks glmnet, ranger and gbm.

    Returns
    -------
    Screening
        The leaderboard, the importance of each covariate, and the groups of the top ones.

    Notes
    -----
    - The elastic net is half lasso and half ridge, on glmnet's scale. Of 15 penalties down to 1% of
      the largest, it takes the one with the least corrected AIC.
    - Every tree is grown on 51% of the rows (at most about 2,000), with leaves of 5 rows or more,
      or 10 for events and counts. Each ensemble draws on at most 100,000 rows.
    - The forest has 50 regression trees of depth 6 at most, with half of the columns per split.
    - Boosting takes steps of 0.1 with trees of 4 leaves. The number of trees, up to 300, is the
      best for a fifth of the training patients when the others are fitted; then all are fitted.
    - LightGBM cuts a covariate at up to 30 places in the forest, and 254 in boosting.
    - The stack has weights ≥ 0 that add up to 1, over the learners and the plain mean, by least
      squares on the other folds' held-out predictions (Breiman 1996).

    With dᵢ the rise in row i's deviance under a shuffle and D₀ the plain mean's held-out deviance,
    the importance is Σdᵢ/D₀; `own` is conditional, after Strobl et al. (2008). Its standard error
    treats patients as independent. With z their ratio and C clusters, p = 2C·Φ(−z). The AUC counts
    pairs within folds. The groups' intervals share their 5% error among all the covariates
    screened.

    References
    ----------
    Breiman L (2001). Random forests. Machine Learning 45:5-32.

    Examples
    --------
    >>> import numpy as np
    >>> a, b, noise = np.random.default_rng(0).normal(size=(3, 200))
    >>> screen({"a": a, "b": b, "y": 2 * a + noise}, "y").important
    ['a']
    """
    on_r, seed = resolve_backend(backend) == "r", resolve_seed(seed)
    if one_of("engine", engine, ("sklearn", "h2o")) == "h2o" and on_r:
        raise InputError(f"The R backend fits {R_ENGINE}. For engine='h2o', use Python's.")
    whole_number("top", top, least=0)
    check_max_groups(max_groups)
    job_count(n_jobs)
    frame = declare(data, missing_codes, levels, accept)
    roles: dict[str, Any] = {"outcome": outcome, "exposure": exposure, "folds": folds}
    given = {
        role: per_row(frame, value, role)
        for role, value in roles.items()
        if isinstance(value, str) or np.ndim(value)
    }
    if "outcome" not in given:
        raise InputError(f"outcome must be a column's name or a value per row, not {outcome!r}.")
    name = name_of(given["outcome"], "outcome")
    if family is None and exposure is None and pd.Series(given["outcome"]).nunique() == 2:
        family = "binomial"
    family, read = read_family_and_outcome(family, given["outcome"], name, event, given)
    every_exposure = _exposure(read, family, given.get("exposure"))
    sample = make_sample([], read, required=[(name_of(exposure, "exposure"), every_exposure)])
    if family == "binomial":
        sample.require_events()
    keep, y, at_risk = sample.keep, sample.y, every_exposure[sample.keep]
    if len(y) < MIN_ROWS:
        raise InputError(f"Screening needs {MIN_ROWS} rows with an outcome, not {len(y)}.")
    min_size = whole_number("min_size", max(5, len(y) // 20) if min_size is None else min_size)
    found = read_covariates(frame, covariates, [getattr(v, "name", None) for v in given.values()])
    measured = [column(frame, c).name for c, axis in found.axes.items() if axis.levels is None]
    if family != "binomial" and exposure is None and isinstance(outcome, str):
        measured.append(given["outcome"].name)
    check_columns(frame, measured)
    if covariates is None and family == "binomial":
        refuse_giveaways(frame, [column(frame, c).name for c in found.names], read.values)
    elif covariates is None:
        refuse_transforms(frame, found, read.values / every_exposure)
    found = replace(found, x=well_scaled(found.x[keep]))
    signs = _constraints(monotone or {}, frame, found)

    rng = np.random.default_rng(seed)
    identifier, unit = repeated_patients(frame, keep) or (None, np.arange(len(y)))
    if "folds" in given:
        fold = labelled_folds(np.asarray(given["folds"])[keep])[0]
    else:
        strata = None if family == "normal" or identifier else y > 0
        fold = draw_folds(int(unit.max()) + 1, roles["folds"], rng, strata)[unit]
    at_risk = np.ldexp(at_risk, 1 - np.frexp(at_risk.mean())[1])  # Trees ignore tiny rates.
    target = Target(y / at_risk, at_risk, family, fold, unit)
    _require_variation(target, name)
    shuffles = draw_shuffles(found.x, found.n_levels, rng)
    arguments = {"x": found.x, "n_levels": found.n_levels, "monotone": signs, "seed": seed}
    arguments |= {"target": vars(target), "shuffles": vars(shuffles), "n_jobs": n_jobs}
    if engine == "h2o":
        from pybridge.screening.h2o_engine import run_automl

        output = run_automl(arguments | {"max_models": whole_number("max_models", max_models)})
        learners = output["models"].tolist()
    else:
        output, learners = _SCREEN(backend, **arguments), list(LEARNERS)

    notes = [found.note]
    if identifier and "folds" not in given:
        notes.append(f"Rows with the same {identifier!r} were held out together.")
    result = Screening(
        provenance=output.provenance,
        rows=sample.rows,
        seed=seed,
        outcome=name,
        family=family,
        engine=R_ENGINE if on_r else engine,
        learners=learners,
        covariates=found.names,
        left_out=found.left_out,
        joint=shuffles.joint,
        own=shuffles.own,
        output=output,
        groups={},
    )
    groups = {}
    for covariate in [c for c in result.important if c in found.axes][:top]:
        j = found.names.index(covariate)
        # All input rows are passed, so that the fitted values line up with the data.
        groups[covariate] = isotonic(
            column(frame, covariate),
            pd.Series(read.values, frame.index, name=name),
            family,
            exposure=every_exposure if family == "poisson" else None,
            increasing=bool(signs[j] > 0) if signs[j] else "auto",
            order=found.axes[covariate].levels,
            min_size=min(min_size, int(np.count_nonzero(~np.isnan(found.x[:, j])))),
            max_groups=max_groups,
            level=1 - 0.05 / len(found.names),
            seed=seed,
            accept=True,
            backend=backend,
        )
    if unordered := [c for c in result.important if c not in found.axes]:
        notes.append(f"Categories without an order have no groups: {listing(unordered)}.")
    notes += [fit.shape.caution for fit in groups.values()]
    if groups:
        notes.append(
            "The groups' intervals hold together with 95% confidence, allowing for the choice of "
            "covariates and groups" + (", if the rows are independent." if identifier else ".")
        )
    return replace(result, groups=groups, notes=tuple(filter(None, notes)))


def _exposure(outcome: Outcome, family: Distribution, exposure: Any) -> Floats:
    """The exposure, which counts as missing where it is 0. The outcome must suit its family."""
    y = pd.Series(
        outcome.values,
        exposure.index if isinstance(exposure, pd.Series) else None,
        name=outcome.name,
    )
    if family == "binomial":
        if exposure is not None:
            raise InputError(f"exposure needs family='poisson', not {family!r}.")
        read_outcome(y, outcome.name)
    # This refuses now whatever the isotonic groups would refuse later.
    elif read_observations(np.zeros(len(y)), y, family, None, None, exposure=exposure).unit != 1:
        raise InputError(
            f"{outcome.name!r} reaches {y.abs().max():.3g}, but to be squared its size must lie "
            f"between {1 / MAX_MAGNITUDE:g} and {MAX_MAGNITUDE:g}. Change its unit."
        )
    at_risk = np.ones(len(y)) if exposure is None else numbers(exposure, "exposure")
    return np.where(at_risk > 0, at_risk, np.nan)


def _constraints(monotone: Mapping[str, int], frame: pd.DataFrame, found: Covariates) -> Integers:
    if not isinstance(monotone, Mapping):
        raise InputError(f"monotone must be a dict such as {{'age': 1}}, not {monotone!r}.")
    signs = np.zeros(len(found.names), dtype=np.int64)
    for given, sign in monotone.items():
        name = str(column(frame, given).name)
        if name not in found.axes or isinstance(sign, bool) or sign not in (1, -1):
            raise InputError(
                f"monotone needs 1 or -1 for a screened covariate that has an order, not {sign!r} "
                f"for {name!r}."
            )
        signs[found.names.index(name)] = sign
    return signs


def _require_variation(target: Target, name: str) -> None:
    for k in range(target.fold.max() + 1):
        training = target.y[target.fold != k]
        rarer = min(np.count_nonzero(training), np.count_nonzero(training != 1))
        too_few = len(training) < MIN_ROWS // 2 or (target.family == "binomial" and rarer < 2)
        if too_few or not np.ptp(training):
            raise EstimationError(
                f"Without fold {k + 1}, too few rows or events are left to learn {name!r} from, or "
                "it does not vary. Use more folds, or add rows."
            )
