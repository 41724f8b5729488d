"""The script of `update`, `aggregate` and `redevelop` for a time to an event."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pybridge.model.model_set import align, as_models
from pybridge.r_scripts.general import candidate_design
from pybridge.r_scripts.script import NoTemplateError, Script
from pybridge.r_scripts.twin_calls import Arguments
from pybridge.report.r_layout import call, literal, named, vector


def fit(script: Script) -> None:
    result, (twin, given) = script.result, script.calls[0]
    is_plain = result.model.baseline.is_linear and not result.model.reference_lp
    is_one_fit = not (result.imputed or result._fit.left_out)
    if not (is_plain and is_one_fit) or result.method in ("pooled", "closed_test"):
        raise NoTemplateError
    terms, columns = _columns(script)
    _follow_up(script, given["y"])
    output, is_cox = twin.python(**given), given["family"] == "cox"
    has_zero = not given["y"][:, 0].all()  # crr treats time 0 unlike any other: see fine_gray.R.
    if "offset" in given:
        script.write("estimates <- 1 # The coefficients stay as published.")
    elif twin.r == "fit_regression" and not output["aliased"].any():
        code = (
            "fit <- survival::coxph(surv ~ «x»)\nprint(summary(fit))\n"
            "zph <- survival::cox.zph(fit, terms = FALSE)\nprint(zph)"
            if is_cox
            else "fit <- cmprsk::crr(«time», y[, 2], «x», gtol = 1e-10, maxiter = 50)\n"
            "print(summary(fit))"
        )
        script.write(code + "\nestimates <- fit$coef", x=columns, time="y[, 1]" + " + 1" * has_zero)
        script.check("se", "sqrt(diag(fit$var))", output["se"][1:])
    else:
        Arguments(script).call("fit", twin, given, "This solver is in helpers.R.")
        script.blocks[-1] += "\nestimates <- fit$coef[-1]"
    script.write(
        'model <- «model»\ndimnames(model) <- list(colnames(x), "estimate")\nprint(model)',
        model="published %*% estimates" if columns == "lp" else "cbind(estimates)",
    )
    script.check("coef", "model", result.model.coef.reindex(terms, fill_value=0.0), terms)
    shown = result.model.shareable().baseline
    script.write(
        """
        # The cumulative baseline hazard where every term is 0, by a function in helpers.R.
        times <- «times»
        hazard <- fit_baseline(drop(x %*% model), y, times, «family»)$hazard
        print(cbind(times, hazard))
        """,
        times=vector(times := sorted(t for t in shown.times if shown.at(t))),
        family=literal(given["family"]),
    )
    script.check("log_hazard", "log(hazard)", np.log([shown.at(time) for time in times]), times)
    script.calls.clear()


def _columns(script: Script) -> tuple[tuple[str, ...], str]:
    """Define `x` and perhaps `lp`. Give the terms, and the name of the matrix that is fitted."""
    given: Mapping[str, Any] = script.arguments
    if "predictors" in given:
        return script.term_matrix(candidate_design(script)).design.terms, "x"
    models = as_models(given.get("models", given.get("model")))
    aligned = align(models, script.cohort.table.frame, survival=True)
    script.term_matrix(aligned.design)
    if script.result._fit.strategy.inputs == "own_terms":
        return aligned.design.terms, "x"
    rows = map(named, aligned.design.terms, map(vector, aligned.slopes))
    script.write(
        "# The published coefficients, with a column for each model, and their linear predictors.\n"
        "published <- «rows»\ncolnames(published) <- «names»\nlp <- x %*% published",
        rows=call("rbind", rows, stacked=True),
        names=vector(aligned.names),
    )
    script.know_columns("lp", aligned.names, (aligned.slopes.T @ script.known["x"].T))
    return aligned.design.terms, "lp"


def _follow_up(script: Script, y: Any) -> None:
    """Define `y` and `surv`, given pybridge's times and statuses in the rows used."""
    given, cohort = script.arguments, script.cohort
    time, *entry = (
        script.numbers(given[role], role) for role in ("time", "entry") if given[role] is not None
    )
    label = script.label_of(given["outcome"], "status")
    status = cohort.column(label, text=cohort.table.frame[label].dtype.kind not in "fiub")
    cohort.require(status)
    script.require_rows()
    values = status.values[cohort.keep]
    code = " + ".join(
        f"{k} * ({status.code} %in% {vector(pd.unique(values[y[:, 1] == k]).tolist())})"
        for k in (1, 2)
        if (y[:, 1] == k).any()
    )
    script.write(
        """
        # The follow-up. The status is 1 for the event, 2 for a competing one, and else 0.
        y <- cbind(«time», «status»«entry»)
        surv <- survival::Surv(«start»y[, 1], y[, 2] == 1)
        """,
        time=time,
        status=code,
        entry="".join(f", {code}" for code in entry),
        start="y[, 3], " * len(entry),
    )
    script.known["y"] = whole = np.full((len(cohort.keep), y.shape[1]), np.nan)
    whole[cohort.keep] = y
