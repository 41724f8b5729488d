"""The R worker: what crosses, and that the next call works whatever happened to the last."""

import io
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pytest

import pybridge as pb
from pybridge.bridge import server, worker


def r(code):
    """Evaluate the test's own R code in the worker."""
    return worker.call("source", {"file": script(code)})[0]["value"]


def script(code):
    file = Path(worker.call("tempfile", {})[0][0])
    file.write_text(code)
    return str(file)


def assert_works():
    assert worker.call("sum", {"x": np.array([1.0, 2.0])})[0] == [3.0]


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def busy_script(flag):
    return f"file.create('{flag}'); repeat sum(runif(1e4))"


def when_busy(flag, act):
    thread = threading.Thread(target=lambda: (wait_until(flag.exists), act()))
    thread.start()
    return thread


def test_values_cross_both_ways_unchanged():
    sent = {
        "matrix": np.arange(6.0).reshape(2, 3),
        "cube": np.arange(24).reshape(2, 3, 4),
        "strided": np.arange(10.0)[::3],
        "extremes": np.array([np.inf, -np.inf, np.nan, 5e-324, 0.1 + 0.2]),
        "flags": np.array([True, False]),
        "large": np.array([2**40, -(2**31)]),
        "empty": np.empty((0, 3)),
        "text": ["é", 'a"); stop("'],
    }
    back = worker.call("identity", {"x": sent})[0]
    for name, value in sent.items():
        np.testing.assert_array_equal(back[name], value)
    assert back["flags"].dtype == bool


def test_a_matrix_keeps_its_rows_and_columns():
    x = np.array([[1.0, 2.0, 3.0], [10.0, 20.0, 30.0]])
    assert worker.call("rowSums", {"x": x})[0].tolist() == [6.0, 60.0]


def test_arrays_larger_than_the_pipe_cross_in_their_order():
    rng = np.random.default_rng(0)
    sent = [rng.random((9001, 37)), rng.random(300_001) < 0.5, rng.integers(9, size=(700, 8, 90))]
    back = worker.call("identity", {"x": {"first": sent[:2], "none": np.empty(0), "last": sent[2]}})
    for found, expected in zip([*back[0]["first"], back[0]["last"]], sent, strict=True):
        np.testing.assert_array_equal(found, expected)


def test_r_ends_if_the_host_does_in_the_middle_of_an_array():
    own = worker.Worker(worker.R_REFERENCE)
    try:
        own.wait_until_ready()
        request = io.BytesIO()
        server.send(request, ("sum", [], {"x": ("array", "d", (100,), 0)}), [bytes(800)])
        own.requests.write(request.getvalue()[:-400])
        own.requests.close()
        assert own.process.wait(60) == 0
        assert not own.scratch.exists()
    finally:
        own.stop()


def test_every_kind_of_na_becomes_missing():
    value = r("list(c(4L, NA, 6L), c(TRUE, NA), c(1.5, NA), c('a', NA))")
    np.testing.assert_array_equal(value[0], [4, np.nan, 6])
    np.testing.assert_array_equal(value[1], [1, np.nan])
    np.testing.assert_array_equal(value[2], [1.5, np.nan])
    assert value[3] == ["a", None]


def test_errors_and_warnings_arrive_as_python_ones():
    with pytest.raises(pb.RError, match="went wrong"):
        r("stop('went wrong')")
    with pytest.warns(pb.RWarning, match="take care"):
        assert r("warning('take care'); 1") == [1]
    with pytest.raises(pb.RError, match="cannot cross"):
        r("function() 1")
    assert_works()


def test_printing_reaches_neither_the_user_nor_the_channel(capfd):
    worker.stop()
    noisy = "print(1:1e5); message('m'); cat('x', file = stderr()); system('echo a; echo b >&2'); 7"
    assert r(noisy) == [7]
    assert capfd.readouterr() == ("", "")


def test_files_that_r_writes_stay_out_of_the_users_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    worker.stop()
    scratch = Path(r("writeLines('x', 'litter.txt'); getwd()")[0])
    worker.stop()
    assert not list(tmp_path.iterdir())
    assert not scratch.exists()


def test_a_missing_package_names_the_command():
    with pytest.raises(pb.RUnavailableError, match=r"noSuchPackage.*Run: pybridge r "):
        worker.call("sum", {}, ["noSuchPackage"])


def test_missing_r_names_the_command(tmp_path, monkeypatch):
    worker.stop()
    monkeypatch.setenv("PYBRIDGE_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("R_HOME", raising=False)
    monkeypatch.delenv("PYBRIDGE_R_PYTHON", raising=False)
    with pytest.raises(pb.RUnavailableError, match="pybridge r install"):
        assert_works()
    monkeypatch.setenv("PYBRIDGE_R_PYTHON", str(tmp_path / "absent"))
    with pytest.raises(pb.RUnavailableError, match="not a program"):
        assert_works()
    monkeypatch.setenv("PYBRIDGE_R_PYTHON", sys.executable)
    with pytest.raises(pb.RUnavailableError, match=r"did not start.*pybridge r install"):
        assert_works()


@pytest.mark.parametrize("program", ["Rscript", "R", "cat", "true", "sh"])
def test_a_program_that_is_no_python_is_refused(program, monkeypatch):
    found = shutil.which(program, path=worker.find_environment().variables["PATH"])
    worker.stop()
    monkeypatch.setenv("PYBRIDGE_R_PYTHON", found)
    with pytest.raises(pb.RUnavailableError, match="not a Python 3"):
        assert_works()


def test_a_wrapper_may_print_before_it_starts_python(tmp_path, monkeypatch):
    wrapper, found = tmp_path / "python", worker.find_environment()
    wrapper.write_text(f'#!/bin/sh\necho Loading module R\nexec "{found.python}" "$@"\n')
    wrapper.chmod(0o755)
    worker.stop()
    monkeypatch.setattr(os, "environ", found.variables | {"PYBRIDGE_R_PYTHON": str(wrapper)})
    assert_works()
    worker.stop()


def test_killed_in_mid_call(tmp_path):
    assert_works()
    pid = worker.process_id()
    killer = when_busy(tmp_path / "busy", lambda: os.kill(pid, signal.SIGKILL))
    with pytest.raises(pb.RError, match="died"):
        r(busy_script(tmp_path / "busy"))
    killer.join()
    assert_works()


def test_killed_between_calls():
    assert_works()
    os.kill(worker.process_id(), signal.SIGKILL)
    assert_works()


def test_ctrl_c_in_mid_call(tmp_path):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        assert_works()
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
        pid, main = worker.process_id(), threading.get_ident()
        presser = when_busy(tmp_path / "busy", lambda: signal.pthread_kill(main, signal.SIGINT))
        with pytest.raises(KeyboardInterrupt):
            r(busy_script(tmp_path / "busy"))
        presser.join()
    finally:
        signal.signal(signal.SIGINT, previous)
    assert not is_running(pid)
    assert_works()


HOLD_THE_GIL = """
import os, threading, time
def hold():
    while not os.path.exists("forking"):
        time.sleep(0.01)
    while True:
        pass
threading.Thread(target=hold, daemon=True).start()
"""


def test_a_fork_within_r_does_not_wait_for_a_lock_that_another_thread_held(monkeypatch):
    worker.stop()
    monkeypatch.setattr(worker, "_START", HOLD_THE_GIL + worker._START)
    try:
        answer = r("""
          invisible(parallel::mccollect(parallel::mcparallel(0)))
          file.create("forking")
          jobs <- lapply(1:4, function(k) {
            system("sleep 0.03")
            parallel::mcparallel({Sys.sleep(0.02); k})
          })
          sum(unlist(lapply(jobs, parallel::mccollect, wait = FALSE, timeout = 5)))
        """)
    finally:
        worker.stop()
    assert answer == [10]


def test_eight_threads_each_get_their_own_answer():
    worker.stop()
    with ThreadPoolExecutor(8) as pool:
        sums = pool.map(lambda k: worker.call("sum", {"x": np.full(1000, k)})[0][0], range(200))
    assert list(sums) == [1000 * k for k in range(200)]


@pytest.mark.parametrize("start", ["fork", "spawn"])
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_process_pool_has_its_own_workers_and_random_streams(start):
    own = worker.call("Sys.getpid", {})[0][0]
    answers = []
    for _ in range(2):
        with ProcessPoolExecutor(1, multiprocessing.get_context(start)) as pool:
            calls = [("Sys.getpid", {}), ("runif", {"n": 1})]
            answers.append([pool.submit(worker.call, *call).result()[0][0] for call in calls])
    pids, draws = zip(*answers, strict=True)
    assert len({own, *pids}) == 3
    assert draws[0] != draws[1]
    wait_until(lambda: not any(is_running(int(pid)) for pid in pids))
    assert worker.call("Sys.getpid", {})[0][0] == own


@pytest.mark.parametrize("ending", ["exit", "killed while R is busy"])
def test_no_process_or_folder_is_left_behind(tmp_path, ending):
    (tmp_path / "busy.R").write_text(busy_script(tmp_path / "busy"))
    code = (
        "import sys; from pybridge.bridge.worker import call\n"
        "print(call('Sys.getpid', {})[0][0], call('getwd', {})[0][0], flush=True)\n"
        "if sys.argv[1] != 'exit': call('source', {'file': sys.argv[2]})"
    )
    command = [sys.executable, "-c", code, ending, tmp_path / "busy.R"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as host:
        pid, scratch = host.stdout.readline().split(maxsplit=1)
        if ending != "exit":
            wait_until((tmp_path / "busy").exists)
            host.kill()
    wait_until(lambda: not is_running(int(pid)))
    assert not Path(scratch.strip()).exists()
