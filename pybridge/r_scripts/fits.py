"""The scripts of `update`, `aggregate`, `redevelop` and `compare`.

Each solver is called directly where glm, step, prcomp or glmnet does the whole of its work, and
otherwise through its twin. Either way it leaves its intercept and slopes in `estimates`.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from pybridge.model.model_set import align, as_models
from pybridge.model.terms.expression import is_logical
from pybridge.model.terms.r_code import r_name
from pybridge.r_scripts.cohort import Terms
from pybridge.r_scripts.general import candidate_design, name_the_inputs
from pybridge.r_scripts.script import NoTemplateError, Script
from pybridge.r_scripts.synthesis import synthesize
from pybridge.r_scripts.twin_calls import Arguments
from pybridge.report.r_layout import WIDTH, call, literal, named, vector
from pybridge.synthesis.result import Synthesis

Given = Mapping[str, Any]


def on_published(script: Script) -> None:
    """`update` and `aggregate`."""
    if isinstance(script.result, Synthesis):  # There were no outcomes.
        synthesize(script)
        return
    if script.result.imputed:
        raise NoTemplateError
    fit = script.result._fit
    models = script.arguments.get("models", script.arguments.get("model"))
    aligned = align(as_models(models), script.cohort.table.frame)
    if fit.left_out:
        script.write("# Models that got no weight, and would have cost rows, are left out.")
        aligned = aligned.subset(~np.isin(aligned.names, fit.left_out))
    # The synthesis that gave a prior is repeated afterwards, and checked too.
    earlier = script.calls[:-1] if fit.strategy.inputs == "terms" else []
    del script.calls[:-1]
    script.outcome()
    if fit.strategy.inputs in ("own_terms", "terms"):
        _on_terms(script, aligned.design)
        script.calls += earlier
        return
    terms = script.term_matrix(aligned.design)
    coef = np.vstack([aligned.intercepts, aligned.slopes])
    rows = map(named, ["(Intercept)", *aligned.design.terms], map(vector, coef))
    script.write(
        """
        # The published coefficients, with a column for each model, and their linear predictors.
        published <- «rows»
        colnames(published) <- «names»
        lp <- cbind(1, x) %*% published
        """,
        rows=call("rbind", rows, stacked=True),
        names=vector(aligned.names),
    )
    twin, given = script.calls[0]
    eta = np.full((len(script.cohort.keep), len(aligned.names)), np.nan)
    script.require_rows()
    eta[script.cohort.keep] = given["offset"][:, None] if "offset" in given else given["x"]
    script.know_columns("lp", aligned.names, eta.T)
    output = twin.python(**given)
    _solve(script, output, "offset(lp)" if "offset" in given else "lp")
    script.write(
        """
        «weights»

        # The new model, multiplied out.
        model <- published %*% weights
        model[1] <- model[1] + estimates[[1]]
        colnames(model) <- "estimate"
        print(model)
        """,
        weights="weights <- 1"
        if "offset" in given
        else "weights <- setNames(estimates[-1], colnames(lp))\nprint(cbind(weights))",
    )
    if fit.strategy.inputs == "scores":
        script.check("weights", "estimates", output["coef"], ["(Intercept)", *aligned.names])
    _check_model(script, terms)


def redevelop(script: Script) -> None:
    if script.result.imputed:
        raise NoTemplateError
    design = candidate_design(script)
    script.outcome()
    _on_terms(script, design)


def _on_terms(script: Script, design: Any) -> None:
    twin, given = script.calls[0]
    output, terms = script.result._fit.output.values, script.cohort.terms(design)
    is_plain = not np.any(output.get("aliased")) and not np.any(given.get("within"))
    is_glm = is_plain and twin.r in ("fit_regression", "fit_stepwise")
    if is_glm and (parts := _formula_parts(script, terms, given.get("groups"))):
        separator = " + " if sum(map(len, parts)) + 3 * len(parts) < WIDTH - 55 else " +\n  "
        formula = separator.join(parts)
        if twin.r == "fit_regression":
            _glm(script, output, formula)
        else:
            _step(script, output, formula)
        script.calls.clear()
    else:
        script.term_matrix(design)
        script.require_rows()
        _solve(script, output, None)
    script.write(
        "model <- cbind(estimate = estimates)\nrownames(model) <- «names»\nprint(model)",
        names=vector(["(Intercept)", *design.terms]),
    )
    _check_model(script, terms)


def _check_model(script: Script, terms: Terms) -> None:
    """A term that the model has dropped has the coefficient 0."""
    names, estimates = ["(Intercept)", *terms.design.terms], script.result.tidy()["estimate"]
    script.check("coef", "model", estimates.reindex(names, fill_value=0.0), names)


def _formula_parts(script: Script, terms: Terms, groups: Any) -> list[str]:
    """The right side of a formula whose columns are the terms, in their order; nothing if there
    is none. Terms of one of the `groups` are one part, so that step() drops them together."""
    nodes, codes = list(terms.nodes.values()), terms.code()
    groups = np.arange(len(nodes)) if groups is None else groups
    # R turns a formula into text and back, which can lose what is not ASCII.
    if len(set(codes)) < len(codes) or (np.diff(groups) < 0).any() or "\\U{" in "".join(codes):
        return []
    parts = []
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        node, code = nodes[members[0]], codes[members[0]]
        if len(members) > 1:
            listed = ", ".join(codes[k] for k in members)
            is_condition = node.op == "level" or is_logical(node)
            factor = _factor(script, terms, members) if node.op == "level" else None
            parts.append(
                factor or (f"I(cbind({listed}) + 0)" if is_condition else f"cbind({listed})")
            )
        else:
            is_call = terms.translate(node, "^") == code and not code.endswith("]")
            parts.append(code if is_call else f"I({code})")
    return parts


def _factor(script: Script, terms: Terms, members: Any) -> str | None:
    """These terms as a factor, if each is one value of a column and one other value remains."""
    nodes, indicators = list(terms.nodes.values()), list(terms.values.values())
    label = nodes[members[0]].variable
    column, keep = terms.columns[label], script.cohort.keep
    own = [indicators[k] == 1 for k in members]
    levels = [set(column.values[rows & keep]) for rows in (~np.any(own, axis=0), *own)]
    if any(len(values) != 1 for values in levels):
        return None
    if any(leaf.op == "column" and leaf.value == label for n in nodes for leaf in n.leaves()):
        return None
    order = vector(values.pop() for values in levels)
    script.write("«x» <- factor(«x», levels = «order»)", x=column.code, order=order)
    return r_name(column.name)


def _solve(script: Script, output: Given, formula: str | None) -> None:
    """Fit the one call that is left. `formula` is its right side, if it has the plain one."""
    twin, given = script.calls.pop()
    is_free = twin.r == "fit_regression" or given.get("nonnegative") is False
    if is_free and formula and not np.any(output["aliased"]):
        _glm(script, output, formula, has_data=False)
    elif not (twin.r in _DIRECT and _DIRECT[twin.r](script, given, output)):
        Arguments(script).call("fit", twin, given, "This solver is in helpers.R.")
        script.blocks[-1] += "\nestimates <- fit$coef"
        for name in ("deviance", "n_components", "aic", "cv_deviance", "penalty"):
            if name in output:
                script.check(name, f"fit${name}", output[name])


def _glm(script: Script, output: Given, formula: str, *, has_data: bool = True) -> None:
    script.write(
        "fit <- glm(«y» ~ «formula», family = binomial«data»)\n"
        "print(summary(fit))\nestimates <- coef(fit)",
        y="y" if has_data else "data$y",
        formula=formula,
        data=", data = data" * has_data,
    )
    script.check("se", "sqrt(diag(vcov(fit)))", output["se"])
    script.check("deviance", "deviance(fit)", output["deviance"])


def _step(script: Script, output: Given, formula: str) -> None:
    script.write(
        """
        full <- glm(y ~ «formula», family = binomial, data = data)
        fit <- step(full, direction = "backward", trace = 0)
        print(fit$anova)
        print(summary(fit))
        estimates <- replace(0 * coef(full), names(coef(fit)), coef(fit))
        """,
        formula=formula,
    )
    script.check("aic", "fit$anova$AIC", output["aic"])
    script.check("se", "sqrt(diag(vcov(fit)))", output["se"][np.append(True, output["kept"])])


def _pca(script: Script, given: Given, output: Given) -> bool:
    rule, count = given["n_components"], len(np.atleast_1d(output["aic"]))
    if rule == "cv" or output["separated"] or not output["n_components"]:
        return False
    script.write(
        """
        # Logistic regression on the first 1, 2, ... principal components.
        pca <- prcomp(lp, tol = 1e-7«rank»)
        fits <- lapply(1:ncol(pca$x), function(k) glm(data$y ~ pca$x[, 1:k], family = binomial))
        aic <- sapply(fits, AIC)
        print(cbind(components = seq_along(aic), aic))
        chosen <- «chosen»
        slopes <- pca$rotation[, 1:chosen, drop = FALSE] %*% coef(fits[[chosen]])[-1]
        estimates <- c(coef(fits[[chosen]])[[1]] - sum(slopes * pca$center), slopes)
        """,
        rank=f", rank. = {count}" * (rule != "aic"),
        chosen="which(aic <= min(aic) + 1e-6)[1]" if rule == "aic" else "length(fits)",
    )
    script.check("aic", "aic", output["aic"])
    script.check("n_components", "chosen", output["n_components"])
    return True


def _glmnet(script: Script, given: Given, output: Given) -> bool:
    x, rule = given["x"], given["penalty"]
    alpha = given.get("l1_ratio", float(script.result.method == "lasso"))
    is_tuned = isinstance(rule, str)
    has_no_slopes = is_tuned and output["penalty"] == output["lambdas"][0]
    # glmnet's own sequence falls by one factor; one that went on beyond it needs the helper.
    if is_tuned and np.ptp(np.diff(np.log(output["lambdas"]))) > 1e-6:
        return False
    if x.shape[1] < 2 or has_no_slopes or np.linalg.matrix_rank(x - x.mean(axis=0)) < x.shape[1]:
        return False
    common = f'x, data$y, family = "binomial", alpha = {literal(alpha)}'
    script.write(
        """
        # glmnet's default threshold leaves errors near 3e-5. Version 5 moved the argument.
        converged <- function(f, thresh, ...) {
          if (packageVersion("glmnet") < "5") return(f(..., thresh = thresh, maxit = 1e7))
          f(..., control = list(thresh = thresh, maxit = 1e7))
        }
        """
    )
    if is_tuned:
        script.write(
            """
            cv <- converged(
              glmnet::cv.glmnet, «threshold», «common», foldid = «folds»
            )
            print(unlist(cv[c("lambda.min", "lambda.1se")]))
            penalty <- cv$lambda.«rule»
            """,
            threshold="1e-18" if alpha else "1e-15",
            common=common,
            folds=script.cohort.add("fold", given["folds"] + 1).code,
            rule=rule,
        )
        for name, code in (("lambdas", "lambda"), ("cv_deviance", "cvm"), ("cv_se", "cvsd")):
            script.check(name, f"cv${code}", output[name])
        script.check("penalty", "penalty", output["penalty"])
    else:
        script.write("penalty <- «penalty»", penalty=literal(rule))
    script.write(
        """
        # Coordinate descent needs a gradual approach to a small penalty.
        path <- penalty * 1000^seq(1, 0, length.out = 16)
        fit <- converged(glmnet::glmnet, 1e-20, «common», lambda = path)
        estimates <- coef(fit)[, length(path)]
        """,
        common=common,
    )
    return True


_DIRECT: dict[str, Callable[[Script, Given, Given], bool]] = {
    "fit_pca": _pca,
    "fit_ridge": _glmnet,
    "fit_elastic_net": _glmnet,
}


def compare(script: Script) -> None:
    """The cross-validation as one labelled table. The chosen strategy's refit follows it."""
    if script.result.imputed:
        raise NoTemplateError
    name_the_inputs(script)
    script.require_rows()
    position = [twin.r for twin, _ in script.calls].index("compare_strategies")
    twin, given = script.calls.pop(position)
    table = script.result._in_folds
    measures = ("auc", "calibration_intercept", "calibration_slope", "brier")
    comment = (
        "Repeated cross-validation, by a function in helpers.R. The data hold each repeat's\n"
        "# folds, and the order in which training rows are dealt into the folds that tune a fit."
    )
    Arguments(script).call("repeats", twin, given | {"n_jobs": 1}, comment)
    script.write(
        """
        strategies <- apply(repeats$estimates, 1:2, mean, na.rm = TRUE)
        dimnames(strategies) <- «names»«scores»
        log_loss <- replace(rowMeans(repeats$loss), is.na(strategies[, "brier"]), NA)
        # Here every AUC pairs patients within folds. For a published model, which needs no folds,
        # pybridge reports that of validate.
        print(cbind(strategies, log_loss), digits = 4)
        """,
        names=call("list", [vector(table.index), vector(measures)], stacked=True),
        scores="".join(
            f"\nstrategies[{k}, -1] <- NA # Without an intercept there are no risks."
            for k in np.flatnonzero(table["brier"].isna() & table["auc"].notna()) + 1
        ),
    )
    for name in measures:
        script.check(name, f'strategies[, "{name}"]', table[name], table.index)
    script.check("log_loss", "log_loss", table["log_loss"], table.index)
    script.check("failed", "rowSums(repeats$failed)", table["failed"], table.index)
