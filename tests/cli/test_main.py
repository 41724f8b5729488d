"""The list of commands, Ctrl-C and narrow encodings."""

import io
import re
import signal
import sys
import time

import pytest
import typer

import pybridge as pb
from pybridge.cli.app import TASKS
from pybridge.cli.main import load_app, main


def command_paths(command, path=()):
    yield path
    for name, inner in getattr(command, "commands", {}).items():
        yield from command_paths(inner, (*path, name))


def printed(monkeypatch, encoding, *arguments):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding))
    with pytest.raises(SystemExit, match="0"):
        main(list(arguments))
    sys.stdout.flush()
    return sys.stdout.buffer.getvalue()


@pytest.mark.parametrize("encoding", ["cp1252", "cp437", "ascii"])
def test_all_help_prints_in_a_narrow_encoding(monkeypatch, encoding):
    for path in command_paths(typer.main.get_command(load_app())):
        assert b"Usage" in printed(monkeypatch, encoding, *path, "--help")


def test_help_lists_every_command_under_a_task_with_its_whole_description(cli):
    commands = typer.main.get_command(load_app()).commands
    assert sorted(" ".join(TASKS.values()).split()) == sorted(commands)
    shown = "".join(cli("--help").out.split())
    for name, command in commands.items():
        assert name + "".join(command.help.split("\n\n")[0].split()) in shown


def test_help_fits_80_columns_and_speaks_plainly(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    for path in command_paths(typer.main.get_command(load_app())):
        shown = cli(*path, "--help").out
        assert max(map(len, shown.splitlines())) <= 80, path
        assert not re.search(r"[a-z]\.\.\.$|<\w+[>|\[]|[{}]|\.{4}", shown, re.MULTILINE), path


def test_a_commands_help_has_its_options_by_subject(cli):
    usage, _, arguments, own, cohort, output, _ = cli("update", "--help").out.split("\n\n")
    assert usage.endswith("update MODELS DATA --outcome COLUMN [OPTIONS]")
    assert "DATA" in arguments and "--method" in own and "--cluster" in cohort and "--out" in output


def test_a_terminal_gets_sentences_wrapped_between_words_and_tables_whole(monkeypatch):
    monkeypatch.setenv("COLUMNS", "30")
    result = pb.roc([0, 0, 1, 0, 1, 1], [1, 2, 3, 4, 5, 6])
    plain = repr(result)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    lines = repr(result).splitlines()
    assert " ".join(lines).split() == plain.split() and len(lines) > len(plain.splitlines())
    assert all(line in plain.splitlines() for line in lines if len(line) > 30)
    assert result.headline() not in lines


def test_what_an_encoding_lacks_is_spelled_out(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    model = pb.Model({"x": 1.0}, name="é λ ≥ 字")
    pb.write_models([model], "m.json")
    pb.write_table({"x": [1, 2]}, "d.csv")
    expected = "é lambda >= \\u5b57"
    assert expected in printed(monkeypatch, "cp1252", "predict", "m.json", "d.csv").decode("cp1252")
    assert expected in repr(pb.predict(model, {"x": [1, 2]}))


def press():
    signal.raise_signal(signal.SIGINT)


def as_another_error():
    try:
        press()
    except KeyboardInterrupt:
        pass
    else:
        return
    raise RuntimeError("no compiled object yet")


def swallowed():
    type("Callback", (), {"__del__": lambda self: press()})()
    for _ in range(500):
        time.sleep(0.01)


@pytest.mark.parametrize("interrupt", [press, as_another_error, swallowed])
def test_ctrl_c_is_a_clean_stop(cli, monkeypatch, interrupt):
    monkeypatch.setattr(pb, "read_models", lambda path: interrupt())
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        done = cli("predict", "m.json", "d.csv")
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert (done.code, done.err.strip()) == (130, "Stopped.")
