import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import pybridge as pb
from benchmarks.missing_data import handlings, simulate


def table(n=400, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, 4)) + rng.normal(size=(n, 1))
    whole = pd.DataFrame({"age": 60 + 5 * x[:, 0], "sbp": 130 + 9 * x[:, 1], "male": x[:, 2] > 0})
    whole["stage"] = np.array(["I", "II", "III"])[np.digitize(x[:, 3], [0, 1])]
    return whole, rng


def with_gaps(values, rng, share=0.3):
    return values.mask(rng.random(values.shape) < share)


def test_only_the_gaps_change_and_every_column_keeps_its_type():
    whole, rng = table()
    whole = whole.assign(
        male=whole["male"].astype("boolean"),
        grade=pd.Categorical(rng.permutation(whole["stage"]), ["III", "II", "I", "IV"]),
        visits=pd.array(rng.poisson(3, 400), "Int64"),
        weight=rng.normal(70, 9, 400).astype(np.float32),
        typed=rng.normal(5, 1, 400).round(1).astype(str),
    ).set_axis(np.arange(400) // 2)
    data = with_gaps(whole, rng, 0.2)
    before, result = data.copy(), pb.impute(data, m=3)
    assert len(result.datasets) == 3
    for each in result.datasets:
        assert each.notna().all(axis=None)
        assert_frame_equal(each.mask(data.isna().to_numpy()), data)
        assert all(each[name].isin(data[name].dropna()).all() for name in data)
    assert_frame_equal(data, before)
    assert result.tidy()["imputed"].to_dict() == data.isna().sum().to_dict()


def test_the_seed_fixes_the_draws_and_units_do_not_matter():
    data = with_gaps(*table())
    first, again, other = (pb.impute(data, 2, seed).long() for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)
    scaled = pb.impute(data.assign(age=data["age"] * 2.0**600), 2, 1, accept=True).long()
    assert_allclose(scaled["age"] / 2.0**600, first["age"])


def test_the_outcome_predicts_but_is_not_imputed():
    rng = np.random.default_rng(0)
    y = pd.Series(rng.integers(0, 2, 2000))
    data = with_gaps(pd.DataFrame({"x": rng.normal(size=2000) + 2 * y, "y": y}), rng)
    filled = pb.impute(data, m=2, outcome="y").datasets[0]
    assert filled["y"].equals(data["y"])
    assert_allclose(filled[data["x"].isna()].groupby("y")["x"].mean(), [0, 2], atol=0.25)


def test_the_time_to_an_event_predicts_and_may_itself_be_missing():
    rng = np.random.default_rng(0)
    x = rng.normal(size=3000)
    death, end = rng.exponential(np.exp(-x)), rng.uniform(0, 3, 3000)
    data = pd.DataFrame({"x": x, "years": np.minimum(death, end), "died": (death < end) * 1})
    data = data.assign(x=with_gaps(data["x"], rng, 0.5), years=with_gaps(data["years"], rng, 0.02))
    filled = pb.impute(data, m=2, outcome="died", time="years").datasets[0]
    assert filled["years"].equals(data["years"])
    assert_allclose(filled.corr()["x"], data.assign(x=x).corr()["x"], atol=0.05)


def test_declared_codes_and_blank_text_are_missing():
    whole, _ = table()
    data = whole.assign(age=whole["age"].mask(whole.index < 40, 999))
    data.loc[:9, "stage"] = " "
    with pytest.raises(pb.InputError, match="looks like a code for missing"):
        pb.impute(data)
    result = pb.impute(data, m=2, missing_codes={"age": 999})
    assert result.imputed.values == {"age": 40, "stage": 10}
    assert result.datasets[1]["age"].max() < 100
    assert set(result.datasets[1]["stage"]) == {"I", "II", "III"}


@pytest.mark.parametrize(
    ("values", "code"),
    [
        (range(90, 180), "999"),
        (range(90, 180), "n/a"),
        (range(20, 40), "-9"),
        (["0", "1"], "9"),
        (["yes", "no"], "999"),
        (["1", "2", "3a"], "99"),
        (["I", "II"], "Unknown"),
    ],
)
@pytest.mark.parametrize("dtype", ["str", "category"])
def test_a_code_in_text_is_refused_until_it_is_declared(values, code, dtype):
    whole, rng = table(300)
    text = pd.Series(rng.choice(list(map(str, values)), 300)).mask(whole.index < 20, code)
    data = whole.assign(v=text.astype(dtype))
    with pytest.raises(pb.InputError, match=f"'v' has '?{code}.*looks like a code for missing"):
        pb.impute(data)
    result = pb.impute(data, m=2, missing_codes={"v": code})
    assert result.imputed.values == {"v": 20}
    assert code not in set(result.datasets[0]["v"])
    assert pb.impute(data, m=2, accept="v").imputed.values == {}


def test_real_levels_pass_and_the_outcome_is_checked():
    whole, rng = table(300)
    data = whole.assign(
        receptor=rng.choice(["+", "-"], 300),
        decade=rng.choice([*map(str, range(60, 90)), "90+"], 300),
        origin=rng.choice(["lung", "unknown"], 300),
        died=rng.choice([0, 1, 999], 300),
    )
    stated = {"outcome": "died", "levels": {"origin": ["lung", "unknown"]}}
    with pytest.raises(pb.InputError, match="'died' has 999"):
        pb.impute(data, **stated)
    assert pb.impute(data, m=2, missing_codes={"died": 999}, **stated).imputed.values == {}


def test_collinear_constant_and_perfectly_predicted_variables(backend):
    whole, rng = table(300)
    whole = whole.assign(months=12 * whole["age"], female=~whole["male"], ward=1.0)
    data = whole.assign(**{c: with_gaps(whole[c], rng) for c in ("age", "male", "ward")})
    filled = pb.impute(data, m=2, backend=backend).datasets[0]
    assert filled.notna().all(axis=None)
    if backend == "python":  # mice drops a predictor that is all but the variable itself.
        assert (filled["male"] == whole["male"]).mean() > 0.98
        assert np.corrcoef(filled["age"], whole["age"])[0, 1] > 0.995


def test_a_rare_level_stays_rare():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(1000, 12))).add_prefix("x")
    data["kind"] = ["rare"] * 3 + ["common", "usual"] * 248 + ["usual"] + [None] * 500
    counts = [(each["kind"][500:] == "rare").sum() for each in pb.impute(data, m=100).datasets]
    assert 2 < np.mean(counts) < 5


def test_more_variables_than_rows():
    rng = np.random.default_rng(0)
    data = with_gaps(pd.DataFrame(rng.normal(size=(25, 40))).add_prefix("x"), rng, 0.1)
    data["yes"] = with_gaps(pd.Series(np.arange(25) % 2), rng)
    assert pb.impute(data, m=2).datasets[1].notna().all(axis=None)


def test_imputations_vary_as_they_should_when_every_predictor_is_tied():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": [*rng.normal(size=500), *[np.nan] * 500], "group": [0, 1] * 500})
    means = [each["x"].mean() for each in pb.impute(data, m=300).datasets]
    assert np.var(means) == pytest.approx(1 / 500 - 1 / 1000, rel=0.25)


def test_centres_keep_their_levels_and_one_that_lacks_a_variable_is_named():
    rng = np.random.default_rng(0)
    site = rng.permutation(np.repeat(list("ABCD"), 250))
    x = pd.Series(rng.normal(size=1000) + pd.Series(site).map({"A": -3, "B": 0, "C": 3, "D": 0}))
    data = pd.DataFrame({"x": with_gaps(x, rng).mask(site == "D"), "site": site})
    result = pb.impute(data, m=30, cluster="site")
    assert "'x' is wholly missing in the centre 'D'" in result.notes[0]
    means = pd.DataFrame([t[data["x"].isna()].groupby("site")["x"].mean() for t in result.datasets])
    assert_allclose(means.mean()[:3], [-3, 0, 3], atol=0.3)
    assert means["D"].std() > 1.5


def test_blocks_of_rows_that_cut_across_centres_change_nothing(monkeypatch):
    data, site = with_gaps(*table()), np.arange(400) % 8
    whole = pb.impute(data, m=2, cluster=site).long()
    for rows in (50, 37):
        monkeypatch.setattr("pybridge.sample.imputation.regressions.BLOCK_ROWS", rows)
        assert pb.impute(data, m=2, cluster=site).long().equals(whole)


def test_identifiers_and_dates_are_left_alone():
    data = with_gaps(*table())
    data = data.assign(patient_id=np.arange(400), seen=pd.date_range("2020", periods=400))
    result = pb.impute(data, m=2)
    assert "'patient_id', 'seen'" in result.notes[0]
    assert list(result.tidy().index) == ["age", "sbp", "male", "stage"]


def test_a_complete_table_comes_back_as_it_is(backend):
    whole, _ = table()
    result = pb.impute(whole, m=2, backend=backend)
    assert result.headline() == "There was nothing to impute."
    assert_frame_equal(result.datasets[1], whole)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"crp": [1.0, 2.5, 4.0] + [None] * 397}, {}, "in 400 rows, 'crp' has 3"),
        ({"crp": np.nan}, {}, "'crp' has 0"),
        ({"died": np.nan}, {"outcome": "died"}, "has no values"),
        ({".imp": 1}, {}, "imputed already"),
        ({"seen": pd.Timestamp("2020")}, {"columns": ["age", "seen"]}, "'seen' cannot be imputed"),
        ({}, {"m": 0}, "m must be a whole number"),
    ],
)
def test_bad_input_is_refused(change, options, message):
    with pytest.raises(pb.InputError, match=message):
        pb.impute(table()[0].assign(**change), **options)


def test_the_command_writes_the_long_format(cli, tmp_path):
    data = with_gaps(*table())
    pb.write_table(data, tmp_path / "data.csv")
    done = cli("impute", tmp_path / "data.csv", "--imputations", 3, "--out", tmp_path / "long.csv")
    assert done.code == 0, done.err
    gaps = pb.read_data(tmp_path / "long.csv").set_index(".imp").isna().sum(axis=1)
    assert gaps.groupby(level=0).sum().tolist() == [data.isna().sum().sum(), 0, 0, 0]


def test_imputation_removes_the_bias_of_the_complete_rows():
    found = simulate("number", 120, n=500, m=10)
    assert (found["bias"].abs() < 0.04).all()
    assert 0.93 <= found["coverage"].mean() <= 0.97
    assert found.loc["log O:E", "complete bias"] < -0.25
    assert found.loc["intercept", "complete coverage"] < 0.3


def test_each_way_to_handle_missing_values_has_its_known_effect():
    whole, pooled, leaking, pessimistic, averaged, carried = handlings().to_numpy()
    assert_allclose(pooled, whole, atol=0.03)
    assert leaking[1] > 1.2 > 0.85 > pessimistic[1]
    assert_allclose(carried, averaged, atol=0.02)
    assert carried[1] == pytest.approx(1, abs=0.05)
