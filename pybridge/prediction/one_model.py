"""One model's predictions, on either backend."""

from functools import partial
from typing import Any

import numpy as np

from pybridge.bridge.twin import Output, python_provenance
from pybridge.core.types import Backend, Floats, Mask
from pybridge.model.compound import by_equation
from pybridge.model.imputer import fill_arguments
from pybridge.model.model import Model
from pybridge.model.terms.binding import Table
from pybridge.model.ties import tie_rounding
from pybridge.prediction.kernel import FILL_TERMS, PREDICT, SURVIVAL_RISK
from pybridge.sample.in_r import linear_predictor, term_columns, term_values
from pybridge.sample.sample import count_rows


def predictions(
    model: Model,
    table: Table,
    risks: bool,
    horizon: float | None,
    backend: Backend | None,
    filled: list[Floats] | None = None,
) -> Output:
    """The `prediction` for each row, its risk or its score; NaN where a needed value is missing.
    The `filled` terms take the place of those in the table."""
    provenance = python_provenance("numpy")

    def predict(equation: Any, rows: Table) -> Floats:
        nonlocal provenance
        coef, steps = equation.per_term("coef"), equation.steps
        output = PREDICT(
            backend,
            columns=filled or term_values(equation.own_design, rows, backend),
            coef=coef,
            n_rows=len(rows.frame),
            intercept=equation.intercept or 0.0,
            risks=risks and not model.is_survival,
            steps=steps and {key: np.array(value) for key, value in steps.items()},
            ties=(ties := tie_rounding(coef)) and np.array(ties),
        )
        provenance = output.provenance
        if not (risks and model.is_survival):
            return output["prediction"]
        inputs = equation.baseline.inputs(
            rows, horizon, lambda other: linear_predictor(other, rows, backend)
        )
        return SURVIVAL_RISK(backend, score=output["prediction"], **inputs)["risk"]

    return Output({"prediction": by_equation(model, table, predict)}, provenance)


def filled_terms(
    model: Model, table: Table, backend: Backend | None
) -> tuple[list[Floats], list[str]]:
    """The terms as the model's imputer completes them, and a note if it filled in any."""
    compute = partial(term_columns, backend=backend)
    arguments = fill_arguments(model.imputer, model.own_design, table, compute)
    given = arguments["x"]
    filled = FILL_TERMS(backend, **arguments)["x"].reshape(given.shape)
    rows = count_rows(dict(zip(model.terms, given.T, strict=True)), len(given))[1]
    counts = ", ".join(f"{term}: {count:,}" for term, count in rows.missing.items())
    note = f"The imputer of {model.name!r} filled in {rows.dropped:,} rows ({counts})."
    return list(filled.T), [note] if rows.dropped else []


def missing_terms(model: Model, table: Table, prediction: Floats) -> dict[str, Mask]:
    """For each term, the rows that lack both it and a prediction. A row may lack, at no cost, a
    term that only another equation reads."""
    design = model.design
    if absent := design.lacking(table.frame):
        design = design.subset([term for term in design.terms if term not in absent])
    return {t: np.isnan(x) & np.isnan(prediction) for t, x in design.columns(table).items()}
