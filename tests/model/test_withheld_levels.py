"""No stored model or report tells of a rare level, however the model was come by."""

import json
import pickle

import numpy as np
import pytest

import pybridge as pb

MODELS, COHORT = pb.demo_data()
FEW = [*np.flatnonzero(COHORT.y)[:2], np.flatnonzero(COHORT.y == 0)[0]]
OTHERS = ~COHORT.index.isin(FEW)


def cohort(rare):
    """Three patients have the level, which is the reference if it sorts first."""
    place = np.where(OTHERS, np.resize(["north", "south"], len(COHORT)), rare)
    return COHORT.assign(place=place, time=np.random.default_rng(0).exponential(size=len(place)))


def assert_withheld(result, data, rare):
    whole = pickle.loads(pickle.dumps(result.model))
    stored, text = whole.shareable(), json.dumps(result.to_dict())
    assert rare not in text + str(stored.to_dict())
    secret = whole.intercept if rare == "arran" else whole.coef[f"place{rare}"]
    assert secret is None or f"{secret:.12f}"[:-2] not in text
    scores = stored.linear_predictor(data[OTHERS]) - whole.linear_predictor(data[OTHERS])
    assert np.ptp(scores) < 1e-10
    if whole.gives_risks:
        np.testing.assert_allclose(stored.predict(data[OTHERS]), whole.predict(data[OTHERS]))
    with pytest.raises(pb.InputError, match=rare):
        stored.linear_predictor(data)


DERIVED = {
    "intercept": lambda m, d: pb.update(m, d, "y", "intercept"),
    "recalibrate": lambda m, d: pb.update(m, d, "y", "recalibrate"),
    "extend": lambda m, d: pb.update(m, d, "y", "extend", add=["sbp"]),
    "pca": lambda m, d: pb.aggregate([MODELS[0], m], d, "y", "pca", n_components=2),
    "pooled": lambda m, d: pb.aggregate([MODELS[0], m], d, "y", "pooled"),
    "isotonic": lambda m, d: pb.isotonic_recalibration(m, d, "y"),
    "synthesis": lambda m, d: pb.synthesize([MODELS[0], m], d, prevalence=0.2),
    "compare": lambda m, d: pb.compare(m, d, "y", strategies=["recalibrate"], repeats=2),
}


@pytest.mark.parametrize("rare", ["zetland", "arran"])
@pytest.mark.parametrize("how", DERIVED)
def test_a_model_made_from_another_withholds_what_that_did(how, rare):
    data = cohort(rare)
    model = pb.redevelop(data, "y", ["age", "place"], "full").model
    result = DERIVED[how](model, data[OTHERS])
    assert_withheld(result, data, rare)
    assert rare not in str(result.model.without_steps().shareable().to_dict())


@pytest.mark.parametrize("how", ["synthesis", "extend"])
def test_the_figures_of_such_a_result_are_drawn_without_the_level(how, tmp_path):
    data = cohort("zetland")
    result = DERIVED[how](pb.redevelop(data, "y", ["age", "place"], "full").model, data)
    assert "zetland" not in "".join(path.read_text() for path in result.save_figures(tmp_path))


@pytest.mark.parametrize("rare", ["zetland", "arran"])
@pytest.mark.parametrize(("verb", "method"), [(pb.update, "refit"), (pb.aggregate, "pooled")])
def test_a_published_level_that_is_fitted_to_a_few_local_patients_is_withheld(verb, method, rare):
    other = "placenorth" if rare == "arran" else "placezetland"
    published = pb.Model({"age": 0.04, "placesouth": 0.2, other: 0.5}, -3.0, "P")
    data = cohort(rare)
    assert_withheld(verb(published, data, "y", method), data, rare)
    recalibrated = pb.update(published, data, "y", "recalibrate").model
    assert recalibrated.shareable() is recalibrated


def test_a_model_that_is_rewritten_on_the_terms_of_another_withholds_its_level_too():
    data = cohort("zetland")
    model = pb.redevelop(data, "y", ["age", "place"], "full").model
    first = pb.Model({"(age - 60)/10": 0.4}, -1.0)
    assert_withheld(pb.synthesize([first, model], data[OTHERS], prevalence=0.2), data, "zetland")


def test_a_level_that_is_pooled_with_others_or_that_nobody_has_is_kept():
    data = cohort("zetland")
    terms = {"age": 0.04, "place %in% c('south', 'zetland')": 0.2}
    model = pb.update(pb.Model(terms, -3.0), data, "y", "refit").model
    np.testing.assert_allclose(model.shareable().predict(data), model.predict(data))
    levels = {"place": ["north", "south", "zetland"]}
    published = pb.Model({"age": 0.04, "placesouth": 0.2, "placezetland": 1}, -3.0, levels=levels)
    model = pb.aggregate(published, data[OTHERS], "y", "pooled").model
    assert model.shareable() is model


def test_a_cox_model_keeps_the_coefficient_out_of_its_baseline_and_of_its_updates():
    data = cohort("zetland").assign(vaccinated=1 * OTHERS)
    model = pb.redevelop(data, "y", ["age", "vaccinated"], "full", time="time", horizon=1).model
    updated = pb.update(model, data, "y", time="time", horizon=1).model
    grouped = pb.Model(equations={"age < 60": model, "age >= 60": updated}, time_unit="years")
    for whole in (model, updated, grouped):
        stored = whole.shareable()
        assert "'vaccinated':" not in str(stored.to_dict()).replace("'levels': {'vaccinated':", "")
        assert not stored.reference_lp
        risks = (one.predict(data[OTHERS], horizon=1) for one in (stored, whole))
        np.testing.assert_allclose(*risks)


def test_a_model_with_an_imputer_withholds_a_rare_value():
    data = COHORT.assign(vaccinated=1 * OTHERS)
    model = pb.add_imputer(pb.redevelop(data, "y", ["age", "sbp", "vaccinated"]).model, data, "y")
    stored, gaps = model.shareable(), data[OTHERS].assign(sbp=lambda d: d.sbp.where(d.age > 50))
    assert "vaccinated" not in stored.imputer.terms
    risks = (one.predict(gaps, impute=True) for one in (stored, model))
    np.testing.assert_allclose(*risks, atol=0.005)


def test_the_reports_of_a_validation_and_of_predictions_do_not_name_the_level(tmp_path):
    data = cohort("zetland")
    model = pb.redevelop(data, "y", ["age", "place"], "full").model
    data.loc[100:110, "place"] = None
    for result in (pb.validate(model, data, "y", missing="complete"), pb.predict(model, data)):
        page = result.report(tmp_path / "report.html").read_text()
        assert "placesouth" in page
        assert "zetland" not in page + str(result.to_dict())
