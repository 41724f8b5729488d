"""A result's figures as files, and its tables as a workbook. The result must be a shareable one."""

import io
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from pybridge.core.errors import InputError
from pybridge.core.files import PathLike, atomic_path
from pybridge.core.formatting import flattened
from pybridge.core.options import one_of

FigureFormat = Literal["svg", "pdf", "png"]
# Journals ask for 300 dots per inch, and for text that can be edited.
DOTS_PER_INCH = 300
_STYLE: Any = {"svg.fonttype": "none", "svg.hashsalt": "pybridge", "pdf.fonttype": 42}
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {"Software": None}}


def render(draw: Callable[..., Any], kind: str, dpi: int = DOTS_PER_INCH) -> tuple[bytes, float]:
    """The file of a figure, and its width in inches."""
    from matplotlib import pyplot

    content = io.BytesIO()
    with pyplot.ioff(), pyplot.rc_context(_STYLE):
        figure = np.ravel(draw())[0].figure
        figure.savefig(content, format=kind, dpi=dpi, metadata=_UNDATED[kind])
    pyplot.close(figure)
    return content.getvalue(), figure.get_figwidth()


def write_figures(result: Any, folder: PathLike, kind: str) -> list[Path]:
    """A file's name has only the letters and digits of its caption, which may hold users' text."""
    one_of("format", kind, get_args(FigureFormat))
    folder, files = Path(folder).expanduser(), {}
    require_folder_name(folder)
    for number, (caption, draw) in enumerate(result.figures().items(), 1):
        name = "-".join(re.findall(r"[^\W_]+", re.split("[.;,(]", caption)[0].lower()))[:50]
        files[folder / f"figure-{number}-{name}.{kind}"] = render(draw, kind)[0]
    try:
        if files:
            folder.mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot create the folder {folder}: {error.strerror}.") from error
    for path, content in files.items():
        with atomic_path(path) as temporary:
            temporary.write_bytes(content)
    return list(files)


def require_folder_name(folder: Path) -> None:
    if folder.is_file() or folder.suffix.lower()[1:] in get_args(FigureFormat):
        raise InputError(f"Each figure gets a file of its own: name a folder, unlike {folder}.")


def require_excel_name(path: PathLike) -> None:
    if Path(path).suffix.lower() != ".xlsx":
        raise InputError(f"Tables go in an Excel file: end its name in .xlsx, unlike {path}.")


def equations(result: Any) -> list[tuple[str, list[str]]]:
    """A heading and lines for the model that the analysis made, or else those it examined."""
    made, horizon = getattr(result, "model", None), getattr(result, "horizon", None)
    return [
        (
            "Model equation" + f": {model.name}" * bool(model.name),
            model.for_paper(result._levels, horizon),
        )
        for model in (getattr(result, "models", ()) if made is None else [made])
    ]


def write_tables(result: Any, path: PathLike) -> Path:
    """A sheet with the text of the report, its tables, and then the numbers with every digit."""
    from pybridge.core.workbook import write_book

    require_excel_name(path)
    text = [result.headline(), result.methods_paragraph(), *result.footnotes()]
    text += [f"{heading}: {' '.join(lines)}" for heading, lines in equations(result)]
    tables = {"Summary": pd.DataFrame({result.title: list(filter(None, text))})}
    tables |= result.paper_tables()
    tables |= {f"Unrounded: {caption}": table for caption, table in result.tables().items()}
    with atomic_path(path) as temporary:
        write_book({caption: flattened(table) for caption, table in tables.items()}, temporary)
    return Path(path)
