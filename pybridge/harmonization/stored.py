"""Profiles and matchers as JSON files that carry their format's name and version."""

import json
from pathlib import Path
from typing import Any

from pybridge.core.errors import InputError
from pybridge.core.files import PathLike, write_text

VERSION = 1
LARGEST_FILE = 50_000_000


def write_stored(path: PathLike, what: str, content: dict[str, Any]) -> None:
    document = {"format": f"pybridge-{what}", "version": VERSION} | content
    write_text(path, json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False) + "\n")


def read_stored(path: PathLike, what: str) -> dict[str, Any]:
    file = Path(path).expanduser()
    try:
        if file.stat().st_size > LARGEST_FILE:
            raise InputError(f"it is over the limit of {LARGEST_FILE // 10**6} MB")
        document = json.loads(file.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"Cannot read {path} as a saved {what}: {error}.") from error
    if not isinstance(document, dict) or document.get("format") != f"pybridge-{what}":
        raise InputError(f"{path} is not a saved {what}: its format is not 'pybridge-{what}'.")
    if document.get("version") != VERSION:
        raise InputError(
            f"{path} has version {document.get('version')!r} of the {what} format, and this "
            f"pybridge reads version {VERSION}. Upgrade pybridge, or save the {what} again."
        )
    return document


def damaged(path: PathLike, what: str, error: Exception) -> InputError:
    return InputError(
        f"{path} is damaged ({type(error).__name__}: {error}). Save the {what} again."
    )
