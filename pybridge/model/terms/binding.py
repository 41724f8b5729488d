"""Deciding which columns and levels of a table each term means, and computing it."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache, reduce
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pybridge.core.errors import InputError, listing, warn
from pybridge.core.levels import is_number, level_key
from pybridge.core.numbers import numbers
from pybridge.core.tables import find_column, missing_columns, value_labels
from pybridge.core.types import Floats
from pybridge.model.cohort_checks.ways_out import declarations
from pybridge.model.terms.expression import Node, apply, evaluate
from pybridge.model.terms.levels import Category, ModelLevels
from pybridge.model.terms.parser import factors, parse
from pybridge.model.terms.printed_levels import settle_levels

_FEW_COLUMNS, _FEW_ROWS = 3, 2000
_PLAIN_TYPES = frozenset(map(np.dtype, "?bBhHiIlLqQd"))
Levels = Mapping[str, Sequence[str]]
# The text after a column's name that may be a level in no row: not as in smoke_years or smoke * x.
_UNSEEN_LEVEL = re.compile(r"(?:[^\W_]|[(\[<>≤≥])[^*×:]*")
_WITH_UNIT = re.compile(r"([^()]+) \(([^()]+)\)")
_CODE = re.compile(r"[0-9]+(\.[0-9]+)?|true|false|yes|no", re.IGNORECASE)


class Table:
    """A table that keeps what has been read of it, as each request to pandas takes longer than
    the arithmetic on a small cohort: columns, their numbers and categories, and terms."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame
        self.terms: dict[Any, dict[str, Floats]] = {}
        # A binding holds its table, and a circle would keep the columns in memory.
        self.bindings: WeakValueDictionary[Any, Binding] = WeakValueDictionary()
        self._columns: dict[Any, pd.Series] = {}
        self._categories: dict[Any, Category] = {}
        self._numbers: dict[Any, Floats] = {}
        self._stored: dict[Any, NDArray[Any]] = {}

    def to_pandas(self) -> pd.DataFrame:
        return self.frame

    def stated(self, levels: Levels) -> dict[Any, Sequence[str]]:
        """A model's levels by column, and those that the user has stated for other columns."""
        found = ((self.find(name), listed) for name, listed in levels.items())
        own = {label: listed for label, listed in found if label is not None}
        return {**declarations(self.frame).levels, **own}

    def column(self, label: Any) -> pd.Series:
        if label not in self._columns:
            self._columns[label] = self.frame[label]
        return self._columns[label]

    def prefetch(self, labels: Collection[Any]) -> Mapping[Any, Floats]:
        """Read short columns of plain numbers together, which is quicker than one by one. Gives
        the numbers of all the columns that have been read."""
        frame = self.frame
        if self._numbers or len(labels) <= _FEW_COLUMNS or len(frame) > _FEW_ROWS:
            return self._numbers
        found, dtypes = frame.columns.tolist(), frame.dtypes.tolist()
        at = [j for j, dtype in enumerate(dtypes) if dtype in _PLAIN_TYPES]
        if len(at) <= 4 * len(labels) and frame.columns.is_unique:
            plain = frame if len(at) == len(found) else frame.take(at, axis=1)
            block = np.ascontiguousarray(plain.to_numpy(np.float64).T)
            if not np.count_nonzero(np.isinf(block)):
                self._numbers = dict(zip(map(found.__getitem__, at), block, strict=True))
        return self._numbers

    def numbers(self, label: Any) -> Floats:
        if label not in self._numbers:
            self._numbers[label] = numbers(self.column(label), str(label))
        return self._numbers[label]

    def stored(self, label: Any) -> NDArray[Any]:
        """`numbers`, except that a column of integers is not copied to make floats of them."""
        if label in self._numbers:
            return self._numbers[label]
        if label not in self._stored:
            dtype = getattr(column := self.column(label), "dtype", None)
            if not (dtype in _PLAIN_TYPES and dtype.kind in "iu"):
                return self.numbers(label)
            self._stored[label] = np.asarray(column.values)
        return self._stored[label]

    def is_numeric(self, leaf: Node) -> bool:
        """Whether the column that a leaf reads holds numbers."""
        return leaf.op == "column" or self.category(leaf.variable).is_numeric

    @cached_property
    def labels(self) -> frozenset[Any]:
        """The labels of the columns, or none if one repeats."""
        labels = frozenset(self.frame.columns.tolist())
        return labels if len(labels) == self.frame.shape[1] else frozenset()

    @cached_property
    def _keys(self) -> set[str]:
        return {str(label).strip().casefold() for label in self.frame.columns.tolist()}

    def find(self, name: str) -> Any | None:
        if name in self.labels:
            return name
        return find_column(self.frame, name) if name.strip().casefold() in self._keys else None

    def splits(self, text: str) -> Iterator[tuple[Any, str]]:
        """Each column whose name starts `text`, with the rest of the text."""
        for end in range(1, len(text)):
            if text[:end].strip().casefold() in self._keys and not text[end - 1].isspace():
                yield self.find(text[:end]), text[end:]

    def category(self, label: Any) -> Category:
        if label not in self._categories:
            self._categories[label] = Category(self.column(label), value_labels(self.frame, label))
        return self._categories[label]


class Binding:
    """Terms matched to a table. In `nodes`, every leaf holds the label of a column, except that a
    "name" is one that the table lacks.

    The order of precedence is: a column of that name; a column and one of its levels, run together
    as R does; an interaction; an expression; a column and a level that no row has.
    """

    def __init__(
        self, table: Table, terms: Sequence[str], levels: Levels, zeros: Collection[str] = ()
    ) -> None:
        self.table = table
        self.stated = table.stated(levels)
        self._levels = levels
        self._inferred: set[Any] = set()
        self._unseen_levels: dict[str, tuple[Any, str]] = {}
        self._not_categories: set[Any] = set()
        self._bind(terms)
        self._not_categories = {label for label in self._inferred if not self._is_category(label)}
        if self._not_categories:
            self._bind(terms)
        # A level printed with the coefficient 0 is the reference, so there is no other.
        self._zeros = {self.nodes[t].variable: t for t in zeros if self.nodes[t].op == "level"}
        for use in map(self.uses.__getitem__, self._zeros):
            if use.stated is None and len(use.named) > 1:
                use.stated = tuple(use.known)

    def _bind(self, terms: Sequence[str]) -> None:
        nodes = {term: self._term(term) for term in terms}
        self.nodes = settle_levels(nodes, self.stated, self.table.category)
        self.uses: dict[Any, ModelLevels] = {}
        self.numeric: set[Any] = set()
        self.lacking: dict[str, list[str]] = {}
        for term, node in self.nodes.items():
            for leaf in node.leaves():
                if leaf.op == "name":
                    self.lacking.setdefault(term, []).append(leaf.value)
                elif leaf.op == "column":
                    self.numeric.add(leaf.value)
                else:
                    label, level = leaf.value
                    use = self.uses.setdefault(label, ModelLevels(self.stated.get(label)))
                    (use.named if leaf.op == "level" else use.compared)[use.as_stated(level)] = None

    def _is_category(self, label: Any) -> bool:
        """Whether the column's values support reading terms such as `stage2` as its levels."""
        if label in self.stated or label not in self.uses:
            return True
        category, use = self.table.category(label), self.uses[label]
        present = [category.has(level) for level in use.named]
        n_others = len(set(map(level_key, category.match(use.known)[1])))
        if category.is_numeric and all(map(is_number, use.named)):
            # x10 is not level 0 of x1, and age2 beside age is not level 2 of age.
            is_unambiguous = not category.name[-1].isdigit() and label not in self.numeric
            return is_unambiguous and all(present) and n_others <= 1
        return any(present) or (n_others <= 1 and not category.is_yes_no)

    def _term(self, text: str) -> Node:
        if (label := self.table.find(text)) is not None:
            return Node("column", value=label)
        if node := self._level(text, is_seen=True):
            return node
        if len(parts := factors(text)) > 1 and all(parts):
            return apply("*", *map(self._term, parts))
        parsed = parse(parts[0]) if len(parts) == 1 else ""
        node = Node("name", value=text) if isinstance(parsed, str) else self._resolve(parsed, True)
        if any(leaf.op == "name" for leaf in node.leaves()):
            return self._level(text, is_seen=False) or node
        return node

    def _resolve(self, node: Node, is_factor: bool) -> Node:
        """Only a whole factor can be a level: `band50-59` is not `band50` minus 59."""
        if node.args:
            is_factor = is_factor and node.op in ("*", "/")
            return node._replace(args=tuple(self._resolve(a, is_factor) for a in node.args))
        if node.op == "number":
            return node
        if (label := self.table.find(node.variable)) is not None:
            if node.op in ("level", "equals"):
                return node._replace(value=(label, node.value[1]))
            return Node("column", value=label)
        if node.op == "name" and is_factor:
            return self._level(node.value, True) or self._level(node.value, False) or node
        return Node("name", value=node.variable)

    def _level(self, text: str, is_seen: bool) -> Node | None:
        """`text` as a column and a level run together. With `is_seen`, the level must occur in
        the data or among the stated levels."""
        readings = []
        for label, rest in self.table.splits(text):
            is_numeric = self.table.column(label).dtype.kind in "fiub"
            is_code = _CODE.fullmatch(rest) or rest in self.stated.get(label, ())
            has_labels = bool(value_labels(self.table.frame, label))
            is_code = is_code or (has_labels and is_seen)
            if label in self._not_categories or (is_numeric and not is_code):
                continue
            category = self.table.category(label)
            stated = set(map(level_key, self.stated.get(label, ())))
            # sex_male and sex.male come from dummy coding, and sex (male) from printed tables.
            bare = rest.strip("_.:= ") if rest[0] in "_.:= " else rest
            spellings = (rest, bare, bare.removeprefix("(").removesuffix(")"))
            seen = [s for s in spellings if s and (level_key(s) in stated or category.has(s))]
            if seen and is_seen:
                readings.append((label, seen[0].strip()))
            elif not is_seen and len(stated) < 2 and _UNSEEN_LEVEL.fullmatch(rest):
                readings.append((label, rest.strip()))
        if len(readings) > 1:
            raise InputError(
                f"The term {text!r} could mean any of "
                f"{listing(f'{label}[{level}]' for label, level in readings)}. Write it as the one "
                "that is meant."
            )
        if not readings:
            return None
        self._inferred.add(readings[0][0])
        if not is_seen:
            self._unseen_levels[text] = readings[0]
        return Node("level", value=readings[0])

    def references(self) -> set[str]:
        """The terms that only print a reference level, beside a term for every other level."""
        named = ((term, self.uses[label]) for label, term in self._zeros.items())
        return {term for term, use in named if use.stated and use.named.keys() >= set(use.stated)}

    def require_columns(self) -> None:
        if not self.lacking:
            return
        names, hints = [], []
        for term, absent in self.lacking.items():
            # If no part of a term such as bp-sys is a column, it most likely names one column.
            is_whole = len(absent) == len(list(self.nodes[term].leaves())) and "(" not in term
            names += [term] if is_whole and len(absent) > 1 else absent
        variables = {name + level: name for name, known in self._levels.items() for level in known}
        variables = {term: name for term, name in variables.items() if not self.table.find(name)}
        names = list(dict.fromkeys(variables.get(name, name) for name in names))
        for name in names[:8]:
            if (unit := _WITH_UNIT.fullmatch(name)) and self.table.find(unit[1]) is not None:
                hints.append(f"If the data are in {unit[2]}, write the term as {unit[1]!r}.")
            elif "(" in name and isinstance(reason := parse(name), str):
                hints.append(f"Nor can {name[:80]!r} be computed: {reason}.")
            hints += [
                f"If {name!r} is a level of {label!r}, which has "
                f"{listing(self.table.category(label).values, 5)}, write {label}[{rest}]."
                for label, rest in self.table.splits(name)
                if label in self._not_categories
                and name not in self._levels
                and len(self.table.category(label).values) <= 20
            ]
        error = missing_columns(self.table.frame, [name[:200] for name in names])
        raise InputError(" ".join([str(error), *hints]))

    def variables(self) -> list[Any]:
        self.require_columns()
        return list(dict.fromkeys(f.variable for n in self.nodes.values() for f in n.leaves()))

    def matches(self) -> dict[Any, tuple[dict[str, list[str]], list[str]]]:
        """For each category, the values that stand for each level, and the other values."""
        for text, (label, level) in self._unseen_levels.items():
            if label in self.stated:  # Otherwise the check of the category warns.
                warn(
                    f"The term {text!r} is taken as the level {level!r} of {label!r}, which no row "
                    f"has. To confirm that, list it among the levels or write {label}[{level}].",
                )
        return {label: self.table.category(label).check(use) for label, use in self.uses.items()}

    def columns(self) -> Iterator[Floats]:
        """The values of each term in turn, NaN where any column that it reads is missing."""
        self.require_columns()
        matches = self.matches()

        @lru_cache(maxsize=8)  # An interaction reads again what the terms before it have read.
        def read(leaf: Node) -> Floats:
            if leaf.op == "column":
                return self.table.numbers(leaf.value)
            label, level = leaf.value
            values = matches[label][0][self.uses[label].as_stated(level)]
            return self.table.category(label).indicator(values)

        for term, node in self.nodes.items():
            inputs = {leaf: read(leaf) for leaf in dict.fromkeys(node.leaves())}
            yield _compute(term, node, inputs) if node.args else inputs[node]


def _compute(term: str, node: Node, inputs: dict[Node, Floats]) -> Floats:
    with np.errstate(all="ignore"):
        values = evaluate(node, inputs.__getitem__)
    missing = reduce(np.logical_or, map(np.isnan, inputs.values()))
    if (undefined := ~(np.isfinite(values) | missing)).any():
        row = int(undefined.argmax())
        given = [f"{f.value} is {x[row]:g}" for f, x in inputs.items() if f.op == "column"]
        raise InputError(
            f"The term {term[:200]!r} is undefined in {np.count_nonzero(undefined):,} rows, first "
            f"in row {row + 1}" + (f", where {' and '.join(given)}" if given else "") + ". Correct "
            "those values or set them to missing."
        )
    values[missing] = np.nan
    return values
