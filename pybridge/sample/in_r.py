"""Terms and linear predictors on either backend. R starts from the raw columns.

Python computes the terms in any case, so that both backends refuse the same data in the same words.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from pybridge.bridge.backend import resolve_backend
from pybridge.bridge.twin import call_r
from pybridge.core.errors import PybridgeError
from pybridge.core.types import Backend, Floats
from pybridge.model.compound import by_equation, risks
from pybridge.model.design import Design
from pybridge.model.model import Model
from pybridge.model.terms.binding import Table
from pybridge.model.terms.in_r import computed_in_r
from pybridge.model.ties import tie_rounding

# Rewriting is exact, so only rounding may differ: this share of the size of a model's parts.
REWRITING_TOLERANCE = 1e-9


def term_columns(design: Design, table: Table, backend: Backend | None) -> dict[str, Floats]:
    columns = design.columns(table)
    if resolve_backend(backend) == "python" or design.is_plain(table):
        return columns
    return columns | computed_in_r(design.bind(table))


def term_values(design: Design, table: Table, backend: Backend | None) -> list[Floats]:
    """`term_columns` for a sum, which needs no copy of a column of integers."""
    if design.is_plain(table):
        return list(design.values(table))
    return list(term_columns(design, table, backend).values())


def linear_predictor(model: Model, table: Table, backend: Backend | None) -> Floats:
    if resolve_backend(backend) == "python":
        return model.linear_predictor(table)

    def summed(equation: Model, rows: Table) -> Floats:
        return _summed_in_r(equation, term_columns(equation.own_design, rows, "r"), len(rows.frame))

    return by_equation(model, table, summed)


def survival_risks(model: Model, table: Table, horizon: float | None, backend: Backend) -> Floats:
    if backend == "python":
        return risks(model, table, horizon)

    def risk(equation: Any, rows: Table) -> Floats:
        score = partial(linear_predictor, table=rows, backend="r")
        inputs = equation.baseline.inputs(rows, horizon, score)
        return call_r("survival_risk", {"score": score(equation), **inputs})["risk"]

    return by_equation(model, table, risk)


def _summed_in_r(model: Model, columns: dict[str, Floats], n_rows: int) -> Floats:
    coef = model.per_term("coef")
    arguments = {
        "columns": [columns[term] for term in model.terms],
        "coef": coef,
        "intercept": model.intercept or 0.0,
        "n_rows": n_rows,
        "risks": False,
        "ties": (ties := tie_rounding(coef)) and np.array(ties),
    }
    return call_r("predict_rows", arguments)["prediction"]


def rewritten_scores(
    rewritten: Sequence[Model], published: Sequence[Model], columns: dict[str, Floats], table: Table
) -> dict[str, Floats]:
    """R's linear predictors of the models on their shared terms, whose values are `columns`. R
    checks each against the model as it was published."""
    by_name = {model.name: model for model in published}
    scores = {}
    for model in rewritten:
        if model.name not in by_name or not columns.keys() >= set(model.terms):
            continue  # A synthesis leaves out some models, and the terms that the data lack.
        score = scores[str(model.name)] = _summed_in_r(model, columns, len(table.frame))
        if (original := by_name[model.name]) is not model:
            parts = np.abs([columns[term] for term in model.terms])
            bound = REWRITING_TOLERANCE * (1 + np.abs(model.per_term("coef")) @ parts)
            gaps = np.abs(score - linear_predictor(original, table, "r"))
            if (wrong := gaps > bound).any():
                raise PybridgeError(
                    f"R finds that {model.name!r}, once rewritten on the terms that the models "
                    f"share, is not the model as published: in {wrong.sum():,} rows its linear "
                    f"predictor differs, by up to {gaps[wrong].max():.3g}. This is a fault in "
                    "pybridge; please report it, and meanwhile compute the terms as columns."
                )
    return scores
