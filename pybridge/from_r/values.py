"""Python's values, described in lists and arrays from which the R package builds R's own."""

import json
import os
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pybridge.core.tables import value_labels
from pybridge.io.models.json_models import FORMAT
from pybridge.model.model import Model

Described = dict[str, Any]
MISSING_INTEGER, _MAX_R_INTEGER = -(2**31), 2**31 - 1
_MAX_EXACT_DOUBLE = 2**53


def r_class(python_class: type) -> list[str]:
    """`RocCurve` is "pybridge_roc_curve" in R, and so on up its bases."""
    ours = [c.__name__ for c in python_class.__mro__ if c.__module__.startswith("pybridge.")]
    return ["pybridge_" + re.sub(r"(?<=[a-zR])(?=[A-Z][a-z])", "_", n).lower() for n in ours]


def to_r(value: Any) -> Described:
    """Results, models and other objects stay in Python, and R gets a reference to them."""
    if value is None:
        return {"kind": "null"}
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if isinstance(value, pd.DataFrame):
        return _table(value)
    if isinstance(value, pd.Series):
        is_labelled = value.index.name or not pd.api.types.is_integer_dtype(value.index)
        return _vector(value) | {"names": _texts(value.index) if is_labelled else None}
    if isinstance(value, np.ndarray):
        shape = list(value.shape) if value.ndim > 1 else None
        return _vector(pd.Series(value.ravel(order="F"))) | {"dim": shape}
    if isinstance(value, Mapping):
        return _list(list(value.values()), _texts(value))
    if isinstance(value, pd.Index | pd.Categorical):
        return _vector(pd.Series(value))
    if pd.api.types.is_scalar(value):
        return _vector(pd.Series([value]))
    if isinstance(value, list | tuple):
        if all(map(pd.api.types.is_scalar, value)):
            return _vector(pd.Series(list(value)))
        names = [item.name for item in value if isinstance(item, Model) and item.name]
        return _list(list(value), names if len(set(names)) == len(value) else None)
    stored = _stored(value) if isinstance(value, Model) else None
    return {"kind": "object", "object": value, "class": r_class(type(value)), "stored": stored}


def _stored(model: Model) -> str:
    """What saveRDS() keeps of a model: as in a file of models, nothing of a few patients."""
    shared = model.shareable()
    head = {"format": FORMAT.name, "version": FORMAT.version, "is_whole": shared is model}
    return json.dumps(head | {"models": [shared.to_dict()]})


def _list(items: list[Any], names: list[str] | None) -> Described:
    return {"kind": "list", "items": [to_r(item) for item in items], "names": names}


def _texts(labels: Any) -> list[str]:
    parts = (label if isinstance(label, tuple) else (label,) for label in labels)
    return [".".join(str(part) for part in label if part != "") for label in parts]


def _table(table: pd.DataFrame) -> Described:
    """An index with a name becomes columns, as R has no other place for its name or its levels."""
    index, row_names = table.index, None
    if index.nlevels == 1 and index.is_unique and pd.api.types.is_string_dtype(index):
        row_names = _texts(index)
    levels = {
        str(name or f"level_{j + 1}"): to_r(index.get_level_values(j))
        for j, name in enumerate(index.names)
        if (name or index.nlevels > 1) and name not in table.columns
    }
    labels = table.attrs.get("labels") or {}
    columns = []
    for name, column in table.items():
        codes = value_labels(table, name)
        meanings = to_r(pd.Series(list(codes), list(codes.values()))) if codes else None
        columns.append(_vector(column) | {"label": labels.get(name), "labels": meanings})
    return {
        "kind": "table",
        "items": [*levels.values(), *columns],
        "names": [*levels, *_texts(table.columns)],
        "row_names": row_names,
        "n": len(table),
    }


def _vector(values: pd.Series) -> Described:
    """Text crosses like a factor, as its distinct values and their numbers."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        levels = {"levels": _texts(values.cat.categories), "ordered": bool(values.cat.ordered)}
        return {"kind": "factor", "values": _from_one(values.cat.codes)} | levels
    content = pd.api.types.infer_dtype(values, skipna=True)
    if content in ("datetime64", "datetime", "date"):
        times = pd.to_datetime(values, utc=True)
        seconds = (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
        is_date = not getattr(values.dtype, "tz", None) and not (seconds % 86400).any()
        return _numbers("date", seconds / 86400) if is_date else _numbers("time", seconds)
    if content in ("timedelta64", "timedelta"):
        return _numbers("duration", pd.to_timedelta(values).dt.total_seconds())
    if content == "boolean":
        return _numbers("logical", values)
    if content in ("floating", "mixed-integer-float", "integer-na"):
        return _numbers("double", values)
    if content == "integer":
        present = values.dropna()
        largest = max(-int(present.min()), int(present.max())) if len(present) else 0
        if largest <= _MAX_R_INTEGER:
            return {
                "kind": "integer",
                "values": values.to_numpy(np.int32, na_value=MISSING_INTEGER),
            }
        if largest < _MAX_EXACT_DOUBLE:  # A longer identifier keeps its digits as text.
            return _numbers("double", values)
    at, texts = pd.factorize(values if content == "string" else values.map(str, "ignore"))
    return {"kind": "text", "values": _from_one(at), "levels": texts.tolist()}


def _numbers(kind: str, values: pd.Series) -> Described:
    """Doubles, in which NaN stands for NA."""
    return {"kind": kind, "values": values.to_numpy(float, na_value=np.nan)}


def _from_one(codes: Any) -> Any:
    """pandas's codes as R's, which start at 1."""
    return np.where(codes < 0, np.int32(MISSING_INTEGER), np.asarray(codes, np.int32) + 1)
