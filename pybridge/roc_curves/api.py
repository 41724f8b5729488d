"""`roc` and `roc_test`: the ROC curve of one score, and tests that several have the same area."""

import math
from itertools import combinations
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from pybridge.core.errors import EstimationError, InputError
from pybridge.core.method import public_method
from pybridge.core.options import one_of
from pybridge.core.rows import Rows
from pybridge.core.tables import name_of
from pybridge.core.types import Backend, Level
from pybridge.model.cohort_checks.declarations import Accept, MissingCodes, describes_declarations
from pybridge.roc_curves import intervals, options
from pybridge.roc_curves.comparison_result import RocTest
from pybridge.roc_curves.differences import holm, joint_test, pair_test
from pybridge.roc_curves.kernel import COVARIANCE, DELONG
from pybridge.roc_curves.result import RocCurve
from pybridge.roc_curves.scores import (
    WEIGHT_NOTES,
    by_class,
    for_resampling,
    read_scores,
    sizes,
    without_codes,
)
from pybridge.sample.sample import distinct_names
from pybridge.stats.auc_interval import is_large_sample


@public_method
@describes_declarations
def roc(
    y: ArrayLike,
    score: ArrayLike,
    *,
    event: Level | None = None,
    weights: ArrayLike | None = None,
    weight_kind: options.WeightKind | None = None,
    method: options.IntervalMethod = "auto",
    level: float = 0.95,
    alternative: options.Alternative = "two-sided",
    partial: tuple[float, float] | None = None,
    focus: options.Focus = "specificity",
    at: Literal["best"] | ArrayLike | None = None,
    input: options.Coordinate = "threshold",
    best_method: options.BestMethod = "youden",
    smooth: bool = False,
    n_boot: int = 2000,
    seed: int | None = 0,
    missing_codes: MissingCodes | None = None,
    accept: Accept = False,
    backend: Backend | None = None,
) -> RocCurve:
    """The ROC curve of a score, and the area under it with its variance and interval.

    Rows with a missing value are left out and counted.

    Parameters
    ----------
    y : array-like
        The binary outcome.
    score : array-like
        Numbers, or an ordered category. A higher score always means the event, so an AUC below 0.5
        is reported as it is. Levels that are numbers count as those numbers, and others by their
        position from 1.
    event : str, number or bool, optional
        The value of the outcome that marks the event. Needed unless the outcome is 0/1,
        TRUE/FALSE or yes/no.
    weights : array-like, optional
        Case weights, one for each row.
    weight_kind : {"frequency", "sampling"}, optional
        A frequency weight counts as that many patients; the scale of sampling weights does not
        matter. The default is "frequency" if all the weights are whole numbers.
    method : {"auto", "delong", "bootstrap"}
        How the AUC's interval is made. "delong" is pROC's. "auto" is the same, but gives a score
        interval where there are too few events, or too few misranked, for DeLong's to hold.
    level : float
        The confidence level.
    alternative : {"two-sided", "greater", "less"}
        "greater" gives lower bounds, and "less" upper ones.
    partial : (float, float), optional
        Adds the area over this range, such as (0.8, 1), with a bootstrap interval.
    focus : {"specificity", "sensitivity"}
        What `partial` is a range of.
    at : "best" or array-like, optional
        Adds the best points, or those at which `input` has these values, with bootstrap intervals.
    input : {"threshold", "specificity", "sensitivity"}
        What the values in `at` are.
    best_method : {"youden", "topleft"}
        The best point has the highest Youden index, or is nearest to the top left corner.
    smooth : bool
        Adds the binormal curve, and its area with a bootstrap interval.
    n_boot : int
        The number of bootstrap resamples, which are stratified by outcome.
    seed : int or None
        The seed of the resamples, which are pROC's after `set.seed(seed)`. None draws a fresh one.
    backend : {"python", "r"}, optional
        Where to compute. The default is the current backend.

    Returns
    -------
    RocCurve
        The area and its interval. Its methods give further intervals, partial areas and points.

    Notes
    -----
    The definitions are pROC's. With m events and n non-events, an event's placement V is the share
    of non-events with a lower score, and a non-event's placement W the share of events with a
    higher one; ties count ½.

    - The AUC is θ = mean(V) = mean(W), and DeLong's covariance is cov(V)/m + cov(W)/n. With
      sampling weights (ours), the events give m/(m − 1) · Σ(w/Σw)²(V − θ)(V − θ)ᵀ, and the
      non-events likewise.
    - The partial AUC over a to b is the trapezoidal area A, interpolated at a and b. McClish's
      scale is (1 + (A − c)/(b − a − c))/2, where c = (b − a)(1 − (a + b)/2) is chance.
    - The best point has the largest Se + r·Sp, or the least (1 − Se)² + r(1 − Sp)², where r = (1 −
      prevalence)/(cost · prevalence). Each resample chooses it anew.
    - The binormal curve is Φ⁻¹(Sp) = a + bΦ⁻¹(Se), by least squares on the points off the edges,
      and has the area Φ(a/√(1 + b²)). Resamples that cannot be smoothed are left out.

    The interval of the AUC is θ ± z·SE if k = min(m, n) ≥ 30 and k·min(θ, 1 − θ) ≥ 7. Otherwise
    each limit is the wider of two, by a rule of ours:

    - Newcombe's (2006) score interval: every A with (θ − A)² ≤ z²v(A), where N = (m + n)/2 and v(A)
      = A(1 − A)[1 + (N − 1)((1 − A)/(2 − A) + A/(1 + A))]/(mn).
    - logit θ ± t·SE/(θ(1 − θ)), where t = z(1 + (z² + 1)/(4(k − 1))) stands for Student's quantile.

    References
    ----------
    DeLong ER, DeLong DM, Clarke-Pearson DL (1988). Comparing the areas under two or more correlated
    receiver operating characteristic curves: a nonparametric approach. Biometrics 44:837–845.

    Examples
    --------
    >>> curve = roc([0, 0, 0, 0, 1, 1, 1, 1], [1, 2, 3, 5, 4, 6, 7, 8])
    >>> curve.auc, curve.coords("best")["threshold"].tolist()
    (0.9375, [3.5, 5.5])
    """
    one_of("method", method, get_args(options.IntervalMethod))
    how = options.Inference.checked(level, alternative, n_boot, seed)
    span = options.read_span(partial, focus)
    name = name_of(score, "score")
    (score,) = without_codes([score], missing_codes, accept)
    used, kind = read_scores(y, {name: score}, event, weights, weight_kind)
    sample = by_class(used, kind)

    found = DELONG(backend, sample=sample)
    auc, variance = found.number("auc"), found.number("covariance")
    if method == "bootstrap":
        ends = intervals.bootstrap_area(sample, None, focus, how, backend)[1:]
    else:
        ends = intervals.normal_interval(auc, variance, sample, method, how)
    areas = {"auc": (auc, math.sqrt(variance), *ends)}
    notes = [WEIGHT_NOTES[kind]] if kind else []
    made_by: str = method
    if method == "auto":
        made_by = "delong" if is_large_sample(auc, *sizes(sample)) else "score"
    if made_by == "score" and not math.isnan(ends[0]):
        notes.append(
            "With so few events, or so few misranked, DeLong's interval is too narrow, so this is "
            "a score interval. For pROC's, say method='delong' (--method delong)."
        )
    if span is not None:
        area, lower, upper = intervals.bootstrap_area(sample, span, focus, how, backend)
        areas["partial_auc"] = (area, math.nan, lower, upper)
        area, lower, upper = (options.standardize(value, span) for value in (area, lower, upper))
        areas["partial_auc_standardized"] = (area, math.nan, lower, upper)
        notes.append(f"The partial AUC covers {focus} from {span[0]:g} to {span[1]:g}.")
    smoothed = None
    if smooth:
        smoothed, areas["binormal_auc"] = intervals.binormal_curve(sample, how, backend)
    if any(math.isnan(row[2]) for row in areas.values()):
        notes.append(intervals.why_no_interval(sample))
    points = None
    if at is not None:
        points = intervals.coordinates(sample, at, input, best_method, (1, 0.5), how, True, backend)
        notes.append("A score at or above the threshold counts as positive.")
    if isinstance(at, str):
        notes.append(
            "The best threshold was chosen on these data, and will do less well on others."
        )
    resampled = method == "bootstrap" or span is not None or at is not None or smooth
    if resampled:
        notes.append(f"Bootstrap intervals are percentiles of {how.n_boot:,} stratified resamples.")
    return RocCurve(
        provenance=found.provenance,
        rows=used.rows,
        seed=how.seed if resampled else None,
        notes=tuple(notes),
        name=name,
        auc=auc,
        variance=variance,
        method=made_by,
        how=how,
        areas=areas,
        points=points,
        smoothed=smoothed,
        _sample=sample,
    )


@public_method
@describes_declarations
def roc_test(
    y: ArrayLike,
    score_a: ArrayLike,
    score_b: ArrayLike | None = None,
    *more_scores: ArrayLike,
    y_b: ArrayLike | None = None,
    by: ArrayLike | None = None,
    event: Level | None = None,
    weights: ArrayLike | None = None,
    weight_kind: options.WeightKind | None = None,
    method: options.Method = "delong",
    alternative: options.Alternative = "two-sided",
    level: float = 0.95,
    partial: tuple[float, float] | None = None,
    focus: options.Focus = "specificity",
    n_boot: int = 2000,
    seed: int | None = 0,
    missing_codes: MissingCodes | None = None,
    accept: Accept = False,
    backend: Backend | None = None,
) -> RocTest:
    """Test whether ROC curves have the same area.

    Several scores on the same patients give a paired test, on the rows that have all of them.
    `y_b` or `by` gives an unpaired test. Three or more curves get a joint test, and each pair gets
    its own.

    Parameters
    ----------
    y : array-like
        The binary outcome.
    score_a, score_b, *more_scores : array-like
        The scores to compare; with `by`, only one. A higher score always means the event.
    y_b : array-like, optional
        The outcomes that go with `score_b`, if it comes from other patients.
    by : array-like, optional
        Each row's group, to compare one score between groups.
    event : str, number or bool, optional
        The value of the outcome that marks the event. Needed unless the outcome is 0/1,
        TRUE/FALSE or yes/no.
    weights : array-like, optional
        Case weights, one for each row.
    weight_kind : {"frequency", "sampling"}, optional
        A frequency weight counts as that many patients; the scale of sampling weights does not
        matter. The default is "frequency" if all the weights are whole numbers.
    method : {"delong", "bootstrap"}
        How the covariance of the areas is estimated. Partial areas need the bootstrap.
    alternative : {"two-sided", "greater", "less"}
        "greater" is the alternative that the first of two areas is the larger.
    level : float
        The confidence level.
    partial : (float, float), optional
        Compares the areas over this range, such as (0.8, 1).
    focus : {"specificity", "sensitivity"}
        What `partial` is a range of.
    n_boot : int
        The number of bootstrap resamples, which are stratified by outcome.
    seed : int or None
        The seed of the resamples, which are pROC's after `set.seed(seed)`. None draws a fresh one.
    backend : {"python", "r"}, optional
        Where to compute. The default is the current backend.

    Returns
    -------
    RocTest
        The areas, their differences with intervals, and the tests.

    Notes
    -----
    For two areas, (θ₁ − θ₂)/SE is taken as normal or, in DeLong's unpaired test, as t on Welch's
    degrees of freedom. The joint test is (Lθ)ᵀ(LΣLᵀ)⁻(Lθ), where L takes successive differences, as
    χ² on the rank of LΣLᵀ. The bootstrap takes Σ from the resamples.

    References
    ----------
    DeLong ER, DeLong DM, Clarke-Pearson DL (1988). Comparing the areas under two or more correlated
    receiver operating characteristic curves: a nonparametric approach. Biometrics 44:837–845.

    Examples
    --------
    >>> y = [0, 0, 0, 0, 1, 1, 1, 1]
    >>> round(roc_test(y, [1, 3, 6, 2, 5, 7, 4, 8], [2, 7, 1, 5, 3, 8, 6, 9]).p_value, 4)
    0.7787
    """
    span = options.read_span(partial, focus)
    resampled = one_of("method", method, get_args(options.Method)) == "bootstrap"
    if span is not None and not resampled:
        raise InputError("DeLong's method has no partial AUC. Use method='bootstrap'.")
    how = options.Inference.checked(level, alternative, n_boot, seed)
    scores = [score_a, *([] if score_b is None else [score_b]), *more_scores]
    letters = ["score_a", "score_b", *(f"score_{k + 1}" for k in range(2, len(scores)))]
    names = distinct_names(list(map(name_of, scores, letters)))
    if (len(scores) == 1) != (by is not None):
        raise InputError("Give two or more scores to compare, or else one score and by=.")
    scores = without_codes(scores, missing_codes, accept)
    if y_b is None:
        named = dict(zip(names, scores, strict=True))
        used, kind = read_scores(y, named, event, weights, weight_kind, by)
        rows, groups = used.rows, used.groups
        if groups is None:
            samples = [by_class(used, kind)]
        elif len(groups.labels) < 2:
            raise InputError(f"{groups.name!r} has only one group, so there is nothing to compare.")
        else:
            names = [f"{groups.name} = {label}" for label in groups.labels]
            samples = [
                by_class(used, kind, groups.codes == k, f" where {name}")
                for k, name in enumerate(names)
            ]
    elif len(scores) != 2 or weights is not None or weight_kind is not None:
        raise InputError("y_b takes two scores and no weights. Stack the rows and use by= instead.")
    else:
        parts = [
            read_scores(own, {names[k]: scores[k]}, event)[0] for k, own in enumerate((y, y_b))
        ]
        samples, kind = [by_class(part, None) for part in parts], None
        rows = _rows_together(names, [part.rows for part in parts])
    if len(names) > 2 and alternative != "two-sided":
        raise InputError("The joint test of three or more AUCs has no one-sided alternative.")
    for name, sample in zip(names, samples, strict=False):
        if min(sizes(sample)) < 2:
            raise EstimationError(
                f"{name!r} has one event or one non-event, so its AUC has no variance. A test "
                "needs at least two of each."
            )

    given = [for_resampling(sample) for sample in samples] if resampled else samples
    found = COVARIANCE(backend, samples=given, span=span, focus=focus, **how.resamples(resampled))
    areas, covariance = found["areas"], found["covariance"]
    patients = [sum(sizes(s)) for s in samples] if len(samples) > 1 and not resampled else None
    pairs = combinations(range(len(areas)), 2)
    tests = np.array([pair_test(areas, covariance, a, b, patients, alternative) for a, b in pairs])
    overall = joint_test(areas, covariance) if len(areas) > 2 else tests[0, 2:]
    statistic, df, p_value = map(float, overall)

    notes = [WEIGHT_NOTES[kind]] if kind else []
    if span is not None:
        notes.append(f"The areas cover {focus} from {span[0]:g} to {span[1]:g}.")
    if resampled:
        notes.append(f"Standard errors come from {how.n_boot:,} stratified resamples.")
    if not tests[:, 1].all():
        notes.append(
            "A difference that does not vary from patient to patient has no interval and, unless "
            "it is 0, no test."
        )
    return RocTest(
        provenance=found.provenance,
        rows=rows,
        seed=how.seed if resampled else None,
        notes=tuple(notes),
        names=tuple(names),
        statistic=statistic,
        df=df,
        p_value=p_value,
        method=method,
        how=how,
        span=span,
        _areas=areas,
        _covariance=covariance,
        _pair_tests=np.column_stack([tests, holm(tests[:, 4])]),
        _samples=samples,
    )


def _rows_together(names: list[str], parts: list[Rows]) -> Rows:
    """The rows of separate samples, counted together."""
    missing = {
        f"{column} in {name}": count
        for name, rows in zip(names, parts, strict=True)
        for column, count in rows.missing.items()
    }
    return Rows(sum(rows.total for rows in parts), sum(rows.used for rows in parts), missing)
