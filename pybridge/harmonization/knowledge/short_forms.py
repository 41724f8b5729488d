"""The ways in which people shorten a description to a name: `tsize`, `estrec`, `rfstime`.

A name is cut into pieces, each of which stands for a word of the description, in any order. A piece
earns the more, the less likely it is to fit by chance. Letters and words that are left over cost.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import accumulate, combinations
from typing import NamedTuple

from pybridge.harmonization.knowledge.concepts import concepts, keys, table, tokens
from pybridge.harmonization.knowledge.phrases import ASIDE, MAX_PHRASE_WORDS, MAX_TEXT_LENGTH
from pybridge.harmonization.knowledge.vocabulary import entries, known_words

MAX_WORDS = 24
MAX_LETTERS = 40
MAX_READINGS = 6  # How many ways of reading the start of a name are followed up.
_WORTH = (0.0, 0.7, 1.9, 3.6, 4.8, 5.5, 6.0)  # A word's first letters, by their number.
_VOWELS = re.compile(r"(?<=.)[aeiou]")
_DOUBLES = re.compile(r"(.)\1")
_DIGRAPHS = re.compile(r"[ao](?=e[a-z]{2})|(?<=\w\wo)u(?=r)")  # oedema, haem, tumour
_ORDINALS = {"first": "1", "second": "2", "third": "3", "fourth": "4"}


@dataclass(frozen=True, eq=False)
class Wording:
    """A description's words. A set of words is a bit mask of their places."""

    words: tuple[str, ...]
    weights: tuple[float, ...]  # What it costs to leave each word out.
    forms: dict[str, dict[int, float]]  # Each piece's worth for the words that it can stand for.


class Spelling(NamedTuple):
    """A name's letters, the places where its words begin and end, and where its prefix ends."""

    letters: str
    breaks: frozenset[int]
    prefix: int = 0


class Fit(NamedTuple):
    worth: float = 0.0  # What the pieces earn, less the cost of the letters that are left over.
    used: int = 0
    left_over: int = 0
    pieces: tuple[tuple[str, int], ...] = ()


def _worth(n_letters: int) -> float:
    return _WORTH[min(n_letters, len(_WORTH) - 1)]


@lru_cache(maxsize=20_000)
def short_forms(word: str) -> dict[str, float]:
    """The pieces that can stand for a word, and their worth.

    >>> short_forms("oestrogen").keys() >= {"e", "est", "oestro", "estrgn"}
    True
    """
    if word.isdigit():
        return {word: _worth(2)}
    found: dict[str, float] = {}
    for spelt in {word, _DIGRAPHS.sub("", word)}:
        for piece, worth in _cuts(spelt[:MAX_LETTERS]):
            found[piece] = max(worth, found.get(piece, 0.0))
    return found


def _cuts(word: str) -> Iterator[tuple[str, float]]:
    for size in range(2, 5):  # Some of its letters: "hgb", "wt".
        for rest in combinations(word[1:10], size - 1):
            yield word[0] + "".join(rest), _worth(size) - 0.6 * size + 0.2
    skeleton = _DOUBLES.sub(r"\1", _VOWELS.sub("", word))
    for size in range(2, len(skeleton) + 1):
        yield skeleton[:size], _worth(size) - (0.3 if size == len(skeleton) else 0.7)
    yield word[0] + word[-1], _worth(2) - 0.5
    for size in range(1, len(word) + 1):
        yield word[:size], _worth(size)
        if size >= 3:
            yield word[:size] + "s", _worth(size) - 0.2
        if size >= 5:  # A letter is dropped: "gendr".
            worth = _worth(size - 1) - (0.2 if size == len(word) else 1.0)
            yield from ((word[:i] + word[i + 1 : size], worth) for i in range(1, size - 1))
    for start in range(2, len(word) - 3):  # The end of a compound: "steroid" in "corticosteroids".
        for end in range(start + 5, len(word) + 1):
            if (start >= 4 or end == len(word)) and "tio" not in word[start : start + 6]:
                yield word[start:end], _worth(end - start) - 1.5
    for whole in (word, word.removesuffix("s") or word):
        yield whole, _worth(len(whole) + 1)


@cache
def _listed(name: str) -> frozenset[str]:
    return keys(table("words")["shortening"][name])


@cache
def _synonyms() -> dict[str, frozenset[str]]:
    groups = map(keys, table("words")["shortening"]["synonyms"])
    return {word: group for group in groups for word in group}


def _weight(word: str) -> float:
    entry = entries().get(word)
    if word in _listed("joining") or word == "s":
        return 0.0
    if word in _listed("head") or (entry and entry.neutral and not entry.names):
        return 0.35
    return 1.6 if entry and "family" in entry.markers else 1.0


@lru_cache(maxsize=20_000)
def _parts(word: str) -> tuple[str, ...]:
    """Names shorten each part of a compound such as "radiotherapy" on its own."""
    ends = _listed("head") | {"status"}
    cut = next((i for i in range(4, len(word) - 4) if word[i:] in ends), 0)
    return (word[:cut], word[cut:]) if cut else (word,)


def words_in(text: str) -> Iterator[tuple[str, bool]]:
    """A description's or label's words, each with whether it stands in an aside."""
    for number, section in enumerate(ASIDE.split(text[:MAX_TEXT_LENGTH])):
        for token in tokens(section):
            yield from ((word, number % 2 == 1) for word in _parts(token))


@lru_cache(maxsize=5_000)
def wording(description: str, concept: str = "") -> Wording:
    """The pieces that can stand for the description's words, or for the built-in `concept`."""
    found = [*words_in(description)][:MAX_WORDS]
    words = tuple(word for word, _ in found)
    weights = tuple(_weight(word) * (0.1 if is_aside else 1.0) for word, is_aside in found)
    forms: dict[str, dict[int, float]] = defaultdict(dict)

    def add(piece: str, used: int, worth: float) -> None:
        if worth >= forms[piece].get(used, 0.0):
            forms[piece][used] = worth

    for place, word in enumerate(words):
        # A word that many variables could have is weaker evidence than a rare one.
        scale = 0.0 if not weights[place] else 0.6 if _weight(word) < 1 else 1.0
        scale *= 0.8 if word in known_words() else 1.0
        for piece, worth in short_forms(word).items() if scale else [(word, 0.0)]:
            add(piece, 1 << place, scale * worth)
        for other in _synonyms().get(word, ()):
            add(other, 1 << place, 0.8 * scale * _worth(len(other) + 1))
        if word in _ORDINALS:
            add(_ORDINALS[word], 1 << place, _worth(2))
    for piece, used, worth in (*_initials(words, weights), *_other_names(words, concept)):
        add(piece, used, worth)
    for acronym in re.findall(r"\(([A-Z][A-Za-z\d-]*[A-Z\d])\)", description[:MAX_TEXT_LENGTH]):
        add("".join(tokens(acronym)), (1 << len(words)) - 1, _worth(len(acronym) + 1))
    return Wording(words, weights, dict(forms))


def _initials(
    words: tuple[str, ...], weights: tuple[float, ...]
) -> Iterator[tuple[str, int, float]]:
    """Initials in their order are better evidence than the same letters one by one."""
    every = [place for place, word in enumerate(words) if word != "s"]
    for places in (every, [place for place in every if weights[place]]):
        for start, end in combinations(range(len(places) + 1), 2):
            run = places[start:end]
            if 2 <= len(run) <= MAX_PHRASE_WORDS and weights[run[0]] and weights[run[-1]]:
                piece = "".join(words[i] if words[i].isdigit() else words[i][0] for i in run)
                yield piece, sum(1 << i for i in run), _worth(len(run)) + 0.9


def _other_names(words: tuple[str, ...], concept: str) -> Iterator[tuple[str, int, float]]:
    """The built-in names of what the description mentions: "ht" in "Father's height"."""
    spans = [(concept, (1 << len(words)) - 1)] if concept else []
    for start in range(len(words)):
        for size, key in enumerate(accumulate(words[start : start + MAX_PHRASE_WORDS]), 1):
            if entry := entries().get(key):
                spans += [(name, (1 << size) - 1 << start) for name in sorted(entry.names)]
    for name, used in spans[:1] if concept else spans:
        for other in concepts()[name].words:
            yield other, used, 0.8 * _worth(len(other) + 1) - 0.5
        for other in filter(str.isalpha, concepts()[name].spelled[:3]):
            for piece, worth in short_forms(other).items():
                if len(piece) >= 3:
                    yield piece, used, 0.8 * worth - 0.5
        for other in concepts()[name].hints:
            yield other, used, 0.5 * _worth(len(other))


@lru_cache(maxsize=50_000)
def spelling(name: str) -> Spelling:
    words = tokens(name)
    breaks = frozenset(accumulate(map(len, words), initial=0))
    return Spelling("".join(words)[:MAX_LETTERS], breaks)


@lru_cache(maxsize=20_000)
def _passed_over(name: Spelling) -> list[list[tuple[int, float, int]]]:
    """For each place, the runs that may be passed over: their ends, costs and letters left over."""
    letters, found = name.letters, []
    for start in range(len(letters)):
        word_end = min(len(letters), *(place for place in name.breaks if place > start))
        runs = [(name.prefix, 0.3, 0)] if start < name.prefix else []
        for end in range(start + 1, word_end + 1):
            run, n_breaks = letters[start:end], (start in name.breaks) + (end == word_end)
            entry = entries().get(run)
            if run.isdigit():
                runs.append((end, 0.3 if n_breaks == 2 else 3.0, 0))
            elif entry and entry.neutral and n_breaks + min(len(run), 3) >= 3:
                runs.append((end, 0.6 if n_breaks == 2 else 1.0, 0))
            elif n_breaks:
                runs.append((end, 0.7 + 0.45 * min(len(run), 5), len(run)))
        found.append(runs)
    return found


@lru_cache(maxsize=20_000)
def fit(name: Spelling, described: Wording) -> Fit:
    """The best reading of a name as a short form of the description.

    >>> [piece for piece, _ in fit(spelling("progrec"), wording("Progesterone receptor")).pieces]
    ['prog', 'rec']
    """
    letters, forms = name.letters, described.forms
    readings: list[list[Fit]] = [[Fit()], *([] for _ in letters)]
    for start, runs in enumerate(_passed_over(name)):
        best: dict[int, Fit] = {}
        for one in sorted(readings[start], reverse=True):
            best.setdefault(one.used, one)
        so_far = [*best.values()][:MAX_READINGS]
        if not so_far:
            continue
        for end, cost, n_left in runs:
            readings[end] += [Fit(w - cost, u, n + n_left, p) for w, u, n, p in so_far]
        for end in range(start + 1, len(letters) + 1):
            piece = letters[start:end]
            for words, worth in forms.get(piece, {}).items():
                worth -= _cost_of_cutting(name, start, end, words)
                readings[end] += [
                    Fit(w + worth, u | words, n, (*p, (piece, words)))
                    for w, u, n, p in so_far
                    if not u & words
                ]
    return max(
        readings[-1], key=lambda one: one.worth - left_out(one.used, described), default=Fit()
    )


@lru_cache(maxsize=100_000)
def _cost_of_cutting(name: Spelling, start: int, end: int, words: int) -> float:
    """A piece should not run across the name's own words, nor cut a real word or a number apart."""
    before = max(place for place in name.breaks if place <= start)
    after = min(place for place in name.breaks if place >= end)
    around = name.letters[before:after]
    if (before, after) == (start, end):
        return -0.3
    is_whole = around.isdigit() or (len(around) > 3 and around in known_words())
    return 2.0 * is_whole + 1.5 * any(start < place < end for place in name.breaks)


def left_out(used: int, described: Wording) -> float:
    """The weight of the description's words that are not among those used."""
    return sum(weight for place, weight in enumerate(described.weights) if not used >> place & 1)
