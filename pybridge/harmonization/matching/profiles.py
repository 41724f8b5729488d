"""Profiles: what the matcher needs to know about each variable, without any patient's row."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from pybridge.core.encoding import printable
from pybridge.core.errors import InputError, listing
from pybridge.core.files import PathLike
from pybridge.core.formatting import show, to_builtins
from pybridge.core.progress import track
from pybridge.core.stored import Format
from pybridge.core.tables import as_frame, find_column
from pybridge.core.types import Data
from pybridge.harmonization.matching.variables import Variable, describe

FORMAT = Format("pybridge-profile", "a saved profile")
MAX_VARIABLES = 20_000

Labels = Mapping[str, str] | pd.Series | Data


@dataclass(frozen=True, repr=False)
class Profile:
    """A description of a cohort's variables, which stands in for its data in matching.

    Make one with `pb.profile` or `pb.read_profile`.

    Parameters
    ----------
    variables : tuple of Variable
        The name, label, type and summary statistics of each column.

    Examples
    --------
    >>> import pybridge as pb
    >>> pb.profile({"age": range(40, 61)}).tidy()[["variable", "median"]].values.tolist()
    [['age', 50.0]]
    """

    variables: tuple[Variable, ...]

    def tidy(self) -> pd.DataFrame:
        """Tabulate all that a saved profile holds.

        Returns
        -------
        DataFrame
            One row per variable.
        """
        rows = [
            vars(variable)
            | {"levels": "; ".join(" = ".join(filter(None, pair)) for pair in variable.levels)}
            | {"missing_codes": "; ".join(variable.missing_codes)}
            | {"groups": "; ".join(f"{x:g}" for x in variable.groups or ())}
            for variable in self.variables
        ]
        return pd.DataFrame(rows).rename(columns={"name": "variable"})

    def summary(self) -> str:
        """Format the whole profile for reading.

        Returns
        -------
        str
            The table of `tidy`, with no row left out.
        """
        return show(self.tidy(), most=None)

    def __repr__(self) -> str:
        return printable(show(self.tidy()))

    def _repr_html_(self) -> str:
        return show(self.tidy(), as_html=True)

    def save(self, path: PathLike) -> None:
        """Write the profile as JSON, to send in place of the data.

        Parameters
        ----------
        path : str or path
            The file to write.
        """
        FORMAT.write(path, to_builtins({"variables": [*map(vars, self.variables)]}))


def read_profile(path: PathLike) -> Profile:
    """Read a profile that `Profile.save` wrote, in this or any earlier release.

    Parameters
    ----------
    path : str or path
        The JSON file.

    Returns
    -------
    Profile
        It gives the same suggestions as the data that it describes.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import pybridge as pb
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "site.json")
    ...     pb.profile({"age": range(40, 61)}).save(path)
    ...     pb.read_profile(path).variables[0].median
    50.0
    """
    document = FORMAT.read(path)
    try:
        variables = tuple(_restore(entry) for entry in document["variables"])
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise FORMAT.damaged(path, error) from error
    _check_names([variable.name for variable in variables])
    return Profile(variables)


def _restore(entry: dict[str, Any]) -> Variable:
    plain: dict[str, Any] = {
        field.name: field.type(np.nan if entry[field.name] is None else entry[field.name])
        for field in fields(Variable)
        if isinstance(field.type, type) and field.type in (str, int, float, bool)
    }
    if plain["type"] not in ("number", "text", "date", "empty") or entry["name"] is None:
        raise ValueError(f"the variable {entry['name']!r} has the type {plain['type']!r}")
    levels = tuple((str(code), str(label)) for code, label in entry["levels"])
    if groups := entry.get("groups"):
        low, high, separation = map(float, groups)
        plain["groups"] = low, high, separation
    return Variable(**plain, levels=levels, missing_codes=tuple(map(str, entry["missing_codes"])))


def profile(data: Data | Profile, labels: Labels | None = None) -> Profile:
    """Describe a cohort's variables without any patient's row.

    Identifiers, free text, possible names, rare categories, extremes and the summaries of very
    short columns are left out.

    Parameters
    ----------
    data : table or Profile
        The cohort. A profile is returned with the new labels.
    labels : mapping or table, optional
        Each variable's label, or a codebook with the columns variable and label. They override
        the labels that `pb.read_data` found in the file.

    Returns
    -------
    Profile
        Each variable's name, label, type, scale level, number of values, share of the commonest
        value, median, IQR, categories and missing codes.

    Notes
    -----
    Names and labels are copied as they are. Beyond the rule for small cells, these are left out:

    - The minimum, the maximum and dates.
    - All values, if the variable is called an identifier, a person (`client`, `surgeon`), a name,
      an address, a note or a birth date.
    - The median, IQR and commonest share of under 10 values. Otherwise they are rounded to three
      digits, and the share to two.
    - The categories, if there are over 12, or under 5 values in all.
    - A category with over 30 characters, four digits in a row or an @.
    - A category with a word that is not known here, as it could be a name, unless the variable is
      called something clinical or a kind of category (`diagnosis`, `arm`, `site`). A label such as
      "Treatment group" shows it.

    Text counts as numbers if over 80% of its values are, apart from missing codes (`?`, `.`,
    `n/a`). Customary numbers such as −9 and 999 are missing codes if they lie outside all other
    values.

    Examples
    --------
    >>> import pybridge as pb
    >>> (sbp,) = pb.profile({"sbp": ["120", "?", "140", "130"] * 5}).variables
    >>> sbp.type, sbp.median, sbp.missing_codes
    ('number', 130.0, ('?',))
    """
    if isinstance(data, Profile):
        given = _labels(labels, [variable.name for variable in data.variables])
        return Profile(tuple(replace(v, label=given.get(v.name, v.label)) for v in data.variables))
    frame = as_frame(data)
    names = [str(name) for name in frame.columns]
    _check_names(names)
    given = _labels(frame.attrs.get("labels"), names, strict=False) | _labels(labels, names)
    value_labels = frame.attrs.get("value_labels") or {}
    # pandas copies `attrs` deeply into every column that is taken out.
    bare = pd.DataFrame(frame, copy=False)
    variables = (
        describe(name, given.get(name, ""), column, value_labels.get(key) or {})
        for name, (key, column) in track(
            zip(names, bare.items(), strict=True), len(names), "Describing"
        )
    )
    return Profile(tuple(variables))


def _check_names(names: list[str]) -> None:
    if not 0 < len(names) <= MAX_VARIABLES:
        raise InputError(
            f"A cohort must have 1 to {MAX_VARIABLES:,} variables, not {len(names):,}."
        )
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"Several columns are called {listing(twice)}. Give each its own name.")


def _labels(labels: Any, names: list[str], strict: bool = True) -> dict[str, str]:
    if labels is None:
        return {}
    if not isinstance(labels, Mapping | pd.Series):
        codebook = as_frame(labels, "labels")
        variable, label = find_column(codebook, "variable"), find_column(codebook, "label")
        if variable is None or label is None:
            raise InputError(
                "A codebook needs the columns 'variable' and 'label', but this one has "
                f"{listing(codebook.columns)}."
            )
        cells = zip(codebook[variable].tolist(), codebook[label].tolist(), strict=True)
        pairs = [p for p in dict.fromkeys(cells) if not any(pd.isna(x) or x == "" for x in p)]
        uses = Counter(str(name) for name, _ in pairs)
        if twice := sorted(name for name in names if uses[name] > 1):
            raise InputError(
                f"The codebook has several labels for {listing(twice)}. Keep one row for each of "
                "this cohort's variables."
            )
        labels = dict(pairs)
    texts = {str(k): str(v).strip() for k, v in labels.items() if pd.isna(v) is not True}
    loose = {key.strip().casefold(): label for key, label in texts.items()}
    found = {name: texts.get(name, loose.get(name.strip().casefold())) for name in names}
    if strict and texts and not any(label is not None for label in found.values()):
        raise InputError(
            f"The labels are for {listing(texts, 4)}, but the data have {listing(names, 4)}. "
            "Give this cohort's own labels, by variable."
        )
    return {name: label for name, label in found.items() if label}
