"""Users' tables and vectors: finding columns, and checking that inputs pair up row by row."""

import difflib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pybridge.core.errors import InputError, listing

# The key in `attrs` of all the names in a file, if only some of its columns were read.
ALL_COLUMNS = "all_columns"


def as_frame(data: Any, argument: str = "data") -> pd.DataFrame:
    """A pandas table, from a pandas or Polars table or a mapping of columns."""
    if isinstance(data, pd.DataFrame):
        return data
    if hasattr(data, "to_pandas") and hasattr(data, "columns"):
        return data.to_pandas()
    if isinstance(data, Mapping):
        if data and all(map(pd.api.types.is_scalar, data.values())):  # One patient.
            data = {name: [np.nan if value is None else value] for name, value in data.items()}
        columns = vectors({str(name): values for name, values in data.items()})
        return pd.DataFrame(dict(zip(data, columns, strict=True)))
    raise InputError(
        f"{argument} must be a table with named columns (pandas or Polars), not "
        f"{type(data).__name__}. To read a file, use pb.read_data(path)."
    )


def find_column(frame: pd.DataFrame, name: str) -> Any | None:
    """The label of the column called `name`, or else of the only one that differs from it just in
    case or outer spaces; None if there is neither."""
    if name in frame.columns:
        matches = [name] if frame.columns.is_unique else [c for c in frame.columns if c == name]
    else:
        key = str(name).strip().casefold()
        matches = [c for c in frame.columns if str(c).strip().casefold() == key]
    if len(matches) > 1:
        raise InputError(
            f"{name!r} could mean any of the columns {listing(matches)}. Rename them so that one "
            "has exactly this name."
        )
    return matches[0] if matches else None


def missing_columns(frame: pd.DataFrame, names: Sequence[str]) -> InputError:
    """The error for names that the data lack, each with the nearest names that they have."""
    present = [c for c in frame.attrs.get(ALL_COLUMNS, frame.columns) if c != ""]
    labels = {str(c).casefold(): str(c) for c in present}
    parts = []
    for name in names[:8]:
        near = [labels[c] for c in difflib.get_close_matches(str(name).casefold(), labels, 3, 0.5)]
        parts.append(f"{name!r}" + (f" (near names: {listing(near)})" if near else ""))
    more = f" and {len(names) - 8} more" if len(names) > 8 else ""
    return InputError(
        f"The data have no column {', '.join(parts)}{more}. Rename a column or add it; the data "
        f"have {listing(present, 12)}."
    )


def require_unique_columns(names: Iterable[Any], table: object) -> None:
    """Refuse repeated column names. `table` says in the message whose they are."""
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(
            f"{table} has more than one column called {listing(repeated)}. Give each its own name."
        )


def column(frame: pd.DataFrame, name: str) -> pd.Series:
    """The column called `name`."""
    label = find_column(frame, name)
    if label is None:
        raise missing_columns(frame, [name])
    values = frame[label]
    values.attrs = frame.attrs  # pandas 2 caches a column, with the labels that it had then.
    return values


def vectors(named: Mapping[str, Any]) -> list[Any]:
    """Check that inputs pair up row by row. Each comes back as a Series or an array; None stays.

    pandas inputs with different indexes are refused, as position and label would pair them
    differently and either could be meant.
    """
    out = [_vector(values, name) for name, values in named.items()]
    given = [(name, v) for name, v in zip(named, out, strict=True) if v is not None]
    for name, values in given[1:]:
        if len(values) != len(given[0][1]):
            raise InputError(
                f"{name} has {len(values)} values but {given[0][0]} has {len(given[0][1])}. "
                "Give one value per row in each."
            )
    indexed = [(name, v.index) for name, v in given if isinstance(v, pd.Series | pd.DataFrame)]
    for name, index in indexed[1:]:
        if not index.equals(indexed[0][1]):
            raise InputError(
                f"{name} and {indexed[0][0]} have different indexes, so their rows may not belong "
                "together. Use .reindex() to pair them by label, or .to_numpy() to pair them by "
                "position."
            )
    return out


def _vector(values: Any, name: str) -> Any:
    if values is None or isinstance(values, pd.Series | pd.DataFrame | pd.Categorical):
        return values
    if isinstance(values, np.ma.MaskedArray):
        return pd.Series(values).to_numpy()
    if hasattr(values, "to_pandas"):  # Polars has no index, so none may be compared.
        values = values.to_pandas()
        if isinstance(getattr(values, "dtype", None), pd.CategoricalDtype):
            return values.array
    array = np.asarray(values)
    if array.dtype.kind in "US":  # NumPy would turn a NaN among text into the text "nan".
        array = np.asarray(values, dtype=object)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(f"{name} must hold one value per row, not have the shape {array.shape}.")
    return array


def per_row(frame: pd.DataFrame, given: Any, argument: str) -> Any:
    """A column of `frame` if `given` is a name, else `given` itself, checked against the rows."""
    if isinstance(given, str):
        return column(frame, given)
    return vectors({"data": frame, argument: given})[1]


def name_of(values: Any, default: str) -> str:
    """What to call a vector in messages and tables: its own name if it has one."""
    name = values if isinstance(values, str) else getattr(values, "name", None)
    return default if name is None or name == "" else str(name)


def value_labels(table: Any, name: Any) -> dict[Any, str]:
    """The label of each code of the column `name`, as its file gave them, or {} if it has none.

    `table` is a table or one of its columns. Codes that were declared missing are left out, as the
    column no longer holds them.

    >>> data = pd.DataFrame({"arm": [1, 2]})
    >>> data.attrs["value_labels"] = {"arm": {1: "drug", 2: "placebo", 9: "unknown"}}
    >>> data.attrs["missing_values"] = {"arm": [9]}
    >>> value_labels(data, "arm")
    {1: 'drug', 2: 'placebo'}
    """
    attrs = getattr(table, "attrs", {})
    labels, declared, ranges = (
        (attrs.get(key) or {}).get(name) or {}
        for key in ("value_labels", "missing_values", "missing_ranges")
    )
    return {
        code: str(label)
        for code, label in labels.items()
        if not pd.isna(code)
        and code not in declared
        and not any(not isinstance(code, str) and low <= code <= high for low, high in ranges)
    }
