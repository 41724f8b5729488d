"""The scripts of `isotonic` and `screen`."""

from pybridge.r_scripts.general import name_the_inputs
from pybridge.r_scripts.script import NoTemplateError, Script
from pybridge.r_scripts.twin_calls import Arguments
from pybridge.report.r_layout import literal, vector


def isotonic(script: Script) -> None:
    """The plain fit by isotone. Limits on the groups, intervals and tests are left to the twins."""
    name_the_inputs(script)
    script.require_rows()
    twin, given = script.calls[0]
    if given["min_size"] or given["max_groups"] or len(set(given["x"])) < 2:
        return
    output, writer = twin.python(**given), Arguments(script)
    script.write(
        """
        # Isotonic regression of total / weight on x. Rows with the same x are pooled first.
        rows <- data.frame(x = «x», total = «total», weight = «weight»)
        level <- match(rows$x, sort(unique(rows$x)))
        pooled <- rowsum(rows[c("total", "weight")], level)
        direction <- «sign»
        means <- direction * pooled$total / pooled$weight
        fit <- isotone::gpava(seq_along(means), means, weights = pooled$weight)
        rows$fitted <- direction * fit$x[level]
        print(aggregate(cbind(x_min = x) ~ fitted, rows, min))
        """,
        sign=literal(int(output["sign"])),
        **{name: writer.code(given[name], name) for name in ("x", "total", "weight")},
    )
    script.check("gpava", "rows$fitted", output["fitted"], like="fitted")


def screen(script: Script) -> None:
    """Two of the learners and the stack of all. R's trees draw their own random numbers."""
    name_the_inputs(script)
    script.require_rows()
    if script.calls[0][0].r != "screen_models":
        raise NoTemplateError
    twin, given = script.calls.pop(0)
    comment = "Cross-validated glmnet, ranger and gbm, by a function in helpers.R."
    Arguments(script).call("fit", twin, given | {"n_jobs": 1}, comment)
    names = script.result.covariates
    script.write(
        """
        baseline <- fit$deviance[length(fit$deviance) - 1]
        deviance <- fit$deviance[c(1, 2, length(fit$deviance))]
        explained <- c(elastic_net = 1, random_forest = 1, stack = 1) - deviance / baseline
        print(explained)
        # Each covariate shuffled alone. Correlated ones are also shuffled together.
        shuffled <- fit$importance[c(1, 2, nrow(fit$importance)), , drop = FALSE]
        importance <- t(shuffled[, «own», drop = FALSE])
        dimnames(importance) <- list(«names», names(explained))
        print(importance)
        """,
        names=vector(names),
        own=vector(script.result.own + 1),
    )
    found = script.result.quantities()
    script.check("baseline_deviance", "baseline", found["baseline_deviance"])
    for k, learner in enumerate(("linear", "forest", "stack"), 1):
        explained, importance = f"{learner}_explained", f"{learner}_importance"
        script.check(explained, f"explained[{k}]", found[explained])
        script.check(importance, f"shuffled[{k}, ]", found[importance])
