"""The code in the docs runs: each page in an empty folder, its blocks in order."""

import inspect
import re
import shlex
from pathlib import Path

import pytest

import pybridge as pb
from docs.hooks.examples import BLOCK, commands, with_output
from docs.hooks.links import NOTES, for_the_site
from docs.hooks.reference import python_pages
from docs.hooks.tables import targets_page, tolerances_page, twins_page
from pybridge.bridge import worker

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]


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


def test_the_site_shows_what_the_first_example_prints_and_draws():
    first = "import matplotlib.pyplot as plt\nprint('<' * 2)\n6 * 7\nplt.subplots()[1]\n"
    shown, figures = with_output(f"```python\n{first}```\n\n```python\n1 / 0\n```\n", "page")
    assert "&lt;&lt;" in shown and "\n42" in shown and "Axes" not in shown
    assert list(figures) == ["figures/page-1.png"] and "(figures/page-1.png)" in shown


def test_a_failing_command_fails_the_site():
    with pytest.raises(RuntimeError, match=r"absent\.csv"):
        with_output("```console\n$ pybridge export absent.csv\n```\n", "page")


def test_the_generated_reference_describes_every_parameter():
    pages = python_pages()
    for name in pb.__all__:
        if inspect.isfunction(function := getattr(pb, name)):
            terms = re.findall(r"^\*\*`(.*?)`.*\n: +\S", pages[f"python/function-{name}.md"], re.M)
            assert set(inspect.signature(function).parameters) <= set(
                re.findall(r"\w+", str(terms))
            )


def test_the_formulas_come_from_the_docstrings_that_their_page_links_to():
    page = (ROOT / "docs" / "formulas.md").read_text("utf-8")
    for name, path in NOTES.findall(page):
        assert f"def {name.split('.')[-1]}(" in (ROOT / path).read_text("utf-8"), name
    shown = for_the_site(page)
    assert "[`pb.roc`](python/function-roc.md)" in shown and "McClish" in shown
    assert "../" not in shown


def test_the_reference_has_the_members_of_results_without_a_public_name():
    pages = python_pages()
    assert "### moved()" in pages["python/class-Aggregation.md"]
    assert "**`model`**" in pages["python/class-Update.md"]


def test_the_reference_shows_the_tables_of_the_package():
    assert "1e-12&nbsp;absolute" in tolerances_page() and "mice::mice" in twins_page()
    assert "| `total_cholesterol` |" in targets_page() and "386.65 g/mol" in targets_page()
