"""The words that the matcher knows, and how it finds them in names such as `totchol`."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache, lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from pybridge.harmonization.knowledge import concepts, keys, table
from pybridge.harmonization.units import spellings

LONGEST_GLUED = 32


@dataclass
class Entry:
    """What a word or phrase can mean."""

    names: set[str] = field(default_factory=set)
    hints: set[str] = field(default_factory=set)
    markers: set[str] = field(default_factory=set)
    neutral: bool = False


@cache
def entries() -> dict[str, Entry]:
    found: dict[str, Entry] = defaultdict(Entry)
    for key in keys(table("words")["neutral"]) | spellings().keys():
        found[key].neutral = True
    for marker, words in table("words")["markers"].items():
        for key in keys(words):
            found[key].markers.add(marker)
    for concept in concepts().values():
        for key in concept.words:
            found[key].names.add(concept.name)
        for key in concept.hints:
            found[key].hints.add(concept.name)
        for key in concept.allows.union(*concept.both):
            found.setdefault(key, Entry())
    return dict(found)


@cache
def _plain_words() -> frozenset[str]:
    """Words that are left whole. Some of them are part of a longer phrase and no more."""
    return frozenset(entries()).union(*(concept.against for concept in concepts().values()))


@cache
def _telling_words() -> list[str]:
    """The words that name a variable or mark it, shortest first."""
    telling = [key for key, entry in entries().items() if entry.names or entry.markers]
    return sorted(telling, key=lambda key: (len(key), key))


@cache
def _shortenings() -> dict[str, str]:
    """Words as people shorten them, cut off or without vowels, where only one thing can be meant."""
    candidates = defaultdict(list)
    for word in _telling_words():
        skeleton = word[0] + re.sub("[aeiou]", "", word[1:])
        for short in {skeleton, *(word[:end] for end in range(4, len(word)))}:
            if len(short) >= 4 and short not in _plain_words():
                candidates[short].append(word)
    return {
        short: words[0]
        for short, words in candidates.items()
        if all(entries()[word].names == entries()[words[0]].names for word in words)
    }


@lru_cache(maxsize=50_000)
def expand(token: str, in_name: bool) -> tuple[tuple[str, bool], ...]:
    """The words in a token, each with whether it is certain or only a likely reading."""
    known = _plain_words()
    if token in known or len(token) < 3 or len(token) > LONGEST_GLUED or token.isdigit():
        return ((token, True),)
    if len(token) > 3 and token.endswith("s") and token[:-1] in known:
        return ((token[:-1], True),)
    if len(token) >= 8:
        slip = process.extractOne(token, _telling_words(), scorer=OSA.distance, score_cutoff=1)
        if slip:
            return ((slip[0], True),)
    pieces = _segments(token)
    if in_name and token in _shortenings() and max(map(len, pieces)) <= 2:
        return ((_shortenings()[token], True),)
    is_whole = all(piece in known for piece in pieces)
    if is_whole and (in_name or min(map(len, pieces)) >= 4) and _is_telling(pieces):
        return tuple((piece, True) for piece in pieces)
    if not in_name:
        return ((token, True),)
    if token in _shortenings():
        return ((_shortenings()[token], len(token) >= 5),)
    if _is_telling([piece for piece in pieces if len(piece) >= 3]):
        return tuple((piece, len(piece) >= 6 or piece not in known) for piece in pieces)
    return ((token, True),)


def _is_telling(pieces: list[str]) -> bool:
    """Two-letter words can be strung into almost anything, so many of them say nothing."""
    found = [entries()[piece] for piece in pieces if len(piece) > 1 and piece in entries()]
    short = sum(len(piece) <= 2 for piece in pieces)
    return short <= 2 and any(entry.names or entry.hints or entry.markers for entry in found)


def _segments(token: str) -> list[str]:
    """The cheapest split into known words and unknown runs of letters."""
    known = _plain_words()
    best: list[tuple[float, list[str]]] = [(0.0, [])]
    for end in range(1, len(token) + 1):
        options = []
        for start in range(end):
            piece = token[start:end]
            if piece in known:
                cost = {1: 1.7, 2: 1.4}.get(len(piece), 1.0)
            else:
                cost = 1.3 + 0.5 * len(piece)
            options.append((best[start][0] + cost, [*best[start][1], piece]))
        best.append(min(options))
    return best[-1][1]
