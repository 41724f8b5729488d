"""The public function."""

from collections.abc import Mapping
from typing import Literal

from pybridge.core.errors import InputError, listing, warn
from pybridge.core.method import public_method
from pybridge.core.options import fraction, one_of
from pybridge.core.tables import as_frame
from pybridge.core.types import Backend, Data
from pybridge.meta_analysis.result import MEASURES, MetaAnalysis
from pybridge.meta_analysis.studies import find_columns, read_numbers, restore, study_names, way_out
from pybridge.stats.estimates import Estimates
from pybridge.stats.random_effects import random_effects

_NEEDS = {
    "auc": "an auc between 0 and 1, with se, or lower and upper, or n and events",
    "oe_ratio": "events and expected, or an oe_ratio above 0 with se, or lower and upper",
}


@public_method
def meta_analyze(
    table: Data,
    measure: Literal["auc", "oe_ratio"] = "auc",
    *,
    columns: Mapping[str, str] | None = None,
    level: float = 0.95,
    backend: Backend | None = None,
) -> MetaAnalysis:
    """Pool published validations of a model by random effects, restoring missing standard errors.

    Parameters
    ----------
    table : DataFrame or mapping of columns
        A row for each study, with what it reports of: study, auc or oe_ratio, its se, its 95%
        limits lower and upper, n, events and expected (or observed_risk and expected_risk).
    measure : {"auc", "oe_ratio"}
        What to pool: the AUC on the logit scale, or the O:E ratio on the log scale.
    columns : mapping, optional
        The table's own name for any of these, as in {"events": "deaths"}. Usual names, such as
        c.index, are recognised without it.
    level : float
        The level of the intervals that are computed.
    backend : {"python", "r"}, optional
        Where to compute; by default, the backend in use.

    Returns
    -------
    MetaAnalysis
        `.pooled()` has the mean and the prediction interval, and `.tidy()` the studies.

    Notes
    -----
    `se`, `lower` and `upper` are on the estimate's own scale. A table with both measures names them
    `auc_se`, `oe_ratio_lower` and so on. A study's variance comes from the first of these that it
    reports; the first three are as in metamisc.

    1. The standard error: (se/(c(1 − c)))² for logit c, and (se/ratio)² for log O:E.
    2. Both limits: (their distance on that scale/3.92)².
    3. The counts, O events in n: Newcombe's (1 + (n/2 − 1)((1 − c)/(2 − c) + c/(1 + c)))/(c(1 −
       c)O(n − O)) for logit c, and 1/O − 1/n, or 1/O without n, for log O:E.
    4. One limit, if the other is missing or at the end of the scale: (its distance from the
       estimate/1.96)².

    τ² is the highest peak of the restricted likelihood. The interval is Hartung and Knapp's, on k −
    1 degrees of freedom; one study keeps its own. The prediction interval is the mean ± t√(τ² +
    SE²), on k − 2 as in metamisc, where metafor's `predict` uses k − 1.

    References
    ----------
    Debray TPA, Damen JAAG, Riley RD, et al. (2019). A framework for meta-analysis of prediction
    model studies with binary and time-to-event outcomes. Statistical Methods in Medical Research
    28:2768–2786.

    Examples
    --------
    >>> table = {"auc": [0.70, 0.75, 0.80], "n": [900, 400, 700], "events": [90, 60, 100]}
    >>> meta_analyze(table).pooled()["estimate"].round(2).tolist()
    [0.75]
    """
    frame, level = as_frame(table, "table"), fraction("level", level)
    found = find_columns(frame, one_of("measure", measure, MEASURES), columns or {})
    names = study_names(frame, found.get("study"))
    studies, sources = restore(read_numbers(frame, found, names, measure), measure)
    if not any(sources):
        raise InputError(
            f"No study can be pooled: each needs {_NEEDS[measure]}. The table has the columns "
            f"{listing(frame.columns, 20)}. {way_out('auc' if measure == 'auc' else 'events')}"
        )
    row = Estimates(studies.values[None], studies.variances[None], studies.scale)
    fit = random_effects(row, [measure], level, backend)
    renamed = [f"{role} from {name!r}" for role, name in found.items() if name.lower() != role]
    notes = [f"Read {', '.join(renamed)}."] if renamed else []
    for source in (source for source in dict.fromkeys(sources) if source != "reported"):
        which = listing(name for name, its in zip(names, sources, strict=True) if its == source)
        if not source:
            warn(f"Left out {which}: a study needs {_NEEDS[measure]}.")
        else:
            notes.append(f"Standard errors restored from {source}: {which}.")
    return MetaAnalysis(
        provenance=fit.provenance,
        notes=tuple(notes),
        measure=measure,
        level=level,
        _studies=studies,
        _names=names,
        _sources=sources,
        _fit=fit,
    )
