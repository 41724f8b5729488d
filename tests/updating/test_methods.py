"""Properties that hold whatever R says, and checks against other implementations."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from glmnet import LogitNet
from numpy.testing import assert_allclose
from scipy.optimize import minimize

import pybridge as pb
from pybridge.fitting.binomial.irls import fit_logistic, with_intercept
from pybridge.stats.link import expit
from tests.updating.cases import coefficients, problem

REDEVELOP = ["full", "aic", "ridge", "lasso", "elastic_net", "pls"]


@pytest.mark.parametrize("method", REDEVELOP)
def test_redevelopment_ignores_order_and_units(method):
    data = problem()[1].assign(fold=np.arange(300) % 5)
    moved = data.sample(frac=1, random_state=0).iloc[:, ::-1].assign(x1=lambda d: d.x1 * 1e6 + 3e6)
    terms = [f"x{j}" for j in range(1, 7)]
    plain = pb.redevelop(data, "y", terms, method, folds="fold").model.predict(data)
    other = pb.redevelop(moved, "y", method=method, folds="fold").model.predict(moved.sort_index())
    assert_allclose(other, plain, atol=1e-8)


@pytest.mark.parametrize("method", ["stacked", "pca", "pls"])
def test_an_aggregate_is_its_weighted_linear_predictors(method):
    models, data = problem()
    result = pb.aggregate(models, data, "y", method)
    eta = np.column_stack([model.linear_predictor(data) for model in models])
    assert_allclose(result.model.linear_predictor(data), result.intercept + eta @ result.weights)
    assert result.model.predict(data).mean() == pytest.approx(data["y"].mean())
    turned = pb.aggregate(models[::-1], pl.from_pandas(data[::-1]), "y", method)
    assert_allclose(turned.weights.to_numpy()[::-1], result.weights, atol=1e-8)


@pytest.mark.parametrize("method", ["pca", "pls"])
def test_all_components_give_unconstrained_stacking(method):
    models, data = problem(1)
    result = pb.aggregate(models, data, "y", method, n_components=9)
    assert_allclose(result.weights, pb.aggregate(models, data, "y", nonnegative=False).weights)
    assert result.n_components == 3 and "Of the 9 components asked for, 3" in result.summary()


@pytest.mark.parametrize("method", ["pca", "pls"])
def test_components_are_chosen_by_their_held_out_deviance(method):
    models, data = problem(2)
    folds, held_out = np.arange(300) % 3, np.zeros(3)
    for count in range(3):
        for fold in range(3):
            fit = pb.aggregate(models, data[folds != fold], "y", method, n_components=count + 1)
            risk, y = fit.model.predict(data[folds == fold]), data["y"][folds == fold]
            held_out[count] -= 2 * np.log(np.where(y, risk, 1 - risk)).sum() / 300
    result = pb.aggregate(models, data, "y", method, n_components="cv", folds=folds)
    assert_allclose(result.tables()["Components"]["cv_deviance"], held_out)
    assert result.n_components == held_out.argmin() + 1


@pytest.mark.parametrize("seed", range(8))
def test_stacking_reaches_the_constrained_optimum(seed):
    models, data = problem(seed, n=150, count=6)
    x = with_intercept(np.column_stack([model.linear_predictor(data) for model in models]))
    y = data["y"].to_numpy()
    other = minimize(
        lambda b: np.logaddexp(0, (1 - 2 * y) * (x @ b)).sum(),
        np.zeros(7),
        bounds=[(None, None)] + [(0, None)] * 6,
    )
    result = pb.aggregate(models, data, "y")
    assert result.log_likelihood >= -other.fun - 1e-9
    score = x[:, 1:].T @ (y - result.model.predict(data))
    assert (np.where(result.weights == 0, score, np.abs(score)) < 1e-5).all()
    assert (result.weights >= 0).all() and (result.weights == 0).any()


def test_a_model_that_separates_the_wrong_way_gets_weight_zero(backend):
    data = problem()[1].assign(leak=lambda d: d["y"] * (d.index < 40))
    models = [pb.Model({"leak": -1.0}, 0), pb.redevelop(data, "y", ["x1", "x2"], "full").model]
    assert_allclose(pb.aggregate(models, data, "y", backend=backend).weights, [0, 1], atol=1e-7)
    with pytest.raises(pb.EstimationError, match="leak"):
        pb.aggregate(models, data, "y", nonnegative=False, backend=backend)


@pytest.mark.parametrize("seed", range(6))
def test_skipping_candidates_does_not_change_the_path(seed):
    data = problem(seed, n=120, p=10)[1]
    y, terms, removed = data["y"].to_numpy(float), list(data.columns[:-1]), []

    def aic(names):
        return fit_logistic(with_intercept(data[names].to_numpy()), y).deviance + 2 * len(names)

    while terms:
        without = {term: aic([t for t in terms if t != term]) for term in terms}
        if min(without.values()) >= aic(terms):
            break
        removed.append(min(without, key=without.get))
        terms.remove(removed[-1])
    assert pb.redevelop(data, "y", method="aic").path["removed"].tolist()[1:] == removed


def test_stepwise_treats_factors_and_interactions_as_step_does(backend):
    rng = np.random.default_rng(2)
    data = pd.DataFrame(rng.normal(size=(500, 3)), columns=["a", "b", "c"])
    data["ward"] = rng.choice(["east", "north", "west"], 500)
    data["y"] = rng.random(500) < expit(data["a"] * data["b"] + 1.5 * (data["ward"] == "west"))
    result = pb.redevelop(data, "y", ["a", "b", "c", "ward", "a:b", "b:c"], "aic", backend=backend)
    assert result.model.terms == ("a", "b", "wardnorth", "wardwest", "a:b")
    assert result.path["removed"].tolist() == ["", "b:c", "c"]
    with pytest.raises(pb.InputError, match="south"):
        result.model.predict(data.assign(ward="south"))


def test_stepwise_may_keep_no_term(backend):
    data = {"x": [0, 1] * 10, "y": [0, 0, 1, 1] * 5}
    result = pb.redevelop(data, "y", method="aic", backend=backend)
    assert result.model.terms == () and "0 of the 1 terms" in result.summary()
    assert_allclose(result.model.predict(data), 0.5)


def test_a_model_with_no_weight_leaves_its_levels_usable():
    data = problem()[1].assign(smoke=np.resize(["never", "former", "current"], 300))
    good = pb.redevelop(data, "y", ["x1", "x2", "x3"], "full").model
    whole = pb.redevelop(data, "y", [*good.terms, "smokeformer", "smokecurrent"], "full").model
    bad = pb.Model(-whole.coef, 0)
    result = pb.aggregate([good, bad], data, "y")
    assert result.weights.iloc[1] == 0
    assert_allclose(result.model.predict(data), good.predict(data))


@pytest.mark.parametrize(("n", "p"), [(300, 12), (30, 45)])
def test_ridge_agrees_with_glmnet_python(n, p):
    data = problem(3, n, p)[1]
    result = pb.redevelop(data, "y")
    lambdas = result.path["lambda"].to_numpy()
    net = LogitNet(0, lambda_path=lambdas[lambdas >= result.penalty], n_splits=0, tol=1e-18)
    net.fit(data.drop(columns="y").to_numpy(), data["y"])
    theirs = [net.intercept_path_[0, -1], *net.coef_path_[0, :, -1]]
    assert result.penalty == result.lambda_min < lambdas[0]
    assert_allclose(coefficients(result), theirs, atol=1e-6)


def test_the_lasso_gives_a_duplicate_nothing(backend):
    data = problem()[1].assign(again=lambda d: 2 * d["x1"] + 1)
    twice, once = (
        pb.redevelop(d, "y", method="lasso", penalty=1e-3, backend=backend)
        for d in (data, data.drop(columns="again"))
    )
    assert_allclose(coefficients(twice), [*coefficients(once), 0], atol=1e-9)


def test_ridge_fits_separated_data_and_the_seed_decides_the_folds():
    data = problem()[1].assign(y=lambda d: d["x1"] > d["x1"].median())
    first, again, other = (
        pb.redevelop(data, "y", seed=seed, accept="x1").path for seed in (1, 1, 2)
    )
    assert first.equals(again) and not first.equals(other)


def test_a_model_of_scores_gets_risks_by_updating(backend):
    models, data = problem()
    scores = pb.Model(models[0].coef)
    for method in ("intercept", "recalibrate", "refit"):
        ours, whole = (
            pb.update(m, data, "y", method, backend=backend) for m in (scores, models[0])
        )
        assert_allclose(coefficients(ours), coefficients(whole), atol=1e-7)
        assert ours.model.predict(data).mean() == pytest.approx(data["y"].mean())


def test_names_that_differ_only_in_case_or_punctuation_stay_apart(backend):
    data = problem(p=4)[1]
    renamed = data.set_axis(["a b", "a.b", "A b", "a_b", "y"], axis="columns")
    plain, odd = (pb.redevelop(d, "y", method="full", backend=backend) for d in (data, renamed))
    assert_allclose(odd.model.predict(renamed), plain.model.predict(data))


def test_arrays_need_no_names():
    data = problem()[1]
    result = pb.redevelop(data.drop(columns="y").to_numpy(), data["y"].to_numpy())
    assert result.model.outcome is None
    assert result.model.equation() == pb.redevelop(data, "y").model.equation()


def test_a_printed_reference_row_stays_the_reference_in_a_refit():
    rng = np.random.default_rng(0)
    data = {"smoke": rng.choice(["never", "former", "current"], 200), "y": rng.integers(0, 2, 200)}
    model = pb.Model({"smokenever": 0, "smokeformer": 0.3, "smokecurrent": 0.7}, -1.0)
    refit = pb.update(model, data, "y", "refit")
    assert refit.model.terms == ("smokeformer", "smokecurrent")
    assert not refit.notes


def test_an_identifier_is_no_predictor_unless_it_is_listed():
    data = pb.demo_data()[1][["age", "y"]].sort_values("y").assign(patientID=range(1500))
    result = pb.redevelop(data, "y")
    assert result.model.terms == ("age",)
    assert "'patientID'" in result.notes[0]
    assert "patientID" in pb.redevelop(data, "y", ["age", "patientID"]).model.terms


def test_of_tied_penalties_the_largest_is_chosen(backend):
    # The term has exactly no association with y, so every penalty gives the same fit.
    rng = np.random.default_rng(4646)
    n = int(rng.choice([30, 60]))
    x, y = (rng.random((n, int(rng.integers(1, 3)))) < 0.15) * 1.0, rng.random(n) < 0.3
    found = pb.redevelop(x, y, folds=3, backend=backend).quantities()
    assert np.ptp(found["cv_deviance"]) < 1e-14
    assert found["lambda_min"] == found["lambdas"][0]
