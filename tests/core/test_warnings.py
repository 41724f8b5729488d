"""Warnings reach the result that they are about."""

import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

import pybridge as pb
from pybridge.bridge import worker
from pybridge.core.errors import warn
from pybridge.core.method import public_method
from pybridge.core.processes import in_processes


@public_method
def method(work, notes=()):
    work()
    return replace(pb.roc([0, 0, 1, 0, 1, 1], [1, 2, 3, 4, 5, 6]), notes=notes)


@pytest.mark.parametrize("action", ["ignore", "once", "default"])
def test_a_warning_is_kept_whatever_the_filters(action):
    with warnings.catch_warnings(record=True, action=action):
        results = [method(lambda: warn("Odd."), ("Odd.", "A note.")) for _ in range(2)]
    assert [(r.warnings, r.notes) for r in results] == [(("Odd.",), ("A note.",))] * 2


def test_a_warning_points_at_the_users_line():
    sheet = {"target": ["t"], "variable": ["x"], "confirmed": ["yes"], "recode": ["1=0"]}
    with pytest.warns(pb.PybridgeWarning) as raised:
        pb.harmonize({"x": [1, 2]}, sheet)
    assert raised[0].filename == __file__


def test_a_warning_of_r_is_in_the_report_as_text(tmp_path):
    with pytest.warns(pb.RWarning):
        result = method(lambda: worker.call("warning", {"message": "a < b"}))
    assert "a &lt; b" in result.report(tmp_path / "r.html").read_text("utf-8")


@pytest.mark.filterwarnings("ignore::pybridge.PybridgeWarning")
def test_threads_keep_their_own_warnings():
    together = threading.Barrier(3)

    def run(text):
        return method(lambda: (together.wait(), warn(text), together.wait())).warnings

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(run, "abc")) == [("a",), ("b",), ("c",)]


def test_a_command_keeps_the_warnings_of_reading(cli, tmp_path, monkeypatch):
    read = pb.read_models

    def doubtful(path):
        warn("A doubtful cell.")
        warnings.warn("A library's remark.", stacklevel=1)
        return read(path)

    monkeypatch.chdir(tmp_path)
    cli("demo", "--write", ".")
    monkeypatch.setattr(pb, "read_models", doubtful)
    done = cli("predict", "models.csv", "cohort.csv", "--json", "--report", "r.html")
    assert done.json["warnings"] == ["A doubtful cell.", "A library's remark."]
    assert "Warning: A doubtful cell." in done.err
    assert "A doubtful cell." in (tmp_path / "r.html").read_text("utf-8")


def test_the_warnings_of_other_processes_are_kept():
    with pytest.warns(pb.PybridgeWarning):
        result = method(lambda: list(in_processes(warn, [("a",), ("b",)], 2)))
    assert result.warnings == ("a", "b")
