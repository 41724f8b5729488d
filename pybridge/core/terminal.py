"""Sentences wrapped between words, for a terminal, which would break them anywhere."""

import shutil
import sys
import textwrap
from typing import TextIO


def wrapped(text: str, width: int) -> str:
    """The rows of tables, which have runs of spaces, stay as they are."""
    wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
    return "\n".join(line if "  " in line else wrapper.fill(line) for line in text.split("\n"))


def for_terminal(text: str, stream: TextIO | None = None) -> str:
    """The text wrapped if `stream`, by default standard output, is a terminal."""
    stream = stream or sys.stdout
    return wrapped(text, shutil.get_terminal_size().columns) if stream and stream.isatty() else text
