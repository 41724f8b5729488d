"""The links of a page, which lead to source files in the repository and to pages on the site."""

import re
from functools import reduce

import pybridge as pb
from docs.hooks.docstrings import sections
from docs.hooks.reference import page_of

# An item that only links a public name to its source stands for the Notes of its docstring.
NOTES = re.compile(r"^- \[`pb\.([\w.]+)`\]\(\.\./(\S+)\)$", re.MULTILINE)
TO_SOURCE = re.compile(r"\[([^\]]*)\]\(\.\./([^)]*)\)")
PUBLIC_NAME = re.compile(r"(?<!\[)`pb\.(\w+)[\w.]*`")
GENERATED = {
    "pybridge/bridge/tolerances.toml": "tolerances.md",
    "pybridge/bridge/references.toml": "r-twins.md",
    "pybridge/harmonization/knowledge": "targets.md",
}


def _notes(item: re.Match[str]) -> str:
    value = reduce(getattr, item[1].split("."), pb)
    return f"### `pb.{item[1]}`\n\n{sections(value)['Notes']}\n"


def _without_source(link: re.Match[str]) -> str:
    """The site holds no source files."""
    if link[2] in GENERATED:
        return f"[{link[1]}]({GENERATED[link[2]]})"
    return link[1] if "`" in link[1] else f"{link[1]} (`{link[2]}`)"


def names_linked(text: str, root: str = "") -> str:
    """Link each `pb.name` to its page. `root` leads from this page to the top of the site."""

    def link(name: re.Match[str]) -> str:
        if name[1] not in pb.__all__:
            return name[0]
        return f"[{name[0]}]({root}{page_of(name[1], getattr(pb, name[1]))})"

    parts = re.split(r"(^```.*?^```)", text, flags=re.MULTILINE | re.DOTALL)
    return "".join(p if p.startswith("```") else PUBLIC_NAME.sub(link, p) for p in parts)


def for_the_site(text: str) -> str:
    return names_linked(TO_SOURCE.sub(_without_source, NOTES.sub(_notes, text)))
