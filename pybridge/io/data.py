"""Reading and writing tables."""

import pandas as pd

from pybridge.core.files import PathLike, atomic_path


def read_data(path: PathLike) -> pd.DataFrame:
    """Read a table. Variable labels, where the file has them, are in `.attrs["labels"]`."""
    return pd.read_csv(path, keep_default_na=False, na_values=["", "NA", "."])


def write_table(table: pd.DataFrame, path: PathLike) -> None:
    """Write a table, without its index, in the format that the name's ending asks for."""
    with atomic_path(path) as temporary:
        table.to_csv(temporary, index=False)
