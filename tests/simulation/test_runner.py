import os
import signal
import socket
import threading
from dataclasses import fields

import numpy as np
import pytest
import threadpoolctl

import pybridge as pb
from pybridge.simulation import workers
from pybridge.simulation.api import STUDIES
from tests.simulation.designs import aggregation, same, synthesis, wait_for


def blas_threads(number=None):
    return max(library["num_threads"] for library in threadpoolctl.threadpool_info())


def test_the_seed_alone_decides():
    state = np.random.get_state()[1].copy()
    assert same(synthesis(seed=1), synthesis(seed=1))
    assert not np.isin(synthesis(seed=1).values[..., 1], synthesis(seed=2).values[..., 1]).any()
    fresh = synthesis(seed=None)
    assert same(fresh, synthesis(seed=fresh.seed))
    assert (np.random.get_state()[1] == state).all()


@pytest.mark.parametrize("study", STUDIES)
def test_every_setting_reaches_its_study(study):
    for field in fields(STUDIES[study]):
        with pytest.raises(pb.InputError, match=f"^{field.name} "):
            pb.simulate(study, 1, **{field.name: "unknown"})


def test_any_number_of_workers_gives_the_same_result():
    assert same(aggregation(4, n_jobs=2), aggregation(4))
    assert same(synthesis(9, n_jobs=-1), synthesis(9))


def test_workers_inherit_the_backend():
    with pb.use_backend("r"):
        result = synthesis(2, n_jobs=2, methods="mean")
    assert result.backend == "r"
    assert "pROC" in result.versions
    assert same(result, synthesis(2, methods="mean", backend="r"))


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_workers_give_blas_one_thread_and_the_caller_keeps_its_own(n_jobs):
    with threadpoolctl.threadpool_limits(2):
        assert set(workers.on_cores(blas_threads, range(4), n_jobs)) == {1}
        assert blas_threads() == 2


def test_a_log_gets_the_progress_and_the_time_left(capsys, monkeypatch):
    monkeypatch.setattr("pybridge.simulation.runner.LOG_EVERY_SECONDS", 0)
    synthesis(progress=False)
    assert capsys.readouterr().err == ""
    synthesis(progress=True)
    lines = capsys.readouterr().err.splitlines()
    assert lines[0] == "1 of 3 replicates"
    assert lines[1].startswith("2 of 3 replicates, 0:00:")


@pytest.fixture(scope="module")
def client():
    import distributed

    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_a_cluster_gives_the_same_result_by_address(client, cli):
    options = ["--scenario=S1", "--correlation=0.1,0.6", "--method=auc,mean,study", "--json"]
    address = client.scheduler.address
    done = cli("simulate", "synthesis", "--replicates=3", "--scheduler", address, *options)
    assert done.json == synthesis().to_dict()
    assert set(workers.on_cluster(lambda _: max(
        library["num_threads"] for library in threadpoolctl.threadpool_info()
    ), range(4), client)) == {1}  # fmt: skip


def test_a_cluster_survives_a_worker_killed_in_mid_run(client, tmp_path, computed):
    victim, killed_at = min(client.run(os.getpid).values()), []

    def kill():
        wait_for(lambda: any(tmp_path.glob("part-*")))
        os.kill(victim, signal.SIGKILL)
        killed_at.append(len(list(tmp_path.glob("part-*"))))

    killer = threading.Thread(target=kill)
    killer.start()
    result = synthesis(150, client=client, checkpoint=tmp_path)
    killer.join()
    assert killed_at[0] < len(list(tmp_path.glob("part-*")))
    assert victim not in client.run(os.getpid).values()
    assert not computed
    assert same(result, synthesis(150))
    assert client.status == "running"


def test_an_address_with_no_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(pb.InputError, match=f"No dask scheduler answers at '{address}'"):
            synthesis(scheduler=address)
