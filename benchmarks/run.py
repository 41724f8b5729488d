"""Run the benchmarks and print Markdown tables.

python -m benchmarks.run [FAMILY ...] [--size small usual] [--only NAME] [--cores one] [--cpu]
"""

import argparse
import importlib
import os
import pkgutil
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from benchmarks.harness import SIZES, measure

FAMILIES = [module.name for module in pkgutil.iter_modules([Path(__file__).with_name("cases")])]
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "LOKY_MAX_CPU_COUNT")
COLUMNS = ["Job", "Input", "pybridge", "R", "× R", "Best Python peer", "× peer", "R backend"]
COLUMNS += ["Peak MB (R)", "Agree", "Target"]


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def ratio(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.1f}"


def table_row(row: dict[str, Any]) -> list[str]:
    ours, r = row["seconds"], row.get("r_seconds")
    peer = min(row["peers"].items(), key=lambda item: item[1], default=None)
    wanted = row["target"] or (10 if r and r > 0.01 else 1)
    missed = [f"{wanted:g}× R"] if r and r / ours < wanted else []
    missed += ["the peer"] if peer and peer[1] < ours else []
    return [
        row["name"],
        row["shape"],
        duration(ours),
        duration(r),
        ratio(r / ours) if r else "",
        f"{peer[0]} {duration(peer[1])}" if peer else "",
        ratio(peer[1] / ours) if peer else "",
        duration(row.get("bridge_seconds")),
        f"{row['megabytes']:.1f}" + (f" ({row['r_megabytes']:.0f})" if r else ""),
        {True: "yes", False: "**NO**", None: ""}[row.get("agree")],
        f"**misses {' and '.join(missed)}**" if missed else "met" if r or peer else "",
    ]


def run_family(family: str, options: argparse.Namespace) -> bool:
    """Print the family's table; return whether all answers agreed."""
    warnings.simplefilter("ignore")
    module = importlib.import_module(f"benchmarks.cases.{family}")
    print(f"| {' | '.join(COLUMNS)} |\n|{'---|' * len(COLUMNS)}")
    agreed = True
    for size in options.size:
        for case in module.cases(size):
            if options.only in case.name:
                row = measure(case, options.cpu)
                agreed &= row.get("agree", True)
                print(f"| {' | '.join(table_row(row))} |", flush=True)
    return agreed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", default=FAMILIES)
    parser.add_argument("--size", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--cores", nargs="+", choices=["one", "all"], default=["one", "all"])
    parser.add_argument("--only", default="", help="only the jobs whose name contains this")
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    options = parser.parse_args()
    agreed = True
    for cores in options.cores:
        for variable in THREAD_VARIABLES:
            os.environ[variable] = "1" if cores == "one" else str(os.cpu_count())
        for family in options.families:
            print(
                f"\n### {family}, {'one thread' if cores == 'one' else 'all cores'}\n", flush=True
            )
            # Thread counts are read when a library loads, so each table gets a new process.
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                agreed &= pool.submit(run_family, family, options).result()
    raise SystemExit(0 if agreed else 1)


if __name__ == "__main__":
    main()
