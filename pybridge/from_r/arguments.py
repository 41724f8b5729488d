"""R's values as the arguments that a Python function expects.

R has no scalars, tuples or mappings, and writes 5 as a double, so the argument's annotation says
what a vector stands for. The readers of .rds files are slow to import, and many calls need none.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pybridge.core.errors import InputError
from pybridge.core.tables import require_unique_columns
from pybridge.core.types import Level
from pybridge.from_r.values import MISSING_INTEGER

_COLUMNS = Mapping[str, ArrayLike]
_SEQUENCES = (Sequence, Collection, Iterable, list, tuple)
_SCALARS = (str, int, float, bool, Literal)


@dataclass(frozen=True)
class Sent:
    """A value from R. `content` is a fit's file, a list's elements, or a packed table."""

    kind: Literal["vector", "table", "fit", "list"]
    content: Any
    names: list[str] | None = None


def from_r(value: Any, annotation: Any, events: Sequence[Level] = (), nested: bool = False) -> Any:
    """`value` in a form that `annotation` allows. `events` may name a fit's event."""
    if not isinstance(value, Sent):
        return value
    allowed = _members(annotation)
    if value.kind == "fit":
        from pybridge.io.models.r_models import read_r_models

        return read_r_models(value.content, events)[0]
    if value.kind == "list":
        inner = _element_types(allowed, (Mapping, dict) if value.names else _SEQUENCES)
        items = [from_r(item, inner, events, nested=True) for item in value.content]
        return _by_name(value.names, items) if value.names else items
    table = _table(**value.content)
    if value.kind == "table":
        return table
    return _vector(table.iloc[:, 0], value.names, allowed, nested)


def _table(columns: list[list[Any]], file: str | None = None) -> pd.DataFrame:
    """The columns that came in memory, in their places among those of the file."""
    rest = pd.DataFrame()
    if file:
        from pybridge.io.tables.rds import read_r_table

        rest = read_r_table(Path(file), None, "utf-8")
    require_unique_columns(rest if file else (name for name, *_ in columns), "The data frame")
    arrays = {name: _column(*parts) for name, *parts in columns}
    table = pd.DataFrame(dict(rest.items()) | arrays, copy=False)
    table.index = pd.RangeIndex(1, len(table) + 1)  # R pairs rows by position, and counts from 1.
    table.attrs = rest.attrs
    return table


def _column(kind: str, values: Any, levels: list[Any]) -> Any:
    """A copy of R's array. Text comes as its distinct values and their numbers, like a factor."""
    absent = np.isnan(values) if kind == "double" else values == MISSING_INTEGER
    if kind in ("character", "factor", "ordered"):
        codes = np.where(absent, 0, values) - 1
        if kind == "character":
            return pd.Series(levels or [None]).array.take(codes, allow_fill=True)
        return pd.Categorical.from_codes(codes, pd.Index(levels), ordered=kind == "ordered")
    if not absent.any():
        return values.astype({"logical": bool, "integer": np.int64, "double": float}[kind])
    if kind == "logical":
        return pd.arrays.BooleanArray(values == 1, absent)
    # R's NA among doubles is a signalling NaN, on which NumPy's arithmetic warns.
    return np.where(absent, np.nan, values)


def _vector(values: pd.Series, names: list[str] | None, allowed: list[Any], nested: bool) -> Any:
    # Older versions of NumPy count these among arrays.
    any_array = [member for member in _members(ArrayLike) if member not in (bool, int, float)]
    takes_any_array = all(member in allowed for member in any_array)
    own = [m for m in allowed if m != _COLUMNS and not (takes_any_array and m in any_array)]
    kinds = {get_origin(member) or member for member in own}
    takes_scalar = not kinds.isdisjoint(_SCALARS) or (kinds <= {object} and not takes_any_array)
    is_text = pd.api.types.is_string_dtype(values)

    if names and not kinds.isdisjoint((Mapping, dict)):
        return _by_name(names, _plain(values))
    takes_sequence = not kinds.isdisjoint(_SEQUENCES) and (is_text or not takes_any_array)
    if takes_sequence and (len(values) != 1 or not takes_scalar):
        return tuple(_plain(values)) if tuple in kinds else _plain(values)
    # One string, where an array may stand, is the name of a column; but not within a list.
    if len(values) == 1 and (takes_scalar or (is_text and not nested)):
        return _plain(values)[0]
    if takes_any_array or not kinds.isdisjoint((pd.Series, np.ndarray)):
        return values
    return _plain(values)


def _plain(values: pd.Series) -> list[Any]:
    """Builtins, with None for NA, and integers for whole numbers."""
    cells = [None if pd.isna(cell) else cell for cell in values.tolist()]
    return [
        int(c) if isinstance(c, float) and c.is_integer() and abs(c) < 2**53 else c for c in cells
    ]


def _by_name(names: list[str], items: list[Any]) -> dict[str, Any]:
    if "" in names or len(set(names)) < len(names):
        raise InputError("Give each of its elements a name of its own, or name none of them.")
    return dict(zip(names, items, strict=True))


def _members(annotation: Any) -> list[Any]:
    """The types that an annotation allows, with None left out."""
    annotation = getattr(annotation, "__value__", annotation)  # What a `type` statement names.
    if isinstance(annotation, list):
        return [member for part in annotation for member in _members(part)]
    if get_origin(annotation) in (Union, UnionType):
        return _members(list(get_args(annotation)))
    return [] if annotation is type(None) else [annotation]


def _element_types(allowed: list[Any], containers: tuple[Any, ...]) -> list[Any]:
    found = [m for m in allowed if get_origin(m) in containers and get_args(m)]
    found = [m for m in found if m != _COLUMNS] or found
    return [get_args(m)[-1 if get_origin(m) in (Mapping, dict) else 0] for m in found]
