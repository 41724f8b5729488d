"""A folder that holds the finished replicates of one run.

settings.json names the format and the run. Each part-N.npz holds some replicates, the first of
which is number N. Every file appears whole or not at all, and none is ever changed.
"""

import json
import time
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from pybridge.core.errors import InputError, PybridgeWarning
from pybridge.core.files import PathLike, atomic_path, write_text
from pybridge.core.result import Provenance
from pybridge.simulation.study import Finished

FORMAT = {"format": "pybridge-simulation", "version": 1}
SAVE_EVERY_SECONDS = 1.0
_SETTINGS = "settings.json"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, NotImplementedError, ValueError)
_ELSEWHERE = "or choose another folder for the checkpoint."


class Checkpoint:
    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        self.folder, self.settings = folder, json.loads(json.dumps(settings))
        self.unsaved: list[Finished] = []
        self.saved_at = -np.inf

    def claim(self) -> None:
        """Make the folder this run's, unless another has saved replicates in it."""
        file = self.folder / _SETTINGS
        saved = _read_settings(file) if file.exists() else {}
        if not self._parts():
            write_text(file, json.dumps(FORMAT | {"settings": self.settings}, indent=2) + "\n")
            return
        changes = [
            f"{name} was {saved.get(name)!r:.80} and is now {self.settings.get(name)!r:.80}"
            for name in self.settings | saved
            if saved.get(name) != self.settings.get(name)
        ]
        if changes:
            raise InputError(
                f"{self.folder} holds a run with other settings: {'; '.join(changes[:4])}. "
                f"Restore them to resume it, {_ELSEWHERE}"
            )

    def _parts(self) -> list[Path]:
        return sorted(self.folder.glob("part-*.npz"))

    def load(self) -> Iterator[Finished]:
        for file in self._parts():
            try:
                with file.open("rb") as opened, np.lib.npyio.NpzFile(opened) as part:
                    about, values = json.loads(part["about"].item()), part["values"]
                if about["settings"] != self.settings:
                    raise InputError(f"{file} belongs to another run. Remove it, {_ELSEWHERE}")
                replicates = list(zip(about["numbers"], values, about["versions"], strict=True))
            except InputError:
                raise
            except _DAMAGE:  # A power cut can leave a file that was renamed but never written.
                message = f"{file} was damaged, so its replicates are run again."
                warnings.warn(message, PybridgeWarning, stacklevel=2)
                file.unlink()
                continue
            for number, rows, versions in replicates:
                yield Finished(number, rows, Provenance(self.settings["backend"], versions))

    def add(self, finished: Finished) -> None:
        self.unsaved.append(finished)
        if time.monotonic() - self.saved_at >= SAVE_EVERY_SECONDS:
            self.save()

    def save(self) -> None:
        if not self.unsaved:
            return
        numbers, values, provenances = zip(*self.unsaved, strict=True)
        versions = [provenance.versions for provenance in provenances]
        about = json.dumps({"settings": self.settings, "numbers": numbers, "versions": versions})
        with atomic_path(self.folder / f"part-{numbers[0]:07d}.npz") as temporary:
            np.savez(temporary, about=np.array(about.encode()), values=np.array(values))
        self.unsaved, self.saved_at = [], time.monotonic()


def _read_settings(file: Path) -> dict[str, Any]:
    try:
        saved = json.loads(file.read_bytes())
        name, version, settings = saved["format"], saved["version"], dict(saved["settings"])
    except (ValueError, KeyError, TypeError, RecursionError):
        name = None
    if name != FORMAT["format"]:
        raise InputError(f"{file} is not that of a pybridge checkpoint. Restore it, {_ELSEWHERE}")
    if version != FORMAT["version"]:
        raise InputError(
            f"{file} has version {version!r:.20} of the format, and this pybridge reads version "
            f"{FORMAT['version']}. Resume with the pybridge that wrote it, {_ELSEWHERE}"
        )
    return settings


@contextmanager
def open_checkpoint(path: PathLike, settings: dict[str, Any]) -> Iterator[Checkpoint]:
    """Hold the folder against other runs, and save what was added however the block ends.

    The operating system releases the lock of a process that is killed.
    """
    folder = Path(path).expanduser()
    lock = filelock.FileLock(folder / ".pybridge.lock")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Hidden files are the lock, and the drafts that a kill leaves.
        names = [file.name for file in folder.iterdir() if not file.name.startswith(".")]
        if names and _SETTINGS not in names:
            raise InputError(
                f"{folder} holds other files, and no {_SETTINGS}. Empty it, {_ELSEWHERE}"
            )
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"Another run is using {folder}. Wait for it, {_ELSEWHERE}") from None
    except OSError as error:
        raise InputError(
            f"Cannot keep a checkpoint in {folder}: {error.strerror or error}. Name a folder, new "
            "or old, that you may write to."
        ) from error
    checkpoint = Checkpoint(folder, settings)
    try:
        checkpoint.claim()
        yield checkpoint
    finally:
        try:
            checkpoint.save()
        finally:
            lock.release()
