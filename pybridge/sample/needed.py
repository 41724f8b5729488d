"""Which columns an analysis of published models may read, judged by their names alone."""

from collections.abc import Callable, Sequence

from pybridge.model.model import Model
from pybridge.sample.patients import tells_of_patients


def needed_columns(models: Sequence[Model], arguments: Sequence[str]) -> Callable[[str], bool]:
    """A test that keeps too many columns rather than too few: each whose name is part of a term or
    of an argument, whatever its case and punctuation, and those that tell who the patients are."""
    designs = [model.design for model in models]
    words = [*arguments, *(term for design in designs for term in design.terms)]
    words += [name for design in designs for name, _ in design.levels]
    text = "\n".join(map(_letters, words))
    return lambda name: not name.isprintable() or _letters(name) in text or tells_of_patients(name)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
