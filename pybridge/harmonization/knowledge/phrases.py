"""Reading a name or a label: the variables that it mentions, their qualifiers and their unit."""

import re
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

from pybridge.harmonization.knowledge.concepts import Concept, concepts, tokens
from pybridge.harmonization.knowledge.units import spellings
from pybridge.harmonization.knowledge.vocabulary import Entry, entries, expand, known_words

MAX_TEXT_LENGTH = 400
MAX_PHRASE_WORDS = 6
# What stands in brackets, after the first sentence or from the first "1 =" on is an aside.
ASIDE = re.compile(r"(\([^()]*\)|\[[^\[\]]*\]|;.*|(?<=\w{5})\. .*|\b\w+ ?=.*)", re.DOTALL)
_SHORT_UNITS = {"kg", "cm", "mm", "lb", "oz", "ml", "yr", "mo", "wk"}


@dataclass
class Phrase:
    """A word, or several that the vocabulary knows together."""

    key: str
    names: set[str]
    hints: set[str]
    markers: set[str]
    neutral: bool
    aside: bool
    after_number: bool  # In "5 years", the word is not the variable's unit.

    @property
    def meanings(self) -> set[str]:
        """The variables or markers that it stands for, or else its stem."""
        return self.names or self.markers or {f"'{self.key.removesuffix('s')[:7]}"}


@dataclass(frozen=True, eq=False)
class Reading:
    phrases: tuple[Phrase, ...]
    grams: frozenset[str]
    units: tuple[str, ...]

    @cached_property
    def content(self) -> list[Phrase]:
        """The phrases that are not neutral filler words."""
        return [phrase for phrase in self.phrases if phrase.names or not phrase.neutral]

    @cached_property
    def main_words(self) -> frozenset[str]:
        return frozenset(phrase.key for phrase in self.content if not phrase.aside)


@lru_cache(maxsize=20_000)
def read(text: str, is_name: bool, ruled_out: frozenset[str] = frozenset()) -> Reading:
    """Read `text`, given the kinds of variable that the column's values have `ruled_out`.

    >>> [sorted(phrase.names) for phrase in read("totchol", True).content]
    [['total_cholesterol']]
    """
    phrases: list[Phrase] = []
    grams: set[str] = set()
    units: list[tuple[bool, str]] = []
    for number, part in enumerate(ASIDE.split(text[:MAX_TEXT_LENGTH])):
        words = _words(part, is_name)
        found = _phrases(words, aside=number % 2 == 1)
        for phrase in found:
            if not phrase.after_number and (unit := spellings().get(phrase.key)):
                is_clear = len(phrase.key) > 2 or phrase.key in _SHORT_UNITS
                if is_clear or (phrase is found[-1] and len(phrases) + len(found) > 1):
                    units.append((is_clear, unit.name))
        phrases += found
        spelled = [word for word, _ in words if number % 2 == 0]
        grams |= {"".join(spelled[i : i + n]) for i in range(len(spelled)) for n in (1, 2, 3)}
    for concept in _paired_concepts():
        if concept.kind not in ruled_out:
            _join_pairs(phrases, concept)
    _drop_overridden(phrases, ruled_out)
    clear = [name for is_clear, name in units if is_clear] or [name for _, name in units]
    return Reading(tuple(phrases), frozenset(grams), tuple(dict.fromkeys(clear)))


def _words(text: str, is_name: bool) -> list[tuple[str, bool]]:
    """Capitals separate the words of SysBP but not of SBPavg, so both splits are tried."""
    options = [
        [word for token in tokens(spelling) for word in expand(token, is_name)]
        for spelling in dict.fromkeys([text, text.lower()] if is_name else [text])
    ]
    known = known_words()
    return max(
        options, key=lambda words: sum(len(w) - 0.5 for w, sure in words if sure and w in known)
    )


def _phrases(words: list[tuple[str, bool]], aside: bool) -> list[Phrase]:
    """Left to right, the longest phrases that the vocabulary knows."""
    known, found, start = entries(), [], 0
    while start < len(words):
        for end in range(min(start + MAX_PHRASE_WORDS, len(words)), start, -1):
            key = "".join(word for word, _ in words[start:end])
            if key in known:
                break
        entry = known.get(key) or Entry(neutral=key.isdigit() or len(key) == 1)
        names, hints = set(entry.names), set(entry.hints)
        if not all(is_certain for _, is_certain in words[start:end]):
            names, hints = set(), names | hints
        if not key.isdigit():
            is_after = start > 0 and words[start - 1][0].isdigit()
            found.append(Phrase(key, names, hints, entry.markers, entry.neutral, aside, is_after))
        start = end
    return found


@cache
def _paired_concepts() -> list[Concept]:
    return [concept for concept in concepts().values() if concept.both]


def _join_pairs(phrases: list[Phrase], concept: Concept) -> None:
    """Words such as "days" and "death" name a variable together that neither names alone."""
    first, second = ([i for i, p in enumerate(phrases) if p.key in words] for words in concept.both)
    for i in first:
        for j in second:
            if 0 < abs(i - j) <= concept.reach:
                phrases[i].names.add(concept.name)
                phrases[j].names.add(concept.name)


def _drop_overridden(phrases: list[Phrase], ruled_out: frozenset[str]) -> None:
    """A specific variable overrides a general one: "cholesterol, HDL" names only HDL."""
    for specific, is_aside in sorted({(name, p.aside) for p in phrases for name in p.names}):
        concept = concepts()[specific]
        if concept.kind in ruled_out or not any(specific in p.names for p in phrases):
            continue
        for phrase in phrases:
            if (phrase.aside or not is_aside) and (phrase.names | phrase.hints) & {*concept.beats}:
                phrase.names = phrase.names.difference(concept.beats)
                phrase.hints = phrase.hints.difference(concept.beats) | {specific}
