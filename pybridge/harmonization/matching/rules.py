"""The yes/no rules that are generated for each pair of a variable and a target.

A rule means the same for every target ("the label names it"), so what the labelled cohorts teach
about one target serves all, even those with no example.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
from rapidfuzz import fuzz, process

from pybridge.core.types import Mask
from pybridge.harmonization.knowledge.concepts import Concept, squeeze, tokens
from pybridge.harmonization.knowledge.mentions import (
    Mention,
    index_keys,
    keys_of,
    mention,
    no_mention,
)
from pybridge.harmonization.knowledge.phrases import MAX_TEXT_LENGTH, Reading, read
from pybridge.harmonization.knowledge.targets import Target, numbers_in
from pybridge.harmonization.knowledge.units import conversion, median_ranges
from pybridge.harmonization.matching.variables import Variable

# Each rule, and the words in which it is given as a reason.
RULES = {
    "named": "",
    "hinted": "",
    "plain": "",
    "agreed": "",
    "name_says": "the name says so",
    "name_hints": "the name hints at it",
    "name_plain": "",
    "name_rival": "the name says something else",
    "name_silent": "",
    "label_says": "the label says so",
    "label_hints": "the label hints at it",
    "label_plain": "",
    "label_leads": "",
    "label_wordy": "the label says much else",
    "label_rival": "the label says something else",
    "label_silent": "the label does not mention it",
    "shared": "another variable is mentioned too",
    "marked": "it is marked as a related variable",
    "marked_aside": "",
    "against": "a word speaks against it",
    "levels_fit": "the categories fit",
    "kind_fits": "the type fits",
    "kind_clash": "the type does not fit",
    "in_range": "the median fits",
    "out_of_range": "the median fits no usual unit",
    "unusual": "the values are unusual",
    "unit_fits": "the unit fits",
    "unit_clash": "the unit does not fit",
    "number_fits": "its number fits",
    "number_clash": "its number is another",
    "name_like": "the name is similar",
    "name_same": "the name is the target's",
    "name_seen": "the name is a known one",
    "name_refused": "the name meant something else in training",
    "label_seen": "the label is like a known one",
    "word_seen": "a word is typical of the examples",
    "has_better_candidate": "another variable fits better",
}
RULES_AGAINST = (
    *("name_rival", "label_wordy", "label_rival", "label_silent", "shared", "marked", "against"),
    *(
        "kind_clash",
        "out_of_range",
        "unusual",
        "unit_clash",
        "name_refused",
        "has_better_candidate",
    ),
    "number_clash",
)
MIN_ROWS = 25  # In fewer rows, the number of distinct values is no evidence of a variable's kind.


def readings(variable: Variable) -> tuple[Reading, Reading]:
    """The name and the label. With two values, "Death within 30 days" is not a time."""
    has_few = variable.n >= MIN_ROWS and variable.n_values <= 3
    return _readings(variable.name, variable.label, has_few, variable.n_values > 12)


@lru_cache(maxsize=50_000)
def _readings(name: str, label: str, has_few: bool, has_many: bool) -> tuple[Reading, Reading]:
    ruled_out = frozenset(["number", "identifier"] if has_few else ["binary"] if has_many else [])
    label = "" if squeeze(label) == squeeze(name) else label
    return read(name, True, ruled_out), read(label, False, ruled_out)


@lru_cache(maxsize=50_000)
def name_key(name: str) -> str:
    """A name without its numbering."""
    return "".join(token for token in tokens(name) if not token.isdigit())


@lru_cache(maxsize=50_000)
def label_key(label: str) -> str:
    return " ".join(tokens(label[:MAX_TEXT_LENGTH]))


def words_of(variable: Variable) -> frozenset[str]:
    name, label = readings(variable)
    return name.main_words | label.main_words


def apply_rules(variables: Sequence[Variable], targets: Sequence[Target]) -> Mask:
    """An array of targets × variables × rules."""
    # A label that many variables share ("a numeric vector") says nothing about any of them.
    uses = Counter(variable.label for variable in variables)
    variables = [
        replace(v, label="") if uses[v.label] > 2 and not _has_mention(v.label) else v
        for v in variables
    ]
    texts = [readings(variable) for variable in variables]
    name, label = (_mentions([pair[i] for pair in texts], variables, targets) for i in (0, 1))
    cohort = _Cohort(variables)
    per_target = [_value_rules(cohort, t) | _example_rules(cohort, t) for t in targets]
    rule = {key: np.array([found[key] for found in per_target]) for key in per_target[0]}
    for side, found in (("name", name), ("label", label)):
        rule |= {f"{side}_{key}": found[key] for key in found if f"{side}_{key}" in RULES}
    for key in ("shared", "marked", "marked_aside", "against", "plain"):
        rule[key] = name[key] | label[key]
    rule["named"] = name["says"] | label["says"] | rule["levels_fit"]
    rule["hinted"] = (name["hints"] | label["hints"]) & ~rule["named"]
    rule["agreed"] = (name["says"] | name["hints"]) & (label["says"] | label["hints"])
    # A hint alone does not count as plain if the other text names the target with more words:
    # "status", "tumour response".
    clear = name["says"] & name["plain"] | label["says"] & label["plain"] | rule["levels_fit"]
    rule["plain"] = clear | rule["plain"] & rule["hinted"]
    faults = ("marked", "against", "kind_clash", "out_of_range", "number_clash")
    has_fault = np.logical_or.reduce([rule[fault] for fault in faults])
    is_sure = clear & ~has_fault & ~label["rival"]
    is_good = rule["named"] & ~has_fault & ~label["rival"] & ~name["rival"]
    any_sure, any_good = (mask.any(axis=1, keepdims=True) for mask in (is_sure, is_good))
    rule["has_better_candidate"] = (any_sure & ~is_sure) | (any_good & ~rule["named"])
    return np.stack([rule[key] for key in RULES], axis=-1)


def _has_mention(label: str) -> bool:
    return any(phrase.names or phrase.markers for phrase in read(label, False).phrases)


def _mentions(
    texts: list[Reading], variables: Sequence[Variable], targets: Sequence[Target]
) -> dict[str, Mask]:
    """Most texts have no word in common with most targets; only the other pairs are looked at."""
    targets_by_key = defaultdict(set)
    for number, target in enumerate(targets):
        for key in index_keys(meaning for sense in target.senses for meaning in sense):
            targets_by_key[key].add(number)
    found = np.zeros((len(targets), len(texts), len(Mention._fields)), dtype=bool)
    for field in ("rival", "silent"):
        found[..., Mention._fields.index(field)] = [getattr(no_mention(t), field) for t in texts]
    for column, (text, variable) in enumerate(zip(texts, variables, strict=True)):
        for row in {row for key in keys_of(text) for row in targets_by_key.get(key, ())}:
            target = targets[row]
            found[row, column] = mention(
                text, target.concept, target.senses, target.own_words, variable.n_values <= 20
            )
    return dict(zip(Mention._fields, np.moveaxis(found, -1, 0), strict=True))


class _Cohort:
    """What the rules need of each variable. Texts are in the form in which examples are kept."""

    def __init__(self, variables: Sequence[Variable]) -> None:
        kinds = np.array([v.type for v in variables])
        self.has_type = {kind: kinds == kind for kind in ("number", "date", "text", "empty")}
        self.n, self.n_values, self.top_share, self.median, self.iqr = np.array(
            [(v.n, v.n_values, v.top_share, v.median, v.iqr) for v in variables], dtype=float
        ).T
        self.whole = np.array([v.whole for v in variables])
        self.names = [name_key(v.name) for v in variables]
        self.full_names = [squeeze(v.name) for v in variables]
        self.labels = [label_key(v.label) for v in variables]
        self.numbers = [numbers_in(f"{v.name} {v.label.split('(')[0]}") for v in variables]
        self.words = [words_of(v) for v in variables]
        self.units = [label.units or name.units for name, label in map(readings, variables)]
        self.categories = {
            column: words
            for column, v in enumerate(variables)
            if (
                words := [tokens(label or code) for code, label in v.levels if label or code >= "A"]
            )
        }
        self.stated_units = set(self.units) - {()}


def _levels_fit(categories: list[list[str]], concept: Concept) -> bool:
    """Whether most categories are the concept's, if only by their first word: "dead, of cancer"."""
    spellings = [{"".join(words), *(w for w in words[:1] if len(w) > 3)} for words in categories]
    hits = [[bool(found & known) for found in spellings] for known in concept.levels.values()]
    # "never, former, current" is as likely to be about drink as about smoking.
    is_specific = len(hits) == 2 or any("smok" in "".join(words) for words in categories)
    return is_specific and sum(map(any, hits)) >= 2 and sum(map(sum, hits)) > len(categories) / 2


def _kind_rules(cohort: _Cohort, concept: Concept) -> tuple[Mask, Mask]:
    """Whether the values are of the target's kind, and whether they cannot be."""
    is_number, values, is_large = cohort.has_type["number"], cohort.n_values, cohort.n >= MIN_ROWS
    if concept.kind == "number":
        fewest = 3 if concept.median and concept.median[0] == 0 else 6
        fits = is_number & (values > np.minimum(2 * fewest, cohort.n / 3))
        return fits, ~is_number | (is_large & (values < fewest))
    if concept.kind == "identifier":
        is_measured = (is_number & ~cohort.whole & (values < cohort.n)) | (cohort.has_type["date"])
        # With a row per visit, every identifier occurs a few times.
        is_even = (values > 12) & (cohort.top_share <= 0.01 + 2 / np.maximum(values, 1))
        fits = ((values >= 0.95 * cohort.n) | is_even) & (cohort.whole | (cohort.has_type["text"]))
        return fits, is_measured | (is_large & (values <= 5))
    if concept.kind in ("binary", "category"):
        usual = max(len(concept.levels), 2) if concept.levels or concept.kind == "binary" else 12
        return (values > 1) & (values <= usual + 1), values > 2 * usual + 2
    if concept.kind == "date":
        return cohort.has_type["date"], is_large & (values <= 5)
    return np.zeros(len(values), dtype=bool), np.zeros(len(values), dtype=bool)


def _value_rules(cohort: _Cohort, target: Target) -> dict[str, Mask]:
    concept, median = target.concept, cohort.median
    fits, clash = _kind_rules(cohort, concept)
    in_range, unusual, levels_fit = np.zeros((3, len(median)), dtype=bool)
    for low, high in target.ranges:
        in_range |= (median >= low) & (median <= high)
    if concept.spread:
        narrowest, widest = (ratio * median for ratio in concept.spread)
        unusual = (cohort.iqr < narrowest) | (cohort.iqr > widest)
    if concept.typical:
        spans = median_ranges(concept, typical=True).values()
        unusual |= np.logical_and.reduce([(median < low) | (median > high) for low, high in spans])
    for column, words in cohort.categories.items() if concept.levels else ():
        levels_fit[column] = _levels_fit(words, concept)
    stated = cohort.stated_units if concept.kind == "number" and target.unit else set()
    good = {units for units in stated if any(conversion(u, target.unit, concept) for u in units)}
    return {
        "unit_fits": _among(cohort.units, good),
        "unit_clash": _among(cohort.units, stated - good),
        "kind_fits": fits,
        "kind_clash": (clash & ~levels_fit) | (cohort.has_type["empty"]),
        "in_range": in_range & ~clash,
        "out_of_range": (concept.median is not None) & ~in_range & (np.abs(median) > 0),
        "unusual": unusual,
        "levels_fit": levels_fit,
    }


def _among(keys: Sequence[object], wanted: Iterable[object]) -> Mask:
    if (wanted := set(wanted)).isdisjoint(keys):
        return np.zeros(len(keys), dtype=bool)
    return np.fromiter(map(wanted.__contains__, keys), dtype=bool, count=len(keys))


def _example_rules(cohort: _Cohort, target: Target) -> dict[str, Mask]:
    examples = target.examples
    names = [name_key(name) for name in examples.names]
    labels = [label_key(text) for text in (target.description, *examples.labels) if text]
    similar = process.cdist([name_key(target.name), *names], cohort.names, scorer=fuzz.ratio)
    alike = process.cdist(labels, cohort.labels, scorer=fuzz.token_sort_ratio, score_cutoff=90)
    has_word, number_fits, number_clash = np.zeros((3, len(cohort.names)), dtype=bool)
    if examples.words:
        has_word[:] = [not words.isdisjoint(examples.words) for words in cohort.words]
    if target.numbers:
        number_fits[:] = [target.numbers <= numbers for numbers in cohort.numbers]
        number_clash = ~number_fits & [bool(numbers) for numbers in cohort.numbers]
    return {
        "name_like": similar.max(axis=0) >= 75,
        "name_same": _among(cohort.full_names, [squeeze(target.name)]),
        "name_seen": _among(cohort.names, names) | _among(cohort.full_names, examples.numbered),
        "name_refused": _among(cohort.names, examples.refused),
        "label_seen": alike.any(axis=0),
        "word_seen": has_word,
        "number_fits": number_fits,
        "number_clash": number_clash,
    }
