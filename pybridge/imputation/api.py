"""`impute`: choose the variables, and draw the imputations on either backend."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pybridge.bridge.twin import Twin
from pybridge.core.errors import InputError, listing
from pybridge.core.method import public_method
from pybridge.core.options import resolve_seed, whole_number
from pybridge.core.rows import Rows
from pybridge.core.tables import column, name_of, per_row, require_unique_columns
from pybridge.core.types import Backend, Data, Level, Variable
from pybridge.imputation.codes import is_measurement, refuse_codes
from pybridge.imputation.result import Imputation
from pybridge.model.cohort_checks.declarations import (
    Accept,
    Levels,
    MissingCodes,
    declare,
    describes_declarations,
)
from pybridge.model.terms.binding import Table
from pybridge.sample.cohort import MAX_IMPUTATIONS
from pybridge.sample.follow_up import Competing, check_follow_up, read_follow_up
from pybridge.sample.identifiers import is_identifier
from pybridge.sample.imputation.chains import chained_equations
from pybridge.sample.imputation.completed import IMPUTATION, ROW
from pybridge.sample.imputation.variables import (
    Column,
    ImputationModel,
    outcome_predictors,
    read_column,
)
from pybridge.sample.outcome import Outcome
from pybridge.sample.sample import NO_GROUP, read_groups

CHAINED_EQUATIONS = Twin(chained_equations, "chained_equations", ("mice",))
MAX_LEVELS = 50


@public_method
@describes_declarations
def impute(
    data: Data,
    m: int = 20,
    seed: int | None = 0,
    *,
    outcome: str | None = None,
    time: str | None = None,
    event: Level | None = None,
    competing: Competing | None = None,
    cluster: Variable | None = None,
    columns: Sequence[str] | None = None,
    iterations: int | None = None,
    missing_codes: MissingCodes | None = None,
    levels: Levels | None = None,
    accept: Accept = False,
    backend: Backend | None = None,
) -> Imputation:
    """Impute a table's missing values m times, by chained equations.

    Numbers are imputed by predictive mean matching, and yes/no variables and categories by
    logistic regressions. Each variable is predicted from all the others. The R backend is mice.

    Parameters
    ----------
    data : DataFrame or mapping of columns
        A row for each patient.
    m : int, default 20
        How many completed tables to make.
    seed : int or None, default 0
        The seed of the draws. None takes a fresh one, which the result records.
    outcome : str, optional
        A column that predicts the others, but is not imputed itself.
    time : str, optional
        The follow-up, if the outcome is the status at its end. The predictors are then each
        cause's indicator and its Nelson–Aalen cumulative hazard.
    event, competing : str, number or bool, optional
        With `time`, the status of the event unless it is 1, and that of any competing event.
    cluster : str or array-like, optional
        Each row's centre. Every regression has an intercept for each centre.
    columns : sequence of str, optional
        The columns to impute and to impute from. By default, all but identifiers, dates and
        categories with more than 50 levels.
    iterations : int, optional
        How many rounds each chain makes. By default 5, or 10 if a variable lacks more than 30% of
        its values, or 20 if more than 60%.
    backend : {"python", "r"}, optional
        Where to compute; by default, the backend in use.

    Returns
    -------
    Imputation
        `.datasets` has the completed tables. The result itself serves as the data of `validate`,
        `update`, `aggregate`, `redevelop` and `compare`.

    Notes
    -----
    - A number is drawn by predictive mean matching. The slopes come from the posterior of a linear
      regression, and the donor is one of the five nearest on each side in a bootstrap sample of the
      observed rows.
    - A yes/no variable is drawn from a logistic regression, with coefficients from the normal
      approximation to their posterior. A category has one for each level against all rarer ones.
      With under 20 rows of a class for each coefficient, the class's expected count is drawn apart
      from the slopes, whose noise would make a rare level commoner.
    - Each standardised slope has a normal prior with variance 2 (times the residual variance, for a
      number), which keeps the draws finite under collinearity and perfect prediction.
    - Centres' intercepts are shrunk towards their mean. A centre that lacks the variable takes that
      of a random other centre in each imputation.
    - Variables are visited from the least to the most incomplete, and the first round uses only
      those already filled. One incomplete variable needs one round.

    References
    ----------
    van Buuren S, Groothuis-Oudshoorn K (2011). mice: Multivariate imputation by chained equations
    in R. Journal of Statistical Software 45(3).

    Examples
    --------
    >>> data = {"age": [41, 52, 63, 58, 70, 47], "sbp": [118, 131, None, 140, 152, 125]}
    >>> [int(table["sbp"].isna().sum()) for table in impute(data, m=3).datasets]
    [0, 0, 0]
    """
    whole_number("m", m, most=MAX_IMPUTATIONS)
    if iterations is not None:
        whole_number("iterations", iterations, most=1000)
    seed, frame = resolve_seed(seed), declare(data, missing_codes, levels, accept)
    check_follow_up(time, None, competing, None)
    require_unique_columns(frame.columns, "The data")
    if not len(frame):
        raise InputError("The data have no rows.")
    if taken := [name for name in (IMPUTATION, ROW) if name in frame.columns]:
        raise InputError(
            f"The data have {listing(taken)}, so they seem to be imputed already. Give them to "
            "the analysis as they are, or rename those columns."
        )
    table, others, centres, roles = Table(frame), [], None, []
    if outcome is not None:
        if not isinstance(outcome, str):
            raise InputError("outcome must be the name of a column of the data.")
        roles.append(label := column(frame, outcome).name)
        if time is None:
            others = _predictors_from(read_column(table, label), outcome)
        else:
            roles.append((times := column(frame, time)).name)
            followed = read_follow_up(
                frame[label], outcome, times, event=event, competing=competing
            )
            others = outcome_predictors(followed)
    elif time is not None:
        raise InputError("time= needs the status too. Name it with outcome= (--outcome).")
    checked = roles[-1:]  # The time, or else the outcome. A status has been checked already.
    if cluster is not None:
        given = per_row(frame, cluster, "cluster")
        centres = read_groups(given, name_of(cluster, "centre"), NO_GROUP)
        roles.append(getattr(given, "name", None))
    variables, unused = _choose_variables(table, columns, roles)
    refuse_codes(table, [*variables, *checked])
    model = ImputationModel(table, np.arange(len(frame)), variables, others, centres)
    model.require_values("Leave out such a column, or list the others in columns= (--columns).")
    arguments = model.arguments(m, seed, iterations)
    output = CHAINED_EQUATIONS(backend, **arguments)
    imputed = model.account(m)
    notes = imputed.absences()
    if unused:
        notes.append(
            f"Neither used nor imputed, as identifiers, dates or categories with more than "
            f"{MAX_LEVELS} levels: {listing(unused)}. To use a centre, give it as cluster."
        )
    return Imputation(
        provenance=output.provenance,
        rows=Rows(len(frame), len(frame)),
        seed=seed,
        notes=tuple(notes),
        completed=model.completed(output["donors"], m),
        imputed=imputed,
        iterations=arguments["iterations"],
        _variables=variables,
    )


def _predictors_from(outcome: Column, name: str) -> list[Column]:
    if np.isnan(outcome.values).all():
        raise InputError(f"The outcome {name!r} has no values. Leave out outcome= (--outcome).")
    predictors = outcome_predictors(Outcome(name, outcome.values, "numeric"))
    return [replace(each, is_category=outcome.is_category) for each in predictors]


def _choose_variables(
    table: Table, columns: Sequence[str] | None, roles: list[Any]
) -> tuple[dict[Any, Column], list[Any]]:
    """The variables, and the columns that the default leaves out."""
    frame, variables, unused = table.frame, {}, []
    names = [columns] if isinstance(columns, str) else columns
    listed = frame.columns if names is None else [column(frame, name).name for name in names]
    for label in (label for label in listed if label not in roles):
        is_usable = frame[label].dtype.kind in "fiubO"
        if is_usable and (names is not None or not is_identifier(str(label), frame[label])):
            variable = read_column(table, label)
            if not variable.is_category or pd.Series(variable.values).nunique() <= MAX_LEVELS:
                variables[label] = variable
                continue
            if is_measurement(table.category(label).values):
                refuse_codes(table, [label])
        unused.append(label)
    if unused and names is not None:
        raise InputError(
            f"{listing(unused)} cannot be imputed, as it is neither numbers nor a category with at "
            f"most {MAX_LEVELS} levels. Convert it, group its values, or leave it out."
        )
    if not variables:
        raise InputError("There is no column to impute. List some in columns= (--columns).")
    return variables, unused
