"""Terms from the labels in a table's first columns, as each program and journal prints them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from pybridge.core.errors import InputError, listing
from pybridge.core.levels import TRUTH, is_number
from pybridge.io.models.other_columns import USUAL_CODING
from pybridge.io.models.printed_estimates import Printed
from pybridge.model.terms import labels
from pybridge.model.terms.parser import column_term, factors, level_term, parse

_CONSTANT = re.compile(r"\(?(intercept|const|constant)\)?( term)?|_cons", re.I)
_STATA_LEVEL = re.compile(r"([0-9]+)(b?)n?(o?)\.([^\W\d]\w*)")
_VERSUS = re.compile(r"(?:(.+?)(?: ?\(|[,:] ?)|(\S+) +)(.+?) (?:vs\.?|versus) +(.+?)\)?", re.I)
_WITH_REFERENCE = re.compile(r"(.+?) ?[(\[]ref(?:erence)?\.?(?: ?[=:] ?| )(.+)[)\]]", re.I)
_MARKED = re.compile(r"(.+?) ?[(\[](?:ref|referent|reference|base)\.?[)\]]", re.I)
# Words that name a level when they follow other levels.
_LEVEL_WORD = re.compile(
    r"others?|unknown|missing|none|yes|no|true|false|never|former|ex|past|current|mild|moderate|"
    r"severe|(very )?(low|high)|medium|middle|intermediate|normal|black|white|asian|"
    r"(stage |grade |class )?([ivx]{2,4}|[0-9]+)[abc]?|[qt][1-5]",
    re.I,
)
_WORDS = re.compile(r"[^\W\d][\w -]*")
_PAIRS = ({"male", "female"}, {"men", "women"}, {"m", "f"}, {"absent", "present"})


@dataclass
class Row:
    """A row of a long table. `level` is a variable and one of its levels; `versus` is the
    reference level, if this row names it. `blank` is what stands in place of an estimate. A row
    `under` a category's heading may be one of its levels, or the next variable."""

    number: int
    term: str
    printed: Printed
    blank: str = ""
    level: tuple[str, str] | None = None
    versus: str = ""
    under: str = ""
    is_reference: bool = False
    cells: dict[str, str] = field(default_factory=dict)

    def set_level(self, variable: str, level: str) -> None:
        level = level.replace("–", "-").replace("·", ".") if labels.band(level) else level
        self.level = (labels.without_unit(variable), level)
        self.term = level_term(*self.level)


def is_constant(label: str) -> bool:
    return bool(_CONSTANT.fullmatch(label))


def read_label(row: Row) -> None:
    """Rewrite the labels of Stata, SAS and SPSS, and those that name their reference level."""
    label = re.sub(r"(?<=[\w)])[*†‡§ᵃᵇᶜᵈ]+$|^(\*\*|__)|(?<=[^\W_])__$", "", row.term)
    row.term = label = re.sub(r"(?<=[0-9])·(?=[0-9])", ".", label)
    if match := _MARKED.fullmatch(label):
        row.term, row.is_reference = match[1], True
    elif match := re.fullmatch(r"([\w.]+)\([0-9]+\)( by .+)?|.+ by [\w.]+\([0-9]+\)", label):
        raise InputError(
            f"The term {label!r} is ambiguous: SPSS numbers a category's contrasts, and not its "
            "levels. Find the level in its table 'Categorical Variables Codings', and write it as "
            "in race[black]."
        )
    elif re.fullmatch(r"/?cut[0-9]+|[0-9]+\|[0-9]+", label) and not label.isidentifier():
        raise InputError(f"{label!r} is a threshold of an ordinal model, which is not read.")
    elif match := re.fullmatch(r"\[([\w.]+) ?= ?([^\]]+)\]", label):
        row.set_level(match[1], match[2])
    elif (match := _VERSUS.fullmatch(label)) and not labels.split_increment(label):
        row.set_level(match[1] or match[2], match[3])
        row.versus = match[4]
    elif match := _STATA_LEVEL.fullmatch(label):
        row.set_level(match[4], match[1])
        row.is_reference |= bool(match[2])
    elif "#" in label and all(_is_stata(part) for part in label.split("#")):
        row.term = ":".join(map(_stata_factor, label.split("#")))
        if re.search(r"(^|#)([0-9]+(b|bo|o)|co|o)\.", label) and not row.printed.estimate.value % 1:
            row.blank = "omitted"
    elif re.fullmatch(r"c?o\.\w+", label) and not row.printed.se:
        row.blank = "omitted"
    elif re.fullmatch(r"\w+( by \w+)+", label) and "wald" in row.cells:
        row.term = label.replace(" by ", ":")


def _is_stata(part: str) -> bool:
    return bool(_STATA_LEVEL.fullmatch(part) or re.fullmatch(r"(c|co|o)\.\w+", part))


def _stata_factor(part: str) -> str:
    match = _STATA_LEVEL.fullmatch(part)
    return level_term(match[4], match[1]) if match else part.partition(".")[2]


def crossed(variable: str, levels: Sequence[str], categories: set[str]) -> str:
    """SAS's interaction `age*sex`, with a level for each of its categories in turn."""
    parts, rest = [part.strip() for part in variable.split("*")], list(levels)
    if sum(part in categories for part in parts) != len(rest):
        raise InputError(
            f"It is not clear to which part of {variable!r} the level {listing(levels)} belongs. "
            "Write the term as in age:sex[male]."
        )
    return ":".join(level_term(p, rest.pop(0)) if p in categories else p for p in parts)


def apply_unit(row: Row, unit: str, header: str) -> None:
    """Divide the term by the increment that its estimate is for."""
    size = labels.increment(unit.strip("()"))
    is_bare = bool(re.fullmatch(r"[\w. ]+", row.term))
    if size == 1 or is_constant(row.term) or USUAL_CODING.fullmatch(unit):
        return
    if size is None and re.fullmatch(r"[×x]? ?10(\^[0-9]+|[⁰¹²³⁴-⁹]+) ?/ ?\w+", unit):
        return  # The unit of a blood count.
    if size is not None and re.search(rf"(?<![0-9.]){size:g}(?![0-9.])", row.term):
        return  # The term already has it.
    if row.level and (size is None or labels.band(row.level[1])):
        return
    if size is None or not is_bare:
        raise InputError(
            f"The column {header!r} has {listing([unit])} for {listing([row.term])}. Write that "
            f"into the term, as in age/10, and put '#ignore={header}' after the file's name."
        )
    row.term = f"{column_term(row.term)}/{size:g}"


def under_headings(rows: list[Row]) -> list[Row]:
    """The rows without the headings, with the rows under each as levels of its variable."""
    kept, position = [], 0
    while position < len(rows):
        heading = rows[position]
        position += 1
        block = _block(rows[position:]) if _is_heading(heading) else []
        if not (block and _place(heading.term, block)):
            kept.append(heading)
    return kept


def _is_heading(row: Row) -> bool:
    is_free = not (row.level or named_level(row.term) or row.is_reference or row.blank == "omitted")
    return is_free and row.printed.is_empty and bool(row.term) and not is_constant(row.term)


def _block(rows: Sequence[Row]) -> list[Row]:
    """The rows that could be levels of the heading above them."""
    block: list[Row] = []
    for row in rows:
        is_gap = _is_heading(row) and row.blank != "dash" and bool(block)
        if is_gap or row.level or not row.term or is_constant(row.term):
            break
        block.append(row)
    return block


def _is_level(label: str, others: Sequence[str]) -> bool:
    stem = re.sub(r"[0-9]+$", "", label)
    is_numbered = stem != label and stem == re.sub(r"[0-9]+$", "", others[0])
    return bool(
        is_number(label) or labels.band(label) or _LEVEL_WORD.fullmatch(label) or is_numbered
    )


def _continues(label: str, names: Sequence[str]) -> bool:
    """Whether a label is a level like the first: a word such as "severe" after the stages 1 to 3
    may well be the next variable."""
    is_counted = [bool(re.search(r"[0-9]|\b[IV]+[abc]?$", name)) for name in (label, names[0])]
    is_rest = label.casefold() in ("unknown", "missing")
    return is_rest or (_is_level(label, names) and is_counted[0] == is_counted[1])


def _is_null(row: Row, has_tests: bool) -> bool:
    """Whether the row can be the reference. Where the others are tested, its 0 or 1 is not."""
    is_ratio = row.cells.keys().isdisjoint(("coefficient", "estimate", "points"))
    is_null = row.printed.is_null(is_ratio) or (has_tests and row.printed.is_null(not is_ratio))
    return row.is_reference or (is_null and not row.printed.is_tested)


def _place(heading: str, block: list[Row]) -> bool:
    """Make levels of the rows that must be levels, and say whether there were any. A later row may
    be a level or the next variable. It keeps its bare name, and the data decide."""
    if len(parts := re.split(r" [*×] |#", heading)) > 1:
        return _place_interaction(parts, block)
    versus = ""
    if match := _WITH_REFERENCE.fullmatch(heading):
        heading, versus = match.groups()
    names = [row.term for row in block]
    has_tests = any(row.printed.is_tested for row in block)
    nulls = [j for j, row in enumerate(block) if _is_null(row, has_tests)]
    marked = [j for j in nulls if block[j].is_reference or block[j].blank == "dash"]
    if marked and marked[0] > 0 and block[0].printed.is_empty:
        return True  # The heading of a section, above that of a variable.
    reference = None if versus else next(iter(marked or nulls), None)
    if reference and not marked and not has_tests:
        reference = None
    is_known = _is_level(names[0], [""]) or any(names[0].casefold() in pair for pair in _PAIRS)
    if (reference is None and not versus and not is_known) or len(nulls) == len(block):
        return False
    count = 1 if reference is None else max(2, reference + 1)
    first = {name.casefold() for name in names[:count]}
    if not (first in _PAIRS or (len(first) == 2 and first <= TRUTH.keys() - {"0", "1"})):
        while count < len(names) and _continues(names[count], names):
            count += 1
        for row in takewhile(lambda row: _WORDS.fullmatch(row.term), block[count:]):
            row.under = labels.without_unit(heading)
    for j, row in enumerate(block[:count]):
        row.set_level(heading, row.term)
        row.is_reference, row.versus = row.is_reference or j == reference, versus
    return True


def _place_interaction(variables: list[str], block: list[Row]) -> bool:
    """gtsummary prints "male * chol" under "sex * chol", and Stata "male" under "sex#c.chol"."""
    is_placed = False
    categories = [name for name in variables if not name.startswith("c.")]
    for row in block:
        parts = re.split(r" [*×] |#", row.term)
        if len(parts) != len(categories):
            break
        if len(parts) == 1 and is_placed and not _is_level(parts[0], [""]):
            break
        found = dict(zip(categories, parts, strict=True))
        row.term = ":".join(
            level_term(name, found[name])
            if found.get(name, name) != name
            else name.removeprefix("c.")
            for name in variables
        )
        row.blank = "omitted" if row.is_reference else row.blank
        is_placed = True
    return is_placed


def named_level(term: str) -> tuple[str, str] | None:
    """The variable and the level of a term such as smoke[ex]."""
    node = parse(term) if len(factors(term)) == 1 else ""
    return node.value if not isinstance(node, str) and node.op in ("level", "equals") else None
