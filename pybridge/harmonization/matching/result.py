"""The result of matching: each cohort's shortlists, and the mapping sheet that they give."""

from collections.abc import Iterator
from itertools import chain, groupby
from typing import Any, NamedTuple

import pandas as pd

from pybridge.core.errors import counted
from pybridge.core.result import Result
from pybridge.harmonization.knowledge.targets import Target
from pybridge.harmonization.matching import sheet
from pybridge.harmonization.matching.derivations import mean_row
from pybridge.harmonization.matching.variables import Variable

MAX_LISTED_RANK = 3


class Candidate(NamedTuple):
    target: Target
    variable: Variable
    rank: int
    score: float
    match: bool
    reason: str
    tied: bool = False


def tie_in_words(n_tied: int) -> str:
    return f"a tie: {n_tied} variables fit equally well, so none is suggested"


def shortlist_table(candidates: list[Candidate]) -> pd.DataFrame:
    rows = [(one.target.name, one.variable.name, *one[2:-1]) for one in candidates]
    return pd.DataFrame(rows, columns=list(Candidate._fields[:-1]))


class Suggestions(Result):
    """The candidates for each target in each cohort, from `Matcher.match`.

    Attributes
    ----------
    candidates : dict of str to list
        For each cohort, the shortlisted variables of every target, with scores and reasons.
    always : frozenset of str
        The targets that the summary and the sheet list even if no cohort has them.
    derived : dict of str to dict
        For each cohort, the sheet's row for each target that it lacks but has the parts of.

    Examples
    --------
    >>> import pybridge as pb
    >>> found = pb.default_matcher(["sbp"]).match({"oslo": {"sysbp": range(110, 150)}})
    >>> found.sheet()[["source", "target", "variable", "unit"]].values.tolist()
    [['oslo', 'sbp', 'sysbp', 'mmHg']]
    """

    candidates: dict[str, list[Candidate]]
    always: frozenset[str]
    derived: dict[str, dict[str, dict[str, Any]]]

    title = "Suggested matches"
    key = "match"

    def _shortlists(self) -> Iterator[tuple[str, list[Candidate]]]:
        every = chain(*self.candidates.values())
        found = {one.target.name for one in every if one.match or one.tied}
        for source, candidates in self.candidates.items():
            for name, shortlist in groupby(candidates, lambda one: one.target.name):
                if name in self.always or name in found:
                    yield source, list(shortlist)

    def headline(self) -> str:
        firsts = [shortlist[0] for _, shortlist in self._shortlists()]
        n_matches = sum(one.match and not one.tied for one in firsts)
        n_ties = sum(one.tied for one in firsts)
        ties = f", and {n_ties} a tie for you to decide" if n_ties else ""
        n_derived = sum(own[0].target.name in self.derived[s] for s, own in self._shortlists())
        ties += f"; {n_derived} more can be derived" if n_derived else ""
        return (
            f"In {counted(len(self.candidates), 'cohort')}, {n_matches} of {len(firsts)} targets "
            f"have a match{ties}. Nothing is applied until you confirm it in the mapping sheet."
        )

    def tidy(self) -> pd.DataFrame:
        """Tabulate all the shortlists.

        Returns
        -------
        DataFrame
            The column source, and then those of `Matcher.suggest`.
        """
        tables = {source: shortlist_table(each) for source, each in self.candidates.items()}
        return pd.concat(tables, names=["source"]).reset_index(level=0).reset_index(drop=True)

    def sheet(self) -> pd.DataFrame:
        """Draft the mapping sheet, for a person to confirm or override.

        Returns
        -------
        DataFrame
            The matches and the runners-up, with proposed units, recodes and missing codes.
            `suggested` marks each best match, unless it ties with another. `pb.harmonize` applies
            the rows that are `confirmed`.
        """
        rows = []
        for source, shortlist in self._shortlists():
            target = shortlist[0].target
            if target.name in self.derived[source]:
                rows.append(self.derived[source][target.name])
            elif not (shortlist[0].match or shortlist[0].tied):
                rows.append(sheet.sheet_row(source, target, None) | {"reason": "none here"})
            for one in shortlist:
                if one.match or one.tied or one.rank <= MAX_LISTED_RANK:
                    found = {"score": round(one.score, 2), "reason": one.reason}
                    found["suggested"] = (
                        "yes" if one.match and one.rank == 1 and not one.tied else ""
                    )
                    rows.append(sheet.sheet_row(source, target, one.variable) | found)
            matches = [one.variable for one in shortlist if one.match or one.tied]
            if matches and (mean := mean_row(source, target, matches)):
                rows.append(mean)
        return pd.DataFrame(rows, columns=list(sheet.COLUMNS))

    def tables(self) -> dict[str, pd.DataFrame]:
        rows: dict[str, list[tuple[Any, ...]]] = {}
        for source, shortlist in self._shortlists():
            first, *others = shortlist
            variable = first.variable.name if first.match else "(none here)"
            more = ", ".join(one.variable.name for one in others if one.match)
            found = (first.score, more, first.reason) if first.match else (float("nan"), "", "")
            if first.tied:
                n_tied = sum(one.tied for one in shortlist)
                variable, found = "(a tie)", (first.score, "", tie_in_words(n_tied))
            if row := self.derived[source].get(first.target.name):
                variable, found = "(derived)", (float("nan"), "", row["reason"])
            runners_up = ", ".join(
                f"{one.variable.name} ({one.score:.2f})"
                for one in shortlist
                if one.tied or (not one.match and one.rank <= MAX_LISTED_RANK)
            )
            rows.setdefault(source, []).append((first.target.name, variable, *found, runners_up))
        columns = ["target", "variable", "score", "also", "reason", "runners-up"]
        tables = {source: pd.DataFrame(rows[source], columns=columns).round(2) for source in rows}
        if len(tables) < 2:
            return tables
        variables = {name: table.set_index("target")["variable"] for name, table in tables.items()}
        overview = pd.DataFrame(variables).rename_axis(columns="cohort")
        return {"Each target's variable in each cohort": overview} | tables

    def details(self) -> dict[str, Any]:
        return {"suggestions": self.tidy()}

    def quantities(self) -> dict[str, Any]:
        table = self.tidy()
        return {key: table[key].to_numpy() for key in ("variable", "score", "match")}
