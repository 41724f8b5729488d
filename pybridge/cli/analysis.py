"""What every computing command shares: the backend flag, and printing and saving the result."""

from __future__ import annotations

import inspect
import json
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

import typer

import pybridge as pb
from pybridge.cli.app import app

if TYPE_CHECKING:
    import pandas as pd

    from pybridge.core.result import Result

ENDINGS = (".csv", ".tsv", ".txt", ".gz", ".xlsx", ".parquet", ".json", ".r")

Save = Callable[[Any, Path], object]
_arguments: ContextVar[dict[str, Any]] = ContextVar("arguments")


@dataclass(frozen=True)
class Analysis:
    """What a command returns once it has read its files.

    `run(backend=...)` computes; `save(result, path)` serves --out, by default with the result's
    model if it has one, else its table or JSON. `inputs` are files read beyond the Path arguments.
    `needs_out` names an option that was given and is of no use without --out. `further` pairs each
    other output of the command with its `save`; a path of None was not asked for.
    """

    run: Callable[..., Any]
    save: Save | None = None
    inputs: tuple[Path, ...] = ()
    needs_out: str | None = None
    further: tuple[tuple[Path | None, Save], ...] = ()


Kind = TypeVar("Kind")
Command = TypeVar("Command", bound=Callable[..., Analysis])


def _option(name: str, kind: Any, flag: str, default: Any, **settings: Any) -> inspect.Parameter:
    annotation = Annotated[kind, typer.Option(flag, **settings)]
    keyword = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, keyword, default=default, annotation=annotation)


def analysis(name: str, out: str, group: typer.Typer = app) -> Callable[[Command], Command]:
    """Register a command, adding --backend, --json, --out (described by `out`), --report and
    the other outputs. Every Path among the command's own arguments counts as an input."""
    path = Path | None
    shared = [
        _option("backend", str | None, "--backend", None, metavar="python|r|both",
                help="Default: PYBRIDGE_BACKEND, else python. 'both' also compares them."),
        _option("as_json", bool, "--json", False, help="Print JSON in place of text."),
        _option("everything", bool, "--full", False, help="Print everything, not one screen."),
        _option("out", path, "--out", None, metavar="FILE", help=out),
        _option("report", path, "--report", None, metavar="FILE.html", help="Write a report."),
        _option("tables", path, "--tables", None, metavar="FILE.xlsx",
                help="Write the report's tables for Excel."),
        _option("figures", path, "--figures", None, metavar="DIR",
                help="Write the report's figures, each as a file."),
        _option("figure_format", Literal["svg", "pdf", "png"], "--figure-format", "svg",
                help="The kind of file for --figures."),
        _option("emit_r", path, "--emit-r", None, metavar="DIR",
                help="Write a plain R script that reruns this, and the patient rows it needs."),
    ]  # fmt: skip

    def register(describe: Command) -> Command:
        def command(**given: Any) -> None:
            # What one command sets must not reach the next one in the same process.
            copy_context().run(run, given)

        def run(given: dict[str, Any]) -> None:
            from pybridge.core.errors import collect_warnings

            _arguments.set(dict(given))
            options = {parameter.name: given.pop(parameter.name) for parameter in shared}
            outputs = [options[key] for key in ("out", "report", "tables", "figures", "emit_r")]
            check_outputs(outputs, _of_kind(Path, given.values()))
            with collect_warnings() as raised:
                described = describe(**given)
                further = [path for path, _ in described.further]
                read = [
                    p
                    for p in _of_kind(Path, given.values())
                    if all(p is not out for out in further)
                ]
                check_outputs([*outputs, *further], [*read, *described.inputs])
                _execute(described, raised, [*read, *described.inputs], **options)

        own = inspect.signature(describe, eval_str=True).parameters.values()
        signature = inspect.Signature([*own, *shared])
        annotations = {p.name: p.annotation for p in signature.parameters.values()}
        vars(command)["__signature__"] = signature
        command.__annotations__, command.__doc__ = annotations, describe.__doc__
        group.command(name)(command)
        return describe

    return register


def read_needed(data: Path, models: Sequence[pb.Model], *, is_copied: bool = False) -> pd.DataFrame:
    """The data, for a command that reads no column unless a term or an argument names it. Data
    that --out copies are read whole."""
    from pybridge.io.tables.api import read_table
    from pybridge.sample.imputation.completed import IMPUTATION
    from pybridge.sample.needed import needed_columns

    if is_copied and _arguments.get()["out"]:
        return read_table(data)
    words = _of_kind(str, _arguments.get().values())
    frame = read_table(data, is_needed=needed_columns(models, words))
    # The rows of imputations are compared in all their columns.
    return read_table(data) if IMPUTATION in frame.columns else frame


def _of_kind(kind: type[Kind], values: Iterable[Any]) -> list[Kind]:
    flat = [v for value in values for v in (value if isinstance(value, list) else [value])]
    return [value for value in flat if isinstance(value, kind)]


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path]) -> None:
    """Before any work: refuse an output that is an input, another output, or in no folder."""
    from pybridge.io.source import split_options

    wanted = [path.expanduser() for path in outputs if path is not None]
    sources = [file for file, _ in map(split_options, inputs) if file.exists()]
    for path in wanted:
        if path.exists() and any(path.samefile(source) for source in sources):
            raise pb.InputError(f"{path} is an input. Give the output another name.")
        if [other.resolve() for other in wanted].count(path.resolve()) > 1:
            raise pb.InputError(f"{path} is named for two outputs. Give each its own name.")
        if not path.resolve().parent.is_dir():
            raise pb.InputError(f"Cannot write {path}: create the folder {path.parent} first.")


def hashes_of(inputs: Iterable[Path]) -> dict[str, str]:
    from pybridge.bridge.evidence import file_hashes
    from pybridge.io.source import split_options

    return file_hashes(file for file, _ in map(split_options, inputs))


def print_json(value: Any) -> None:
    typer.echo(json.dumps(value, indent=2, allow_nan=False))


def _execute(
    described: Analysis,
    raised: list[str],
    inputs: list[Path],
    backend: str | None,
    as_json: bool,
    everything: bool,
    out: Path | None,
    report: Path | None,
    tables: Path | None,
    figures: Path | None,
    figure_format: Any,
    emit_r: Path | None,
) -> None:
    """`raised` gains every warning of the command, from the reading of its files onwards."""
    from pybridge.bridge.crosscheck import compare_results
    from pybridge.bridge.recording import watch_versions
    from pybridge.bridge.twin import Calls, watch_calls
    from pybridge.core.export import require_excel_name, require_folder_name
    from pybridge.core.options import one_of
    from pybridge.core.report_page import require_html_name
    from pybridge.core.result import with_warnings
    from pybridge.core.terminal import for_terminal

    if described.needs_out and not out:
        raise pb.InputError(f"{described.needs_out} writes to a file: add --out FILE.")
    if out and out.suffix.lower() not in ENDINGS:  # Known before the work, which may be long.
        raise pb.InputError(f"--out cannot write {out}: end its name in .csv, .xlsx or .json.")
    if report:
        require_html_name(report)
    if tables:
        require_excel_name(tables)
    if figures:
        require_folder_name(figures)
    if emit_r:
        from pybridge.r_scripts.folder import require_empty, write_r_script

        require_empty(emit_r)
    chosen = backend and one_of("--backend", backend.lower(), ("python", "r", "both"))
    calls: Calls = []
    with watch_calls(calls if emit_r else None):
        result = described.run(backend="python" if chosen == "both" else chosen)
    with watch_versions() as versions:
        in_r = described.run(backend="r") if chosen == "both" else None
    result = with_warnings(result, raised)
    check = None if in_r is None else compare_results(result, in_r, hashes_of(inputs), versions)
    agreed = check is None or check.ok

    asked = ((out, described.save or _save), *described.further)
    asked += (
        (tables, lambda _, path: with_warnings(result, raised).save_tables(path)),
        (figures, partial(_save_figures, figure_format)),
    )
    saves = {path: save for path, save in asked if path}
    for path, save in saves.items() if agreed else ():
        save(result, path)
    result = with_warnings(result, raised)  # Saving can warn too.
    if report:
        pb.write_report(check or result, report)
    if emit_r:
        in_python = result
        if result.backend != "python":  # The script checks R against Python's numbers.
            with watch_calls(calls := []):
                in_python = described.run(backend="python")
        write_r_script(described.run, in_python, calls, emit_r)
    if as_json:
        print_json(result.to_dict() | ({"crosscheck": check.to_dict()} if check else {}))
    else:
        text = result.summary() if everything else result.brief()
        typer.echo(for_terminal(text + (f"\n\n{check.summary()}" if check else "")))
    for path in filter(None, (*(saves if agreed else ()), report, emit_r)):
        if path is not figures or path.expanduser().exists():
            typer.echo(f"Wrote {path}", err=True)
    if not agreed:
        for path in saves:
            typer.echo(f"{path} was not written, because the backends disagree.", err=True)
        raise typer.Exit(1)


def _save_figures(kind: Any, result: Result, folder: Path) -> None:
    if not result.save_figures(folder, kind):
        typer.echo("This result has no figures.", err=True)


def _save(result: Result, path: Path) -> None:
    from pybridge.core.disclosure import REASON
    from pybridge.core.files import write_text
    from pybridge.core.formatting import has_labels
    from pybridge.core.result import Withheld

    shown = result.shareable()
    if isinstance(shown, Withheld):
        raise pb.InputError(f"{REASON}, so {path} was not written. Leave out --out to print it.")
    if isinstance(model := getattr(shown, "model", None), pb.Model):
        # Given the whole model, `write_models` says what it leaves out.
        whole = getattr(result, "model", model)
        pb.write_models([whole if whole.shareable() == model else model], path)
    elif path.suffix.lower() == ".json":
        write_text(path, json.dumps(result.to_dict(), indent=2) + "\n")
    else:
        table = shown.tidy()
        pb.write_table(table.reset_index() if has_labels(table) else table, path)
