"""What was done, in sentences for the methods section of a paper."""

from collections.abc import Iterator

from pybridge.core.wording import joined
from pybridge.fitting.strategy_fit import StrategyFit
from pybridge.sample.samples import Samples

_MODELS = {
    "logistic": "a logistic model",
    "cox": "a Cox model, with Efron's method for ties,",
    "fine_gray": "a Fine–Gray model",
}
_UPDATES = {"offset": "", "score": " and one overall slope", "own_terms": " and every coefficient"}


def methods_of_fit(fit: StrategyFit, samples: Samples, n_inputs: int) -> Iterator[str]:
    """`n_inputs` counts the terms or the models that the solver was given."""
    strategy, sample, is_timed = fit.strategy, samples.observed, fit.model.is_survival
    level = "baseline hazard" if is_timed else "intercept"
    if strategy.name == "closed_test":
        how = "updating the published one as far as the closed test of Vergouwe et al. asked at 5%"
    elif strategy.verb == "update":
        how = f"to re-estimate the published model's {level}{_UPDATES[strategy.inputs]}"
        if strategy.name == "extend":
            how += f", with {n_inputs - 1} added term{'s' * (n_inputs > 2)}"
    elif strategy.name == "pooled":
        how = "with a normal prior for the coefficients from a synthesis of the published models"
    elif strategy.verb == "aggregate":
        how = f"on the linear predictors of {n_inputs} published model{'s' * (n_inputs > 1)}"
    else:
        how = f"on {n_inputs} candidate term{'s' * (n_inputs > 1)}"
    yield f"We fitted {_MODELS[fit.model.kind]} to {len(sample):,} rows, {how}."
    if strategy.name == "pooled":
        yield "We averaged over the prior's width by Laplace's approximation to the evidence."
    elif strategy.verb != "update":
        yield f"{strategy.words} gave the coefficients."
    if "folds" in fit.arguments:
        yield f"It was tuned by {fit.arguments['folds'].max() + 1}-fold cross-validation."
    if sample.y.shape[1:] == (3,):
        yield "Each patient was at risk only after entry."
    if (rows := sample.rows).dropped:
        yield f"We left out {rows.dropped:,} of {rows.total:,} rows for missing values."
    if samples.imputed:
        others = ["the outcome" + " (its indicator and cumulative hazard)" * is_timed]
        others += ["the centre"] * bool(sample.centres)
        others += ["the weight"] * (sample.weights is not None)
        yield samples.imputed.methods(others)
        yield "Any selection used the stacked sets; free coefficients were pooled by Rubin's rules."
    if sample.centres:
        yield f"Each centre had its own {'level of the ' * is_timed}{level}."
    given = {"the sampling weights": sample.weights, "the rows of one patient": sample.patients}
    if allowed := [words for words, values in given.items() if values is not None]:
        yield f"The fit and any standard errors allowed for {joined(allowed)}."
    if is_timed:
        yield "Proportional hazards were checked by Grambsch and Therneau's test."
