"""Time one job in pybridge, in R and in other Python packages, and check that the answers agree.

Each module of benchmarks/cases has `cases(size)`, which yields `Case`s for one of `SIZES`:

    def cases(size):
        n = {"small": 1_000, "usual": 100_000, "large": 1_000_000}[size]
        y, score = ...
        yield Case(
            "roc", f"n = {n:,}, many ties",
            ours=lambda backend: pb.roc(y, score, backend=backend),
            answer=lambda curve: [curve.auc],
            r=InR("pROC::auc(y, score, direction = '<', quiet = TRUE)", {"y": y, "score": score}),
            peers={"scikit-learn": lambda: [roc_auc_score(y, score)]},
            target=20,
        )

A case keeps its name at every size, so that growth can be read off. Keep R under about 20 s a call.
"""

import subprocess
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from pybridge.bridge import worker
from pybridge.bridge.environment import find_environment

SIZES = ("small", "usual", "large")
BUDGET_SECONDS = 0.3
TIMER = Path(__file__).with_name("time_in_r.R")


@dataclass(frozen=True)
class InR:
    """`code` is timed in a plain Rscript process, and its value is the answer, as numbers.

    It sees `data` as variables and the functions of r_reference/. `setup` runs first, untimed.
    """

    code: str
    data: dict[str, Any]
    packages: tuple[str, ...] = ()
    setup: str = ""


@dataclass(frozen=True)
class Case:
    """`ours(backend)` makes the public call, and `answer` takes from its result the numbers that
    `r` and each peer return. They must agree within `tolerance`, relative to 1 + |value|; use
    None where they cannot (random searches). `target` is a wanted ratio to R other than the
    general one. With `bridge`, the R backend is timed too: set it on a few cheap cases.
    """

    name: str
    shape: str
    ours: Callable[[str], Any]
    answer: Callable[[Any], Any] | None = None
    r: InR | None = None
    peers: dict[str, Callable[[], Any]] = field(default_factory=dict)
    tolerance: float | None = 1e-6
    target: float | None = None
    bridge: bool = False


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"


def markdown_row(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def table_head(columns: list[str]) -> str:
    return f"{markdown_row(columns)}\n|{'---|' * len(columns)}"


def best_time(job: Callable[[], Any], clock: Callable[[], float]) -> tuple[float, Any]:
    """The shortest of as many runs as fit the budget: at least two, unless one is very slow."""
    times: list[float] = []
    while sum(times) < BUDGET_SECONDS or (len(times) < 2 and times[0] < 10):
        start = clock()
        value = job()
        times.append(clock() - start)
    return min(times), value


def peak_megabytes(job: Callable[[], Any]) -> float:
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def time_in_r(job: InR, cpu: bool) -> dict[str, Any]:
    """The worker only writes the inputs and reads the outcome; Rscript does the timed work."""
    with tempfile.TemporaryDirectory() as folder:
        file = str(Path(folder) / "job.rds")
        request = vars(job) | {"budget": BUDGET_SECONDS, "cpu": cpu}
        worker.call("saveRDS", {"object": request, "file": file, "compress": False})
        done = subprocess.run(
            ["Rscript", TIMER, worker.R_REFERENCE, file],
            env=find_environment().variables,
            cwd=folder,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode:
            raise RuntimeError(f"R failed on {job.code}:\n{done.stderr[-1500:]}")
        return worker.call("readRDS", {"file": file})[0]


def measure(case: Case, cpu: bool = False) -> dict[str, Any]:
    """Seconds, peak memory and agreement. `cpu` takes CPU time, for a machine that is busy."""
    clock = time.process_time if cpu else time.perf_counter

    def ours() -> Any:
        result = case.ours("python")
        return case.answer(result) if case.answer else None

    ours()
    seconds, answer = best_time(ours, clock)
    row = {"name": case.name, "shape": case.shape, "seconds": seconds, "target": case.target}
    row |= {"megabytes": peak_megabytes(ours), "peers": {}}
    others = []
    if case.r and all(map(worker.has_package, case.r.packages)):
        timed = time_in_r(case.r, cpu)
        row |= {"r_seconds": timed["seconds"].item(), "r_megabytes": timed["megabytes"].item()}
        others.append(timed["answer"])
        if case.bridge:
            case.ours("r")
            row["bridge_seconds"] = best_time(lambda: case.ours("r"), time.perf_counter)[0]
    for name, peer in case.peers.items():
        row["peers"][name], value = best_time(peer, clock)
        others.append(value)
    if others and case.answer and case.tolerance is not None:
        mine, bound = np.ravel(answer), case.tolerance
        row["agree"] = all(
            mine.size == np.size(other)
            and np.allclose(mine, np.ravel(other), bound, bound, equal_nan=True)
            for other in others
        )
    return row
