"""Invariants of the measures, and the study around them."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pybridge as pb
from pybridge.stats.censoring import FollowUp
from pybridge.validation.survival.discrimination import Ranking, concordances, harrell_c

MODEL = pb.Model({"x": 0.7, "z": 0.4}, baseline_hazard={5: 0.3}, name="full", kind="fine_gray")
OTHER = pb.Model({"z": 0.4}, baseline_hazard={5: 0.4}, name="small", kind="fine_gray")
AT_FIVE = {"time": "t", "horizon": 5, "competing": 2}


def cohort(n=400, seed=0, end=12):
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=n), rng.integers(0, 2, n)
    times = [rng.uniform(0, end, n), rng.exponential(14 / np.exp(0.7 * x + 0.4 * z))]
    times.append(rng.exponential(25, n))
    columns = {"x": x, "z": z, "t": np.min(times, axis=0), "y": np.argmin(times, axis=0)}
    return pd.DataFrame(columns | {"site": rng.integers(0, 4, n), "w": rng.integers(1, 4, n)})


def validate(data, model=MODEL, **options):
    return pb.validate(model, data, "y", **AT_FIVE | options)


@pytest.mark.parametrize("seed", range(30))
def test_concordance_and_pseudo_values_equal_their_definitions(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(4, 60)
    y = np.column_stack([rng.integers(0, 8, n), rng.integers(0, 3, n)]).astype(float)
    y[:3] = (1, 1), (7, 0), (7, 0)
    cut = FollowUp(y, 5, rng.uniform(0.2, 3, n))
    score, (time, status) = rng.integers(0, rng.choice([2, 9, 99]), n) * 1.0, y[cut.order].T
    found = concordances(cut, ranking := Ranking.of(score, cut.is_case, score.argsort()))
    assert_allclose(harrell_c(cut, ranking), found["harrell_c"][0])
    later = (time > time[:, None]) | ((time == time[:, None]) & (status != 1))
    right = (np.sign(score[:, None] - score) + 1) / 2
    for name, seen in (("harrell_c", np.ones(n)), ("uno_c", 1 / cut.uncensored)):
        pairs = np.where(later, seen[:, None], (status == 2) * seen) * cut.weights
        pairs *= (cut.is_case * seen * cut.weights)[:, None]
        assert_allclose(found[name][0], (pairs * right).sum() / pairs.sum())
    cut = FollowUp(y, 5)
    without = np.array([FollowUp(np.delete(y, i, axis=0), 5).risk for i in cut.order])
    assert_allclose(cut.pseudo_values, n * cut.risk - (n - 1) * without, atol=1e-12)


def test_without_censoring_the_measures_are_those_of_a_binary_outcome():
    data = cohort(end=1e9)
    timed = validate(data)
    plain = pb.validate_risks((data.y == 1) & (data.t <= 5), MODEL.predict(data))
    shared = ["auc", "oe_ratio", "brier", "scaled_brier"]
    assert_allclose(timed.tidy()["estimate"][shared], plain.tidy()["estimate"][shared])
    assert_allclose(timed.tidy()["se"][shared[1:]], plain.tidy()["se"][shared[1:]])
    assert_allclose(timed.net_benefit(), plain.net_benefit(), atol=1e-12)


def test_row_order_and_the_unit_of_time_do_not_matter():
    data = cohort().assign(t=lambda d: d.t.round(1))
    moved = data.sample(frac=1, random_state=0)
    in_days = pb.validate_risks(
        moved.y, MODEL.predict(moved), time=moved.t * 365.25, horizon=5 * 365.25, competing=2
    )
    assert_allclose(in_days.tidy(), validate(data).tidy(), atol=1e-8)


def test_weights_are_repeats_and_copies_of_a_patient_add_nothing():
    data = cohort().assign(who=range(400))
    closed = ["auc", "harrell_c", "uno_c", "oe_ratio", "brier", "scaled_brier"]
    weighted = validate(data, weights="w")
    copies = validate(data.loc[data.index.repeat(data.w)], patient="who")
    assert_allclose(weighted.tidy()["estimate"][closed], copies.tidy()["estimate"][closed])
    assert_allclose(weighted.net_benefit(), copies.net_benefit(), atol=1e-10)
    once, twice = validate(data), validate(pd.concat([data, data]), patient="who")
    assert_allclose(twice.tidy().loc[closed], once.tidy().loc[closed])
    assert_allclose(twice.net_benefit(), once.net_benefit(), atol=1e-10)


def test_imputation_removes_the_bias_of_complete_rows():
    data = cohort(3000)
    lost = np.random.default_rng(1).random(3000) < np.where(data.y == 1, 0.6, 0.05)
    result, truth = validate(data.assign(x=data.x.mask(lost)), imputations=5), validate(data).tidy()
    assert_allclose(result.tidy()["estimate"][:4], truth["estimate"][:4], atol=0.03)
    assert result.complete.tidy().loc["oe_ratio", "estimate"] < 0.7


def test_a_centre_with_short_follow_up_is_named_and_not_pooled(backend):
    data = cohort()
    short = (data.site == 3) & (data.t > 3)
    data = data.assign(t=data.t.mask(short, 3), y=data.y.mask(short, 0))
    result = validate(data, cluster="site", thresholds=[0.2], backend=backend)
    assert result.tidy().loc[3].isna().all(axis=None)
    assert "Nobody is followed to the horizon" in (notes := " ".join(result.notes))
    assert "out 'site = 3'" in notes
    rest = validate(data[data.site < 3], cluster="site")
    assert_allclose(result.pooled(), rest.pooled(), atol=1e-5)


def test_models_with_equations_or_without_a_baseline(backend):
    data = cohort()
    both = pb.Model(equations={"site < 2": MODEL, "site >= 2": OTHER})
    by_risks = pb.validate_risks(data.y, both.predict(data), time=data.t, horizon=5, competing=2)
    found = validate(data, both, thresholds=[0.2], backend=backend)
    assert_allclose(found.tidy(), by_risks.tidy(), atol=1e-7)
    scores = validate(data, pb.Model(MODEL.coef, kind="cox"), backend=backend).tidy().dropna()
    assert_allclose(scores, validate(data).tidy().loc[["auc", "harrell_c", "uno_c"]])


def test_risks_of_zero_count_in_every_measure(backend):
    data = cohort()
    risk = np.where((data.x < -1) & (data.y != 1), 0, MODEL.predict(data))
    options = {
        "time": data.t,
        "horizon": 5,
        "competing": 2,
        "thresholds": [0.2],
        "backend": backend,
    }
    assert pb.validate_risks(data.y, risk, **options).tidy()["estimate"].notna().all()
    wrong = pb.validate_risks(data.y, np.where(data.x < -1, 0, risk), **options)
    assert np.isnan(wrong.tidy().loc["calibration_slope", "estimate"])
    assert "proved wrong" in " ".join(wrong.notes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"val_prob": True}, "yes/no outcome"),
        ({"interval": "profile"}, "yes/no outcome"),
        ({"horizon": 4}, "never interpolated"),
        ({"horizon": None, "model": pb.Model({"x": 1})}, "horizon="),
        ({"model": pb.Model({"x": 1}, -1)}, "logistic"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(pb.InputError, match=message):
        validate(cohort(), **options)


def test_delayed_entry_is_refused():
    data = cohort().assign(y=lambda d: d.y == 1, start=lambda d: d.t / 2)
    with pytest.raises(pb.InputError, match="delayed entry"):
        validate(data, competing=None, entry="start")


def test_the_roc_curve_encloses_the_auc():
    result = validate(cohort())
    line = max(result.plot(kind="roc").lines, key=lambda line: len(line.get_xdata()))
    area = abs(np.trapezoid(line.get_ydata(), line.get_xdata()))
    assert_allclose(area, result.tidy().loc["auc", "estimate"])


@pytest.mark.parametrize("curve", ["spline", "isotonic", "loess"])
def test_what_is_shared_hides_a_small_group(curve):
    data = cohort().assign(site=lambda d: np.where(d.index < 3, "tiny", d.site.astype(str)))
    result = validate(data, by="site", curve=curve)
    assert "tiny" in result.groups
    assert "tiny" not in json.dumps(result.to_dict())
    assert result.shareable().calibration_curve().loc["(all)", "observed"].between(0, 1).all()


def test_the_command(cli, tmp_path):
    data = cohort().assign(y=lambda d: d.y.map({0: "well", 1: "relapse", 2: "died"}))
    data.assign(risk=MODEL.predict(data)).to_csv(table := tmp_path / "data.csv", index=False)
    pb.write_models([MODEL, OTHER], models := tmp_path / "models.json")
    options = [
        "--outcome",
        "y",
        "--event",
        "relapse",
        "--competing",
        "died",
        "--time",
        "t",
        "--horizon",
        "5",
        "--json",
    ]
    auc = validate(cohort()).tidy().loc["auc", "estimate"]
    for inputs in ([models, table, "--report", tmp_path / "r.html"], [table, "--risk", "risk"]):
        found = cli("validate", *inputs, *options).json
        assert found["tables"]["Estimates"][0]["estimate"] == pytest.approx(auc)
    assert "<svg" in (page := (tmp_path / "r.html").read_text()) or "<img" in page


def test_nothing_slow_is_imported():
    code = (
        "import sys, pybridge as pb; pb.validate_risks([1, 0, 1, 2, 0], [.5, .1, .2, .4, .3], "
        "time=[1, 2, 3, 4, 6], horizon=5, competing=2).summary(); "
        "assert not {'numba', 'scipy.stats', 'matplotlib', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(("horizon", "words"), [(5, "5 years"), (1, "1 year")])
def test_the_horizon_has_the_unit_that_the_model_states(horizon, words):
    model = pb.Model({"x": 0.7}, baseline_hazard={1: 0.07, 5: 0.35}, time_unit="years")
    result = validate(cohort(), model, horizon=horizon)
    assert result.title.endswith(f"at {words}") and f"by {words}," in result.headline()
    assert f"Events by {words}" in str(result.table_one())


def test_one_term_has_one_test_of_proportional_hazards():
    data = cohort().assign(y=lambda table: table["y"] == 1)
    tests = pb.update(MODEL, data, "y", time="t").proportional_hazards()
    assert tests.index.tolist() == ["linear predictor"]
