"""The pooled model, the extension of a model, and the closed test."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit

import pybridge as pb
from pybridge.updating.survival_battery import timed_study
from tests.r_scripts.test_r_script import assert_agrees

SLOPES = np.array([0.8, -0.5, 0.3, 0.0])
MODELS = [
    pb.Model({"a": 0.8, "b": -0.5}, -1.0, "A", n_events=500, n_nonevents=1500),
    pb.Model({"a": 0.75, "c": 0.3}, -1.0, "B", n_events=500, n_nonevents=1500),
]
TRUE = pb.Model({"a": 0.8, "b": -0.5, "c": 0.3}, -1.0, "true")


def cohort(n, slopes=SLOPES, intercept=-1.0, seed=0):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(n, 4)), columns=list("abcd"))
    return data.assign(y=1 * (rng.random(n) < expit(data.to_numpy() @ slopes + intercept)))


def pooled(data, models=MODELS, **options):
    return pb.aggregate(models, data, "y", "pooled", **options)


def test_with_no_outcomes_it_is_the_synthesis_and_with_few_it_is_near():
    data = cohort(400)
    synthesis = pb.synthesize(MODELS, data).model
    assert pb.aggregate(MODELS, data, None, "pooled").model == synthesis
    assert pooled(data.assign(y=np.nan)).model == synthesis
    few = pooled(data.assign(y=data["y"].where(data.index < 20)))
    assert few.moved()["synthesis"].tolist() == synthesis.coef.tolist()
    assert np.corrcoef(few.model.coef, synthesis.coef)[0, 1] > 0.98
    with pytest.raises(pb.InputError, match="needs outcomes"):
        pb.aggregate(MODELS, data, None)


def test_with_no_outcomes_the_options_reach_the_synthesis_or_are_named():
    data = cohort(100)
    gaps = data.assign(a=data["a"].where(data.index > 20))
    assert "3 imputations" in pb.aggregate(MODELS, gaps, None, "pooled", imputations=3).notes[0]
    with pytest.warns(pb.PybridgeWarning, match="no use for weights"):
        found = pb.aggregate(MODELS, data, None, "pooled", weights=np.arange(1, 101))
    assert found.model == pb.synthesize(MODELS, data).model
    with pytest.raises(pb.InputError, match="need local outcomes"):
        pb.aggregate(MODELS, data, None, "pooled", time="d")


def test_supplied_imputations_serve_the_synthesis_even_of_a_column_that_nobody_has():
    tables = [cohort(100).assign(b=cohort(100, seed=seed)["b"]) for seed in (1, 2, 3)]
    synthesis = pb.synthesize(MODELS, tables).model
    assert pb.aggregate(MODELS, tables, None, "pooled").model == synthesis
    assert pooled(tables).moved()["synthesis"].tolist() == synthesis.coef.tolist()


def test_with_no_outcomes_the_script_is_that_of_the_synthesis(cli, tmp_path):
    pb.write_models(MODELS, tmp_path / "m.json")
    cohort(100).assign(y=np.nan).to_csv(tmp_path / "d.csv", index=False)
    files = (str(tmp_path / name) for name in ("m.json", "d.csv"))
    options = ["--outcome", "y", "--method", "pooled", "--emit-r", str(tmp_path / "r")]
    done = cli("aggregate", *files, *options)
    assert done.code == 0, done.err
    assert_agrees(tmp_path / "r")


def test_with_very_many_outcomes_it_is_the_local_fit_however_wrong_the_models():
    data = cohort(100_000, [-0.4, 0.9, 1.2, 0.5])
    local = pb.redevelop(data, "y", method="full").tidy()
    found = pooled(data, add=["d"]).tidy()
    assert_allclose(found["estimate"], local["estimate"], atol=0.002)
    assert_allclose(found["se"], local["se"], rtol=0.01)


def test_it_names_the_term_that_moved_and_a_new_predictor():
    result = pooled(cohort(2000, [0.8, 0.3, 0.3, 0.5]), add="d")
    assert result.moved().query("moved").index.tolist() == ["b", "d"]
    assert "moved 'b'" in result.headline() and "shown for 'd'" in result.headline()
    assert result.shrinkage["absolute"] > 3 * pooled(cohort(2000)).shrinkage["absolute"]


def test_the_intervals_cover_the_local_effects():
    rng, held = np.random.default_rng(1), []
    for seed in range(100):
        slopes = np.append(SLOPES[:3] + rng.normal(0, 0.12, 3), 0)
        table, truth = pooled(cohort(300, slopes, seed=seed)).tidy(), np.append(-1, slopes[:3])
        held.append((table["lower"] < truth) & (truth < table["upper"]))
    assert 0.92 < np.mean(held) < 0.99


def test_units_do_not_matter_and_the_risks_add_up_to_the_events():
    data, rescaled = cohort(200), pb.Model({"a": 0.008, "b": -0.5, "c": 0.3}, -1.0)
    risks = pooled(data, TRUE).model.predict(data)
    other = data.assign(a=100 * data["a"])
    assert_allclose(pooled(other, rescaled).model.predict(other), risks, atol=1e-7)
    assert risks.sum() == pytest.approx(data["y"].sum())


def test_repeating_a_patients_row_adds_no_information():
    data = cohort(300).assign(id=range(300))
    once, thrice = pooled(data).tidy(), pooled(pd.concat([data] * 3), patient="id").tidy()
    assert_allclose(thrice["se"], once["se"], rtol=0.1)


def test_missing_values_widen_the_interval_of_their_term():
    data = cohort(1500, [0.8, -0.5, 0.3, 0.5])
    whole, gaps = (pooled(d, add="d").tidy() for d in (data, data.assign(d=data["d"][:700])))
    assert gaps["se"]["d"] > 1.2 * whole["se"]["d"]


def test_separation_a_constant_term_and_points_give_finite_estimates(backend):
    data = cohort(60).assign(y=lambda d: 1 * (d["a"] > 0), c=1.0)
    assert np.isfinite(pooled(data, accept=True, backend=backend).tidy()).all(axis=None)
    points = pb.Model({"a": 16, "b": -10, "c": 6}, points=True)
    assert_allclose(pooled(cohort(1000), points, backend=backend).model.coef, SLOPES[:3], atol=0.15)


@pytest.mark.parametrize(("verb", "method"), [(pb.aggregate, "pooled"), (pb.update, "extend")])
def test_a_rare_level_of_a_new_predictor_is_in_no_report(verb, method, tmp_path):
    data = cohort(300).assign(ward=["unusual"] * 4 + ["east", "north"] * 148)
    data.loc[:3, "y"] = [0, 1, 0, 1]
    result = verb(TRUE, data, "y", method, add=["ward"])
    assert "wardunusual" in result.model.terms
    assert "unusual" not in result.report(tmp_path / "report.html").read_text()


def test_extend_is_a_regression_on_the_linear_predictor_and_the_new_terms():
    data = cohort(500, [0.8, -0.5, 0.3, 0.5])
    x = sm.add_constant(np.column_stack([TRUE.linear_predictor(data), data[["d", "b"]]]))
    expected = sm.Logit(data["y"], x).fit(disp=0)
    result = pb.update(TRUE, data, "y", "extend", add=["d", "b"])
    assert_allclose(result.parameters["estimate"], expected.params, atol=1e-6)
    assert_allclose(result.parameters["se"], expected.bse, atol=1e-4)
    assert_allclose(result.model.predict(data), expected.predict(x), atol=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "extend"}, "needs new predictors"),
        ({"add": ["d"]}, "use 'extend'"),
        ({"method": "extend", "add": ["y"]}, "also among the terms"),
        ({"method": "extend", "add": ["absent"]}, "absent"),
    ],
)
def test_bad_new_predictors_are_refused(options, message):
    with pytest.raises(pb.InputError, match=message):
        pb.update(TRUE, cohort(100), "y", **options)


@pytest.mark.parametrize(
    ("slopes", "intercept", "chosen"),
    [
        (SLOPES, -1, "published"),
        (SLOPES, 0, "intercept"),
        (SLOPES / 2, -1, "recalibrate"),
        (np.abs(SLOPES), -1, "refit"),
    ],
)
def test_the_closed_test_updates_as_far_as_is_needed(slopes, intercept, chosen):
    data = cohort(1500, slopes, intercept, seed=1)
    result = pb.update(TRUE, data, "y", "closed_test")
    expected = TRUE if chosen == "published" else pb.update(TRUE, data, "y", chosen).model
    assert result.chosen == chosen
    assert_allclose(result.model.predict(data), expected.predict(data))
    refit = sm.Logit(data["y"], sm.add_constant(data[["a", "b", "c"]])).fit(disp=0).llf
    chisq = 2 * (refit - stats.bernoulli.logpmf(data["y"], TRUE.predict(data)).sum())
    assert result.tests().iloc[0].tolist() == pytest.approx([chisq, 4, stats.chi2.sf(chisq, 4)])


def test_the_closed_test_allows_for_repeated_patients_and_for_separation(backend):
    data = cohort(400).assign(id=range(400))
    once = pb.update(TRUE, data, "y", "closed_test", backend=backend).tests()
    thrice = pb.update(TRUE, pd.concat([data] * 3), "y", "closed_test", patient="id").tests()
    assert_allclose(thrice["chisq"], once["chisq"], rtol=0.15)
    data["c"] = 1.0 * (data.index < 4) * (1 - data["y"])
    rest = data[data["c"] == 0]
    refit = sm.Logit(rest["y"], sm.add_constant(rest[["a", "b"]])).fit(disp=0).llf
    chisq = 2 * (refit - stats.bernoulli.logpmf(data["y"], TRUE.predict(data)).sum())
    result = pb.update(TRUE, data, "y", "closed_test", backend=backend)
    assert result.tests()["chisq"]["published"] == pytest.approx(chisq, abs=1e-6)


@pytest.mark.parametrize("family", ["cox", "fine_gray"])
def test_the_backends_agree_on_a_survival_model_with_centres_and_patients(family):
    given, models = timed_study(np.random.default_rng(13), family)
    given |= {"cluster": np.arange(240) // 80, "patient": np.arange(240) // 2}
    check = pb.crosscheck(pb.aggregate, models, **given, method="pooled", add=["x1:x2"])
    assert check.ok, check.summary()
