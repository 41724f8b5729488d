"""A cohort that does not mean what the model means is refused, and an ordinary one is not."""

import inspect

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pybridge as pb
from pybridge.model.cohort_checks.declarations import PARAMETERS

MODELS, COHORT = pb.demo_data()
BARE = [pb.Model(model.coef, model.intercept, model.name) for model in MODELS]
RNG = np.random.default_rng(0)
ROW = np.arange(len(COHORT))
QUICK = {"strategies": ["published", "intercept"], "folds": 3, "repeats": 2, "n_jobs": 1}
VERBS = {
    "Model.predict": lambda models, data, **more: models[0].predict(data, **more),
    "predict": lambda models, data, **more: pb.predict(models, data, **more).tidy(),
    "synthesize": lambda models, data, **more: pb.synthesize(models, data, **more).model.coef,
    "validate": lambda models, data, **more: pb.validate(models, data, "y", **more).tidy(),
    "update": lambda models, data, **more: pb.update(models[0], data, "y", **more).model.coef,
    "aggregate": lambda models, data, **more: pb.aggregate(models, data, "y", **more).weights,
    "compare": lambda models, data, **more: (
        pb.compare(models, data, "y", **QUICK, **more).model.coef
    ),
    "redevelop": lambda _, data, **more: pb.redevelop(data, "y", method="full", **more).model.coef,
}
APPLYING = [name for name in VERBS if name != "redevelop"]


def coded(name, code, every=50):
    return COHORT.assign(**{name: COHORT[name].mask(ROW % every == 0, code)})


def labelled(data, **labels):
    data = data.copy()
    data.attrs["value_labels"] = labels
    return data


@pytest.mark.parametrize("verb", VERBS)
def test_a_declared_code_is_the_same_as_a_missing_value(verb):
    run, data = VERBS[verb], coded("age", 999, 100)
    with pytest.raises(pb.InputError, match=r"'age' has 999 in 15 rows.*\{'age': \[999\]\}"):
        run(MODELS, data)
    expected = run(MODELS, coded("age", np.nan, 100))
    for codes in ({"age": 999}, [999, -9]):
        assert_allclose(run(MODELS, data, missing_codes=codes), expected)
    assert data["age"].max() == 999


@pytest.mark.parametrize(
    ("name", "code"),
    [("age", c) for c in (99, 88, -1, -9, -99, 9999, 0)]
    + [("smoker", c) for c in (9, 8, -1, 77)]
    + [("chol", 0), ("chol", 99.9), ("bmi", 99), ("sbp", 888)],
)
@pytest.mark.parametrize("term", ["{}", "log({} + 100)", "{} > 1", "{}:male"])
def test_codes_are_found_under_any_term(name, code, term):
    with pytest.raises(pb.InputError, match=f"'{name}' has {code} in 60 rows"):
        pb.Model({term.format(name): 0.01}, -1.0).predict(coded(name, code, 25))


def test_several_codes_and_columns_are_named_at_once():
    data = coded("age", -9).assign(smoker=np.select([ROW < 9, ROW < 20], [77, 88], ROW % 2))
    with pytest.raises(pb.InputError, match=r"'age' has -9.*'smoker' has 77 in 9 rows and 88"):
        MODELS[0].predict(data)
    codes = {"age": -9, "smoker": [77, 88]}
    result = pb.validate(MODELS[0], data, "y", missing_codes=codes, missing="complete")
    assert result.rows.missing == {"age": 30, "smoker": 20}


@pytest.mark.parametrize(
    "values",
    [
        np.where(RNG.random(900) < 0.5, 0, RNG.gamma(2, 12, 900).round()),
        np.append(RNG.lognormal(5.5, 0.35, 900).round(), 999),
        np.append(RNG.normal(250, 60, 200).round(), 999),
        np.append(RNG.lognormal(1.5, 1.1, 60).round(1), 999),
        RNG.normal(97, 2, 900).round().clip(max=99),
        RNG.normal(2, 1.5, 900).round().clip(min=-1),
        RNG.integers(-1, 2, 900),
        RNG.integers(0, 10, 900),
        np.append(RNG.geometric(0.7, 900) - 1, range(12)),
        [150, 220, 999],
        [1, 2, 2, 1],
    ],
)
def test_real_values_pass(values):
    risks = pb.Model({"x": 0.002}, -2.0).predict({"x": values})
    assert_allclose(risks, 1 / (1 + np.exp(2 - 0.002 * np.asarray(values))))


def test_a_rare_zero_may_be_real_and_is_pointed_out():
    with pytest.warns(pb.PybridgeWarning, match="lowest value of 'sbp'"):
        assert pb.validate(MODELS[0], coded("sbp", 0, 1000), "y").rows.used == 1500


@pytest.mark.parametrize("verb", APPLYING)
@pytest.mark.parametrize("models", [MODELS, BARE], ids=["means", "risks"])
def test_another_unit_is_refused(verb, models):
    with pytest.raises(pb.InputError, match=r"units seem to differ.*'age'.*accept=\['age'\]"):
        VERBS[verb](models, COHORT.assign(age=COHORT["age"] * 12))


@pytest.mark.parametrize("models", [MODELS, BARE], ids=["means", "risks"])
def test_another_case_mix_and_one_patient_pass(models):
    for rows in (COHORT[COHORT["age"] > 75], COHORT[COHORT["age"] < 45], COHORT[:1]):
        assert pb.predict(models, rows).tidy().notna().all(axis=None)
    with pytest.raises(pb.InputError, match="'chol' is about 220"):
        models[1].predict(COHORT[:1].assign(chol=220))


def test_a_table_of_overall_means_serves_the_check_and_the_synthesis():
    model = pb.Model({"chol": 0.008}, -3.0, "S", mean={"chol": 215}, sd={"chol": 40})
    with pytest.raises(pb.InputError, match="'chol' has mean 215"):
        model.predict(COHORT)
    result = pb.synthesize(model, COHORT.assign(chol=COHORT["chol"] * 38.67))
    assert result.shift()["mean"].tolist() == [215]
    assert "No study gives" not in result.summary()


def test_a_threshold_shows_a_unit_but_not_a_case_mix():
    for term, factor in (("chol > 6.2", 38.67), ("chol >= 240", 1)):
        with pytest.raises(pb.InputError, match="cuts 'chol'"):
            pb.Model({term: 1}, -1.0).predict(COHORT.assign(chol=COHORT["chol"] * factor))
    children = COHORT.assign(age=COHORT["age"] / 12)
    assert (pb.Model({"age >= 65": 1, "sbp < 60": 1}, 0.0).predict(children) == 0.5).all()


def test_a_yes_no_term_on_1_and_2_is_refused_unless_it_was_fitted_so():
    data = COHORT.assign(smoker=2 - COHORT["smoker"])
    for model in (MODELS[0], BARE[0]):
        with pytest.raises(pb.InputError, match="smoker == 1 or smoker == 2"):
            model.predict(data)
    written = pb.Model(BARE[0].coef.rename({"smoker": "smoker == 1"}), BARE[0].intercept)
    assert_allclose(written.predict(data), BARE[0].predict(COHORT))
    for fitted in (
        pb.redevelop(data, "y", method="full").model,
        pb.aggregate(BARE, data, "y", accept="smoker").model,
    ):
        assert fitted.predict(data).mean() == pytest.approx(data["y"].mean())
        with pytest.raises(pb.InputError, match="coded 0 and 1"):
            fitted.predict(COHORT)


@pytest.mark.parametrize(
    ("terms", "values"),
    [
        (["x[current]"], ["yes"] * 3),
        (["factor(x)2", "factor(x)3"], [2, 3, 4]),
        (["xII", "xIII"], ["II", "III", "IV"]),
        (["xmale"], ["male", "refused"]),
        (["xmale"], ["UNK"]),
        (["xmale"], ["male", "man"]),
        (["xmale"], ["male", "other"]),
        (['x == "current"'], ["never", "current", "Current smoker"]),
        (["xex", "xcurrent"], ["current", "former"]),
        (["x[black]"], ["Schwarz"] * 30),
    ],
)
def test_an_unknown_level_is_not_the_reference(terms, values):
    with pytest.raises(pb.InputError, match=r"The column 'x' has.*levels="):
        pb.Model(dict.fromkeys(terms, 1.0), 0.0).predict({"x": values})


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("terms", "value"),
    [(["xII", "xIII", "xIV"], "I"), (["xmale"], "female"), (["xex", "xcurrent"], "never")],
)
def test_one_patient_at_the_reference_is_scored(terms, value):
    assert pb.Model(dict.fromkeys(terms, 1.0), 0.0).predict({"x": [value]}).tolist() == [0.5]


def test_levels_and_words_for_missing_can_be_stated():
    model = pb.Model({"factor(stage)2": 1.0, "factor(stage)3": 2.0}, 0.0)
    assert model.predict({"stage": [4, 2]}, levels={"stage": [4, 2, 3]})[0] == 0.5
    risks = pb.Model({"sexmale": 1.0}, 0.0).predict({"sex": ["UNK", "female"]}, missing_codes="unk")
    assert_allclose(risks, [np.nan, 0.5])


@pytest.mark.parametrize("verb", ["validate", "update", "aggregate", "compare", "redevelop"])
@pytest.mark.parametrize(
    "columns",
    [
        {"patient_id": [f"P{k // 5}" for k in ROW]},
        {"screening": ROW // 3, "redcap_event_name": "visit"},
        {"_imputation_": ROW // 300 + 1, ".id": ROW % 300},
    ],
)
def test_repeated_patients_are_refused_but_can_be_scored(verb, columns):
    data = pd.DataFrame(columns).join(COHORT)
    with pytest.raises(pb.InputError, match=f"'{data.columns[0]}'.*accept=") as refusal:
        VERBS[verb](MODELS, data)
    assert "P1" not in str(refusal.value)
    assert len(VERBS["predict"](MODELS, data)) == len(data)


def test_centres_and_folds_by_patient_are_not_repeats():
    for columns in ({"site_id": ROW % 40}, {"id": COHORT.groupby("site").cumcount()}):
        assert pb.validate(MODELS[0], COHORT.assign(**columns), "y").rows.used == 1500
    data = COHORT.assign(patient=ROW // 5, fold=ROW // 5 % 4)
    assert pb.redevelop(data, "y", folds="fold").rows.used == 1500
    assert pb.validate(MODELS[0], data, "y", accept="patient").rows.used == 1500


def test_no_group_is_lost_unnamed():
    data = COHORT.assign(chol=COHORT["chol"].mask(COHORT["site"] == "C"))
    data["site"] = data["site"].mask(ROW < 100)
    with pytest.warns(pb.PybridgeWarning, match="site = 'C'.*'chol'"):
        result = pb.validate(MODELS, data, "y", by="site", missing="complete")
    assert (result.groups, result.rows.used) == (("A", "B", "(missing)"), 1200)


@pytest.mark.parametrize(
    "form", ["{} mmHg", "{}mmHg", "{}.5 kg/m2", "{}%", "${}.10", "({})", "{}-"]
)
@pytest.mark.parametrize("rows", [100, 1500])
@pytest.mark.parametrize("verb", [pb.redevelop, pb.screen])
def test_a_measurement_with_its_unit_is_neither_a_category_nor_an_identifier(verb, rows, form):
    data = pb.demo_data()[1].iloc[:rows]
    with pytest.raises(pb.InputError, match="'sbp' must be numeric"):
        verb(data.assign(sbp=data["sbp"].map(form.format)), "y")


def test_codes_and_a_few_doses_are_no_measurements_with_units():
    data = pb.demo_data()[1][["age", "y"]]
    row = np.arange(len(data))
    data = data.assign(
        dose=[f"{5 * (k % 3)} mg" for k in row],
        ward=[f"W{k % 25}" for k in row],
        band=[f"{k % 25}-{k % 25 + 1} years" for k in row],
        tube=[f"{1000 + k}A" for k in row],
        week=[f"{k % 25} weeks" for k in row],
    ).astype({"week": "category"})
    levels = pb.redevelop(data, "y", penalty=0.1).model.levels
    assert {name: len(found) for name, found in levels.items()} == {
        "dose": 3, "ward": 25, "band": 25, "week": 25,
    }  # fmt: skip


def test_identifiers_stay_out_of_a_new_model():
    who = [f"Person {k // 3}" for k in ROW]
    data = COHORT.assign(who=who, patkey=RNG.permutation(ROW) * 977, n=RNG.permutation(ROW))
    fit = pb.redevelop(data, "y", method="full")
    assert fit.model == pb.redevelop(COHORT, "y", method="full").model
    with pytest.raises(pb.InputError, match="too many for a category") as refusal:
        pb.redevelop(data, "y", ["age", "who"])
    assert "Person" not in str(refusal.value)


@pytest.mark.parametrize(
    "leak",
    [
        np.where(COHORT["y"], "yes", "no"),
        COHORT["y"] ^ (ROW % 100 == 0),
        np.where(COHORT["y"], 11001 + RNG.exponential(6000, 1500), RNG.uniform(2000, 11000, 1500)),
        RNG.uniform(-1, 1, 1500) + COHORT["y"] * RNG.choice([-3, 3], 1500),
    ],
)
def test_a_column_that_gives_the_outcome_away_is_refused(leak):
    with pytest.raises(pb.InputError, match="'leak' gives the outcome away"):
        pb.redevelop(COHORT.assign(leak=leak), "y")


def test_labelled_codes_are_categories_and_labels_name_values():
    plain = COHORT[["age"]].assign(race=ROW % 3 + 1, y=COHORT["y"] + 1)
    data = labelled(plain, race={1: "white", 2: "black", 3: "other"}, y={1: "none", 2: "cad"})
    fit = pb.redevelop(data, "y", method="full", event="cad").model
    assert fit.terms == ("age", "race[2]", "race[3]")
    for other in (
        pb.redevelop(plain, "y", ["age", "factor(race)"], "full", event=2),
        pb.redevelop(plain, "y", method="full", event=2, levels={"race": [1, 2, 3]}),
    ):
        assert_allclose(other.model.coef, fit.coef)
    by_label = pb.Model({"raceblack": 1.0, "race[other]": 2.0})
    assert by_label.linear_predictor(data[:3]).tolist() == [0, 1, 2]
    with pytest.raises(pb.InputError, match="'race' has 3 in 500 rows"):
        pb.redevelop(labelled(plain, race={3: "Refused"}), "y", event=2)


def test_a_point_is_not_taken_for_one_log_odds():
    score = pb.Model({"smoker": 2, "diabetes": 3}, points=True, name="S")
    with pytest.raises(pb.InputError, match=r"points score.*recalibrate"):
        pb.update(score, COHORT, "y", "intercept")
    options = QUICK | {"strategies": ["intercept", "recalibrate"]}
    assert pb.compare([score], COHORT, "y", **options).tidy().index.tolist() == ["recalibrate: S"]


@pytest.mark.parametrize("size", [1e20, 1e300, 1e-310])
@pytest.mark.parametrize("method", ["pooled", "auc", "mean"])
def test_a_synthesis_refuses_values_of_extreme_size(size, method):
    for age in (COHORT["age"] * size, (COHORT["age"] * 1.0).mask(ROW == 0, max(size, 1e20))):
        with pytest.raises(pb.InputError, match="'age'"):
            pb.synthesize(MODELS, COHORT.assign(age=age), method, check_units=False)


@pytest.mark.parametrize("verb", list(VERBS)[1:])
def test_every_verb_and_command_has_the_ways_out(verb, cli):
    assert PARAMETERS.keys() <= inspect.signature(getattr(pb, verb)).parameters.keys()
    shown = cli(verb, "--help").out
    assert all(f"--{name.replace('_', '-')}" in shown for name in PARAMETERS)


def test_the_option_that_a_refusal_shows_works(cli, tmp_path):
    files = tmp_path / "models.json", tmp_path / "data.csv"
    pb.write_models(MODELS, files[0])
    pb.write_table(coded("age", -9), files[1])
    command = ("validate", *files, "--outcome", "y", "--json")
    assert "--missing-codes age=-9" in cli(*command).err
    assert cli(*command, "--missing-codes", "age=-9").json["imputed"]["rows"] == 30
    assert cli(*command, "--accept", "age").json["rows"]["used"] == 1500


@pytest.mark.parametrize(
    "dtype", ["Int64", "Float32", "float32", "str", "object", "int64[pyarrow]"]
)
def test_a_code_is_found_and_declared_in_a_column_of_any_type(dtype):
    data = coded("age", 999).astype({"age": dtype})
    with pytest.raises(pb.InputError, match="'age' has 999"):
        MODELS[0].predict(data)
    expected = MODELS[0].predict(coded("age", np.nan))
    assert_allclose(MODELS[0].predict(data, missing_codes={"Age": 999}), expected)


def test_a_model_of_the_opposite_event_is_refused():
    model = pb.Model({"age": -0.04}, 3.0, outcome="status", event="alive", nonevent="dead")
    data = COHORT.assign(status=np.where(COHORT["y"], "dead", "alive"))
    for verb in (pb.validate, pb.update, pb.aggregate, pb.compare):
        with pytest.raises(pb.InputError, match="its opposite"):
            verb(model, data, "status", event="dead")
