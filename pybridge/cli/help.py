"""How `--help` is laid out: commands by task, options by subject, and values in plain words."""

import re
from collections import defaultdict
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from pybridge.cli.app import TASKS

_SECTIONS = dict.fromkeys(["--json", "--full", "--out", "--report", "--tables"], "Output")
_SECTIONS |= dict.fromkeys(["--figures", "--figure-format", "--keep-small-cells"], "Output")
_SECTIONS |= dict.fromkeys(["--backend", "--emit-r"], "Checking in R")
_VALUES = {"int": "N", "float": "NUMBER", "str": "TEXT", "path": "FILE"}
# Beyond this many characters an option gets a line of its own, so that descriptions have room.
MAX_NAME = 24


class _Group(TyperGroup):
    """Lists each command with the whole first paragraph of its help."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for task, names in ({"Commands": " ".join(self.commands)} if ctx.parent else TASKS).items():
            helps = {name: self.commands[name].help or "" for name in names.split()}
            with formatter.section(task):
                formatter.write_dl(
                    [(name.ljust(width), text.split("\n\n")[0]) for name, text in helps.items()]
                )


class _Command(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        """What must be given, in the order in which the manual writes it."""
        arguments = [_name(p) for p in self.params if p.param_type_name == "argument"]
        required = [p for p in self.params if p.required and p.param_type_name == "option"]
        options = [f"{option.opts[0]} {option.metavar or 'VALUE'}" for option in required]
        return [*arguments, *options, "[OPTIONS]"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for param in self.get_params(ctx):
            if not (record := param.get_help_record(ctx)):
                continue
            name, text = record[0], record[1].removesuffix("[required]").strip()
            if param.param_type_name == "argument":
                sections["Arguments"] += [(_name(param), text)] if text else []
            else:
                name = re.sub(r"<([^<>]+)>", lambda found: _VALUES.get(found[1], found[1]), name)
                text = re.sub(r" *\[default: (.*)\]$", r" Default: \1.", text)
                title = _SECTIONS.get(param.opts[0]) or getattr(param, "rich_help_panel", None)
                sections[title or "Options"].append((name.ljust(MAX_NAME), text))
        for title in ("Arguments", "Options", "The cohort", "Output", "Checking in R"):
            if sections[title]:
                with formatter.section(title):
                    formatter.write_dl(sections[title], col_max=MAX_NAME)


def _name(argument: Any) -> str:
    name = argument.metavar or argument.name.upper()
    return name if argument.required or "[" in name else f"[{name}]"


def lay_out(group: typer.Typer) -> None:
    """Give a group, and all within it, this layout."""
    group.info.cls = _Group
    for command in group.registered_commands:
        command.cls = _Command
    for inner in group.registered_groups:
        if inner.typer_instance:
            lay_out(inner.typer_instance)
