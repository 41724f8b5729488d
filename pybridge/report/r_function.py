"""A model as a function in base R that gives the same predictions.

Users' names and levels appear only inside string literals, never as R code or in a comment.
"""

import textwrap
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pybridge.bridge.worker import R_REFERENCE
from pybridge.model.compound import Adjusted, hazards, only_horizon
from pybridge.model.design import Design
from pybridge.model.hazard import Hazard, HazardSteps
from pybridge.model.model import Model
from pybridge.model.terms.expression import OPERATIONS, Node
from pybridge.model.terms.parser import factors, parse
from pybridge.model.terms.r_code import r_number, r_string
from pybridge.model.ties import tie_rounding
from pybridge.report.known_terms import NeedsDataError
from pybridge.report.short_function import short_body, short_helpers

_HEAD = """\
# Prediction models written by pybridge. They need only base R, and stand at the end.
# Each takes a data frame and gives one value per row, NA where a needed value is missing.
"""
_SHORT_HEAD = "# Written by pybridge. x(name) is that column. A row that lacks a value gives NA."
_READER = Path(__file__).with_name("term_reader.R")
_SURVIVAL = (_READER.with_name("survival_parts.R"), R_REFERENCE / "survival_risk.R")


def r_functions(models: Sequence[Model]) -> str:
    """R source that defines `predict_risk` (or `predict_score`, if it gives no risks) for one
    model, or for several the list `models`, with a function under each name."""
    with suppress(NeedsDataError):
        body = _definitions(models, _short_function)
        return f"{_SHORT_HEAD}\n{short_helpers(body)}\n\n{body}\n"
    body = _definitions(models, _function)
    files = [_READER, *(_SURVIVAL if any(map(hazards, models)) else ())]
    return "\n".join([_HEAD, *(file.read_text("utf-8") for file in files), body]) + "\n"


def _definitions(models: Sequence[Model], function: Callable[[Model], str]) -> str:
    if len(models) == 1:
        kind = "risk" if models[0].gives_risks else "score"
        return f"predict_{kind} <- {function(models[0])}"
    # R cannot take a name from outside the locale as an argument's, so it is assigned.
    members = (f"models[[{r_string(str(m.name))}]] <- {function(m)}" for m in models)
    return "\n\n".join(["models <- list()", *members]) + "\n\ninvisible(models)"


def _short_function(model: Model) -> str:
    return "\n".join(["function(data) {", *_described(model), short_body(model), "}"])


def _function(model: Model) -> str:
    if not hazards(model):
        head, body = "data", [*_linear_predictor(model), f"  {model.baseline.r_code()}"]
    else:
        horizon = only_horizon([model])
        head = "data, horizon" + ("" if horizon is None else f" = {_number(horizon)}")
        body = _equations(model.baseline) if model.equations else _survival_risk(model)
    return "\n".join([f"function({head}) {{", *_described(model), *body, "}"])


def _equations(baseline: Any) -> list[str]:
    functions = ",\n".join(map(_function, baseline.models))
    return [
        "  equations <- list(",
        textwrap.indent(functions, "    "),
        "  )",
        *_chosen(baseline.conditions),
        "  risk <- rep(NA_real_, nrow(data))",
        "  for (k in sort(unique(chosen))) {",
        "    rows <- which(chosen == k)",
        "    risk[rows] <- equations[[k]](data[rows, , drop = FALSE], horizon)",
        "  }",
        "  risk",
    ]


def _chosen(conditions: Design) -> list[str]:
    met = ",\n".join(f"    function(x) {_term(condition)}" for condition in conditions.terms)
    return [f"  chosen <- which_met(\n    data, {_levels(conditions)},\n{met}\n  )"]


def _survival_risk(model: Model) -> list[str]:
    baseline, (hazard,) = model.baseline, hazards(model)
    lines, at, more = ["  stopifnot(length(horizon) == 1)"], "horizon", ""
    if other := model.competing:
        lines += [*_linear_predictor(other), f"  other <- lp - {_number(other.reference_lp)}"]
        steps = _vector(sorted({*hazard.times, *other.baseline.times}))
        lines += [f"  at <- {steps}", "  at <- c(at[at < horizon], horizon)"]
        lines += [f"  other_hazard <- {_hazard(other.baseline, 'at')}"]
        at, more = "at", ", other, other_hazard"
    if isinstance(baseline, Adjusted) and baseline.lines:
        lines += _chosen(baseline.conditions) if baseline.conditions.terms else ["  chosen <- 1"]
        intercepts, slopes = map(_vector, zip(*baseline.lines, strict=True))
        lines += [f"  a <- {intercepts}[chosen]", f"  b <- {slopes}[chosen]"]
        more += ", intercept = a, slope = b"
    lines += [*_linear_predictor(model), f"  hazard <- {_hazard(hazard, at)}"]
    return [*lines, f"  survival_risk(lp, {_number(hazard.reference_lp)}, hazard{more})$risk"]


def _hazard(baseline: Hazard, at: str) -> str:
    values = ("-log({})" if baseline.scale == "baseline_survival" else "{}").format(
        _vector(baseline.values)
    )
    steps = str(isinstance(baseline, HazardSteps)).upper()
    return f"hazard_at({at}, {_vector(baseline.times)}, {values}, steps = {steps})"


def _vector(values: Sequence[float]) -> str:
    text = f"c({', '.join(repr(value).removesuffix('.0') for value in values)})"
    return textwrap.fill(text, 80, subsequent_indent="    ", break_on_hyphens=False)


def _levels(design: Design) -> str:
    levels = ", ".join(f"c({_strings([name, *known])})" for name, known in design.levels)
    return f"list({levels})"


def _linear_predictor(model: Model) -> list[str]:
    coef = model.to_dict()["coef"]
    ties = tie_rounding(model.per_term("coef"))
    return [
        f"  x <- term_reader(data{f', {_levels(model.own_design)}' if model.levels else ''})",
        "  lp <- 0",
        *(
            f"  lp <- lp {'-' if b < 0 else '+'} {abs(b)!r} * {_value(t, b)}"
            for t, b in coef.items()
        ),
        *([f"  lp <- x$tied(lp, {ties.scale!r}, {ties.within!r})"] if ties else []),
        # The intercept comes last, as in Python, so that a score at a cut falls on the same side.
        f"  lp <- x$checked(lp + {_number(model.intercept or 0.0)})",
    ]


def _described(model: Model) -> list[str]:
    """What the model predicts, as a value, since users' text stays out of comments."""
    stated = {"kind": str(model.kind)} | model.target.arguments()
    stated |= {"time_unit": model.time_unit} if model.time_unit else {}
    described = ", ".join(f"{key} = {r_string(text)}" for key, text in stated.items())
    return [f"  predicts <- c({described})"] if model.target or model.is_survival else []


def _value(term: str, coefficient: float) -> str:
    """A level with the coefficient 0 is marked as the reference level."""
    node = parse(term)
    may_be_level = len(factors(term)) == 1 and (isinstance(node, str) or not node.args)
    return f"x$reference({_term(term)})" if coefficient == 0 and may_be_level else _term(term)


def _term(term: str) -> str:
    """`x$term` reads a column or level of that very name if there is one, and otherwise computes
    its second argument."""
    parts = factors(term)
    if len(parts) > 1 and all(parts):
        return f"x$term({r_string(term)}, {' * '.join(map(_term, parts))})"
    node = parse(parts[0]) if len(parts) == 1 else ""
    if isinstance(node, str) or (node.op == "name" and node.value == term.strip()):
        return f"x$term({r_string(term)})"
    return f"x$term({r_string(term)}, {_code(node, is_factor=True)})"


def _code(node: Node, is_factor: bool) -> str:
    if node.op == "number":
        return _number(node.value)
    if node.op in ("level", "equals"):
        return f"x${node.op}({_strings(node.value)})"
    if not node.args:
        return (
            f"x${'term' if node.op == 'name' and is_factor else 'number'}({r_string(node.value)})"
        )
    args = [_code(argument, is_factor and node.op in ("*", "/")) for argument in node.args]
    form = OPERATIONS[node.op].r
    if "{" in form:
        return form.format(*args)
    return f"({form.join(args)})" if form.startswith(" ") else f"{form}({', '.join(args)})"


def _number(value: float) -> str:
    text = r_number(value)
    return f"({text})" if text.startswith("-") else text


def _strings(texts: Sequence[str]) -> str:
    return ", ".join(map(r_string, texts))
