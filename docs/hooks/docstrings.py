"""A function or class as Markdown, from its numpydoc docstring.

The docstrings are read at run time, because the parameters that verbs share are added to them then.
"""

import inspect
import re
import textwrap
from collections.abc import Container, Iterator
from typing import Any

import pybridge as pb

SECTION = re.compile(r"^(\S.*)\n-{3,}\n", re.MULTILINE)
LISTS = ("Parameters", "Attributes", "Returns", "Yields", "Raises", "Warns")


def _entries(body: str) -> str:
    """Each unindented line is a name and its type; the indented ones describe it."""
    items = []
    for head, text in re.findall(r"^(\S.*)((?:\n+ .*)*)", body, re.MULTILINE):
        name, _, kind = head.partition(" : ")
        term = f"**`{name}`** *{kind}*" if kind else f"**`{name}`**"
        items.append(f"{term}\n:   {' '.join(text.split())}")
    return "\n\n".join(items)


def sections(value: Any) -> dict[str, str]:
    """The parts of its docstring by title. That of the opening is empty."""
    parts = ["", *SECTION.split(inspect.getdoc(value) or "")]
    return dict(zip(parts[::2], parts[1::2], strict=True))


def _docstring(value: Any) -> str:
    (_, opening), *others = sections(value).items()
    parts = [opening]
    for title, body in others:
        if title == "Examples":
            body = f"```pycon\n{body.strip()}\n```"
        parts += [f"#### {title}", _entries(body) if title in LISTS else body]
    return "\n\n".join(parts)


def _call(name: str, function: Any) -> str:
    signature = inspect.signature(function)
    given = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
    bare = inspect.Signature([p for p in given if p.name != "self"])
    lines = textwrap.fill(f"{name}{bare}", 88, subsequent_indent="    ", break_on_hyphens=False)
    return f"```python\n{lines}\n```"


def _members(cls: type, owners: Container[type]) -> Iterator[str]:
    for member in (name for name in dir(cls) if not name.startswith("_")):
        if next(base for base in cls.__mro__ if member in vars(base)) not in owners:
            continue
        found = getattr(cls, member)
        if inspect.isfunction(found) or inspect.ismethod(found):
            yield from [f"## {member}()", _call(member, found), _docstring(found)]
        elif hasattr(found, "__get__") and inspect.getdoc(found):
            yield from [f"## {member}", _docstring(found)]


def _class(cls: type) -> Iterator[str]:
    """Users also meet the bases and subclasses that have no page of their own."""
    bases = [base for base in cls.__mro__ if base.__module__.startswith("pybridge")]
    is_result = pb.Result in bases[1:]
    hidden = [base for base in bases[1:] if base.__name__ not in pb.__all__]
    if shared := "".join(sections(base).get("Attributes", "") for base in hidden):
        yield from ["#### Further attributes", _entries(shared)]
    if is_result:
        yield "It also has the attributes and methods of `pb.Result`."
        bases.remove(pb.Result)
    yield from _members(cls, bases)
    for kind in cls.__subclasses__() if is_result else ():
        if kind.__name__ not in pb.__all__:
            yield from [f"## {kind.__name__}", _docstring(kind)]
            yield from (re.sub("^## ", "### ", part) for part in _members(kind, [kind]))


def described(name: str, value: Any, is_called: bool) -> str:
    """Its page: the call if users make it, the docstring, and a class's public members."""
    parts = [f"# {name}", _call(name, value) if is_called else "", _docstring(value)]
    return "\n\n".join([*parts, *(_class(value) if inspect.isclass(value) else ())])
