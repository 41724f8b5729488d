"""Limits on the size of a decompressed file, checked before the memory is allocated."""

import bz2
import gzip
import lzma
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pybridge.core.errors import InputError, PybridgeError

MIB = 2**20
ALWAYS_ALLOWED = 256 * MIB
MAX_UNPACKED = 4096 * MIB
MAX_COMPRESSION_RATIO = 200
MAX_COLUMNS = 100_000
CELL_BYTES = 8
# How the system, zlib, ReadStat and the XML parser say it, without raising MemoryError.
_NO_MEMORY = re.compile(
    "allocate memory|out of memory|insufficient memory|bad_alloc", re.IGNORECASE
)

DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
}


def check_size(path: Path, unpacked: float) -> None:
    """Refuse a file that would take `unpacked` bytes, if that is past the limit."""
    limit = min(MAX_UNPACKED, max(ALWAYS_ALLOWED, MAX_COMPRESSION_RATIO * path.stat().st_size))
    if unpacked > limit:
        raise InputError(
            f"{path} unpacks to more than {limit // MIB:,} MiB, the limit for a file of its size. "
            "Save only the rows and columns that you need, or save it as an uncompressed CSV file."
        )


def check_shape(path: Path, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{path} has {columns:,} columns; the limit is {MAX_COLUMNS:,}. Save only those that "
            "you need."
        )
    check_size(path, rows * columns * CELL_BYTES)


def unpacked_bytes(path: Path) -> bytes:
    """The content of a plain, gzip, bzip2 or xz file."""
    content = path.read_bytes()
    opener = next((o for magic, o in DECOMPRESSORS.items() if content.startswith(magic)), None)
    if opener is None:
        return content
    # The declared size may be false, so the bytes are counted. A large file is read twice, so
    # that one past the limit never fills the memory.
    size, kept = 0, []
    with opener(path) as file:
        while chunk := file.read(MIB):
            size += len(chunk)
            check_size(path, size)
            if size <= 32 * MIB:
                kept.append(chunk)
        if size <= 32 * MIB:
            return b"".join(kept)
        file.seek(0)
        return file.read(size)


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Turn whatever a library raises into an InputError that names the file and the cause."""
    if not path.exists() or path.is_dir():
        raise InputError(f"There is no file {path}. Check its name and folder.")
    try:
        yield
    except (PybridgeError, Warning):  # A warning is raised if the user has made it an error.
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        if isinstance(error, MemoryError) or _NO_MEMORY.search(cause):
            raise InputError(
                f"There is not enough memory to read {path}. Close other programs, or save only "
                "the rows and columns that you need."
            ) from error
        if isinstance(error, PermissionError):
            raise InputError(
                f"You have no permission to read {path}. Ask for it, or close the program that "
                "has the file open."
            ) from error
        raise InputError(
            f"Cannot read {path} as {kind} ({cause}). Check that the name's ending fits the "
            "content and that the file is whole, or save it again."
        ) from error
