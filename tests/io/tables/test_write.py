import csv

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

import pybridge as pb

ENDINGS = ["csv", "tsv", "csv.gz", "xlsx", "parquet"]
RISKY = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "'=quoted", "a;=1", 'say "x", twice', "two\nlines"]


@pytest.mark.parametrize("ending", ENDINGS)
def test_tables_round_trip(tmp_path, ending):
    n = len(RISKY)
    table = pd.DataFrame(
        {
            "=name": RISKY,
            "id": [f"00{i}" for i in range(n)],
            "x": np.random.default_rng(0).normal(size=n) * 10.0 ** np.arange(-20, 20, 5),
            "edge": [np.nan, np.inf, -np.inf, 0.1 + 0.2, 5e-324, 1e22, -1, 0],
            "n": np.arange(n) - 4,
            "yes": np.arange(n) > 2,
            "größe": ["None", "-", "'tis", "#DIV/0!", None, "a", "b", "c"],
        }
    )
    pb.write_table(table, tmp_path / f"a.{ending}")
    pd.testing.assert_frame_equal(pb.read_data(tmp_path / f"a.{ending}"), table, check_exact=True)


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("columns", [["a"], ["a", "b"]])
def test_a_wholly_missing_row_keeps_its_place(tmp_path, ending, columns):
    table = pd.DataFrame({name: [1.5, np.nan, 2.5] for name in columns})
    pb.write_table(pl.from_pandas(table), tmp_path / f"a.{ending}")
    pd.testing.assert_frame_equal(pb.read_data(tmp_path / f"a.{ending}"), table)


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_text_is_never_a_formula_and_numbers_stay_numbers(tmp_path, dtype):
    text = ["=1+1", "+A1", "-2+3", "@A1", "\t=1", " =1"]
    table = pd.DataFrame({"=h": pd.Series(text, dtype=dtype), "x": -1.5})
    pb.write_table(table, tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(newline="") as file:
        assert list(csv.reader(file)) == [["'=h", "x"], *([f"'{t}", "-1.5"] for t in text)]
    pb.write_table(table, tmp_path / "a.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert [(c.value, c.data_type) for c in sheet["A"]] == [(t, "s") for t in ["=h", *text]]
    assert [c.value for c in sheet["B"][1:]] == [-1.5] * len(text)


@pytest.mark.parametrize("ending", ENDINGS)
def test_long_integers_keep_every_digit(tmp_path, ending):
    pb.write_table({"id": [123456789012345678], "mixed": ["a"]}, tmp_path / f"a.{ending}")
    assert str(pb.read_data(tmp_path / f"a.{ending}")["id"][0]) == "123456789012345678"


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "a.xlsx").write_text("old")
    with pytest.raises(pb.InputError, match=r"'note' .*control characters"):
        pb.write_table({"note": ["\x07"]}, path)
    with pytest.raises(pb.InputError, match=r"End its name with \.csv"):
        pb.write_table({"a": [1]}, tmp_path / "a.sav")
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_values_that_repeat_are_written_as_the_others_are(tmp_path):
    few = pd.DataFrame({"x": [0.0, -0.0, 0.1, None, 1e-9], "s": ["=1", None, "a,b", "", "-"]})
    pb.write_table(few, tmp_path / "few.csv")
    pb.write_table(pd.concat([few] * 500), tmp_path / "many.csv")
    header, *lines = (tmp_path / "few.csv").read_text().splitlines()
    assert (tmp_path / "many.csv").read_text().splitlines() == [header, *lines * 500]
