"""Run the benchmarks and print Markdown tables.

python -m benchmarks.run [FAMILY ...] [--size small usual] [--only NAME] [--cores all] [--cpu]
"""

import argparse
import importlib
import os
import pkgutil
import warnings
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.harness import SIZES, duration, markdown_row, measure, table_head

FAMILIES = [module.name for module in pkgutil.iter_modules([Path(__file__).with_name("cases")])]
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "LOKY_MAX_CPU_COUNT")
COLUMNS = ["Job", "Input", "pybridge", "R", "× R", "Best Python peer", "× peer", "R backend"]
COLUMNS += ["Peak MB (R)", "Agree", "Target"]


def ratio(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.1f}"


def table_row(row: dict[str, Any]) -> list[str]:
    ours, r = row["seconds"], row.get("r_seconds")
    peer = min(row["peers"].items(), key=lambda item: item[1], default=None)
    wanted = row["target"] or (10 if r and r > 0.01 else 1)
    missed = [f"{wanted:g}× R"] if r and r / ours < wanted else []
    missed += ["the peer"] if peer and peer[1] < ours else []
    bridge = row.get("bridge_seconds")
    missed += ["the bridge's aim"] if bridge and bridge > max(r + 0.005, 1.2 * r) else []
    return [
        row["name"],
        row["shape"],
        duration(ours),
        duration(r),
        ratio(r / ours) if r else "",
        f"{peer[0]} {duration(peer[1])}" if peer else "",
        ratio(peer[1] / ours) if peer else "",
        duration(bridge),
        f"{row['megabytes']:.1f}" + (f" ({row['r_megabytes']:.0f})" if r else ""),
        {True: "yes", False: "**NO**", None: ""}[row.get("agree")],
        f"**misses {' and '.join(missed)}**" if missed else "met" if r or peer else "",
    ]


def run_family(family: str, options: argparse.Namespace) -> bool:
    """Print the family's table; return whether all answers agreed."""
    warnings.simplefilter("ignore")
    with suppress(pd.errors.OptionError):  # Before 3.1, pandas reads on one thread anyway.
        pd.set_option("mode.max_threads", int(os.environ["OMP_NUM_THREADS"]))
    module = importlib.import_module(f"benchmarks.cases.{family}")
    print(f"{module.__doc__.strip()}\n\n{table_head(COLUMNS)}")
    agreed = True
    for size in options.size:
        for case in module.cases(size):
            if options.only in case.name:
                row = measure(case, options.cpu)
                agreed &= row.get("agree", True)
                print(markdown_row(table_row(row)), flush=True)
    return agreed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", default=FAMILIES)
    parser.add_argument("--size", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--cores", choices=["one", "all"], default="one")
    parser.add_argument("--only", default="", help="only the jobs whose name contains this")
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    options = parser.parse_args()
    for variable in THREAD_VARIABLES:
        os.environ[variable] = "1" if options.cores == "one" else str(os.cpu_count())
    agreed = True
    for family in options.families:
        print(f"\n### {family.replace('_', ' ').capitalize()}\n", flush=True)
        # Thread counts are read when a library loads, so each table gets a new process.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            agreed &= pool.submit(run_family, family, options).result()
    raise SystemExit(0 if agreed else 1)


if __name__ == "__main__":
    main()
