import csv

import numpy as np
import pandas as pd
import polars as pl
import pytest

import pybridge as pb
from pybridge.prediction import predict

A = pb.Model({"age": 0.04, "chol": 0.2}, -3.0, "A")
B = pb.Model({"age": 0.5}, None, "B")
DATA = pd.DataFrame({"age": [50, 60, 25], "chol": [5, np.nan, 5]}, index=[9, 3, 3])
RISKS = [0.5, np.nan, 1 / (1 + np.e)]
FILE = (
    "id,nhs,code,age,chol,Risk,note\n"
    "007,123456789012345678,250.10,50,5.0,high,None\n"
    "012,,250.1,60,,low,=1+1\n"
    "103,923456789012345671,-1.50,25,5,low,Zebedee\n"
)


def test_a_missing_value_empties_only_the_models_that_need_it(backend):
    result = predict([A, B], DATA[["chol", "age"]], backend=backend)
    expected = pd.DataFrame({"risk_A": RISKS, "score_B": [25, 30, 12.5]}, index=DATA.index)
    pd.testing.assert_frame_equal(result.tidy(), expected, rtol=1e-13)
    assert (result.backend, result.rows.missing) == (backend, {"chol": 1})
    assert "'B' has no intercept" in result.summary()


def test_scores_on_request_from_polars(backend):
    result = predict(A, pl.from_pandas(DATA), scores=True, backend=backend)
    np.testing.assert_allclose(result.tidy()["score"], [0, np.nan, -1], atol=1e-14)


def test_a_zero_coefficient_does_not_hide_a_missing_value(backend):
    model = pb.Model({"age": 0.04, "chol": 0.0}, -2.0)
    values = predict(model, DATA, backend=backend).values["risk"]
    np.testing.assert_allclose(values, model.predict(DATA))
    assert np.isnan(values[1])


def test_beside_refuses_other_rows():
    with pytest.raises(pb.InputError, match="different indexes"):
        predict(A, DATA).beside(DATA.sort_index())


@pytest.fixture
def files(tmp_path):
    pb.write_models([A], tmp_path / "a.json")
    (tmp_path / "d.csv").write_text(FILE)
    return tmp_path / "a.json", tmp_path / "d.csv"


@pytest.mark.parametrize("content", [FILE, FILE.replace(",", ";").replace(".", ",")])
def test_the_output_repeats_the_input_as_it_was(cli, files, tmp_path, content):
    files[1].write_text(content)
    assert cli("predict", *files, "--out", tmp_path / "o.csv", "--backend", "both").code == 0
    rows = list(csv.reader((tmp_path / "o.csv").read_text().splitlines()))
    assert [",".join(row[:-1]) for row in rows] == FILE.replace("=", "'=").splitlines()
    assert rows[0][-1] == "risk_2"
    np.testing.assert_allclose([float(row[-1] or "nan") for row in rows[1:]], RISKS)


@pytest.mark.parametrize("ending", ["xlsx", "parquet"])
def test_identifiers_survive_in_other_formats(cli, files, tmp_path, ending):
    assert cli("predict", *files, "--out", tmp_path / f"o.{ending}").code == 0
    written = pb.read_data(tmp_path / f"o.{ending}")
    pd.testing.assert_frame_equal(written.drop(columns="risk_2"), pb.read_data(files[1]))


def test_row_names_reach_the_output(cli, files, tmp_path):
    files[1].write_text('"","age","chol"\n"P7",50,5\n')
    cli("predict", *files, "--out", tmp_path / "o.csv")
    assert (tmp_path / "o.csv").read_text() == ",age,chol,risk\nP7,50,5,0.5\n"


def test_json_and_report_hold_no_column_of_the_data(cli, files, tmp_path):
    done = cli("predict", *files, "--json", "--report", tmp_path / "r.html")
    assert done.json["predictions"] == {"risk": [0.5, None, pytest.approx(RISKS[2])]}
    report = (tmp_path / "r.html").read_text()
    assert "Distribution" in report
    for private in ("Zebedee", "123456789012345678"):
        assert private not in report + done.out
    assert ">0.2689<" not in report


def test_an_input_with_an_option_is_never_overwritten(cli, files):
    done = cli("predict", files[0], f"{files[1]}#decimal=.", "--out", files[1])
    assert (done.code, files[1].read_text()) == (2, FILE)


def test_a_missing_column_is_named(cli, files):
    files[1].write_text("age,cholest\n50,5\n")
    done = cli("predict", *files)
    assert done.code == 2
    assert "cholest" in done.err


def test_one_patient_may_be_given_as_single_values():
    assert A.predict({"age": 50, "chol": 5, "name": "Ann"}) == pytest.approx([0.5])
    assert np.isnan(A.predict({"age": 50, "chol": None})).all()


def test_long_columns_of_integers_give_the_risks_of_their_floats():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"age": rng.integers(20, 90, 70_000), "chol": rng.integers(3, 9, 70_000)})
    expected = 1 / (1 + np.exp(3 - 0.04 * data["age"] - 0.2 * data["chol"]))
    np.testing.assert_allclose(predict(A, data).values["risk"], expected, rtol=1e-13)
    with pytest.raises(pb.InputError, match="'age' has 999 in 70 rows"):
        predict(A, data.assign(age=data["age"].where(data.index % 1000 > 0, 999)))


def test_a_renamed_category_and_a_misspelt_level_are_named():
    model = pb.Model({"pupilNone": 1.0}, -2.0, levels={"pupil": ["Both-react", "None"]})
    with pytest.raises(pb.InputError, match=r"no column 'pupil' \(near names: 'pup'\)") as error:
        model.predict({"pup": ["Both-react", "None"]})
    assert "ilNone]" not in str(error.value)
    with pytest.raises(pb.InputError, match=r"\(first in row 1\).* its 'Both-react'\?"):
        model.predict({"pupil": ["bothreact", "None"]})


def test_a_unit_that_has_rivals_is_not_taken_for_granted():
    with pytest.raises(pb.InputError, match="If the data are in mm, write the term as 'size'"):
        pb.Model({"size (mm)": 0.1}, -2.0).predict({"size": [2.5]})
