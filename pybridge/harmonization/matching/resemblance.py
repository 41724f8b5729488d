"""How far each variable resembles a target's description, by its name, its label and its values."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from pybridge.core.types import Floats, Mask
from pybridge.harmonization.knowledge.concepts import concepts, tokens
from pybridge.harmonization.knowledge.phrases import read
from pybridge.harmonization.knowledge.short_forms import (
    Fit,
    Spelling,
    Wording,
    fit,
    left_out,
    spelling,
    wording,
    words_in,
)
from pybridge.harmonization.knowledge.targets import Target
from pybridge.harmonization.knowledge.units import median_ranges
from pybridge.harmonization.knowledge.vocabulary import entries, known_words
from pybridge.harmonization.matching.variables import Variable

MAX_READ = 10  # For each target, only the names that have most of its pieces are read closely.
INDEXED = (2, 3, 4, 6)  # The lengths of the pieces by which names are looked up.
NOTHING = -4.0  # The evidence of a name that has nothing of the description.
_KINDS = {
    "date": r"\bdate\b",
    "count": r"^(total )?(number|count) of|\bcount$",
    "number": r"\b(time|duration|length|age|dose|volume|size|days|weeks|months|years?|percent)\b",
    "category": r"\b(type|category|class|status|group|stage|grade|presence|present|history|use)\b",
}


class Resemblance(NamedTuple):
    """For each variable, the evidence as log odds; and, by variable, how its name was read."""

    evidence: Floats
    readings: dict[int, str]


class Cohort:
    """A cohort's names and labels, indexed by their pieces, and a summary of its values."""

    def __init__(self, variables: Sequence[Variable]) -> None:
        self.names = _spellings([variable.name for variable in variables])
        self.with_piece = _index(enumerate(map(_pieces, self.names)))
        self.variables = variables
        self.type = np.array([variable.type for variable in variables])
        self.n_values, self.median, self.whole = np.array(
            [(v.n_values, v.median, v.whole) for v in variables], dtype=float
        ).T

    @cached_property
    def labels(self) -> dict[int, dict[str, float]]:
        """A label that many variables share says nothing about any of them."""
        uses = Counter(variable.label for variable in self.variables)
        found = {c: _label_words(v) for c, v in enumerate(self.variables) if uses[v.label] <= 2}
        return {column: words for column, words in found.items() if words}

    @cached_property
    def with_label_stem(self) -> dict[str, list[int]]:
        return _index((c, {word[:5] for word in words}) for c, words in self.labels.items())

    @cached_property
    def with_category_word(self) -> dict[str, list[int]]:
        texts = (" ".join(chain(*variable.levels)) for variable in self.variables)
        return _index(enumerate(set(tokens(text)) for text in texts))


def _index(keys: Iterable[tuple[int, set[str]]]) -> dict[str, list[int]]:
    """The variables that have each key."""
    found = defaultdict(list)
    for column, own in keys:
        for key in own:
            found[key].append(column)
    return dict(found)


def _pieces(name: Spelling) -> set[str]:
    text = name.letters
    return {text[i : i + n] for i in range(len(text) - 1) for n in INDEXED} or {text}


def _spellings(names: list[str]) -> list[Spelling]:
    """A prefix that several names share says nothing about any one of them. Surveys also begin
    names in capitals with three letters for the form that they come from."""
    letters = [spelling(name).letters for name in names]
    stems = {text.rstrip("0123456789") for text in letters}
    uses = Counter(stem[:n] for stem in stems for n in range(1, len(stem) - 1))
    found, most = [], max(3, 0.6 * len(stems))
    for name, text in zip(names, letters, strict=True):
        breaks = spelling(name).breaks
        shared = [
            n
            for n in range(1, len(text) - 1)
            if uses[text[:n]] >= most
            or (n in breaks and uses[text[:n]] >= 3 and text[:n] not in entries())
        ]
        is_coded = re.fullmatch(r"[A-Z]{3}[A-Z][A-Z\d]{1,4}", name) and text not in known_words()
        is_coded = is_coded and (uses[text[:3]] >= 3 or text[:3] not in entries())
        prefix = max([*shared, 3 if is_coded else 0])
        found.append(Spelling(text, breaks | {prefix} if prefix in shared else breaks, prefix))
    return found


def _label_words(variable: Variable) -> dict[str, float]:
    """The label's words, each with its weight if the description lacks it."""
    if not variable.label or spelling(variable.label).letters == spelling(variable.name).letters:
        return {}
    return {
        word: 0.0 if is_aside or (word in entries() and entries()[word].neutral) else 1.0
        for word, is_aside in reversed([*words_in(variable.label)])
    }


def resemblance(cohort: Cohort, target: Target, is_open: Mask) -> Resemblance:
    """Only the names that `is_open` marks are read."""
    evidence, readings = np.full(len(cohort.names), NOTHING), {}
    description = target.description or target.concept.description or target.name
    own = wording(description, target.concept.name)
    texts = (description, target.name, *target.examples.labels[:3], *target.examples.names[:6])
    for place, text in enumerate(_distinct(texts)):
        described = wording(text) if place else own
        for column in _likeliest(cohort, described, is_open, 2.2 if target.concept.name else 0.0):
            found = fit(cohort.names[column], described)
            weight = _name_evidence(found, cohort.names[column], described) - 1.0 * bool(place)
            if found.pieces and weight > evidence[column]:
                evidence[column], readings[column] = weight, _in_words(found, described)
    if target.concept.name:  # The rules know more about its labels and its values.
        return Resemblance(evidence, readings)
    by_label = np.full(len(evidence), np.nan)
    by_label[[*cohort.labels]] = NOTHING
    for column in {c for word in own.words for c in cohort.with_label_stem.get(word[:5], ())}:
        by_label[column] = _label_evidence(cohort.labels[column], own)
    # The better of the two counts, and the other adds to it or takes a little away.
    other = np.nan_to_num(np.minimum(evidence, by_label)).clip(-3, 3)
    evidence = np.fmax(evidence, by_label + 0.3 * (evidence - NOTHING).clip(0, 3))
    evidence += np.where(by_label < evidence - 1, 0.4, 0.0) * other
    return Resemblance(evidence + _value_evidence(cohort, target, own), readings)


def _distinct(texts: Sequence[str]) -> list[str]:
    """Without the texts whose words are all in the first."""
    first = set(tokens(texts[0]))
    return [texts[0], *(text for text in texts[1:] if not first.issuperset(tokens(text)))]


@lru_cache(maxsize=5_000)
def _by_indexed_piece(described: Wording) -> dict[str, list[tuple[int, float]]]:
    found: dict[str, list[tuple[int, float]]] = defaultdict(list)
    for piece, meanings in described.forms.items():
        found[piece[: 4 if len(piece) == 5 else 6]] += meanings.items()
    return dict(found)


def _likeliest(cohort: Cohort, described: Wording, is_open: Mask, least: float) -> list[int]:
    """The names with the most worth in pieces, wherever these stand, from `least` upwards."""
    best: dict[tuple[int, int], float] = {}
    meanings = _by_indexed_piece(described)
    for piece in meanings.keys() & cohort.with_piece.keys():
        for column in filter(is_open.__getitem__, cohort.with_piece[piece]):
            for words, worth in meanings[piece]:
                if worth > best.get((column, words), 0.0):
                    best[column, words] = worth
    total: dict[int, float] = defaultdict(float)
    for (column, _), worth in sorted(best.items()):
        total[column] += worth
    enough = [column for column in total if total[column] >= least]
    return sorted(enough, key=lambda c: 0.2 * len(cohort.names[c].letters) - total[c])[:MAX_READ]


def _name_evidence(found: Fit, name: Spelling, described: Wording) -> float:
    """What the pieces earn, less what is missing from the description and left over in the name."""
    missing = left_out(found.used, described)
    share_missing = missing / (sum(described.weights) or 1.0)
    share_left_over = found.left_over / max(len(name.letters), 1)
    worth = min(found.worth, 7.0 + 0.3 * (found.worth - 7.0))
    is_verbatim = not found.left_over and all(piece in described.words for piece, _ in found.pieces)
    evidence = worth + 1.0 * is_verbatim - 2.2 - 1.0 * _is_vague(found.used, described)
    return evidence - 2.5 * (share_missing + share_left_over) - 0.5 * missing


def _is_vague(used: int, described: Wording) -> bool:
    """Whether only words such as "time" and "status" were found, and none of the telling ones."""
    telling = [place for place, weight in enumerate(described.weights) if weight >= 1]
    return bool(telling) and not any(used >> place & 1 for place in telling)


def _label_evidence(label: dict[str, float], described: Wording) -> float:
    """By the share of the description that the label has, and by how much else it says."""
    used, extra = 0, 0.0
    for word, weight in label.items():
        found = [
            words
            for piece in {word, word[:6]}
            for words, worth in described.forms.get(piece, {}).items()
            if worth >= 2.0 or piece in described.words
        ]
        for words in found:
            used |= words
        extra += 0.0 if found else weight * (2.0 if word in entries() else 1.0)
    share = left_out(used, described) / (sum(described.weights) or 1.0)
    return max(NOTHING, 5.0 - 9.0 * share - 0.6 * min(extra, 6))


def _in_words(found: Fit, described: Wording) -> str:
    def meaning(used: int) -> str:
        return " ".join(word for place, word in enumerate(described.words) if used >> place & 1)

    pieces = [(piece, meaning(used)) for piece, used in found.pieces]
    return " + ".join(piece if piece == words else f"{piece} ({words})" for piece, words in pieces)


def _value_evidence(cohort: Cohort, target: Target, described: Wording) -> Floats:
    """What the description's words lead one to expect: a count, a date, the values of a weight."""
    evidence = np.zeros(len(cohort.names))
    text, kind = " ".join(described.words), target.concept.kind
    said = next((key for key, pattern in _KINDS.items() if re.search(pattern, text)), "")
    is_number, n_values, median = cohort.type == "number", cohort.n_values, cohort.median
    is_date = cohort.type == "date"
    if said == "date" and kind in ("", "date"):
        return np.where(is_date, 1.5, np.where(n_values > 12, -0.5, -4.0))
    evidence -= 3.0 * is_date
    if not kind and said in ("count", "number"):
        evidence += np.where(is_number & (n_values > 2), 0.7, -1.5)
        evidence -= 1.5 * (said == "count" and text.startswith("number")) * (cohort.whole == 0)
    elif not kind and said == "category":
        evidence += np.where(n_values <= 12, 0.7, -2.0)
    if target.unit == "%":
        evidence -= 3.0 * (median > 100)
    if kind == "number":
        named = {
            name for phrase in read(target.description, False).content for name in phrase.names
        }
        spans = [span for name in named for span in median_ranges(concepts()[name]).values()]
        evidence += 0.5 * np.any(
            [(low <= median) & (median <= high) for low, high in spans], axis=0
        )
    n_shared = np.zeros(len(evidence))
    for word in set(compress(described.words, described.weights)):
        n_shared[cohort.with_category_word.get(word, [])] += len(word) > 3
    return evidence + 0.7 * n_shared.clip(max=2)
