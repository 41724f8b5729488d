"""Several cohorts at once: their names, and each one's labels."""

from collections.abc import Mapping
from typing import Any

from pybridge.core.errors import InputError, listing, warn
from pybridge.core.progress import track
from pybridge.core.types import Data
from pybridge.harmonization.knowledge.targets import respeller
from pybridge.harmonization.matching.profiles import Labels, Profile, profile

Cohorts = Mapping[str, Data | Profile] | Data | Profile
CohortLabels = Mapping[str, Labels] | Labels

ONLY_SOURCE = "data"


def by_source(data: Any) -> dict[str, Any]:
    """Tables by name. A single table, which may itself be a mapping of columns, is "data"."""
    if not isinstance(data, Mapping) or not all(map(_is_cohort, data.values())):
        return {ONLY_SOURCE: data}
    if not data:
        raise InputError("No cohort was given. Give a mapping from each one's name to its table.")
    return {str(name): table for name, table in data.items()}


def _is_cohort(value: Any) -> bool:
    return isinstance(value, Mapping | Profile) or hasattr(value, "columns")


def profiles_of(cohorts: Any, labels: Any) -> dict[str, Profile]:
    tables = by_source(cohorts)
    if ONLY_SOURCE in tables and tables[ONLY_SOURCE] is cohorts:
        return {ONLY_SOURCE: profile(cohorts, labels)}
    labels = {} if labels is None else labels
    given = {str(k): v for k, v in labels.items()} if isinstance(labels, Mapping) else {"": None}
    as_cohort = respeller(tables)
    given = {as_cohort(name): own for name, own in given.items()}
    if given and given.keys().isdisjoint(tables):
        raise InputError(
            "labels must map each cohort's name to its labels, as in {name: {variable: label}}; "
            f"the cohorts are {listing(tables)}."
        )
    unused, lacking = sorted(given.keys() - tables), sorted(tables.keys() - given)
    if unused and lacking:
        warn(f"There are labels for {listing(unused)}, and none for {listing(lacking)}.")
    profiles = {}
    for name, table in track(tables.items(), len(tables), "Describing cohorts"):
        try:
            profiles[name] = profile(table, given.get(name))
        except InputError as error:
            raise InputError(f"In {name!r}: {error}") from error
    return profiles
