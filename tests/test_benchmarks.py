"""The benchmarks are too slow to run here, so their cases and their page are checked instead."""

import importlib

import pytest

from benchmarks import page
from benchmarks.harness import Case
from benchmarks.run import FAMILIES, table_row


@pytest.mark.parametrize("family", FAMILIES)
def test_a_family_yields_cases_that_fit_a_table(family):
    cases = list(importlib.import_module(f"benchmarks.cases.{family}").cases("small"))
    assert cases and all(isinstance(case, Case) and callable(case.ours) for case in cases)
    labels = [f"{case.name} {case.shape}" for case in cases]
    assert len(set(labels)) == len(labels) and "|" not in "".join(labels)


def test_a_run_replaces_the_timings_and_keeps_what_is_written_by_hand(tmp_path):
    by_hand, marker, _ = page.PAGE.read_text("utf-8").partition(page.MARKER)
    copy = tmp_path / "benchmarks.md"
    copy.write_text(f"{by_hand}{marker}stale figures", "utf-8")
    row = {"name": "job", "shape": "", "seconds": 1, "target": None, "peers": {}}
    row |= {"megabytes": 1, "r_megabytes": 1}
    jobs = "".join(f"| {' | '.join(table_row(row | {'r_seconds': r}))} |\n" for r in (2, 20, 30))
    page.write(copy, "Measured today.", jobs, "commands\n")
    written = copy.read_text("utf-8")
    assert marker and written.startswith(by_hand + marker) and written.endswith(jobs)
    assert "2 of the 3 rows" in written and "stale figures" not in written


def test_the_sizes_of_a_job_are_put_together():
    head, rows = "Words.\n\n| Job | n |\n|---|---|\n", ["| b | 1 |\n", "| a | 1 |\n", "| b | 2 |\n"]
    assert page.by_job(head + "".join(rows)) == head + rows[0] + rows[2] + rows[1]
