"""Turning users' tables and vectors into float64 arrays, and keeping count of the rows used."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pybridge.core.errors import EstimationError, InputError, listing

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

_TRUTH = {"1": 1.0, "true": 1.0, "yes": 1.0, "0": 0.0, "false": 0.0, "no": 0.0}


def as_frame(data: Any, argument: str = "data") -> pd.DataFrame:
    """A pandas table, from a pandas or Polars table or a mapping of columns."""
    if isinstance(data, pd.DataFrame):
        return data
    if hasattr(data, "to_pandas") and hasattr(data, "columns"):
        return data.to_pandas()
    if isinstance(data, Mapping):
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
    have = {str(c).casefold(): str(c) for c in frame.columns}
    parts = []
    for name in names[:8]:
        near = [have[c] for c in difflib.get_close_matches(str(name).casefold(), have, 3, 0.5)]
        parts.append(f"{name!r}" + (f" (near names: {listing(near)})" if near else ""))
    more = f" and {len(names) - 8} more" if len(names) > 8 else ""
    return InputError(
        f"The data have no column {', '.join(parts)}{more}. Rename a column or add it; the data "
        f"have {listing(frame.columns, 12)}."
    )


def column(frame: pd.DataFrame, name: str) -> pd.Series:
    """The column called `name`."""
    label = find_column(frame, name)
    if label is None:
        raise missing_columns(frame, [name])
    return frame[label]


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
    if values is None or isinstance(values, pd.Series | pd.DataFrame):
        return values
    if isinstance(values, pd.Categorical):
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


def numbers(values: Any, name: str, *, infinite: bool = False) -> Floats:
    """`values` as float64 with NaN for missing, not copied if it already is. Text is an error."""
    if getattr(values, "ndim", 1) != 1:
        raise InputError(f"{name!r} must be a single column, not have the shape {values.shape}.")
    dtype = getattr(values, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in "fiub":
        array = np.asarray(getattr(values, "values", values), dtype=np.float64)  # A Series is slow.
    else:
        array = _parse_numbers(pd.Series(values), name)
    if not infinite and np.isinf(array).any():
        row = int(np.isinf(array).argmax()) + 1
        raise InputError(f"{name!r} is infinite in row {row}. Correct it or set it to missing.")
    return array


def _parse_numbers(series: pd.Series, name: str) -> Floats:
    if series.dtype.kind in "fiub":
        return series.to_numpy(dtype=np.float64, na_value=np.nan)
    if series.dtype.kind in "mMc":
        raise InputError(f"{name!r} holds {series.dtype} values. Convert them to plain numbers.")
    series = series.astype(object)
    present = series.notna().to_numpy()
    text = present & pd.to_numeric(series, errors="coerce").isna().to_numpy()
    if text.any():
        raise InputError(
            f"{name!r} must be numeric but holds text, such as {listing(series[text].unique(), 4)} "
            f"(first in row {int(text.argmax()) + 1}). Recode it as numbers, or as empty cells "
            "where it means missing."
        )
    return series.where(present, np.nan).to_numpy().astype(np.float64)


def level_key(value: Any) -> str:
    """One spelling for a value, so that 1, 1.0 and "1", or "Yes" and "yes ", are the same."""
    text = str(value).strip().casefold()
    return text.removesuffix(".0") if text.removesuffix(".0").lstrip("-").isdigit() else text


def binary(values: Any, name: str, event: Any = None) -> Floats:
    """An outcome as 1 (event), 0 and NaN. Only 0/1, TRUE/FALSE and yes/no need no `event`."""
    dtype = getattr(values, "dtype", None)
    if event is None and isinstance(dtype, np.dtype) and dtype.kind in "fiub":
        array = numbers(values, name, infinite=True)
        if np.count_nonzero(array == 1) + np.count_nonzero(array == 0) == len(array):
            return array
    if getattr(values, "ndim", 1) != 1:
        raise InputError(f"{name!r} must be a single column, not have the shape {values.shape}.")
    codes, found = pd.factorize(pd.Series(values))
    keys = [level_key(value) for value in found]
    distinct = set(keys) - {""}
    if event is None and distinct <= _TRUTH.keys():
        meaning = _TRUTH
    elif len(distinct) > 2:
        raise InputError(
            f"The outcome {name!r} must have two values but has {len(distinct)}: "
            f"{listing(found)}. Recode it, or set the others to missing."
        )
    elif event is None:
        raise InputError(
            f"The outcome {name!r} has the values {listing(found)}. Say which is the event, with "
            "event= (--event on the command line)."
        )
    elif level_key(event) in distinct:
        meaning = {key: float(key == level_key(event)) for key in distinct}
    elif level_key(event) in _TRUTH and distinct <= _TRUTH.keys():
        meaning = {key: float(_TRUTH[key] == _TRUTH[level_key(event)]) for key in distinct}
    else:
        raise InputError(
            f"event={event!r} does not occur in the outcome {name!r}, which has {listing(found)}."
        )
    return np.array([*(meaning.get(key, np.nan) for key in keys), np.nan])[codes]


def name_of(values: Any, default: str) -> str:
    """What to call a vector in messages and tables: its own name if it has one."""
    name = values if isinstance(values, str) else getattr(values, "name", None)
    return default if name is None or name == "" else str(name)


def require_both_classes(y: Floats, name: str) -> None:
    """Refuse a complete 0/1 outcome that has only events or only non-events."""
    events = np.count_nonzero(y)
    if events in (0, len(y)):
        raise EstimationError(
            f"The outcome {name!r} has only one class in the {len(y)} usable rows ({events} "
            "events). Both events and non-events are needed: check its coding, or add rows."
        )


@dataclass(frozen=True)
class Rows:
    """How many rows were given and used, and how many values each column lacked."""

    total: int
    used: int
    missing: dict[str, int] = field(default_factory=dict)

    @property
    def dropped(self) -> int:
        return self.total - self.used

    def __str__(self) -> str:
        if not self.dropped:
            return f"All {self.total:,} rows used."
        columns = ", ".join(f"{name}: {count:,}" for name, count in self.missing.items())
        return (
            f"{self.used:,} of {self.total:,} rows used; {self.dropped:,} left out for missing "
            f"values ({columns})."
        )


def complete_rows(columns: Mapping[str, Floats]) -> tuple[Mask | slice, Rows]:
    """An index of the rows that have no NaN (a slice if all, so that nothing is copied)."""
    total = len(next(iter(columns.values())))
    lacking = np.zeros(total, dtype=bool)
    missing = {}
    for name, values in columns.items():
        absent = np.isnan(values)
        if count := int(np.count_nonzero(absent)):
            missing[name] = count
            lacking |= absent
    rows = Rows(total, total - int(np.count_nonzero(lacking)) if missing else total, missing)
    if total == 0:
        raise InputError("The data have no rows.")
    if rows.used == 0:
        raise InputError(f"No row is complete. {rows} Fill in or leave out those columns.")
    return (~lacking if missing else slice(None)), rows
