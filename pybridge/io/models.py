"""Reading and writing model files."""

import json
from pathlib import Path
from typing import Any

from pybridge.core.files import PathLike, write_text
from pybridge.core.model import Model
from pybridge.core.modelset import as_models


def read_models(path: PathLike) -> list[Model]:
    return [Model(**entry) for entry in json.loads(Path(path).read_text("utf-8"))["models"]]


def write_models(models: Any, path: PathLike) -> None:
    entries = [model.to_dict() for model in as_models(models)]
    write_text(path, json.dumps({"format": "pybridge-models", "version": 1, "models": entries}))
