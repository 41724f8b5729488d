"""How a name or a label mentions one target."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from pybridge.harmonization.knowledge.concepts import Concept, tolerated
from pybridge.harmonization.knowledge.phrases import Phrase, Reading

# A sense is a set of meanings that together name a target. A meaning is a built-in variable, a
# marker such as "medication", or the stem of any other word with an apostrophe before it.
Sense = frozenset[str]


class Mention(NamedTuple):
    says: bool = False  # It names the target.
    hints: bool = False  # It has an ambiguous word for the target, or a part of its name.
    leads: bool = False  # The target comes first.
    plain: bool = False  # It says nothing else.
    wordy: bool = False  # It has three or more other phrases.
    marked: bool = False  # Medication, family history, a date, a grouped or logged version…
    marked_aside: bool = False  # Such a marker stands only in brackets, or far from the mention.
    against: bool = False  # It has a word that rules the target out.
    rival: bool = False  # Another variable comes first.
    shared: bool = False  # Another variable comes later.
    silent: bool = False  # It has content, but does not mention the target.


def sense_of(phrases: Iterable[Phrase]) -> Sense:
    return frozenset(min(phrase.meanings) for phrase in phrases if not phrase.aside)


def index_keys(meanings: Iterable[str]) -> set[str]:
    """Index keys: a text can mention a target only if the two have a key in common."""
    return {meaning[:4] if meaning.startswith("'") else meaning for meaning in meanings}


def _covers(phrase: Phrase, meaning: str) -> bool:
    if not meaning.startswith("'"):
        return meaning in phrase.names or meaning in phrase.markers
    word, stem = phrase.key.removesuffix("s")[:7], meaning[1:]
    shorter, longer = sorted((word, stem), key=len)
    return word == stem or (len(shorter) >= 4 and longer.startswith(shorter))


@lru_cache(maxsize=20_000)
def keys_of(reading: Reading) -> set[str]:
    phrases = reading.phrases
    return index_keys(m for p in phrases for m in (*p.names, *p.hints, *p.markers, f"'{p.key}"))


@lru_cache(maxsize=20_000)
def no_mention(reading: Reading) -> Mention:
    content = [phrase for phrase in reading.content if not phrase.aside]
    return Mention(rival=any(phrase.names for phrase in content), silent=bool(content))


def mention(
    reading: Reading,
    concept: Concept,
    senses: tuple[Sense, ...],
    own_words: frozenset[str],
    may_be_grouped: bool = True,
) -> Mention:
    phrases = reading.phrases
    covered = [
        sum(any(_covers(phrase, meaning) for phrase in phrases) for meaning in sense) / len(sense)
        for sense in senses
    ]
    share = max(covered, default=0.0)
    meanings = {meaning for sense in senses for meaning in sense}
    is_own = [
        concept.name in phrase.hints
        or any(_covers(phrase, meaning) or meaning[1:4] == phrase.key for meaning in meanings)
        for phrase in phrases
    ]
    harmless = set(own_words)
    if concept.kind != "number" or not may_be_grouped:
        harmless.add("grouped")
    others = [
        (place, phrase)
        for place, phrase in enumerate(phrases)
        if not is_own[place]
        and (phrase.names or not phrase.neutral)
        and phrase.key not in own_words
        and phrase.names != {"outcome"}
        and not (phrase.markers and phrase.markers <= harmless)
    ]
    main = [(place, phrase) for place, phrase in others if not phrase.aside]
    against = bool((concept.against - own_words) & reading.grams)
    marks = [(i, p.aside) for i, p in others if p.markers and p.key not in tolerated(concept.kind)]
    if not any(is_own):
        marked = not all(is_aside for _, is_aside in marks)
        return no_mention(reading)._replace(marked=marked, against=against)
    own = [i for i, phrase in enumerate(phrases) if is_own[i] and (phrase.names or share < 1)]
    first = (own or [is_own.index(True)])[0]
    after = [place for place, _ in main if place > first]
    # A marker that comes long after the mention qualifies something else.
    reach = min([first + 5, *after[1:2]])
    marked = any(place <= reach and not is_aside for place, is_aside in marks)
    is_partial = share >= 0.5 or (any(len(phrase.key) == 3 for phrase in phrases) and share == 0)
    return Mention(
        says=share == 1,
        hints=share < 1 and (bool(concept.name) or is_partial),
        leads=len(after) == len(main),
        plain=not main,
        wordy=len(main) >= 3,
        marked=marked,
        marked_aside=bool(marks) and not marked,
        against=against,
        rival=any(
            phrase.names and (share < 1 or (place < first and not phrase.aside))
            for place, phrase in others
        ),
        shared=any(phrase.names and place > first for place, phrase in main),
    )
