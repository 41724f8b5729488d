"""Any result as HTML: one offline page, or a notebook's output."""

import base64
import html
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from pybridge.core.errors import InputError
from pybridge.core.export import equations, render
from pybridge.core.files import PathLike, write_text
from pybridge.core.formatting import MAX_ROWS, blocks, show
from pybridge.core.wording import readable

# The characters that fit across a printed page.
MAX_WIDTH = 124
DOTS_PER_INCH = 192


def write_page(result: Any, path: PathLike, check: Any = None) -> Path:
    """`check` is the result's crosscheck, if there was one."""
    import jinja2

    require_html_name(path)
    template = Path(__file__).with_suffix(".html").read_text("utf-8")
    elsewhere = {f"Warning: {text}" for text in result.warnings}
    elsewhere |= {str(result.rows), str(result.provenance), f"Seed: {result.seed}."}
    page = jinja2.Template(template, autoescape=True, undefined=jinja2.StrictUndefined).render(
        result=result,
        check=check,
        notes=[line for line in result.footnotes() if line not in elsewhere],
        equations=equations(result),
        figures={caption: _picture(draw) for caption, draw in result.figures().items()},
        table=_table,
        readable=readable,
    )
    write_text(path, page)
    return Path(path)


def notebook_html(result: Any) -> str:
    tables = [
        f"<p><b>{html.escape(caption)}</b></p>{show(table, as_html=True)}"
        for caption, table in result.tables().items()
    ]
    notes = "<br>".join(html.escape(line) for line in result.footnotes())
    head = f"<h4>{html.escape(result.title)}</h4><p>{html.escape(result.headline())}</p>"
    return f"<div>{head}{''.join(tables)}<p><small>{notes}</small></p></div>"


def require_html_name(path: PathLike) -> None:
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"A report is an HTML file: end its name in .html, unlike {path}.")


def _table(table: pd.DataFrame) -> str:
    return "".join(show(part, as_html=True, most=MAX_ROWS) for part in blocks(table, MAX_WIDTH))


def _picture(draw: Callable[..., Any]) -> dict[str, Any]:
    png, inches = render(draw, "png", DOTS_PER_INCH)
    return {"png": base64.b64encode(png).decode("ascii"), "width": round(inches * 96)}
