"""The code in the docs runs: each page in an empty folder, its blocks in order."""

import glob
import re
import shlex
from pathlib import Path

import pytest

from pybridge.bridge import worker

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def commands(block):
    lines = block.replace("\\\n", " ").splitlines()
    for line in (line for line in lines if line.startswith("$ pybridge ")):
        words = shlex.split(line, comments=True)[2:]
        yield [path for word in words for path in sorted(glob.glob(word)) or [word]]  # noqa: PTH207


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text("utf-8"))], ids=lambda page: page.stem
)
def test_the_code_runs(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # A page must run for a reader who has only what `pybridge r install` gives.
    call = worker.call

    def without_cran(function, arguments, packages=()):
        assert not {"plsRglm", "LogicReg", "predRupdate"} & set(packages)
        return call(function, arguments, packages)

    monkeypatch.setattr(worker, "call", without_cran)
    namespace = {"__name__": "__docs__"}
    for language, block in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(block, str(page), "exec"), namespace)
        for words in commands(block):
            done = cli(*words)
            assert done.code == 0, f"pybridge {shlex.join(words)}\n{done.err}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
