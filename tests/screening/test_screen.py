"""Screening covariates."""

import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pybridge as pb
from pybridge.screening import kernel
from pybridge.screening.battery import PROBLEMS, cohort
from pybridge.screening.ensembles import boosting, forest
from pybridge.screening.kernel import encode, predict_shuffled
from pybridge.screening.shuffles import draw_shuffles
from pybridge.screening.training import Training


@pytest.mark.parametrize("problem", PROBLEMS, ids=lambda problem: problem.name)
def test_backends_agree(problem):
    check = pb.crosscheck(problem.function, **problem.arguments(np.random.default_rng(0)))
    assert check.ok, check


def noise(n=150, p=4, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(n, p))).add_prefix("x").assign(y=rng.normal(size=n))


@pytest.mark.parametrize("family", ["normal", "binomial", "poisson"])
def test_planted_covariates_come_first(family, backend):
    result = pb.screen(**cohort(np.random.default_rng(1), family, 300), top=2, backend=backend)
    assert (result.family, result.backend) == (family, backend)
    assert set(result.important[:2]) == {"a", "c"} and result.important[2:] == ["b"]
    assert {name: fit.increasing for name, fit in result.groups.items()} == {"a": True, "c": False}
    assert abs(result.groups["c"].groups["x_min"]).min() < 0.2
    assert result.left_out == {"patient_id": "identifier"} and "patient_id" in result.summary()
    assert result.leaderboard.index[-1] == "plain mean"
    if family == "binomial":
        assert result.leaderboard["auc"].iloc[0] > 0.85
        assert result.leaderboard.loc["plain mean", "auc"] == 0.5


@pytest.mark.parametrize("seed", range(3))
def test_nothing_is_important_in_noise(seed):
    data = noise(p=8, seed=seed)
    y = [data.pop("y"), (data["x7"] > 0) * 1, (data["x7"] ** 2).round()][seed]
    result = pb.screen(data.drop(columns="x7"), y.rename("y"))
    assert result.important == [] and result.groups == {}
    assert "None of the 7" in result.headline()


def test_copies_do_not_hide_each_other():
    data = noise(200).assign(copy=lambda d: 2 * d["x0"], y=lambda d: d["y"] + d["x0"])
    result = pb.screen(data, "y")
    assert set(result.important) == {"x0", "copy"}
    table = result.importance
    assert (table["importance"][:2] > 0.5).all() and (table["own"][:2] < 0.05).all()


def test_interactions_categories_and_gaps_are_found():
    data = noise(500)
    data["site"] = np.resize(["p", "None", "r", None], 500)
    data["y"] = 0.5 * data["y"] + 2 * (data["x0"] * data["x1"] > 0) + 2 * (data["site"] == "None")
    data.loc[::3, "x2"] = np.nan
    data["y"] += 2 * data["x2"].isna()
    data.loc[:4, "y"] = np.nan
    result = pb.screen(pl.from_pandas(data), "y", top=4)
    assert set(result.important) == {"x0", "x1", "x2", "site"}
    assert result.rows.used == 495 and len(result.groups["x0"].fitted) == 500
    assert "without an order have no groups: 'site'" in result.summary()


def test_encoding_learns_from_the_training_rows_alone():
    x = np.array([[1, 0], [2, 0], [6, 0], [np.nan, 1], [1000, 1], [np.nan, 1]])
    encoded, owner = encode(x, np.array([0, 2]), np.arange(6) < 4)
    assert_allclose(encoded[:, 0], [1, 2, 6, 2, 6, 2])
    assert owner.tolist() == [0, 0, 1]


def test_identifiers_are_left_out_unless_named():
    data = noise(60, 1).sort_values("y")
    data = data.assign(
        row=range(60),
        code=[f"{n:04}" for n in range(60)],
        name=[f"person {n}" for n in range(60)],
        patientID=np.random.default_rng(0).integers(10**6, size=60),
        visit=pd.date_range("2020-01-01", periods=60),
        same=1,
        lipid=data["x0"].round(1),
    )
    result = pb.screen(data, "y", folds=2)
    assert list(result.left_out) == ["row", "code", "name", "patientID", "visit", "same"]
    assert pb.screen(data, "y", pd.Index(["row", "x0"]), folds=2).important == ["row"]


def test_a_patients_rows_are_held_out_together():
    data = noise(60).rename_axis("patient_id").reset_index()
    result = pb.screen(pd.concat([data] * 8), "y")
    assert result.important == [] and "held out together" in result.summary()


def training(x, y, family="normal"):
    return Training(x, y, np.ones(len(y)), family, np.arange(len(y)))


def test_boosting_keeps_its_constraints():
    rng = np.random.default_rng(0)
    x = rng.uniform(-3, 3, (400, 2))
    line = np.column_stack([np.linspace(-3, 3, 100), np.zeros(100)])
    for sign in (1, 0):
        fit = boosting(training(x, np.sin(2 * x[:, 0]) + x[:, 1]), np.array([sign, 0]), rng)
        assert (np.diff(fit.predict(line[:, fit.columns])) >= -1e-12).all() == bool(sign)


def test_a_constraint_binds_boosting_but_not_the_indicator_of_a_gap(backend):
    data = noise(400, 2)
    data.loc[::2, "x1"] = np.nan
    data["y"] = 0.1 * data["y"] + np.sign(data["x0"]) + 2 * data["x1"].isna()
    free, bound = (
        pb.screen(data, "y", monotone=signs, folds=2, top=0, backend=backend).leaderboard
        for signs in ({}, {"x0": -1, "x1": -1})
    )
    assert free.loc["gradient boosting", "explained"] > 0.95
    assert bound.loc["gradient boosting", "explained"] == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_trees_that_find_no_split_predict_the_mean(family):
    rng = np.random.default_rng(0)
    data = training(rng.normal(size=(16, 2)), np.resize([1.0, 0, 0, 0], 16), family)
    for fit in (forest(data, rng), boosting(data, np.zeros(2), rng)):
        assert_allclose(fit.predict(data.x[:, fit.columns]), 0.25, atol=0.03)


def test_rows_with_little_exposure_do_not_throw_the_forest():
    rng = np.random.default_rng(0)
    exposure = np.append(np.full(2, 30.0), np.full(58, 1e-6))
    data = Training(rng.normal(size=(60, 2)), 1 / exposure, exposure, "poisson", np.arange(60))
    fit = forest(data, rng)
    assert fit.predict(data.x[:, fit.columns]).max() < 20  # The overall rate is 1.


def test_ensembles_learn_from_a_sample_of_very_many_rows(monkeypatch):
    monkeypatch.setattr("pybridge.screening.ensembles.MAX_ROWS", 200)
    data = noise(1000, 2).assign(y=lambda d: 0.1 * d["y"] + (d["x0"] > 0)).sort_values("y")
    explained = pb.screen(data, "y", folds=2, top=0).leaderboard["explained"]
    assert (explained[["random forest", "gradient boosting"]] > 0.75).all()


def test_predicting_what_changes_equals_predicting_each_shuffle(monkeypatch):
    monkeypatch.setattr(kernel, "MAX_BATCH_CELLS", 1000)
    rng = np.random.default_rng(0)
    x = rng.normal(size=(80, 5))
    x[:, 1], x[:, 2], x[:, 3] = x[:, 0] + 0.2 * x[:, 1], 0, x[:, 3] > 0
    fit = forest(training(x, x.sum(axis=1)), rng)
    shuffles, rows = draw_shuffles(x, np.zeros(5, dtype=int), rng), np.arange(0, 80, 3)
    assert_array_equal(shuffles.joint, [0, 0, 1, 2, 3])
    assert_array_equal(fit.columns, [0, 1, 3, 4])
    steps = []
    found = predict_shuffled(fit, x, rows, np.arange(5), shuffles, steps.append)[1]
    assert len(steps) > 1 and sum(steps) == pytest.approx(1)
    for s, repeat in np.ndindex(found.shape[:2]):
        moved = (shuffles.joint == s) | (shuffles.own == s)
        shuffled = np.where(moved, x[shuffles.donors[shuffles.source[s], repeat]], x)[rows]
        assert_array_equal(found[s, repeat], fit.predict(shuffled[:, fit.columns]))


def test_without_openmp_the_error_gives_the_way_out(monkeypatch, tmp_path):
    (tmp_path / "lightgbm.py").write_text("raise OSError('Library not loaded: libomp.dylib')")
    monkeypatch.syspath_prepend(tmp_path)
    for module in ("lightgbm", "pybridge.screening.ensembles"):
        monkeypatch.delitem(sys.modules, module)
    with pytest.raises(pb.PybridgeError, match="brew install libomp"):
        pb.screen(noise(), "y")


def test_cores_and_units_change_nothing():
    data = noise().assign(y=lambda d: d["y"] + d["x0"])
    one = pb.screen(data, "y", top=0).importance
    assert pb.screen(data, "y", top=0, n_jobs=2).importance.equals(one)
    rescaled = pb.screen(data * 1e-6 + 1, "y", top=0).importance.loc[one.index]
    assert_allclose(rescaled["importance"], one["importance"], atol=0.03)


def test_one_covariate_and_labelled_folds(backend):
    data = noise(60, 1).assign(y=lambda d: d["y"] + 3 * d["x0"], centre=np.resize(list("ab"), 60))
    result = pb.screen(data, "y", folds="centre", backend=backend)
    assert result.importance.index.tolist() == result.important == ["x0"]
    figure = result.plot(labels=data["centre"])
    assert len(figure.axes) == 2 and result.plot(figure.axes) is figure


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"outcome": "z"}, "no column 'z'"),
        ({}, {"covariates": ["y"]}, "another role"),
        ({}, {"covariates": []}, "No column is left"),
        ({}, {"monotone": {"x0": 2}}, "1 or -1"),
        ({}, {"family": "poisson"}, "row 1, but a count cannot be negative"),
        ({}, {"engine": "caret"}, "engine must be"),
        ({}, {"folds": [0] * 150}, "from 2 to 500 different"),
        ({"y": 1.5}, {}, "does not vary"),
        ({"y": [1] + [0] * 149}, {}, "too few rows or events"),
        ({"y": [1, 2] * 75}, {}, "which is the event"),
        ({"y": [1.5] * 5 + [None] * 145}, {}, "needs 20 rows"),
        ({"x0": ["<5", *map(str, range(149))]}, {}, "'x0' must be numeric.*'<5'"),
        ({"x0": [0.5, np.inf] * 75}, {}, "'x0' is infinite in row 2"),
    ],
)
def test_bad_input_is_named(change, options, message):
    data = noise().assign(y=lambda d: -d["y"].abs()).assign(**change)
    with pytest.raises(pb.PybridgeError, match=message):
        pb.screen(data, **{"outcome": "y"} | options)


@pytest.mark.parametrize("unit", [1e20, 1e300, 1e-310])
def test_the_size_of_a_covariate_changes_nothing(unit, backend):
    data = noise(80, 2).assign(y=lambda d: d["y"] + 2 * d["x0"])
    plain, scaled = (
        pb.screen(data.assign(x0=data["x0"] * size), "y", folds=2, backend=backend)
        for size in (1, unit)
    )
    assert_allclose(scaled.importance["importance"], plain.importance["importance"], atol=0.02)
    assert_allclose(scaled.groups["x0"].fitted, plain.groups["x0"].fitted)


def test_one_huge_value_does_not_hide_a_covariate_and_a_huge_outcome_is_refused():
    data = noise(80, 2).assign(y=lambda d: d["y"] + 2 * d["x0"])
    data.loc[3, "x0"] = 1e20
    assert pb.screen(data, "y", folds=2).important == ["x0"]
    with pytest.raises(pb.InputError, match=r"'y' reaches .*e\+300.*Change its unit"):
        pb.screen(data.assign(y=data["y"] * 1e300), "y")


def test_a_column_that_gives_the_outcome_away_is_refused_unless_named():
    data = noise(120, 2).assign(died=lambda d: d["y"] > 0)
    copied = data.drop(columns="y").assign(buried=np.where(data["died"], "yes", "no"))
    with pytest.raises(pb.InputError, match="'buried' gives the outcome away"):
        pb.screen(copied, "died")
    with pytest.raises(pb.InputError, match="'y' gives the outcome away"):
        pb.screen(data, "died")
    with pytest.raises(pb.InputError, match="'ratio' gives the outcome away"):
        pb.screen(data.assign(ratio=np.exp(-data["y"])), "y")
    assert pb.screen(data, "died", ["x0", "y"], folds=2).important == ["y"]
    assert pb.screen(data, "died", accept="y", folds=2).important == ["y"]


def test_missing_codes_are_refused_until_declared_and_labelled_codes_are_categories():
    data = noise(120, 1).assign(age=np.resize([999, *range(40, 79)], 120))
    data = data.assign(race=np.resize([1, 2, 3], 120), y=lambda d: d["y"] + 3 * (d["race"] == 2))
    data.attrs["value_labels"] = {"race": {1: "white", 2: "black", 3: "other"}}
    with pytest.raises(pb.InputError, match="'age' has 999 in 3 rows"):
        pb.screen(data, "y")
    result = pb.screen(data, "y", missing_codes={"age": 999}, folds=2)
    assert "without an order have no groups: 'race'" in result.summary()
