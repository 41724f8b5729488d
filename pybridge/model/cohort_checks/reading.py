"""What the terms of a model ask of each column."""

import math
from dataclasses import dataclass, field
from typing import Any

from pybridge.core.levels import level_key
from pybridge.model.design import Design
from pybridge.model.terms.binding import Binding, Table
from pybridge.model.terms.expression import Node


@dataclass
class Reading:
    """How a design reads the table, by the labels of its columns.

    `columns` has the numeric columns of each term. A `plain` column is itself a term or a factor
    of one. `cuts` are thresholds, and `known` the values that the design names.
    """

    columns: dict[str, list[Any]]
    plain: set[Any]
    cuts: dict[Any, list[float]] = field(default_factory=dict)
    known: dict[Any, set[str]] = field(default_factory=dict)
    binding: Binding | None = None

    @property
    def is_whole(self) -> bool:
        return not (self.binding and self.binding.lacking)

    @classmethod
    def of(cls, design: Design, table: Table) -> "Reading":
        stated = table.stated(dict(design.levels))
        known = {label: set(map(level_key, listed)) for label, listed in stated.items()}
        if design.is_plain(table):
            return cls({term: [term] for term in design.terms}, set(design.terms), {}, known)
        binding = design.bind(table)
        reading = cls({}, set(), {}, known, binding)
        for label, use in binding.uses.items():
            known[label] = set(map(level_key, use.known))
        for term, node in binding.nodes.items():
            if term not in binding.lacking:
                read = (f.variable for f in node.leaves() if table.is_numeric(f))
                reading.columns[term] = list(dict.fromkeys(read))
                factors = node.args if node.op == "*" else (node,)
                reading.plain |= {f.value for f in factors if f.op == "column"}
                reading._add_cuts(node)
        return reading

    def _add_cuts(self, node: Node) -> None:
        parts = {argument.op: argument.value for argument in node.args}
        if node.op in ("<", "<=", ">", ">=", "==") and parts.keys() == {"column", "number"}:
            label, cut = parts["column"], parts["number"]
            if node.op == "==" or cut == 0:
                self.known.setdefault(label, set()).add(level_key(cut))
            elif math.isfinite(cut):
                self.cuts.setdefault(label, []).append(cut)
        for argument in node.args:
            self._add_cuts(argument)
