"""What all computing commands share: outputs, and errors without tracebacks."""

import json

import pytest


@pytest.fixture
def validate(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli("demo", "--write", ".")
    return lambda *more, data="cohort_with_outcome.csv": cli(
        "validate", "models.csv", data, "--outcome", "y", *more
    )


def test_out_writes_what_json_prints(validate, tmp_path):
    printed = validate("--json", "--out", "result.json").json
    assert json.loads((tmp_path / "result.json").read_text()) == printed


@pytest.mark.parametrize("out", ["cohort_with_outcome.csv", "link.csv", "./models.csv"])
def test_an_input_is_never_overwritten(validate, tmp_path, out):
    (tmp_path / "link.csv").symlink_to("cohort_with_outcome.csv")
    before = (tmp_path / out).read_bytes()
    done = validate("--out", out, data="cohort_with_outcome.csv#encoding=utf-8")
    assert (done.code, done.out) == (2, "")
    assert "is an input" in done.err
    assert (tmp_path / out).read_bytes() == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--out", "result.doc"], "end its name in"),
        (["--out", "absent/result.csv"], "create the folder"),
        (["--report", "report.pdf"], "end its name in .html"),
        (["--out", "a.html", "--report", "a.html"], "two outputs"),
        (["--backend", "julia"], "'python', 'r', 'both'"),
    ],
)
def test_a_bad_option_is_refused_before_anything_is_written(validate, tmp_path, options, cause):
    before = set(tmp_path.iterdir())
    done = validate(*options)
    assert (done.code, done.out) == (2, "")
    assert cause in done.err
    assert set(tmp_path.iterdir()) == before
