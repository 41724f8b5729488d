"""A command reads only the columns that it needs, and answers as if it had read them all."""

import json

import numpy as np
import pandas as pd
import pytest

import pybridge as pb
from pybridge.io.tables.api import read_table
from pybridge.sample.needed import needed_columns

MODEL = pb.Model({"log(`Age, y`)": 0.4, "SEXmale": 0.2, "I(sbp > 140)": 0.3}, -3.0, "A")


@pytest.fixture
def files(tmp_path):
    rng, n = np.random.default_rng(0), 60
    table = pd.DataFrame(
        {
            "first": rng.normal(size=n),
            "Age, y": rng.normal(60, 9, n).round(1),
            "cholesterol": rng.normal(5, 1, n).round(2),
            "sex": rng.choice(["female", "male"], n),
            "patient_id": np.arange(n) // 2,
            "hospital": "North",
            "sbp": rng.normal(140, 15, n).round(),
            "weight": rng.normal(80, 9, n).round(1),
            "died": rng.integers(0, 2, n),
            "last": "x",
        }
    )
    pb.write_table(table, tmp_path / "d.csv")
    pb.write_models(MODEL, tmp_path / "m.json")
    return tmp_path / "m.json", tmp_path / "d.csv"


def test_terms_arguments_and_the_checks_of_patients_keep_their_columns(files):
    some = read_table(files[1], is_needed=needed_columns([MODEL], ["died"]))
    whole = pb.read_data(files[1])
    pd.testing.assert_frame_equal(some, whole.drop(columns=["cholesterol", "weight"]))
    with pytest.raises(pb.InputError, match="'patient_id' has 30 patients"):
        pb.validate(MODEL, some, "died")


def test_predictions_are_the_same_and_a_copy_has_every_column(cli, files, tmp_path):
    whole = pb.read_data(files[1])
    printed = json.loads(cli("predict", *files, "--json").out)
    assert printed["predictions"]["risk"] == MODEL.predict(whole).tolist()
    cli("predict", *files, "--out", tmp_path / "out.csv")
    assert list(pb.read_data(tmp_path / "out.csv")) == [*whole, "risk"]


def test_near_names_come_from_all_the_columns(cli, files):
    pb.write_models(pb.Model({"cholestrol": 0.1}, -1.0), files[0])
    assert "near names: 'cholesterol'" in cli("predict", *files).err
