"""A model with no weight costs nothing, and a stored model names no rare level."""

import pickle
import warnings

import numpy as np
import pytest

import pybridge as pb

MODELS, COHORT = pb.demo_data()


def with_troponin():
    """Simulated: measured in few patients, mostly cases, and lower in them."""
    rng = np.random.default_rng(0)
    measured = rng.random(len(COHORT)) < np.where(COHORT.y, 0.3, 0.02)
    troponin = np.where(measured, rng.normal(5 - COHORT.y, 1), np.nan)
    return COHORT.assign(troponin=troponin), pb.Model({"troponin": 0.4}, -3.0, "T")


@pytest.mark.parametrize("backend", ["python", "r"])
def test_a_model_with_no_weight_costs_no_rows_and_leaves_no_terms(backend):
    data, rare = with_troponin()
    result = pb.aggregate([rare, *MODELS], data, "y", backend=backend)
    without = pb.aggregate(MODELS, COHORT, "y", backend=backend)
    assert (result.rows.used, result.weights["T"]) == (len(data), 0)
    np.testing.assert_allclose(result.weights[1:], without.weights, atol=1e-10)
    np.testing.assert_allclose(result.model.predict(COHORT), without.model.predict(COHORT))
    assert "'T' had no weight" in str(result)


def test_a_model_with_a_weight_keeps_its_terms():
    data, _ = with_troponin()
    result = pb.aggregate(
        [MODELS[0], pb.Model({"troponin": -0.4}, 0.0, "T")], data, "y", missing="complete"
    )
    assert result.weights["T"] > 0
    assert result.rows.used == data.troponin.count()


@pytest.mark.parametrize("method", ["ridge", "aic"])
@pytest.mark.parametrize("common", [["north"], ["north", "south"]])
def test_a_rare_level_is_in_no_file_and_the_others_keep_their_risks(tmp_path, method, common):
    place = np.resize(common, len(COHORT)).astype(object)
    place[[*np.flatnonzero(COHORT.y)[:2], np.flatnonzero(COHORT.y == 0)[0]]] = "st kilda"
    data = COHORT.assign(place=place)
    result = pb.redevelop(data, "y", ["age", "place"], method)
    result.report(tmp_path / "report.html")
    assert "kilda" not in str(result.to_dict()) + (tmp_path / "report.html").read_text()
    assert result.shareable().shareable().notes == result.shareable().notes
    if "place" in result.model.levels:
        with pytest.warns(pb.PybridgeWarning, match="rarest levels"):
            pb.write_models(pickle.loads(pickle.dumps(result.model)), tmp_path / "m.json")
        assert "kilda" not in (tmp_path / "m.json").read_text()
        (stored,) = pb.read_models(tmp_path / "m.json")
        others = data[data.place != "st kilda"]
        np.testing.assert_allclose(stored.predict(others), result.model.predict(others))
        with pytest.raises(pb.InputError, match="kilda"):
            stored.predict(data)


@pytest.mark.parametrize("values", [(0, 1), (1, 0), (False, True)])
def test_the_coefficient_of_one_patient_is_not_stored(values):
    data = COHORT.assign(hiv=np.where(COHORT.index == 3, values[1], values[0]))
    result = pb.redevelop(data, "y", ["age", "hiv"])
    stored, others = result.shareable().model, data.drop(index=3)
    assert np.count_nonzero(stored.coef) == 1
    np.testing.assert_allclose(stored.predict(others), result.model.predict(others))
    with pytest.raises(pb.InputError, match="hiv"):
        stored.predict(data)


def test_a_rare_level_is_not_named_among_the_missing_terms():
    models, cohort = pb.demo_data()
    cohort.loc[:1, "site"], cohort.loc[10:30, "site"], cohort.loc[:1, "y"] = "Rarest", None, [0, 1]
    fit = pb.redevelop(cohort, "y", ["age", "site"], "full", missing="complete")
    extended = pb.update(models[0], cohort, "y", "extend", add=["site"], missing="complete")
    assert "Rarest" in str(fit.rows)
    for result in (fit, extended, fit.internal_validation(10)):
        assert "Rarest" not in str(result.to_dict())


@pytest.mark.parametrize("ending", ["json", "csv"])
def test_saving_names_what_it_leaves_out_and_can_keep_it(tmp_path, ending):
    data = COHORT.assign(place=np.where(COHORT.index < 3, "st kilda", "north"))
    model, path = pb.redevelop(data, "y", ["age", "place"]).model, tmp_path / f"m.{ending}"
    for either in (model, model.for_event(0)):
        with pytest.warns(pb.PybridgeWarning, match="levels of 'place'.*keep_small_cells=True"):
            pb.write_models(either, path)
        assert "kilda" not in path.read_text()
    with warnings.catch_warnings(action="error"):
        pb.write_models(model, path, keep_small_cells=True)
    np.testing.assert_allclose(pb.read_models(path)[0].predict(data), model.predict(data))


def test_a_shared_table_has_the_intercept_of_the_shared_model():
    data = COHORT.assign(vaccinated=1 * (COHORT.index != 3))
    shown = pb.redevelop(data, "y", ["age", "vaccinated"], penalty=0.001).shareable()
    assert shown.tidy()["estimate"].to_dict() == shown.model.tidy()["estimate"].to_dict()


def test_plain_mistakes_are_named():
    for formula in ("age + sbp", "y ~ age", "log(age)+sbp"):
        with pytest.raises(pb.InputError, match="looks like a formula"):
            pb.redevelop(COHORT, "y", formula)
    assert pb.redevelop(COHORT, "y", "log(age + 1)", "full").model.terms == ("log(age + 1)",)
    updated = pb.update(MODELS[0], COHORT, "y")
    assert updated.figures()
    with pytest.raises(pb.InputError, match=r"Update is a result.*\.model"):
        pb.validate(updated, COHORT, "y")
    with pytest.raises(pb.InputError, match="models must be"):
        pb.write_models("model.json", updated.model)
