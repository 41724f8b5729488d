"""Making a matcher: from general knowledge, by training, or from a saved file."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, Literal

import pandas as pd

from pybridge.bridge.backend import resolve_backend
from pybridge.bridge.twin import python_provenance
from pybridge.core.errors import InputError, listing
from pybridge.core.files import PathLike
from pybridge.core.method import public_method
from pybridge.core.options import one_of, resolve_seed, whole_number
from pybridge.core.result import Provenance
from pybridge.core.types import Backend, Data
from pybridge.harmonization.knowledge.targets import Targets, as_targets
from pybridge.harmonization.matching.bagging import train_bagged
from pybridge.harmonization.matching.cohorts import CohortLabels, Cohorts
from pybridge.harmonization.matching.matcher import FORMAT, BaggedMatcher, Matcher, measure
from pybridge.harmonization.matching.model_targets import are_models, model_targets
from pybridge.harmonization.matching.paper import train_paper
from pybridge.harmonization.matching.paper_rules import drafted
from pybridge.harmonization.matching.saved_matcher import PRESETS, restore
from pybridge.harmonization.matching.truth import labelled
from pybridge.harmonization.matching.tuning import TuningStudy, run_study
from pybridge.model.model_set import Models


@public_method
def default_matcher(
    targets: Targets | Models | None = None, *, backend: Backend | None = None
) -> Matcher:
    """Make a matcher that needs no training.

    It knows over a hundred common clinical variables, and finds others by their descriptions.

    Parameters
    ----------
    targets : list of str, table, Model or list of Model, optional
        The wanted variables: their names, a table with the columns target, description and unit,
        or the models that need them. By default, all the built-in variables.
    backend : {"python", "r"}, optional
        Where the matcher computes its scores, unless a call names another backend.

    Returns
    -------
    Matcher
        Use its `suggest` for one cohort, and its `match` for several.

    Notes
    -----
    Each pair of a variable and a target gets the same 37 yes/no rules: the name or label names the
    target, hints at it, or marks a relative of it; the type, categories, unit or median fit; the
    name, label or a word was seen among the examples; another variable fits better. The score is p
    = 1/(1 + exp(−η)), where η sums fixed weights of the rules that hold.

    A target that is neither built in nor trained, or that the rules do not find, is scored by
    resemblance, in Python on both backends. A name is cut into pieces, each a short form of other
    words of the description. The log odds rise with the pieces' length and rarity, fall with the
    letters and words left over, and take in the label and the values. A pair loses log(1 + exp(c +
    1)) if another target has the higher log odds c for that variable. Log odds within 0.25 of a
    target's best share its score; if that is a match, the other scores are multiplied by 0.45.

    Examples
    --------
    >>> import pybridge as pb
    >>> [target.unit for target in pb.default_matcher(["age", "creatinine"]).targets]
    ['years', 'umol/L']
    """
    made_by = Provenance(resolve_backend(backend), python_provenance().versions)
    given: Any = targets
    wanted = as_targets(model_targets(given) if are_models(given) else given)
    return BaggedMatcher(provenance=made_by, targets=wanted, default_backend=backend)


@public_method
def train_matcher(
    cohorts: Cohorts,
    truth: Data,
    targets: Targets,
    labels: CohortLabels | None = None,
    *,
    preset: Literal["bagged", "paper"] = "bagged",
    rules: Data | None = None,
    validation: Collection[str] = (),
    folds: int = 10,
    seed: int | None = 0,
    backend: Backend | None = None,
) -> Matcher:
    """Train a matcher on cohorts whose true matches are known.

    Parameters
    ----------
    cohorts : mapping of str to table or Profile
        The cohorts by name, or a single cohort.
    truth : table
        A row (dataset, variable, target) for every match. All other pairs count as non-matches.
    targets : list of str or table
        The wanted variables: their names, or a table with the columns target, description and
        unit.
    labels : mapping, optional
        For each cohort's name, its variables' labels: a mapping, or a codebook with the columns
        variable and label.
    preset : {"bagged", "paper"}, default "bagged"
        "bagged" adds bagged logic trees over generated rules to the general knowledge. "paper" is
        the method of Lorenz et al.: one logic tree per target, over `rules`.
    rules : table, optional
        The rules of the paper's method, in the columns target, field, test and value. By default,
        `pb.draft_rules(targets)`.
    validation : collection of str, optional
        The names of cohorts that are held out of training and only scored.
    folds : int, default 10
        The number of cross-validation folds: of cohorts, or of variables in the paper's method.
    seed : int or None, default 0
        The seed of the folds and searches. None draws one, which the result records.
    backend : {"python", "r"}, optional
        Where the trees are grown; R uses LogicReg. By default, the global backend.

    Returns
    -------
    Matcher
        Its `tidy()` is the accuracy in construction, cross-validation and validation.

    Notes
    -----
    "bagged" scores (p + v)/2, where p is the score of `default_matcher` and v the share of about 60
    trees that are true. For each fold of cohorts, the examples and a share of the trees come from
    the other folds, and give its cross-validated scores; the matcher keeps them all. A tree has at
    most 8 leaves, and serves all targets. It is grown on a bootstrap sample of whole cohorts, each
    with and without its labels, from 70% of the rules and of five thresholds on p. It minimises
    c·(missed matches) + (false matches) + 0.9·leaves, with c log-uniform from 0.7 to 3.

    "paper" has one tree per target, of at most 8 leaves, which minimises 0.9995·(missed) +
    0.0005·(false) in 25,000 steps of annealing from temperature 0.1 to 0.0001. A blank cut-off
    maximises sensitivity + specificity (of several, the most sensitive), anew in each fold. The
    paper has no ranking: here variables that the tree accepts come first, then those for which most
    rules hold.

    Sensitivity, specificity, PPV and NPV count pairs of a variable and a target. Top-1 is the share
    of the targets present in a cohort whose first candidate is a match.

    References
    ----------
    Lorenz MW, Abdi NA, Scheckenbach F, et al. (2017). Automatic identification of variables in
    epidemiological datasets using logic regression. BMC Medical Informatics and Decision Making
    17, 40.

    Examples
    --------
    >>> import numpy as np
    >>> import pybridge as pb
    >>> from pybridge.harmonization.battery import simulate_cohorts
    >>> study = simulate_cohorts(np.random.default_rng(0))
    >>> matcher = pb.train_matcher(**study, validation=["cohort4"])
    >>> list(matcher.tidy()["sample"].unique())
    ['construction', 'cross-validation', 'validation']
    """
    one_of("preset", preset, PRESETS)
    if rules is not None and preset != "paper":
        raise InputError("rules are for preset='paper'. The default preset generates its own.")
    whole_number("folds", folds, least=2)
    seed, chosen, wanted = resolve_seed(seed), resolve_backend(backend), as_targets(targets)
    given = labelled(cohorts, truth, wanted, labels)
    held = {validation} if isinstance(validation, str) else {str(name) for name in validation}
    if unknown := held - {cohort.name for cohort in given}:
        raise InputError(f"validation names {listing(sorted(unknown))}, which is no cohort.")
    construction = [cohort for cohort in given if cohort.name not in held]
    if not any(cohort.is_match.any() for cohort in construction):
        raise InputError("No match is left to learn from. Name fewer cohorts in validation.")

    matcher: Matcher
    if preset == "paper":
        matcher = train_paper(construction, wanted, rules, folds, seed, chosen)
    else:
        matcher = train_bagged(construction, wanted, folds, seed, chosen)
    tables = [measure(matcher, "construction", construction, chosen), matcher.accuracy]
    if held:
        tables.append(measure(matcher, "validation", [c for c in given if c.name in held], chosen))
    return replace(matcher, accuracy=pd.concat(tables, ignore_index=True))


@public_method
def tune_matcher(
    cohorts: Cohorts,
    truth: Data,
    targets: Targets,
    labels: CohortLabels | None = None,
    *,
    rules: Data | None = None,
    seed: int | None = 0,
    backend: Backend | None = None,
) -> TuningStudy:
    """Run the paper's factorial study of method, weight, tree size and minimum mass.

    As in the paper, each of the 32 runs is scored on the cohorts to which it was fitted.

    Parameters
    ----------
    cohorts : mapping of str to table or Profile
        The cohorts by name, or a single cohort.
    truth : table
        A row (dataset, variable, target) for every match. All other pairs count as non-matches.
    targets : list of str or table
        The wanted variables: their names, or a table with the columns target, description and
        unit.
    labels : mapping, optional
        For each cohort's name, its variables' labels: a mapping, or a codebook with the columns
        variable and label.
    rules : table, optional
        The rules of the paper's method, in the columns target, field, test and value. By default,
        `pb.draft_rules(targets)`.
    seed : int or None, default 0
        The seed of the searches. None draws one, which the result records.
    backend : {"python", "r"}, optional
        Where the trees are grown; R uses LogicReg. By default, the global backend.

    Returns
    -------
    TuningStudy
        The accuracy of each run. Its `plot()` shows the sweet spot.

    Notes
    -----
    The runs cross classification or logistic, a weight of 0.0005, 0.005, 0.05 or 0.5 for
    non-matches, tree size 5 or 10, and minimum mass 4 or 8. The sweet spot has sensitivity ≥ 0.99
    and specificity ≥ 0.75. The paper does not print its surface, so `TuningStudy.surface` is ours.

    References
    ----------
    Lorenz MW, Abdi NA, Scheckenbach F, et al. (2017). Automatic identification of variables in
    epidemiological datasets using logic regression. BMC Medical Informatics and Decision Making
    17, 40.

    Examples
    --------
    >>> import numpy as np
    >>> import pybridge as pb
    >>> from pybridge.harmonization.battery import simulate_cohorts
    >>> study = simulate_cohorts(np.random.default_rng(0))
    >>> len(pb.tune_matcher(study["cohorts"], study["truth"], ["sbp"]).runs)
    32
    """
    seed, chosen, wanted = resolve_seed(seed), resolve_backend(backend), as_targets(targets)
    return run_study(labelled(cohorts, truth, wanted, labels), wanted, rules, seed, chosen)


def draft_rules(targets: Targets) -> pd.DataFrame:
    """Draft the rules for the paper's method, from general knowledge and the descriptions.

    Parameters
    ----------
    targets : list of str or table
        The wanted variables: their names, or a table with the columns target, description and
        unit.

    Returns
    -------
    DataFrame
        The columns target, field, test and value, to edit and pass to `pb.train_matcher`. A blank
        value is a cut-off that training will choose from the ROC curve.

    Notes
    -----
    A rule's `field` decides its `test` and `value`:

    - `name` and `label` take `contains`, `starts` or `is`, with text. Case, spaces and punctuation
      are ignored.
    - `type` `is` `number`, `text` or `date`.
    - `scale` `is` `ratio`, `ordinal`, `nominal` or `dichotomous`.
    - `n_values`, `top_share`, `median` and `iqr` take `above`, `below` or `is`, with a number or a
      blank.

    References
    ----------
    Lorenz MW, Abdi NA, Scheckenbach F, et al. (2017). Automatic identification of variables in
    epidemiological datasets using logic regression. BMC Medical Informatics and Decision Making
    17, 40.

    Examples
    --------
    >>> import pybridge as pb
    >>> pb.draft_rules(["sbp"]).iloc[1].tolist()
    ['sbp', 'name', 'contains', 'systolic']
    """
    return drafted(as_targets(targets))


def read_matcher(path: PathLike) -> Matcher:
    """Read a matcher that `Matcher.save` wrote, in this or any earlier release.

    Parameters
    ----------
    path : str or path
        The JSON file.

    Returns
    -------
    Matcher
        It gives the same scores as the matcher that was saved.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import pybridge as pb
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "matcher.json")
    ...     pb.default_matcher(["age"]).save(path)
    ...     pb.read_matcher(path).targets[0].unit
    'years'
    """
    document = FORMAT.read(path)
    try:
        return restore(document)
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError) as error:
        raise FORMAT.damaged(path, error) from error
