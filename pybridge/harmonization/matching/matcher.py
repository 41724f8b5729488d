"""Matchers: what they suggest for a cohort, how well they do, and their saved form."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import compress
from typing import Any, NamedTuple, Self, cast

import numpy as np
import pandas as pd

from pybridge.core.errors import counted
from pybridge.core.files import PathLike
from pybridge.core.formatting import to_builtins
from pybridge.core.method import public_method
from pybridge.core.options import whole_number
from pybridge.core.progress import track
from pybridge.core.result import Provenance, Result
from pybridge.core.stored import Document, Format
from pybridge.core.types import Backend, Data, Floats, Mask
from pybridge.harmonization.knowledge.targets import Target, Targets, as_targets, built_in_names
from pybridge.harmonization.matching import kernel
from pybridge.harmonization.matching.cohorts import CohortLabels, Cohorts, profiles_of
from pybridge.harmonization.matching.confirmed import with_confirmed
from pybridge.harmonization.matching.derivations import derived_rows
from pybridge.harmonization.matching.profiles import Labels, Profile, profile
from pybridge.harmonization.matching.ranking import rank
from pybridge.harmonization.matching.result import (
    Candidate,
    Suggestions,
    shortlist_table,
    tie_in_words,
)
from pybridge.harmonization.matching.rules import RULES, RULES_AGAINST, apply_rules, readings
from pybridge.harmonization.matching.truth import ALL, COLUMNS, Labelled, accuracy, labelled
from pybridge.harmonization.matching.variables import Variable


def _upgrade_rule_names(document: Document) -> Document:
    """Version 1 had another name for one of the rules that bagged trees use."""
    new = {f"{sign}outshone": f"{sign}has_better_candidate" for sign in ("", "~")}
    trees = document["trees"] if document["preset"] == "bagged" else []
    renamed = [[[new.get(rule, rule) for rule in clause] for clause in tree] for tree in trees]
    return document | {"trees": renamed}


FORMAT = Format("pybridge-matcher", "a saved matcher", upgrades=(_upgrade_rule_names,))
SHORTLIST = 5


class Scores(NamedTuple):
    """Targets × variables. `ranking` orders as `values` does, and breaks its ties."""

    values: Floats
    ranking: Floats
    reason: Callable[[int, int], str]
    provenance: Provenance
    decided: Floats  # The values, with 0 where a tie leaves the target without a match.
    tied: Mask  # The best candidates of a target, where none is better than another.


class Matcher(Result):
    """Finds the target variables among a cohort's variables.

    Make one with `pb.default_matcher`, `pb.train_matcher` or `pb.read_matcher`.

    Attributes
    ----------
    targets : tuple of Target
        The wanted variables, each with its name, description, unit and training examples.
    accuracy : DataFrame or None
        What training measured, by sample and target. None if the matcher was not trained.

    Examples
    --------
    >>> import pybridge as pb
    >>> data = {"sysbp": range(110, 150), "bpmeds": [0, 1] * 20}
    >>> pb.default_matcher(["sbp"]).suggest(data)[["variable", "match"]].values.tolist()
    [['sysbp', True], ['bpmeds', False]]
    """

    targets: tuple[Target, ...]
    accuracy: pd.DataFrame | None = None

    @abstractmethod
    def _scores(self, variables: Sequence[Variable], backend: Backend | None) -> Scores: ...

    @abstractmethod
    def _stored(self) -> dict[str, Any]:
        """What a saved matcher of this kind holds besides its targets."""

    def with_targets(self, targets: Targets | None) -> Self:
        """Look for other targets. Those that the matcher was trained on keep their examples.

        Parameters
        ----------
        targets : list of str or table
            The wanted variables: their names, or a table with the columns target, description and
            unit. None stands for all the built-in variables.

        Returns
        -------
        Matcher
            A copy for these targets only, without a measured accuracy.
        """
        own = {target.name: target for target in self.targets}
        chosen = []
        for new in as_targets(targets):
            old = own.get(new.name, new)
            # A unit that was only filled in does not replace the one that the matcher was given.
            is_given = new.description or new.unit != Target(new.name).concept.unit
            unit = new.unit if is_given and new.unit else old.unit
            chosen.append(replace(old, description=new.description or old.description, unit=unit))
        return replace(self, targets=tuple(chosen), accuracy=None)

    def with_confirmed(self, mapping: Data) -> Self:
        """Learn from a mapping sheet, so that what was confirmed in one cohort helps in the next.

        Parameters
        ----------
        mapping : table
            A mapping sheet. The names, labels and medians of its confirmed rows become examples of
            their targets. Rows about other targets are passed over.

        Returns
        -------
        Matcher
            A copy with these examples, without a measured accuracy.
        """
        return replace(self, targets=with_confirmed(self.targets, mapping), accuracy=None)

    def suggest(
        self,
        data: Data | Profile,
        labels: Labels | None = None,
        *,
        top: int = SHORTLIST,
        backend: Backend | None = None,
    ) -> pd.DataFrame:
        """Rank one cohort's variables for each target.

        Parameters
        ----------
        data : table or Profile
            The cohort.
        labels : mapping or table, optional
            Each variable's label, or a codebook with the columns variable and label.
        top : int, default 5
            How many candidates to list for each target. Any further matches are listed too.
        backend : {"python", "r"}, optional
            Where the scores are computed. By default, the matcher's backend or else the global one.

        Returns
        -------
        DataFrame
            The columns target, variable, rank, score, match and reason. If none of a target's
            rows is a match, the cohort does not have that target, or the reason says that its
            best candidates tie.
        """
        return shortlist_table(self._candidates(profile(data, labels).variables, top, backend)[0])

    @public_method
    def match(
        self,
        cohorts: Cohorts,
        labels: CohortLabels | None = None,
        *,
        always: Collection[str] | None = None,
        backend: Backend | None = None,
    ) -> Suggestions:
        """Rank the variables of several cohorts for each target.

        Parameters
        ----------
        cohorts : mapping of str to table or Profile
            The cohorts by name, or a single cohort.
        labels : mapping, optional
            For each cohort's name, its variables' labels: a mapping, or a codebook with the columns
            variable and label.
        always : collection of str, optional
            The targets to list even if no cohort has them. By default all of them, unless the
            matcher looks for every built-in variable.
        backend : {"python", "r"}, optional
            Where the scores are computed. By default, the matcher's backend or else the global one.

        Returns
        -------
        Suggestions
            Its `sheet()` is the mapping sheet for `pb.harmonize`.
        """
        if always is None:
            names = [target.name for target in self.targets]
            always = () if names == built_in_names() else names
        found, derived = {}, {}
        profiles = profiles_of(cohorts, labels)
        for name, cohort in track(profiles.items(), len(profiles), "Matching"):
            found[name], provenance = self._candidates(cohort.variables, SHORTLIST, backend)
            present = {one.target.name for one in found[name] if one.match or one.tied}
            absent = [target for target in self.targets if target.name not in present]
            find = partial(self._parts, cohort.variables, cast(Backend, provenance.backend))
            derived[name] = derived_rows(name, absent, cohort.variables, find)
        return Suggestions(
            provenance=provenance, candidates=found, always=frozenset(always), derived=derived
        )

    def _parts(
        self, variables: Sequence[Variable], backend: Backend | None, parts: tuple[Target, ...]
    ) -> dict[str, list[Variable]]:
        """The matches of the parts of derived variables, by general knowledge."""
        general = BaggedMatcher(provenance=self.provenance, targets=parts)
        found, _ = general._candidates(variables, 1, backend)
        matches = [one for one in found if one.match and not one.tied]
        return {t.name: [one.variable for one in matches if one.target is t] for t in parts}

    def _candidates(
        self, variables: Sequence[Variable], top: int, backend: Backend | None
    ) -> tuple[list[Candidate], Provenance]:
        whole_number("top", top)
        variables = sorted(variables, key=lambda variable: variable.name)
        scores = self._scores(variables, backend)
        found = []
        for row, target in enumerate(self.targets):
            n_matches = int(np.count_nonzero(scores.decided[row] >= kernel.THRESHOLD))
            n_tied = int(scores.tied[row].sum())
            order = np.argsort(-scores.ranking[row], kind="stable")[: max(top, n_matches, n_tied)]
            for place, column in enumerate(order.tolist(), 1):
                reason = scores.reason(row, column)
                is_tied, is_match = place <= n_tied, place <= n_matches
                if is_tied:
                    reason = f"{tie_in_words(n_tied)}; {reason}"
                elif place == 1 and not n_matches:
                    reason = f"none here; {reason}"
                score = float(scores.values[row, column])
                found.append(
                    Candidate(target, variables[column], place, score, is_match, reason, is_tied)
                )
        return found, scores.provenance

    def evaluate(
        self,
        cohorts: Cohorts,
        truth: Data,
        labels: CohortLabels | None = None,
        *,
        backend: Backend | None = None,
    ) -> pd.DataFrame:
        """Measure the matcher's accuracy in cohorts whose true matches are known.

        Parameters
        ----------
        cohorts : mapping of str to table or Profile
            The cohorts by name, or a single cohort.
        truth : table
            A row (dataset, variable, target) for every match. All other pairs count as non-matches.
        labels : mapping, optional
            For each cohort's name, its variables' labels: a mapping, or a codebook with the columns
            variable and label.
        backend : {"python", "r"}, optional
            Where the scores are computed. By default, the matcher's backend or else the global one.

        Returns
        -------
        DataFrame
            Sensitivity, specificity, PPV, NPV, top-1 accuracy and their counts, for each target
            and for all together.
        """
        return measure(self, "validation", labelled(cohorts, truth, self.targets, labels), backend)

    def save(self, path: PathLike) -> None:
        """Write the matcher as JSON, for `pb.read_matcher`. It holds no patient's values.

        Parameters
        ----------
        path : str or path
            The file to write.
        """
        content = {"targets": [asdict(target) for target in self.targets], **self._stored()}
        content |= {"accuracy": self.accuracy, "seed": self.seed, "notes": self.notes}
        content |= {"provenance": asdict(self.provenance)}
        FORMAT.write(path, to_builtins(content))

    title = "Variable matcher"

    def headline(self) -> str:
        scope = f"It looks for {counted(len(self.targets), 'target')}"
        if self.accuracy is None:
            return f"{scope}; its accuracy has not been measured."
        row = self._overall().iloc[-1]
        return (
            f"{scope}. In {row['sample']}, sensitivity is {row['sensitivity']:.2f}, "
            f"PPV {row['ppv']:.2f} and top-1 {row['top1']:.2f}."
        )

    def _overall(self) -> pd.DataFrame:
        table = self.tidy()
        return table[table["target"] == ALL]

    def tidy(self) -> pd.DataFrame:
        """Tabulate the accuracy that training measured.

        Returns
        -------
        DataFrame
            One row per sample and target, or no rows if the matcher was not trained.
        """
        return pd.DataFrame(columns=COLUMNS) if self.accuracy is None else self.accuracy.copy()

    def tables(self) -> dict[str, pd.DataFrame]:
        if self.accuracy is None:
            rows = [(t.name, t.description or t.concept.description, t.unit) for t in self.targets]
            return {"Targets": pd.DataFrame(rows, columns=["target", "description", "unit"])}
        samples = self.accuracy.groupby("sample", sort=False)
        return {f"Accuracy in {name}": rows.drop(columns="sample") for name, rows in samples}

    def quantities(self) -> dict[str, Any]:
        overall = self._overall()
        return {key: overall[key].to_numpy(dtype=float) for key in ("sensitivity", "specificity")}


def measure(
    matcher: Matcher, sample: str, cohorts: Sequence[Labelled], backend: Backend | None
) -> pd.DataFrame:
    """The matcher's accuracy in these cohorts, which the table calls `sample`."""
    found = (matcher._scores(cohort.variables, backend) for cohort in cohorts)
    scored = [(c.is_match, s.decided, s.ranking) for c, s in zip(cohorts, found, strict=True)]
    return accuracy(sample, matcher.targets, scored)


class BaggedMatcher(Matcher):
    """General knowledge and, once trained, bagged logic trees over the generated rules."""

    trees: tuple[kernel.Tree, ...] = ()
    default_backend: Backend | None = None

    key = "train_matcher.bagged"

    def _stored(self) -> dict[str, Any]:
        return {"preset": "bagged", "trees": self.trees}

    def _scores(self, variables: Sequence[Variable], backend: Backend | None) -> Scores:
        rules = apply_rules(variables, self.targets)
        x, pattern = kernel.patterns(rules)
        output = kernel.score(backend or self.default_backend, x, kernel.TREE_RULES, self.trees)
        ranked = rank(variables, self.targets, rules, output["score"][pattern])
        uses = Counter(clause for tree in self.trees for clause in tree)
        clauses = [clause for clause, _ in uses.most_common() if clause]
        fired = kernel.holds(x, kernel.signs(clauses, kernel.TREE_RULES))

        def reason(row: int, column: int) -> str:
            own = pattern[row, column]
            words = _in_words(x[own], variables[column], ranked.remarks.get((row, column), {}))
            if clauses and fired[own].any():
                words += f" (rule: {' & '.join(clauses[int(fired[own].argmax())])})"
            return words

        return Scores(
            ranked.scores, ranked.scores, reason, output.provenance, ranked.decided, ranked.tied
        )


def _in_words(holds: Mask, variable: Variable, remarks: dict[str, str]) -> str:
    """`remarks` replace the words of the rules that they name."""
    worded = dict(compress(RULES.items(), holds.tolist())) | remarks
    fired = {rule: worded[rule] for rule in filter(worded.get, RULES)}
    if fired.keys() & {"name_says", "name_same", "name_seen"}:
        fired.pop("name_like", None)
    if "name_says" in fired:
        fired = {rule: w for rule, w in fired.items() if rule not in ("name_same", "name_seen")}
    if "marked" in fired:
        markers = {m for text in readings(variable) for p in text.phrases for m in p.markers}
        fired["marked"] += f" ({', '.join(sorted(markers))})"
    pros = ", ".join(words for rule, words in fired.items() if rule not in RULES_AGAINST)
    cons = ", ".join(words for rule, words in fired.items() if rule in RULES_AGAINST)
    return "; but ".join(filter(None, (pros, cons))) or "nothing speaks for it"
