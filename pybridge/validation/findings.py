"""The numbers of a validation, by model and group, and how they are laid out in tables."""

from dataclasses import dataclass, field, replace
from functools import cache
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from pybridge.core import disclosure
from pybridge.core.types import Floats
from pybridge.stats.estimates import Estimates
from pybridge.stats.random_effects import POOLED_COLUMNS, RandomEffects
from pybridge.validation.centres import centre_notes
from pybridge.validation.differences import DIFFERENCE_COLUMNS, paired_names, pairs, tested
from pybridge.validation.groups import EVERYONE, Group, shareable_groups
from pybridge.validation.notes import explain
from pybridge.validation.options import Settings
from pybridge.validation.performance import Performance
from pybridge.validation.small_cells import safe_thresholds, shareable_part


@dataclass(frozen=True, eq=False)
class Findings:
    """`performance` has each model in all the rows and then in each group, and `between_models`
    has an entry for those same parts. `between_groups` and `pooled` have one for each model. What
    does not apply is empty. Findings that are shared have `hidden` groups fewer."""

    settings: Settings
    groups: list[Group]
    performance: list[list[Performance]]
    between_models: list[Estimates]
    between_groups: list[Estimates]
    pooled: list[RandomEffects] = field(default_factory=list)
    pooled_differences: RandomEffects | None = None
    is_shared: bool = False
    hidden: int = 0

    @property
    def overall(self) -> list[Performance]:
        return [each[0] for each in self.performance]

    @property
    def names(self) -> list[str]:
        return [one.label for one in self.overall]

    @property
    def best(self) -> int:
        """The position of the model with the highest AUC."""
        return int(np.argmax([one.row("auc")[0] for one in self.overall]))

    def has(self, name: str) -> bool:
        return any(one.has(name) for one in self.overall)

    def shareable(self) -> "Findings":
        is_shown = shareable_groups(self.groups, self.overall[0].sampling.patients)
        groups, parts = list(compress(self.groups, is_shown)), [True, *is_shown]
        return replace(
            self,
            groups=groups,
            performance=[list(compress(each, parts)) for each in self.performance],
            between_models=list(compress(self.between_models, parts)),
            between_groups=[each[is_shown] for each in self.between_groups],
            pooled=[replace(fit, weights=fit.weights[:, is_shown]) for fit in self.pooled],
            is_shared=True,
            hidden=len(self.groups) - len(groups),
        )

    def notes(self) -> list[str]:
        notes = explain(self.performance, self.is_shared)
        notes += centre_notes(self.performance, self.groups, self.pooled) if self.pooled else []
        if self.hidden:
            notes.append(
                f"{disclosure.REASON}, directly or by subtraction, so the smallest groups "
                f"({self.hidden:,}) have no results of their own here."
            )
        with_risks = (one for each in self.performance for one in each if one.scale != "score")
        if self.is_shared and not all(
            safe_thresholds(one)[self.settings.tabled].all() for one in with_risks
        ):
            notes.append(f"{disclosure.REASON}, so net benefit is left out at some thresholds.")
        return notes

    def part(self, one: Performance, name: str) -> Floats:
        """An attribute of `Performance`, without its small cells if these findings are shared."""
        return shareable_part(one, name) if self.is_shared else getattr(one, name)

    def stacked(self, name: str) -> Floats:
        """An attribute of `Performance`, with a first axis that runs over models and groups."""
        return np.array([self.part(one, name) for each in self.performance for one in each])

    @property
    def levels(self) -> dict[str, list[Any]]:
        return self._model_level | self._group_level

    @property
    def _model_level(self) -> dict[str, list[Any]]:
        return {"model": self.names} if len(self.performance) > 1 else {}

    @property
    def _group_level(self) -> dict[str, list[Any]]:
        return {"group": [EVERYONE, *(group.label for group in self.groups)]} if self.groups else {}

    def table(self, name: str, columns: list[str], **inner: Any) -> pd.DataFrame:
        return _table(self.stacked(name), columns, self.levels | inner)

    def side_by_side(self) -> pd.DataFrame:
        n, events, expected = self.stacked("counts").T
        counts = {"n": n.astype(int), "events": events.astype(int)}
        if self.settings.horizon:  # Censoring hides events, so only risks can be compared.
            observed = [one.mean("observed") for each in self.performance for one in each]
            counts |= {"observed_risk": np.array(observed), "mean_risk": expected / n}
        else:
            is_weighted = self.overall[0].sampling.weights is not None
            counts["expected"] = expected * np.nan if is_weighted else expected
        shown = [*self.settings.measures.main, "ici"]
        wide = self.stacked("measures")[:, [self.settings.names.index(name) for name in shown], 0]
        table = _table(wide, shown, self.levels or {"model": self.names})
        return table.assign(**counts)[[*counts, *shown]]

    def pooled_table(self, differences: bool) -> pd.DataFrame:
        columns = POOLED_COLUMNS[:-1]
        if differences and self.pooled_differences:
            values = self.pooled_differences.table[columns].to_numpy()
            if self.is_shared:  # They say no more than the differences in all the rows may.
                values = np.where(self._unsafe(0).reshape(-1, 1), np.nan, values)
            return self._by_pair(values, columns, {})
        values = np.array([fit.table[columns] for fit in self.pooled])
        measures = list(self.settings.measures.scales)
        return _table(values, columns, self._model_level | {"measure": measures})

    def model_differences(self) -> pd.DataFrame:
        values = np.array([tested(each, self.settings.level) for each in self.between_models])
        for k in range(len(values)) if self.is_shared else ():
            values[k, self._unsafe(k)] = np.nan
        return self._by_pair(values.swapaxes(0, 1), DIFFERENCE_COLUMNS, self._group_level)

    def _unsafe(self, part: int) -> Any:
        """By pair and measure, whether either model's net benefit is a small cell."""
        always = [True] * len(self.settings.measures.paired)
        tabled = self.settings.tabled
        is_safe = np.array(
            [[*always, *safe_thresholds(each[part])[tabled]] for each in self.performance]
        )
        model, reference = pairs(len(is_safe))
        return ~(is_safe[model] & is_safe[reference])

    def _by_pair(self, values: Floats, columns: list[str], levels: dict[str, Any]) -> pd.DataFrame:
        model, reference = pairs(len(self.performance))
        table = _table(
            values,
            columns,
            {"model": range(len(model))} | levels | {"measure": paired_names(self.settings)},
        )
        index: Any = table.index
        pair, *inner = index.codes
        return table.set_axis(
            pd.MultiIndex(
                [self.names, self.names, *index.levels[1:]],
                [model[pair], reference[pair], *inner],
                names=["model", "reference", *index.names[1:]],
            )
        )

    def group_differences(self) -> pd.DataFrame:
        labels = [group.label for group in self.groups]
        rows = [k for k, group in enumerate(self.groups) if group.reference in labels]
        values = np.array([tested(each[rows], self.settings.level) for each in self.between_groups])
        levels = {"group": [labels[k] for k in rows], "measure": list(self.settings.measures.main)}
        table = _table(values, DIFFERENCE_COLUMNS, self._model_level | levels)
        index: Any = table.index
        codes, references = pd.factorize(
            pd.Series([self.groups[k].reference for k in rows], dtype=object)
        )
        return table.set_axis(
            pd.MultiIndex(
                [*index.levels[:-1], list(references), index.levels[-1]],
                [*index.codes[:-1], codes[index.codes[-2]], index.codes[-1]],
                names=[*index.names[:-1], "reference", "measure"],
            )
        )


def _table(values: Floats, columns: list[str], levels: dict[str, Any]) -> pd.DataFrame:
    """A row for each combination of the `levels`."""
    if len(levels) == 1:
        ((level, labels),) = levels.items()
        index = _names(*labels).copy(deep=True) if level == "measure" else pd.Index(labels)
        index.name = level
    else:  # Codes in the order of the rows, so that pandas finds the index sorted.
        codes = np.indices([len(labels) for labels in levels.values()])
        index = pd.MultiIndex(
            list(levels.values()), [each.ravel() for each in codes], names=list(levels)
        )
    return pd.DataFrame(values.reshape(-1, len(columns)), index, _names(*columns).copy(deep=True))


@cache
def _names(*names: str) -> pd.Index:
    """An index of text takes longer to make than a small table does."""
    return pd.Index(names)
