"""The pages of the reference that come from the package's own tables."""

import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pybridge.bridge
from pybridge.bridge.references import MEANINGS
from pybridge.harmonization.knowledge import concepts


def table(header: str, rows: Iterable[Iterable[object]]) -> str:
    lines = [" | ".join(str(cell).replace("|", "&#124;") for cell in row) for row in rows]
    rule = " | ".join("---" for _ in header.split("|"))
    return "\n".join(f"| {line} |" for line in [header, rule, *lines])


def _subject(row: dict[str, Any]) -> str:
    return f"**{', '.join(row['methods'])}**<br>{', '.join(row.get('quantities', []))}"


def _rows(kind: str) -> list[dict[str, Any]]:
    path = Path(pybridge.bridge.__file__).with_name(f"{kind}s.toml")
    return tomllib.loads(path.read_text("utf-8"))[kind]


def _tolerance(row: dict[str, Any]) -> list[object]:
    marks = ["Statistical."] * row.get("statistical", False)
    marks += ["Python may be better by any amount."] * ("better" in row)
    sizes = [f"{row[kind]:g}&nbsp;{kind}" for kind in ("absolute", "relative") if row.get(kind)]
    reason = " ".join([*marks, *row["reason"].split()])
    return [_subject(row), "<br>".join(sizes) or "exact", reason]


def tolerances_page() -> str:
    rule = (
        "The backends agree if |Python − R| ≤ absolute + relative·|R|. "
        "A row for `aggregate.pca` overrides one for `aggregate`."
    )
    header = "Methods and quantities | Tolerance | Reason"
    return "\n\n".join(["# Tolerances", rule, table(header, map(_tolerance, _rows("tolerance")))])


def twins_page() -> str:
    rows = ([_subject(row), row["kind"], row["by"]] for row in _rows("reference"))
    twins = table("Methods and quantities | Behind | Computed by", rows)
    rule = "A row without quantities is for the whole method."
    return "\n\n".join(["# What stands behind R's values", f"{MEANINGS} {rule}", twins])


def _size(size: float | list[float]) -> str:
    factor, offset = size if isinstance(size, list) else (size, 0)
    return f"{factor:.6g}·x {offset:+.6g}" if offset else f"{factor:.6g}"


def _across_dimensions(concept: concepts.Concept) -> str:
    lines = [f"From {unit}: {_size(line)}" for unit, line in concept.converts.items()]
    return "; ".join([f"{concept.molar_mass} g/mol"] if concept.molar_mass else lines)


def targets_page() -> str:
    targets = (
        [
            f"`{c.name}`",
            c.description,
            ", ".join([c.unit or c.kind, *c.units]),
            _across_dimensions(c),
        ]
        for c in concepts.concepts().values()
    )
    units = (
        [dimension.replace("_", " "), f"`{unit}`", _size(size), spellings.replace("*", r"\*")]
        for dimension, known in concepts.table("units").items()
        for unit, (size, spellings) in known.items()
    )
    parts = [
        "# Built-in targets and units",
        "## Targets",
        "A target is pooled in its first unit. With the molar mass M, mmol/L = 10 × (mg/dL)/M.",
        table("Target | Description | Units, or kind | Conversion", targets),
        "## Units",
        "A unit's size is given in the first unit of its dimension.",
        table("Dimension | Unit | Size | Other spellings", units),
    ]
    return "\n\n".join(parts)
