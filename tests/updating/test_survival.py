"""`update`, `aggregate` and `redevelop` for a time to an event."""

import json
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pybridge as pb
from tests.r_scripts.test_r_script import assert_agrees

RECORDED = Path(__file__).parents[1] / "reference" / "survival"
TERMS = ["age", "male", "smoker", "sbp", "marker", "stage"]
AT_5 = {"time": "time", "horizon": 5}


def recorded(case):
    """The simulated data, the three models, the verbs' options and R's values."""
    printed, expected = (
        json.loads((RECORDED / case / f"{name}.json").read_text())
        for name in ("models", "expected")
    )
    models = []
    for name, model in printed.items():
        scale = "baseline_survival" if "baseline_survival" in model else "baseline_hazard"
        curve = model.get(scale) or model["baseline_cumulative_hazard"]
        baseline = {scale: dict(zip(curve["time"], curve["value"], strict=True))}
        models.append(pb.Model(model["coefficients"], name=name, kind=model["kind"], **baseline))
    options = AT_5 | ({"competing": 2} if case == "competing" else {})
    return pd.read_csv(RECORDED / case / "data.csv"), models, options, expected


def assert_fit(table, model, expected):
    assert_allclose(table["estimate"], expected["coef"], rtol=1e-6)
    assert_allclose(table["se"], expected["se"], rtol=1e-6)
    assert model.reference_lp == 0
    assert model.baseline.at(5) == pytest.approx(expected["H0_at_horizon"], rel=1e-6)


@pytest.mark.parametrize("case", ["continuous", "tied", "heavy_censoring", "competing"])
def test_the_recorded_cases(case):
    data, models, options, expected = recorded(case)
    competes = case == "competing"
    full = pb.redevelop(data, "status", TERMS, "full", **options)
    assert full.model.kind == ("fine_gray" if competes else "cox")
    assert_fit(full.tidy(), full.model, expected["fine_gray" if competes else "coxph_efron"])
    for model in models:
        own, result = expected["models"][model.name], pb.update(model, data, "status", **options)
        assert_fit(result.parameters, result.model, own["recalibration"])
        for word in () if competes else ("baseline", "intercept"):
            moved = pb.update(model, data, "status", word, **options).model
            assert moved.coef.equals(model.coef)
            assert moved.baseline.at(5) == pytest.approx(own["baseline_update"]["H0_at_horizon"])
    stacked, theirs = (
        pb.aggregate(models, data, "status", nonnegative=False, **options),
        expected["stacking"],
    )
    assert_allclose(stacked.weights, theirs["coef" if competes else "weights"], rtol=1e-6)
    assert stacked.model.baseline.at(5) == pytest.approx(theirs["H0_at_horizon"], rel=1e-6)


@pytest.fixture(scope="module")
def tied():
    data, models, *_ = recorded("tied")
    return data.drop(columns="id").head(400), models


def test_the_default_predictors_leave_out_the_follow_up(tied):
    result = pb.redevelop(tied[0].assign(start=0.0), "status", method="full", **AT_5, entry="start")
    assert list(result.model.terms) == TERMS == result.tidy().index.tolist()


def test_kinds_of_model_are_not_mixed(tied):
    data, models = tied
    with pytest.raises(pb.InputError, match="logistic model"):
        pb.aggregate([*models, pb.Model({"age": 0.1}, -6.0)], data, "status", **AT_5)
    with pytest.raises(pb.InputError, match="ignore censoring"):
        pb.update(models[0], data, "status")
    with pytest.raises(pb.InputError, match="hazard_ratios"):
        pb.update(models[0], data, "status", **AT_5).odds_ratios()


def test_a_level_without_events_is_named(tied):
    data = tied[0].assign(safe=lambda d: (d["status"] == 0) & (d.index % 4 == 0))
    with pytest.raises(pb.EstimationError, match=r"monotone .* on 'safe',"):
        pb.redevelop(data, "status", ["age", "safe"], "full", **AT_5)


def test_crossing_hazards_are_found_and_proportional_ones_are_not():
    rng = np.random.default_rng(0)
    treated, age = rng.integers(2, size=600), rng.normal(size=600)
    for shape, is_noted in ((1.0, False), (2.5, True)):
        time = (rng.exponential(size=600) / np.exp(age / 2)) ** (1 / shape**treated)
        data = {"treated": treated, "age": age, "time": time, "died": np.ones(600)}
        result = pb.redevelop(data, "died", ["age", "treated"], "full", time="time")
        assert result.proportional_hazards()["df"].tolist() == [1, 1, 2]
        assert any("proportional" in n and "'treated'" in n for n in result.notes) == is_noted


def test_centres_do_not_confound_the_slopes_and_get_their_own_level():
    rng = np.random.default_rng(1)
    site = rng.integers(3, size=3000)
    x = rng.normal(size=3000) + site
    time = rng.exponential(size=3000) / np.exp(0.5 * x - site)
    data = pd.DataFrame({"x": x, "site": site, "time": time.clip(max=3), "died": time < 3})
    result = pb.redevelop(data, "died", ["x"], "full", time="time", cluster="site")
    assert result.model.coef["x"] == pytest.approx(0.5, abs=0.06)
    for centre, own in data.groupby("site"):
        risk = result.model_for(centre).predict(own, horizon=1).mean()
        assert risk == pytest.approx((own["time"] <= 1).mean(), abs=0.04)


def test_imputation_keeps_every_row_and_widens_the_interval(tied):
    data = tied[0]
    gaps = data.assign(marker=data["marker"].mask(data.index % 3 == 0))
    whole, imputed = (pb.redevelop(d, "status", TERMS, "full", **AT_5) for d in (data, gaps))
    assert imputed.rows.used == len(data) > imputed.complete.rows.used
    assert imputed.tidy()["se"]["marker"] > whole.tidy()["se"]["marker"]
    assert_allclose(*(r.model.predict(data, horizon=5).mean() for r in (whole, imputed)), atol=0.01)


def test_a_linear_predictor_far_from_zero_still_gives_risks(tied):
    data, far = tied[0], tied[0].assign(marker=tied[0]["marker"] + 1e4)
    fits = [pb.redevelop(d, "status", TERMS, "full", **AT_5).model for d in (data, far)]
    assert_allclose(fits[1].predict(far, horizon=5), fits[0].predict(data, horizon=5), rtol=1e-6)


@pytest.mark.parametrize("case", ["tied", "competing"])
def test_internal_validation_starts_from_validate_and_finds_the_optimism_of_noise(case):
    data, _, options, _ = recorded(case)
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 10))).add_prefix("z")
    data = noise.join(data[["time", "status"]])
    fit = pb.redevelop(data, "status", method="full", **options)
    result, apparent = (
        fit.internal_validation(30),
        pb.validate(fit.model, data, "status", **options),
    )
    assert_allclose(result.apparent, apparent.tidy()["estimate"][result.apparent.index], atol=1e-8)
    assert result.optimism["harrell_c"] > 0.03 and result.optimism["calibration_slope"] > 0.3


def test_reports_and_saved_results_hold_hazard_ratios(tied, tmp_path):
    result = pb.redevelop(tied[0].head(150), "status", TERMS[:2], "full", time="time")
    page = result.report(tmp_path / "report.html").read_text()
    assert "Hazard ratios" in page and "proportional hazards" in page and "dds ratio" not in page
    assert "a Cox model" in result.methods_paragraph()
    saved = pickle.loads(pickle.dumps(result))
    assert_allclose(saved.hazard_ratios()["hazard_ratio"], np.exp(result.model.coef))


def test_the_commands(tied, cli, tmp_path):
    data, models = tied
    data.to_csv(cohort := tmp_path / "cohort.csv", index=False)
    pb.write_models(models, published := tmp_path / "models.json")
    timed = [
        "--outcome",
        "status",
        "--time",
        "time",
        "--horizon",
        5,
        "--out",
        tmp_path / "new.json",
    ]
    for command, call in [
        (["update", published, cohort, "--model", "m1", "--method", "baseline"],
         lambda: pb.update(models[0], data, "status", "baseline", **AT_5)),
        (["aggregate", published, cohort], lambda: pb.aggregate(models, data, "status", **AT_5)),
        (["redevelop", cohort, "--method", "aic"],
         lambda: pb.redevelop(data, "status", method="aic", **AT_5)),
    ]:  # fmt: skip
        assert cli(*command, *timed).code == 0
        (stored,) = pb.read_models(timed[-1])
        assert_allclose(stored.predict(data, horizon=5), call().model.predict(data, horizon=5))
        timed[-1].unlink()


@pytest.mark.parametrize(
    ("case", "command", "code"),
    [
        ("tied", "update models.json d.csv --model m1", "coxph(surv ~ lp)"),
        ("tied", "update models.json d.csv --model m1 --method baseline", "fit_baseline("),
        ("tied", "redevelop d.csv --method full --entry start", "Surv(y[, 3], y[, 1]"),
        ("competing", "redevelop d.csv --method full --competing 2", "cmprsk::crr("),
        ("competing", "aggregate models.json d.csv --competing 2", "fit_stacked(x = lp, y = y"),
        ("tied", "update models.json d.csv --model m1 --weights sbp", "fit_baseline("),
        (
            "tied",
            "compare models.json d.csv --strategy stacked --folds 3 --repeats 2",
            "horizon = 5",
        ),
    ],
)
def test_the_emitted_script_agrees(case, command, code, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data, models, *_ = recorded(case)
    data.head(200).assign(start=lambda d: d["time"] * (d.index % 3) / 4).to_csv(
        "d.csv", index=False
    )
    pb.write_models(models, "models.json")
    done = cli(*f"{command} --outcome status --time time --horizon 5 --emit-r r".split())
    assert done.code == 0, done.err
    assert code in (tmp_path / "r" / "analysis.R").read_text()
    assert_agrees(tmp_path / "r")


@pytest.mark.parametrize("method", ["baseline", "recalibrate"])
def test_a_model_of_several_equations_gets_a_second_stage(tied, method, backend):
    data, (first, second, _) = tied
    line = {
        "smoker == 1": {"intercept": 0.3, "slope": 0.8},
        "smoker == 0": {"intercept": 0, "slope": 1},
    }
    whole = pb.Model(
        equations={"male == 1": first, "male == 0": replace(second, recalibration=line)}
    )
    options = AT_5 | {"cluster": "stage", "backend": backend}
    result = pb.update(whole, data, "status", method, **options)
    scored = data.assign(score=np.log(-np.log1p(-whole.predict(data, horizon=5))))
    plain = pb.update(pb.Model({"score": 1.0}), scored, "status", method, **options)
    for ours, theirs in ((result.model, plain.model), (result.model_for(1), plain.model_for(1))):
        assert_allclose(ours.predict(data), theirs.predict(scored, horizon=5), rtol=1e-8)
    with pytest.raises(pb.InputError, match="none at 3"):
        result.model.predict(data, horizon=3)
    with pytest.raises(pb.InputError, match="several equations"):
        pb.update(whole, data, "status", "refit", **AT_5)


def test_a_report_names_the_kind_keeps_the_horizon_and_claims_no_lost_level():
    data = recorded("continuous")[0]
    fit = pb.redevelop(data, "status", TERMS, "full", time="time", horizon=4.37)
    shown = fit.shareable()
    assert "It is a Cox model." in fit.headline()
    assert not any("rarest levels" in note for note in shown.notes)
    assert shown.horizon == 4.37
    assert shown.model.baseline.at(4.37) == fit.model.baseline.at(4.37)


@pytest.mark.parametrize("verb", [pb.update, pb.aggregate])
def test_the_horizon_is_by_default_the_models_only_one(tied, verb):
    data, (first, *_) = tied
    model = pb.Model(first.coef, baseline_survival={4.5: 0.8}, time_unit="years")
    implied = verb(model, data, "status", time="time")
    assert implied.model == verb(model, data, "status", time="time", horizon=4.5).model
    assert (implied.horizon, implied.model.time_unit) == (4.5, "years")
    assert 4.5 in implied.model.shareable().baseline.times
    # A fit needs no horizon, so none of these is refused.
    for times in ({99: 0.1}, {1: 0.9, 4.5: 0.8}):
        other = pb.Model(first.coef, baseline_survival=times)
        assert verb(other, data, "status", time="time").horizon is None


def test_a_fitted_baseline_is_saved_whole_on_request(tied, tmp_path):
    model = pb.redevelop(tied[0], "status", TERMS, "full", time="time").model
    with pytest.warns(pb.PybridgeWarning, match="event times.*keep_small_cells=True"):
        pb.write_models(model, tmp_path / "m.json")
    pb.write_models(model, tmp_path / "m.json", keep_small_cells=True)
    assert pb.read_models(tmp_path / "m.json") == [model]


def test_a_fine_gray_model_fitted_without_competing_events_is_pointed_out(tied):
    data, (first, *_) = tied
    for model, is_noted in ((first, False), (replace(first, kind="fine_gray"), True)):
        notes = pb.update(model, data, "status", **AT_5).notes
        assert any("competing=" in note for note in notes) == is_noted
