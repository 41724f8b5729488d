"""The variables that published models need, as targets to look for."""

import re
from collections.abc import Iterator, Mapping, Sequence

from pybridge.core.errors import warn
from pybridge.harmonization.knowledge.concepts import concepts, squeeze
from pybridge.harmonization.knowledge.targets import Target
from pybridge.harmonization.matching.proposals import units_that_fit
from pybridge.model.model import Model
from pybridge.model.model_set import Models, model_list
from pybridge.model.terms.parser import factors, parse


def model_targets(models: Models) -> dict[str, list[str]]:
    """A table of targets, with each column that a term reads: crp for log(crp), and sex for
    sexmale. Its unit is the one that fits the published means, or else the usual one."""
    listed = model_list(models)
    for doubt in dict.fromkeys(text for model in listed for text in model._doubts()):
        warn(doubt)
    names: dict[str, str] = {}
    for name in (name for model in listed for name in _names(model)):
        names.setdefault(name.casefold(), name)
    units, assumed = [], []
    for name in names.values():
        concept = Target(name).concept
        stated = (x for m in listed for x in (m.mean, m.mean0) if x is not None and name in x)
        fitting = [set(units_that_fit(float(x[name]), concept)) for x in stated]
        shared = set.intersection(*filter(None, fitting)) if any(fitting) else set()
        units.append(shared.pop() if len(shared) == 1 else "")
        if not units[-1] and concept.units and concept.name not in ("age", "sbp", "dbp"):
            assumed.append(f"{name} in {concept.unit}")
    if assumed:
        warn(
            f"The models do not show their units, so the sheet asks for {', '.join(assumed)}. "
            "Check each target_unit against the papers."
        )
    return {"target": list(names.values()), "unit": units}


def are_models(given: object) -> bool:
    values = list(given.values()) if isinstance(given, Mapping) else given
    first = values[0] if isinstance(values, list | tuple) and values else values
    return isinstance(first, Model)


def _names(model: Model) -> Iterator[str]:
    equations = model.equations or {}
    for part in (part for term in (*model.terms, *equations) for part in factors(term)):
        parsed = parse(part)
        # A level need not be an expression, as in band50-59.
        column = _without_level(part, model.levels or {})
        if column != part or isinstance(parsed, str) or part in model._under:
            yield column
            continue
        # A paper's "Non-anginal" is one name, and sbp-dbp a difference.
        words = part.split("-")
        if all(map(str.isalpha, words)) and not all(Target(word).concept.name for word in words):
            yield part
            continue
        for leaf in parsed.leaves():
            is_name = leaf.op == "name"
            yield _without_level(leaf.value, model.levels or {}) if is_name else leaf.variable
    for inner in filter(None, (model.competing, *equations.values())):
        yield from _names(inner)


def _without_level(name: str, levels: Mapping[str, Sequence[str]]) -> str:
    """R runs a column and its level together. The model's levels show where, or the known ones."""
    for column, listed in levels.items():
        if name.startswith(column) and name[len(column) :].strip("_. ") in map(str, listed):
            return column
    for end in range(3, len(name) if re.fullmatch(r"\w+", name) and name not in concepts() else 0):
        column, level = name[:end], name[end:]
        if level.isalpha() and column[-1].isalnum() and (level[0].isupper() or len(level) > 3):
            known = Target(column).concept.levels.values()
            is_answer = level in ("Yes", "No", "TRUE")
            if is_answer or any(squeeze(level) in spellings for spellings in known):
                return column
    return name
