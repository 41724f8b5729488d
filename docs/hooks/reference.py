"""The pages of the reference, from the docstrings and the commands."""

import inspect
from collections.abc import Iterator
from typing import Any

import typer.main

import pybridge as pb
from docs.hooks.docstrings import described
from docs.hooks.tables import table
from pybridge import estimators
from pybridge.cli.app import TASKS
from pybridge.cli.main import load_app

KINDS = ("Functions", "Classes", "Results", "Errors and warnings", "scikit-learn estimators")


def _kind(module: Any, value: Any) -> str:
    if module is estimators:
        return "scikit-learn estimators"
    if not inspect.isclass(value):
        return "Functions"
    if issubclass(value, BaseException):
        return "Errors and warnings"
    return "Results" if issubclass(value, pb.Result) else "Classes"


def page_of(name: str, value: Any) -> str:
    # `Update` and `update` would be one file where names ignore case.
    return f"python/{'class' if inspect.isclass(value) else 'function'}-{name}.md"


def python_pages() -> dict[str, str]:
    """An index, and a page for each public name."""
    pages: dict[str, str] = {}
    rows: dict[str, list[list[str]]] = {kind: [] for kind in KINDS}
    for module, prefix in ((pb, "pb"), (estimators, estimators.__name__)):
        for name in sorted(module.__all__):
            value = getattr(module, name)
            path = page_of(name, value)
            summary = " ".join(inspect.cleandoc(value.__doc__).split("\n\n")[0].split())
            kind = _kind(module, value)
            rows[kind].append([f"[`{name}`]({path})", summary])
            is_called = kind not in ("Results", "Errors and warnings")
            pages[path] = described(f"{prefix}.{name}", value, is_called)
    tables = [f"## {kind}\n\n{table('Name | Summary', rows[kind])}" for kind in KINDS]
    return pages | {"python.md": "\n\n".join(["# Functions and classes", *tables])}


def _helps(command: Any, name: str) -> Iterator[str]:
    for inner, subcommand in getattr(command, "commands", {}).items():
        yield from _helps(subcommand, f"{name} {inner}")
    if not hasattr(command, "commands"):
        context = command.context_class(command, info_name=f"pybridge {name}", terminal_width=96)
        yield f"### {name}\n\n```text\n{command.get_help(context)}\n```"


def commands_page() -> str:
    commands = typer.main.get_command(load_app()).commands
    parts = ["# Commands"]
    for task, names in TASKS.items():
        parts += [f"## {task}", *(text for n in names.split() for text in _helps(commands[n], n))]
    return "\n\n".join(parts)
