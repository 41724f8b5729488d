"""A model as an equation, a table, text and HTML."""

import html
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any

import pandas as pd

from pybridge.core.errors import listing
from pybridge.core.formatting import format_value, show
from pybridge.model.arguments import PER_STUDY, TARGET
from pybridge.model.baseline import Baseline, Steps
from pybridge.model.compound import Equations
from pybridge.model.design import Design
from pybridge.model.hazard import Hazard
from pybridge.model.target import KINDS, Target
from pybridge.model.terms.binding import Binding, Table

# A number with more digits than a paper prints, so one that was computed.
_COMPUTED = re.compile(r"(?<![\w.\[`])(?=[0-9.]{11})[0-9]+\.[0-9]+(?:e-?[0-9]+)?(?= ×|[ ,;.)]|$)")


class Displayed(ABC):
    """The methods that show a `Model`."""

    baseline: Baseline
    _by_term: dict[str, dict[str, float]]
    # The terms that a table printed under a category's heading, and that may be its levels.
    _under: Mapping[str, str] = MappingProxyType({})

    @cached_property
    @abstractmethod
    def design(self) -> Design: ...

    @abstractmethod
    def to_dict(self) -> dict[str, Any]: ...

    def equation(self) -> str:
        """Write the model as an equation.

        Returns
        -------
        str
            The whole model on one line, at full precision.
        """
        return self.baseline.equation(self._sum_of_terms())

    def for_paper(
        self, levels: Mapping[str, Sequence[str]] | None = None, horizon: float | None = None
    ) -> list[str]:
        """Write the model as a report prints it.

        Parameters
        ----------
        levels : mapping of str to sequence, optional
            The levels of categories for which the model states none.
        horizon : float, optional
            A time to keep, where a baseline at many times is cut to a few.

        Returns
        -------
        list of str
            The equation, rounded, and then a sentence on its reference levels, if it has any.
        """
        baseline = self.baseline
        baseline = baseline.abridged(horizon) if isinstance(baseline, Hazard) else baseline
        equation = baseline.equation(self._sum_of_terms())
        if not isinstance(baseline, Steps):  # Rounding could move a score across a cut.
            equation = _rounded(equation, baseline.intercept, self.design.terms)
        equation += "; the model's file has further times" * (baseline is not self.baseline)
        return [equation, *_references(self.design, dict(levels or {}) | dict(self.design.levels))]

    def tidy(self) -> pd.DataFrame:
        """The coefficients as a table.

        Returns
        -------
        DataFrame
            The column `estimate`, with a row for each term and the intercept first. With
            `equations`, the index has each one's condition too.
        """
        if isinstance(self.baseline, Equations):
            tables = {when: model.tidy() for when, model in self.baseline.by_condition.items()}
            return pd.concat(tables, names=["equation"])
        intercept = self.baseline.intercept
        head = {} if intercept is None else {"(Intercept)": intercept}
        estimates = head | self._by_term["coef"]
        index = pd.Index(list(estimates), name="term")
        return pd.DataFrame({"estimate": list(estimates.values())}, index)

    def __repr__(self) -> str:
        given = self.to_dict()
        parts = [f"\n{heading}:\n{model!r}" for heading, model in self.baseline.parts().items()]
        lines = [_heading(given, self.baseline), self._tables(as_html=False), *_notes(given)]
        lines += self._doubts()
        return "\n".join(filter(None, [*lines, *parts]))

    def _repr_html_(self) -> str:
        given, tables = self.to_dict(), self._tables(as_html=True)
        heading = html.escape(_heading(given, self.baseline))
        small = "<br>".join(map(html.escape, [*_notes(given), *self._doubts()]))
        parts = "".join(
            f"<p>{html.escape(name)}:</p>{model._repr_html_()}"
            for name, model in self.baseline.parts().items()
        )
        return f"<div><p><b>{heading}</b></p>{tables}<p><small>{small}</small></p>{parts}</div>"

    def _doubts(self) -> list[str]:
        """For each such heading, a sentence on the rows that only the data can settle."""
        rows: dict[str, list[str]] = {}
        for term, heading in self._under.items():
            rows.setdefault(heading, []).append(term)
        return [
            f"{listing(terms)} stood under {heading!r}: each is the column of that name, or else a "
            f"level. To say which are levels, add a column Level, or write {heading}[{terms[0]}]."
            for heading, terms in rows.items()
        ]

    def _tables(self, as_html: bool) -> str:
        if isinstance(self.baseline, Equations):  # Each equation shows its own.
            return ""
        summaries = {key: pd.Series(by) for key, by in self._by_term.items() if key != "coef"}
        tables = self.tidy().assign(**summaries), *self.baseline.tables()
        return "\n\n".join(show(each, as_html=as_html) for each in tables if len(each))

    def _sum_of_terms(self) -> str:
        """The linear predictor on one line, at full precision."""
        coef, intercept = self._by_term["coef"], self.baseline.intercept
        parts = [f"{'−' if b < 0 else '+'} {abs(b)!r} × {_enclosed(t)}" for t, b in coef.items()]
        constant = [] if intercept is None else [repr(intercept)]
        return " ".join([*constant, *parts]).removeprefix("+ ")


def _heading(given: dict[str, Any], baseline: Baseline) -> str:
    name = f" {given['name']!r}" if given.get("name") else ""
    kind = (
        "Points score" if given.get("points") else f"{KINDS[given.get('kind', 'logistic')]} model"
    )
    if "kind" in given and not baseline.gives_risks:
        return f"{kind}{name}: gives scores only, as it has no baseline hazard"
    return f"{kind}{name}: gives {baseline.description}"


def _notes(given: dict[str, Any]) -> list[str]:
    target = Target(*map(given.get, TARGET))
    against = f", against {target.nonevent!r}" if target.nonevent else ""
    notes = [f"Predicts {target}{against}" if target else ""]
    notes += [", ".join(f"{key} {format_value(given[key])}" for key in PER_STUDY if key in given)]
    notes += [f"Levels of {k!r}: {listing(known)}" for k, known in given.get("levels", {}).items()]
    notes += ["Carries an imputer for missing values."] * ("imputer" in given)
    return [note for note in notes if note]


def _rounded(equation: str, intercept: float | None, terms: Sequence[str]) -> str:
    """Computed numbers to four significant digits. A large intercept, powers and splines are signs
    of terms that nearly cancel, and so get more. The terms themselves stay as they are."""
    digits = 3 + len(f"{abs(intercept or 0):.0f}")
    digits += 2 * any(re.search(r"\^|\*\*|\(.*,", term) for term in terms)
    own = {found for term in terms for found in _COMPUTED.findall(term)}
    return _COMPUTED.sub(
        lambda found: found[0] if found[0] in own else repr(float(f"{float(found[0]):.{digits}g}")),
        equation,
    )


def _references(design: Design, levels: Mapping[str, Sequence[str]]) -> list[str]:
    """A sentence that names the levels without a term, if there are any."""
    found = []
    for name, known in levels.items():
        table = Table(pd.DataFrame({name: list(known)}, dtype=object))
        use = Binding(table, design.terms, {name: known}).uses.get(name)
        if use and use.named and (others := table.category(name).match(list(use.named))[1]):
            found.append(f"{name} = {' or '.join(map(format_value, others))}")
    return [f"Reference level{'s' * (len(found) > 1)}: {'; '.join(found)}."] * bool(found)


def _enclosed(term: str) -> str:
    """The term in brackets if it needs them, so that 2 × (age - 50) is not 2 × age - 50."""
    is_call = term.endswith(")") and term.count("(") == 1 and term.partition("(")[0].isidentifier()
    return term if is_call or not set(term) & set("+-−<>=&|≤≥") else f"({term})"
