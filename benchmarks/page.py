"""Run every benchmark, and write the tables into docs/benchmarks.md: `make bench`.

The page is left as it was if a run fails, or if any answers disagree.
"""

import os
import platform
import re
import subprocess
import sys
from datetime import date
from importlib.metadata import version
from pathlib import Path

from pybridge.bridge import worker
from pybridge.core.files import atomic_path

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "benchmarks.md"
MARKER = "<!-- `make bench` writes everything below this line. -->\n"


def printed_by(module: str, *arguments: str) -> str:
    """What the module prints, which is also shown as it comes."""
    lines = []
    words = [sys.executable, "-m", module, *arguments]
    with subprocess.Popen(words, cwd=ROOT, stdout=subprocess.PIPE, encoding="utf-8") as process:
        for line in process.stdout:
            print(line, end="", flush=True)
            lines.append(line)
    if process.returncode:
        raise SystemExit(f"{module} failed, or found answers that disagree. {PAGE} is unchanged.")
    return "".join(lines)


def origin() -> str:
    """The commit, date, machine and versions that the figures are from."""
    describe = ["git", "describe", "--always", "--dirty", "--exclude=*"]
    commit = subprocess.check_output(describe, cwd=ROOT, text=True).strip()
    r = worker.call("identity", {"x": 0.0})[1]["R"]
    return (
        f"Measured on {date.today()} at commit `{commit}`, on {os.cpu_count()} cores "
        f"({platform.system()}, {platform.machine()}) with Python {platform.python_version()}, "
        f"NumPy {version('numpy')}, numba {version('numba')} and R {r}."
    )


def by_job(tables: str) -> str:
    """The rows are measured size by size, and are easier to read with a job's sizes together."""

    def regroup(rows: re.Match[str]) -> str:
        lines = rows[0].splitlines(keepends=True)
        jobs = [line.split("|")[1] for line in lines]
        return "".join(sorted(lines, key=lambda line: jobs.index(line.split("|")[1])))

    return re.sub(r"(?m)(^\|.*\n)+", regroup, tables)


def write(page: Path, measured: str, jobs: str, interfaces: str) -> None:
    met, missed = jobs.count("| met |"), jobs.count("| **misses ")
    by_hand = page.read_text("utf-8").partition(MARKER)[0]
    with atomic_path(page) as draft:
        draft.write_text(
            f"{by_hand}{MARKER}\n{measured}\n"
            f"All answers agreed, and {met} of the {met + missed} rows with a comparison meet the "
            f"aim.\n{interfaces}{by_job(jobs)}",
            "utf-8",
        )


if __name__ == "__main__":
    write(PAGE, origin(), printed_by("benchmarks.run"), printed_by("benchmarks.interfaces"))
