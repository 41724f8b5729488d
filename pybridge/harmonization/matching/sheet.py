"""The mapping sheet's format, and the rows that are proposed for a person to confirm.

A spreadsheet turns 001, 1.5 and MAR1 into numbers and dates, and a reader takes "." for an empty
cell. So codes, and names that look like any of these, stand in double quotes.
"""

import re
from typing import Any

from pybridge.core.errors import counted
from pybridge.core.stored import Format
from pybridge.harmonization.knowledge.targets import Target
from pybridge.harmonization.matching.codings import kind_of
from pybridge.harmonization.matching.proposals import Proposal, propose, with_kind
from pybridge.harmonization.matching.variables import Variable
from pybridge.model.cohort_checks.missing_codes import MISSING_WORDS

# Version 2 adds expressions and ranges. Every draft carries it, since a person may add them to any.
FORMAT = Format("pybridge-mapping", "a mapping sheet", upgrades=(lambda sheet: sheet,))
COLUMNS = (
    *("source", "target", "variable", "confirmed", "suggested", "unit", "target_unit", "recode"),
    *("missing", "check", "label", "values", "score", "reason", "kind", "known_as", "format"),
)
_NEEDS_QUOTES = re.compile(
    r"[\W\d].*|.*[\s\"”]|true|false|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W?\d+",
    re.IGNORECASE | re.DOTALL,
)


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def name_cell(name: str) -> str:
    return (
        _quoted(name) if _NEEDS_QUOTES.fullmatch(name) or name.casefold() in MISSING_WORDS else name
    )


def item(text: str) -> str:
    return _quoted(text) if re.search(r"[;=\"“„]", text) else text


def sheet_row(source: str, target: Target, variable: Variable | None) -> dict[str, Any]:
    """The cells that propose `variable` for `target`; with None, cells for a person to fill in."""
    target = with_kind(target, variable) if variable else target
    kind = kind_of(target)
    proposal = propose(variable, target) if variable else Proposal()
    return {
        "source": name_cell(source),
        "target": name_cell(target.name),
        "variable": name_cell(variable.name) if variable else "",
        "confirmed": "",
        "suggested": "",
        "unit": proposal.unit,
        "target_unit": target.unit if kind == "number" else "",
        "recode": "; ".join(f"{item(old)}={item(new)}" for old, new in proposal.recode.items()),
        "missing": "; ".join(map(_quoted, proposal.missing)),
        "check": "; ".join(proposal.checks),
        "label": variable.label if variable else "",
        "values": values_cell(variable) if variable else "",
        "kind": kind,
        "known_as": target.concept.name,
        "format": f"{FORMAT.name} {FORMAT.version}",
    }


def values_cell(variable: Variable) -> str:
    shown = ", ".join(f"{code} ({label})" if label else code for code, label in variable.levels)
    if not shown and variable.median == variable.median:
        shown = f"median {variable.median:g}, IQR {variable.iqr:g}"
    return counted(variable.n_values, "value") + (f": {shown}" if shown else "")
