"""Write the R package's functions, help pages and version from those of the Python package.

Run it after changing a signature, a docstring or the version: python r_package/generate.py
"""

import inspect
import json
import re
import textwrap
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import pybridge as pb

PACKAGE = Path(__file__).parent
DESCRIPTION = PACKAGE / "DESCRIPTION"
NOTICE = "Generated from the Python package by r_package/generate.py. Do not edit."
# crosscheck is written by hand, as it takes a function. The others bring R to Python's users.
LEFT_OUT = ("pybridge.bridge.", "pybridge.user_r.")
BACKEND = 'Where to compute: "python" or "r".'
DOTS = "Further arguments of the Python function. Those that follow must be named in full."
R_WORDS = {"None": "NULL", "True": "TRUE", "False": "FALSE", "DataFrame": "data frame"}
R_WORDS |= {"pandas.DataFrame": "data frame", "Series": "named vector", "dict": "named list"}
R_WORDS |= dict.fromkeys(["array-like", "array_like", "ndarray"], "vector")
R_TYPES = {"str": "character", "float": "number", "int": "integer", "bool": "logical"}
R_TYPES |= {"mapping": "named list or vector", "sequence": "vector", "tuple": "vector"}
R_TYPES |= {"Model": "model or fit"}


def verbs() -> dict[str, Callable[..., Any]]:
    """What R gets, by its path from `pybridge`."""
    public = {name: getattr(pb, name) for name in pb.__all__}
    found = {name: value for name, value in public.items() if inspect.isfunction(value)}
    found = {name: f for name, f in found.items() if not f.__module__.startswith(LEFT_OUT)}
    makers = inspect.getmembers(pb.Model, inspect.ismethod)
    return found | {"Model": pb.Model} | {f"Model.{n}": f for n, f in makers if n[0] != "_"}


def r_name(path: str) -> str:
    return "pb_" + path.replace(".", "_").lower()


def literal(value: Any) -> str:
    if isinstance(value, tuple | list):
        return f"c({', '.join(map(literal, value))})"
    if isinstance(value, str):
        return json.dumps(value)
    if not isinstance(value, int | float):  # It is only shown: the default in force is Python's.
        return "NULL"
    return {"inf": "Inf", "-inf": "-Inf", "nan": "NA", **R_WORDS}.get(repr(value), repr(value))


def formals(function: Callable[..., Any]) -> list[str]:
    """The dots stand where Python's keyword-only arguments begin, and take any that are newer."""
    before, after = [], []
    for name, parameter in inspect.signature(function).parameters.items():
        default = "python" if name == "backend" else parameter.default
        written = name if default is parameter.empty else f"{name} = {literal(default)}"
        if parameter.kind <= parameter.POSITIONAL_OR_KEYWORD:
            before.append(written)
        elif parameter.kind == parameter.KEYWORD_ONLY:
            after.append(written)
    return [*before, "...", *after]


def header(start: str, function: Callable[..., Any]) -> str:
    joined = ", ".join(formal.replace(" ", "\0") for formal in formals(function))
    lines = textwrap.wrap(
        f"{start}({joined})", 88, subsequent_indent="    ", break_on_hyphens=False
    )
    return "\n".join(lines).replace("\0", " ")


def sections(value: Any) -> dict[str, str]:
    parts = re.split(r"^(\S.*)\n-{3,}\n", inspect.getdoc(value) or "", flags=re.MULTILINE)
    return dict(zip(["", *parts[1::2]], map(str.strip, parts[::2]), strict=True))


def entries(section: str) -> list[tuple[str, str, str]]:
    """The names, the type and the description of each entry of a numpydoc section."""
    found = re.findall(r"^(?:(\S.*?) : )?(\S.*)\n((?: +.*\n?)+)", section, re.MULTILINE)
    return [(names, kind, " ".join(text.split())) for names, kind, text in found]


def rd(text: str, words: dict[str, str] = R_WORDS) -> str:
    """A docstring's text in R's words and markup."""

    def code(found: re.Match[str]) -> str:
        name = found[1].removeprefix("pb.")
        is_link = name in verbs() and (found[1] != name or "_" in name)
        return rf"\code{{\link{{{r_name(name)}}}}}" if is_link else rf"\samp{{{found[1]}}}"

    pattern = rf"""(?<![\w"`])({"|".join(map(re.escape, words))})(?![\w"`])"""
    text = re.sub(r"([\\%{}])", r"\\\1", re.sub(pattern, lambda found: words[found[0]], text))
    return re.sub(r"`([^`]+)`", code, text)


def with_lists(text: str) -> str:
    """Rd would run the items of a docstring's list together."""
    for mark, kind in ((r"- ", "itemize"), (r"\d+\. ", "enumerate")):
        text = re.sub(rf"(?m)(?:^{mark}.*\n?(?:^ +.*\n?)*)+", rf"\\{kind}{{\n\g<0>\n}}\n", text)
        text = re.sub(rf"(?m)^{mark}", r"\\item ", text)
    return text


def item(names: str, kind: str, text: str) -> str:
    kind = rd(kind.replace("{", "").replace("}", ""), R_WORDS | R_TYPES)
    return rf"\item{{{names}}}{{{f'({kind}) ' if kind else ''}{rd(text)}}}"


def arguments(function: Callable[..., Any]) -> list[str]:
    items, dots = [], DOTS
    for names, kind, text in entries(sections(function).get("Parameters", "")):
        if "*" in names:
            names, dots = re.sub(r"\*+\w+", "...", names), ""
        items.append(item(names, "", BACKEND) if names == "backend" else item(names, kind, text))
    return [*items, item("...", "", dots)] if dots else items


def members(returned: Any) -> list[str]:
    """What `$` reaches in a result, beyond what all results have."""
    if not (inspect.isclass(returned) and issubclass(returned, pb.Result)):
        return []
    items = [item(*entry) for entry in entries(sections(returned).get("Attributes", ""))]
    for name, member in vars(returned).items():
        if name[0] == "_" or hasattr(pb.Result, name) or not inspect.getdoc(member):
            continue
        if isinstance(member, property | cached_property):
            items.append(item(name, "", sections(member)[""]))
        elif inspect.isfunction(member):
            shown = [f for f in formals(member)[1:] if f not in ("...", "ax = NULL")]
            items.append(item(rd(f"{name}({', '.join(shown)})"), "", sections(member)[""]))
    return items


def help_page(path: str, function: Callable[..., Any]) -> str:
    name, parts = r_name(path), sections(function)
    title = " ".join(parts[""].split("\n\n")[0].split()).rstrip(".")
    value = [rd(f"{kind}: {text}") for _, kind, text in entries(parts.get("Returns", ""))]
    blocks = {
        "name": name,
        "alias": name,
        "title": rd(title.replace("`", "")),
        "description": rd(parts[""]),
        "usage": header(name, function).replace("%", r"\%"),
        "arguments": "\n".join(arguments(function)),
        "value": "\n".join([*value, *members(inspect.signature(function).return_annotation)]),
        "note": with_lists(rd(parts.get("Notes", ""))),
        "references": rd(parts.get("References", "")),
        "seealso": r"\link{pybridge-package}, for formulas, fits, results and conditions.",
    }
    return f"% {NOTICE}\n" + "".join(f"\\{key}{{{text}}}\n" for key, text in blocks.items() if text)


def generated() -> dict[Path, str]:
    """The text that each generated file should have."""
    files, code = {}, [f"# {NOTICE}\n"]
    for path, function in sorted(verbs().items()):
        files[PACKAGE / "man" / f"{r_name(path)}.Rd"] = help_page(path, function)
        start = header(f"{r_name(path)} <- function", function)
        code.append(f'{start} {{\n  forward("{path}", environment())\n}}\n')
    description = re.sub(r"(?m)^Version: .*", f"Version: {pb.__version__}", DESCRIPTION.read_text())
    return files | {PACKAGE / "R" / "verbs.R": "\n".join(code), DESCRIPTION: description}


def on_disk() -> dict[Path, str]:
    texts = {file: file.read_text("utf-8") for file in PACKAGE.glob("*/*.R*")}
    ours = {file: text for file, text in texts.items() if NOTICE in text.partition("\n")[0]}
    return ours | {DESCRIPTION: DESCRIPTION.read_text()}


if __name__ == "__main__":
    wanted = generated()
    for file in on_disk().keys() - wanted.keys():
        file.unlink()
    for file, text in wanted.items():
        file.write_text(text, "utf-8")
