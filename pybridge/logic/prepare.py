"""Checking a logic regression's data and arguments, and turning them into arrays."""

import math
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from numbers import Real
from typing import Any, get_args

import numpy as np
import pandas as pd

from pybridge.bridge.twin import Output, Twin
from pybridge.core import tables as data
from pybridge.core.disclosure import is_small
from pybridge.core.errors import EstimationError, InputError, listing
from pybridge.core.options import job_count, one_of, resolve_seed, whole_number
from pybridge.core.rows import Rows
from pybridge.core.types import Backend
from pybridge.logic.coding import Coding
from pybridge.logic.logicreg import check_backend
from pybridge.logic.predictors import as_table, describe, has_names, learn_predictors
from pybridge.logic.problem import FAMILIES, Arrays, Operators, Settings
from pybridge.logic.tree import MAX_LEAVES, Tree
from pybridge.model.cohort_checks.check import check_cohort
from pybridge.model.cohort_checks.declarations import (
    Accept,
    Levels,
    MissingCodes,
    declare,
)
from pybridge.model.design import Design
from pybridge.model.terms.binding import Table
from pybridge.sample.giveaways import refuse_giveaways
from pybridge.sample.identifiers import is_identifier
from pybridge.sample.in_r import term_columns
from pybridge.sample.outcome import read_outcome, require_both_classes
from pybridge.sample.sample import Keep, make_sample, read_weights

MAX_TREES = 32


@dataclass(frozen=True)
class Columns:
    """What the arrays' columns are called. Without `are_named`, the names are x1, x2, …"""

    outcome: str
    codings: tuple[Coding, ...]
    covariates: Design
    are_named: bool
    n_given: int

    @cached_property
    def predictors(self) -> tuple[str, ...]:
        return tuple(name for coding in self.codings for name in coding.predictors)

    @cached_property
    def sources(self) -> tuple[Coding, ...]:
        """For each predictor, the coding of its column."""
        return tuple(coding for coding in self.codings for _ in coding.predictors)


@dataclass(frozen=True)
class Prepared:
    sample: Arrays
    columns: Columns
    rows: Rows
    kept: Keep  # An index of the complete rows among those given.
    frame: pd.DataFrame
    notes: tuple[str, ...]
    settings: Settings
    n_jobs: int
    backend: Backend | None

    def search(self, twin: Twin, fewest_rows: int, **more: Any) -> Output:
        """Run one of the kernel's searches, whose smallest sample has `fewest_rows`."""
        check_backend(self.backend, self.sample, self.settings, fewest_rows)
        given = vars(self.sample) | asdict(self.settings) | {"n_jobs": job_count(self.n_jobs)}
        return twin(self.backend, **more, **given)


def _checked(given: Settings) -> Settings:
    family = one_of("family", given.family, FAMILIES)
    n_trees = whole_number("n_trees", given.n_trees, most=MAX_TREES)
    if family == "classification" and n_trees > 1:
        raise InputError(
            f"Classification has one tree, not n_trees={n_trees}. For several, use "
            "family='logistic'."
        )
    if not isinstance(given.penalty, Real) or not 0 <= float(given.penalty) < math.inf:
        raise InputError(f"penalty must be a number of at least 0, not {given.penalty!r}.")

    def optional(name: str, maximum: int) -> int | None:
        value = getattr(given, name)
        return None if value is None else whole_number(name, value, most=maximum)

    return Settings(
        family=family,
        n_trees=n_trees,
        max_leaves=whole_number("max_leaves", given.max_leaves, most=MAX_LEAVES),
        penalty=float(given.penalty),
        operators=one_of("operators", given.operators, get_args(Operators)),
        min_mass=whole_number("min_mass", given.min_mass, least=0),
        iterations=optional("iterations", 10**12),
        restarts=optional("restarts", 100_000),
        temperature=None if given.temperature is None else _temperature(given.temperature),
        seed=resolve_seed(given.seed),
    )


def _temperature(given: Any) -> tuple[float, float]:
    match list(given) if np.iterable(given) else given:
        case [Real() as hot, Real() as cold] if 0 < float(cold) <= float(hot) < math.inf:
            return float(hot), float(cold)
    raise InputError(
        f"temperature must be (start, end) with start ≥ end > 0, not {given!r}. They are in score "
        "units: LogicReg's start=-1, end=-4 is (0.1, 0.0001)."
    )


def prepare(
    X: Any,
    y: Any,
    weights: Any,
    covariates: Any,
    event: Any,
    missing_codes: MissingCodes | None,
    levels: Levels | None,
    accept: Accept,
    n_jobs: int,
    backend: Backend | None,
    **others: Any,
) -> Prepared:
    """Check all the arguments of one of the public functions, but for those that it alone has.

    Columns of X that `y`, `weights` or `covariates` name are not predictors.
    """
    settings = _checked(Settings(*(others[field.name] for field in fields(Settings))))
    frame = declare(as_table(X, "X", "x"), missing_codes, levels, accept)
    is_cohort = isinstance(y, str) or (isinstance(y, pd.Series) and _is_column(y, frame))
    outcome = data.name_of(y, "y")
    named = [data.column(frame, given).name for given in (y, weights) if isinstance(given, str)]
    y, weights = (data.column(frame, v) if isinstance(v, str) else v for v in (y, weights))
    covariates = [covariates] if isinstance(covariates, str) else covariates
    if covariates is None:
        source, design = frame, Design(())
    elif isinstance(covariates, list | tuple) and all(isinstance(c, str) for c in covariates):
        source, design = frame, Design.from_predictors(frame, covariates)
        adjusted, covariates = design.variables(frame), None
        if isinstance(y, pd.Series) and y.name in adjusted:
            raise InputError(f"{outcome!r} is the outcome and cannot be a covariate too.")
        named += adjusted
    else:
        source = as_table(covariates, "covariates", "z")
        design = Design.from_predictors(source, list(source.columns))
    if y is None:
        raise InputError("y must be the outcome's values or its column's name, not None.")
    apart = None if covariates is None else row_labels(covariates, len(source))
    inputs = {"X": row_labels(X, len(frame)), "covariates": apart, "y": y, "weights": weights}
    y, weights = data.vectors(inputs)[2:]
    # A column of X that was also passed by value would otherwise predict itself.
    named += [v.name for v in (y, weights) if isinstance(v, pd.Series) and _is_column(v, frame)]
    predictors = [name for name in frame.columns.tolist() if name not in named]
    # A table that holds the outcome is a whole cohort, and not a chosen set of predictors.
    identifiers = [c for c in predictors if is_cohort and is_identifier(c, frame[c])]
    predictors = [name for name in predictors if name not in identifiers]
    if not predictors:
        raise InputError("X has no predictors. Give at least one yes/no column.")

    if settings.family == "linear" and event is not None:
        raise InputError("event= is for a yes/no outcome, which family='linear' does not have.")
    y = read_outcome(y, outcome, event, "numeric" if settings.family == "linear" else "binary")
    weights = np.ones(len(frame)) if weights is None else read_weights(weights)[1]
    table = check_cohort(source, design=design) if source is frame else Table(source)
    terms = term_columns(design, table, backend)
    codings, coded = learn_predictors(frame, predictors)
    if is_cohort and others.get("expressions") is None and settings.family != "linear":
        refuse_giveaways(frame, predictors, y.values)
    # Rows of zero weight stay in, because LogicReg counts them in min_mass and the linear score.
    used = make_sample(terms.items(), y, required=[("weights", weights), *coded.missing.items()])
    sample = Arrays(coded.x[used.keep].view(bool), used.y, weights[used.keep], used.x)
    columns = Columns(outcome, tuple(codings), design, has_names(X), frame.shape[1])
    require_estimable(sample, columns, settings)
    if sample.basis().shape[1] <= len(terms):
        raise EstimationError(
            f"One of the covariates {listing(terms)} is constant, or a combination of the others. "
            "Leave it out."
        )
    notes = [f"Left out as identifiers: {listing(identifiers)}."] if identifiers else []
    notes += describe(codings, coded, used.keep)
    return Prepared(
        sample, columns, used.rows, used.keep, frame, tuple(notes), settings, n_jobs, backend
    )


def names_rare_level(tree: Tree, problem: Prepared) -> bool:
    """Whether writing the tree would name a level of a category that only a few patients have."""
    levels = [j for j in tree.columns if problem.columns.sources[j].kind == "category"]
    return bool(is_small(problem.sample.x[:, levels].sum(axis=0)).any())


def row_labels(given: Any, n_rows: int) -> Any:
    """A stand-in for `vectors`, which compares the indexes of pandas inputs only."""
    return given if isinstance(given, pd.DataFrame | pd.Series) else np.empty(n_rows, bool)


def _is_column(values: pd.Series, frame: pd.DataFrame) -> bool:
    return values.name in frame.columns and frame[str(values.name)].equals(values)


def require_estimable(sample: Arrays, columns: Columns, settings: Settings) -> None:
    outcome, terms = columns.outcome, columns.covariates.terms
    counted, n = sample.y[sample.weights > 0], len(sample.y)
    if not len(counted):
        raise InputError("All weights are zero. Give some rows a positive weight.")
    if settings.family != "linear":
        require_both_classes(counted, outcome)
    elif counted.min() == counted.max():
        raise EstimationError(
            f"The outcome {outcome!r} is the same in every row. Check its column."
        )
    elif n < (needed := 2 + len(terms) + settings.n_trees):
        raise EstimationError(f"This linear model needs {needed} rows, but only {n} are usable.")
    if terms and settings.family == "classification":
        raise InputError("Classification cannot adjust for covariates. Use family='logistic'.")
    if 2 * settings.min_mass > n:
        raise InputError(
            f"No tree can be true in min_mass={settings.min_mass} of {n} rows and false in as "
            "many. Lower min_mass."
        )
