"""A points score is never taken for log odds."""

import numpy as np
import pytest

import pybridge as pb

DATA = dict(zip("abc", np.random.default_rng(0).integers(0, 2, (3, 300)), strict=True))
LOGISTIC = pb.Model({"a": 0.8, "b": 0.4}, -2.0, "logistic")


def score(unit):
    return pb.Model({"a": 2 * unit, "b": unit, "c": 3 * unit}, name="score", points=True)


@pytest.mark.parametrize("unit", [1, 50])
def test_the_size_of_a_point_does_not_matter(unit, backend):
    converted = pb.Model(score(0.4).coef, name="score")
    expected = pb.synthesize([LOGISTIC, converted], DATA, prevalence=0.2).model
    result = pb.synthesize([LOGISTIC, score(unit)], DATA, prevalence=0.2, backend=backend)
    np.testing.assert_allclose(result.model.predict(DATA), expected.predict(DATA), atol=1e-9)
    assert "counts as" in result.summary()


def test_points_give_no_risks_where_nothing_sets_their_scale():
    assert pb.synthesize([score(1)], DATA).model.intercept is None
    with pytest.raises(pb.InputError, match="no risks from 'score'"):
        pb.synthesize([score(1)], DATA, prevalence=0.2)
    with pytest.raises(pb.InputError, match="no risks from 'score'"):
        pb.synthesize([LOGISTIC, score(1)], DATA, "mean", prevalence=0.2)
    with pytest.raises(pb.InputError, match="shares no term"):
        pb.synthesize([LOGISTIC, pb.Model({"c": 1}, points=True)], DATA)


@pytest.mark.parametrize("name", ["models.json", "models.csv"])
def test_the_mark_is_saved(name, tmp_path):
    pb.write_models([LOGISTIC, score(1)], tmp_path / name)
    assert pb.read_models(tmp_path / name) == [LOGISTIC, score(1)]


@pytest.mark.parametrize("table", ["term,Points\na,2\n", "kind,term,coefficient\nscore,a,2\n"])
def test_printed_tables_mark_it(table, tmp_path):
    (tmp_path / "score.csv").write_text(table)
    assert pb.read_models(tmp_path / "score.csv")[0].points
