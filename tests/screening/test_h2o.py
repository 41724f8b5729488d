"""H2O AutoML. The tests that start its server run only with PYBRIDGE_TEST_H2O=1."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import psutil
import pytest

import pybridge as pb
from pybridge.screening import h2o_engine
from pybridge.screening.battery import cohort
from pybridge.screening.h2o_job import server_command

live = pytest.mark.skipif(os.environ.get("PYBRIDGE_TEST_H2O") != "1", reason="starts H2O")


def servers(parent=None):
    found = []
    for child in psutil.Process(parent).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            found += [child] if child.name() == "java" else []
    return found


def test_server_is_private(tmp_path):
    command = server_command(tmp_path / "h2o.jar", tmp_path, 40000, "secret")
    assert command[command.index("-ip") + 1] == command[command.index("-web_ip") + 1] == "127.0.0.1"
    assert {"-hash_login", "-flatfile", "-Dsys.ai.h2o.telemetry.disabled=true"} <= set(command)
    assert (tmp_path / "members").read_text() == "127.0.0.1:40000\n"
    assert "secret" not in " ".join(command)


def test_refusals(monkeypatch):
    arguments = cohort(np.random.default_rng(0), "normal") | {"engine": "h2o"}
    with pytest.raises(pb.InputError, match="glmnet, ranger and gbm"):
        pb.screen(**arguments, backend="r")
    monkeypatch.setattr(h2o_engine, "find_spec", lambda name: None)
    with pytest.raises(pb.PybridgeError, match="pip install h2o"):
        pb.screen(**arguments)


@live
@pytest.mark.parametrize("family", ["normal", "binomial", "poisson"])
def test_automl_finds_the_covariates_on_loopback_and_stops(family):
    arguments = cohort(np.random.default_rng(0), family, 300)
    options = {"engine": "h2o", "max_models": 3, "folds": 3, "monotone": {"c": -1}}
    seen, sockets = set(), set()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(pb.screen, **arguments, **options)
        while not running.done():
            for server in servers():
                seen.add(server)
                with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
                    sockets |= set(server.net_connections() + server.parent().net_connections())
            time.sleep(0.05)
    result = running.result()
    assert set(result.important[:2]) == {"a", "c"} and "d" not in result.important
    assert len(result.leaderboard) == 5 and result.leaderboard["explained"].max() > 0.3
    assert "h2o" in result.versions
    addresses = {end.ip for s in sockets for end in (s.laddr, s.raddr) if end}
    assert addresses and addresses <= {"127.0.0.1", "::ffff:127.0.0.1"}
    assert len(seen) == 1 and not seen.pop().is_running()


@live
def test_server_stops_when_its_caller_is_killed(tmp_path):
    code = (
        "import numpy, pybridge; from pybridge.monotone.battery import cohort;"
        "pybridge.screen(**cohort(numpy.random.default_rng(0), 'normal'), engine='h2o')"
    )
    with subprocess.Popen(
        [sys.executable, "-c", code], env=os.environ | {"TMPDIR": str(tmp_path)}
    ) as caller:
        while not (started := servers(caller.pid)):
            assert caller.poll() is None
            time.sleep(0.1)
        time.sleep(1)
        caller.kill()
    assert not psutil.wait_procs(started, timeout=20)[1]
    time.sleep(1)
    assert not list(tmp_path.iterdir())
