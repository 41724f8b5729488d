"""The backend flag, and that crosscheck notices a wrong backend."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pybridge as pb
from pybridge.bridge import recording, tolerances
from pybridge.bridge.differences import difference
from pybridge.bridge.tolerances import Tolerance
from pybridge.bridge.twin import Twin

Y, SCORE = [0, 0, 0, 0, 1, 1, 1, 1], [1, 2, 4, 6, 3, 7, 8, 9]


def backend_used(**flag):
    return pb.roc(Y, SCORE, **flag).backend


def test_the_argument_beats_the_context_which_beats_the_environment(monkeypatch):
    assert backend_used() == "python"
    monkeypatch.setenv("PYBRIDGE_BACKEND", "R")
    assert backend_used() == "r"
    with pb.use_backend("python"):
        assert backend_used() == "python"
        assert backend_used(backend="r") == "r"
    assert backend_used() == "r"


def test_a_context_does_not_leak_into_other_threads():
    with ThreadPoolExecutor(1) as pool:
        pool.submit(backend_used).result()
        with pb.use_backend("r"):
            assert pool.submit(backend_used).result() == "python"


def test_an_unknown_backend_is_refused_with_its_source(monkeypatch):
    with pytest.raises(pb.InputError, match="'python', 'r', not 'julia'"):
        backend_used(backend="julia")
    monkeypatch.setenv("PYBRIDGE_BACKEND", "julia")
    with pytest.raises(pb.InputError, match="PYBRIDGE_BACKEND"):
        backend_used()


def test_a_result_names_the_versions_that_made_it():
    assert {"pybridge", "R", "pROC"} <= pb.roc(Y, SCORE, backend="r").versions.keys()
    assert "R" not in pb.roc(Y, SCORE).versions


@pytest.fixture
def wrong_python(monkeypatch):
    """Make every Python kernel's floats one part in a million too large."""
    original = Twin.__call__

    def call(self, backend, /, **arguments):
        output = original(self, backend, **arguments)
        if output.provenance.backend == "python":
            for name, value in output.values.items():
                if np.asarray(value).dtype.kind == "f":
                    output.values[name] = np.asarray(value) * (1 + 1e-6)
        return output

    monkeypatch.setattr(Twin, "__call__", call)


def test_crosscheck_passes_when_both_are_right():
    check = pb.crosscheck(pb.roc, Y, SCORE)
    assert check.ok
    assert (check.python.backend, check.r.backend) == ("python", "r")


def test_crosscheck_fails_when_one_backend_is_wrong(wrong_python):
    check = pb.crosscheck(pb.roc, Y, SCORE)
    assert not check.ok
    assert "DISAGREE" in check.summary()
    assert not pb.crosscheck_all(1, only="roc").ok


def test_the_command_exits_with_1_and_writes_no_result(wrong_python, cli, tmp_path):
    assert cli("demo", "--write", tmp_path).code == 0
    files = tmp_path / "models.csv", tmp_path / "cohort.csv"
    done = cli("synthesize", *files, "--backend", "both", "--out", tmp_path / "m.json", "--json")
    assert done.code == 1
    assert done.json["crosscheck"]["ok"] is False
    assert not (tmp_path / "m.json").exists()
    assert cli("crosscheck", *files).code == 1


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ([1.0, np.nan], [1.0, 2.0]),
        ([1.0], [1.0, 1.0]),
        ([np.inf], [-np.inf]),
        (["a"], ["b"]),
        (None, 1.0),
        (np.inf, 1e300),
    ],
)
def test_shapes_labels_and_undefined_values_must_match(ours, theirs):
    gap, bound = difference(ours, theirs, Tolerance("test", absolute=1e9, relative=1))
    assert gap > bound


def test_a_one_sided_tolerance_allows_only_the_better_side():
    lower = Tolerance("test", absolute=0.1, better="lower")
    assert difference(1.0, 5.0, lower)[0] == 0
    assert difference(5.0, 1.0, lower)[0] == 4


def test_a_quantity_without_a_tolerance_is_an_error():
    with pytest.raises(pb.PybridgeError, match="no row for 'nonsense'"):
        tolerances.tolerance("roc", "nonsense")
    assert all(row.reason for row in tolerances.table().values())


def test_a_recording_answers_only_the_inputs_it_was_made_from(tmp_path, monkeypatch):
    monkeypatch.setattr(recording, "CRAN_PACKAGES", ("MASS",))
    file, x = tmp_path / "tape.json.gz", np.array([1.0, np.nan, 3.0])
    with recording.tape(file, record=True):
        live = recording.call("rev", {"x": x}, ["MASS"])
    with recording.tape(file, record=False):
        value, versions = recording.call("rev", {"x": x}, ["MASS"])
        with pytest.raises(pb.RUnavailableError, match="no recorded answer"):
            recording.call("rev", {"x": x[::-1]}, ["MASS"])
    np.testing.assert_array_equal(value, live[0])
    assert versions["MASS"] == live[1]["MASS"] + " (recorded)"


def test_a_result_in_place_of_a_function_is_refused():
    with pytest.raises(pb.InputError, match="give the function and its arguments"):
        pb.crosscheck(pb.roc([0, 0, 1, 0, 1, 1], [1, 2, 3, 4, 5, 6]))
