"""Writing tables, so that no digit is lost and no text becomes a formula."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pybridge.core.errors import InputError
from pybridge.core.files import PathLike, atomic_path
from pybridge.core.numbers import widened
from pybridge.core.progress import track
from pybridge.core.tables import as_frame, require_unique_columns
from pybridge.core.types import Data
from pybridge.io.source import ending
from pybridge.io.tables.delimited import FORMULA_START

SEPARATOR = {".csv": ",", ".tsv": "\t", ".txt": "\t"}
# What a spreadsheet reads as a number or a bare sign, and so needs no apostrophe.
_SIGN_OR_NUMBER = r"^[-+](([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[iI]nf)?$"
_BATCH_CELLS, _SAMPLE_ROWS = 1_000_000, 2000


def write_table(table: Data, path: PathLike) -> None:
    """Write a table, without its index, as a CSV, TSV, xlsx or Parquet file.

    Floats keep every digit, and text never becomes a spreadsheet formula. The file is either
    written whole or left untouched.

    Parameters
    ----------
    table : DataFrame or mapping
        A pandas or Polars table, or columns by name. The names must differ.
    path : str or path
        The file to write or replace. Its ending gives the format: .csv, .tsv or .txt (each also
        with .gz), .xlsx or .parquet.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import pybridge as pb
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "risks.csv")
    ...     pb.write_table({"id": ["007", "012"], "risk": [0.125, 0.5]}, path)
    ...     print(path.read_text(), end="")
    id,risk
    007,0.125
    012,0.5
    """
    frame = as_frame(table, "table").rename(columns=str)
    kind, last = ending(Path(path)), Path(path).suffix.lower()
    if not (last in (".xlsx", ".parquet") or (kind in SEPARATOR and last in (kind, ".gz"))):
        raise InputError(
            f"Cannot write a table as {Path(path).name}. End its name with .csv, .tsv, .csv.gz, "
            ".xlsx or .parquet."
        )
    require_unique_columns(frame.columns, f"The table for {path}")
    with atomic_path(path) as temporary:
        if kind == ".xlsx":
            from pybridge.io.tables.excel import write_sheet

            write_sheet(frame, temporary)
        elif kind == ".parquet":
            for name in frame.columns[frame.dtypes == "O"]:
                if pd.api.types.infer_dtype(frame[name]) in ("mixed", "mixed-integer"):
                    frame[name] = frame[name].astype("string")  # A column has a single type.
            frame.to_parquet(temporary, index=False)
        else:
            _write_delimited(frame, temporary, SEPARATOR[kind], compressed=last == ".gz")


def _write_delimited(frame: pd.DataFrame, path: Path, separator: str, *, compressed: bool) -> None:
    header = _escaped(pa.array(list(frame.columns), pa.string())).to_pylist()
    with pa.output_stream(path, compression="gzip" if compressed else None) as file:
        file.write(f"{separator.join(header)}\n".encode())
        n_rows = max(_SAMPLE_ROWS, _BATCH_CELLS // max(1, len(header)))
        starts = range(0, len(frame) if header else 0, n_rows)
        for start in track(starts, len(starts), "Writing the table"):
            cells = [_cells(column) for _, column in frame.iloc[start : start + n_rows].items()]
            lines = pc.binary_join_element_wise(*cells, separator, null_handling="replace")
            # Readers skip a row that is wholly empty.
            if (is_empty := pc.equal(lines, separator * (len(cells) - 1))).true_count:
                lines = pc.if_else(is_empty, separator.join(["NA"] * len(cells)), lines)
            joined = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")
            file.write(joined[0].as_buffer())
            file.write(b"\n")


def _cells(column: pd.Series) -> pa.Array:
    if column.dtype.kind not in "fiub":
        return _spelled(_in_arrow(column.astype("string")).cast(pa.string()), _escaped)
    if column.dtype.kind == "b":
        return pc.if_else(_in_arrow(column), "TRUE", "FALSE")
    if column.dtype.kind != "f":
        return _in_arrow(column).cast(pa.string())
    floats = widened(column)
    values = pa.array(floats, from_pandas=True)
    if np.all(((np.abs(floats) < 1e15) & (floats == np.trunc(floats))) | np.isnan(floats)):
        return values.cast(pa.int64()).cast(pa.string())  # Codes, without an exponent.
    # By their bits, as 0 and −0 are equal.
    return _spelled(values.view(pa.int64()), lambda bits: bits.view(values.type).cast(pa.string()))


def _in_arrow(column: pd.Series) -> pa.Array:
    values = pa.array(column)
    return values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values


def _spelled(values: pa.Array, spell: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """Where values repeat, as categories and rounded measurements do, each is spelled once."""
    if len(values) < _SAMPLE_ROWS or len(values[:_SAMPLE_ROWS].unique()) > 0.9 * _SAMPLE_ROWS:
        return spell(values)
    coded = values.dictionary_encode()
    return spell(coded.dictionary).take(coded.indices)


def _escaped(text: pa.Array) -> pa.Array:
    """Put an apostrophe before what looks like a formula, and quotes around separators."""
    is_formula = pc.match_substring_regex(text, f"^{FORMULA_START}")
    if pc.any(is_formula).as_py():
        is_formula = pc.and_not(is_formula, pc.match_substring_regex(text, _SIGN_OR_NUMBER))
        text = pc.if_else(is_formula, pc.binary_join_element_wise("'", text, ""), text)
    needs_quotes = pc.match_substring_regex(text, '[",;|\t\r\n]')
    if not pc.any(needs_quotes).as_py():
        return text
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(needs_quotes, quoted, text)
