"""Reading and writing model files."""

import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from pybridge.core.disclosure import REASON
from pybridge.core.errors import InputError, listing, warn
from pybridge.core.files import PathLike, write_text
from pybridge.core.types import Level
from pybridge.io.limits import MIB, reading, unpacked_bytes
from pybridge.io.models.events import event_among, require_each_used
from pybridge.io.models.json_models import read_json_models, write_json_models
from pybridge.io.source import ending, split_options
from pybridge.model.model import Model
from pybridge.model.model_set import Models, as_models, model_list

MAX_BYTES = 32 * MIB
_TABLES = (".csv", ".tsv", ".txt", ".xlsx")
_R_FILES = (".rds", ".rdata", ".rda")
_KEEP = (
    "To save the model whole, in a file that is guarded as the data are, pass "
    "keep_small_cells=True (--keep-small-cells)."
)
_EVENT = re.compile("#event=([^#]*)")


def read_models(path: PathLike, *, event: Level | None = None) -> list[Model]:
    """Read models from a file. Nothing in the file is executed.

    Parameters
    ----------
    path : str or path
        A .json file from any release; a table with a row per term or per model (.csv, .tsv,
        .xlsx); or fits of `glm`, `lrm`, `coxph` or `cph` that were saved from R (.rds, .RData).
        A table's name may be followed by `#scale=`, `#kind=`, `#coding=` or `#ignore=`, and an R
        file's by `#table=`, with the name of one fit.
    event : str, number or bool, optional
        The value of the outcome whose risk the models are to give. A fit needs it if its outcome's
        levels do not tell. `#event=` after the file's name does the same, and may be repeated.

    Returns
    -------
    list of Model
        The models in the file's order, as a list even if there is one.

    Notes
    -----
    A JSON file is `{"format": "pybridge-models", "version": 1, "models": [...]}`, where each model
    has the arguments of `Model`; typed by hand, it may be just a model or a list. It has version 2
    if it holds `steps`, `mean`, `sd` or what a model predicts, and version 3 for a baseline hazard,
    a Fine–Gray model or an imputer. A later version is refused. The retired format
    `pybridge-recalibrated-model` opens too.

    A wide table has a row per model, with the column `Intercept` and one for each term, empty where
    a model lacks it. A long table has a row per term, and these columns, whose case and punctuation
    do not matter:

    - `model` (`study`, `name`), for several models. An empty `model` or `variable` repeats the one
      above.
    - `term` (`predictor`, `variable`, or the first column). The intercept is `(Intercept)`,
      `Constant`, `const` or `_cons`.
    - `level` (`category`, `ClassVal0`); with no estimate, it is the reference level. `reference`
      (`reference_row`) marks the reference row, or names its level.
    - `unit`, the increment: `per 10 years` makes the term `age/10`.
    - `coefficient` or `estimate` (`coef`, `beta`, `B`, `Beta (SE)`).
    - `odds_ratio` (`OR`, `aOR`, `Exp(B)`). The intercept's is the baseline odds or, if negative,
      their log. Crude ratios beside adjusted ones are passed over.
    - `hazard_ratio` (`HR`, `log(HR)`, or `exp(coef)` with no intercept) for a Cox model, and `SHR`
      for Fine–Gray. The baseline has rows such as `S0(10)`, `H0(5 years)`,
      `Baseline survival at 10 years` and `Mean linear predictor`, and a whole curve `H0(from 1.5)`.
    - `points` (or the `scale` `points`, or the `kind` `score`). For logit = a + b × points, a is
      the intercept and b a row `(Slope)` or a column `slope`.
    - `std.error` (`se`), `z` (`statistic`, `Wald`) and `p`. A standard error beside a ratio needs a
      test or an interval, to tell whether it is that of the log.
    - `lower` and `upper` (`conf.low`, `2.5 %`), or `CI`: 95%, unless a header or `conf.level` says
      otherwise. On the log scale and beyond rounding, no arm may be over about 2.7 times the other,
      which allows profile and exact intervals.
    - By term: `mean`, `sd` (`Mean (SD)`), `mean0`, `mean1`, `sd0`, `sd1`.
    - By model: `auc`, `n_events` and `n_nonevents` (or `events` and `n`), `kind`, `outcome`,
      `event`, `nonevent`.

    Any other column is refused unless it is empty, describes the fit or the study (`df`, `VIF`,
    counts, `author`), or is a label or note. So is a label or note with words such as "per",
    "centred" or "log" that its term does not show. Rows are read as follows:

    - A heading with levels beneath, one of them `ref`, a dash or 1.00, is a category. A later row
      that could be a level or the next variable is the column of that name, or else a level.
    - `sex male vs female` and `Race (ref: white)` give levels and their reference.
    - `30–39`, `<30` and `70+` are levels or, of a numeric column, bands; 30–39 runs up to 40. Bands
      that share an end are refused, as are "per SD" and units with a rival, such as mg/dL.
    - Stata's `1b.race`, `2.race` and `c.age#c.age` are levels and interactions. Its `(omitted)` and
      R's `NA` rows are left out.
    - SAS's levels with no reference row need `#coding=`. Effects become differences from the
      reference level.
    - SPSS's `race(1)`, and `stage1` and `stage2` of stages 1 to 3, are refused, as the number may
      count contrasts. Write `race[black]` or `stage[1]`.

    A negative estimate shows log odds. Otherwise the tests, intervals or p values decide the scale,
    whatever the header says. If they cannot, positive numbers are log odds in three cases, and
    `#scale=` is asked for in all others:

    1. Beside a negative intercept or coefficient, unless they gather at 1: one within 0.9 to 1.1,
       none under 0.3, and a median over 0.95. Beside an intercept alone, rounded numbers that are
       all over 0.1 could be odds ratios. They are refused if their median is over 1 (0.95 for one
       number, 1.5 if any is under 0.3), unless all are whole. Otherwise they are read with a
       warning if their median is over 0.5 or any is over 1. A wide table gets a warning at most.
    2. Under `coefficient`, `beta` or `B`, if they are whole, if any is under 0.1, or if all are
       under 0.9 and there is no intercept.
    3. Under `estimate`, if all are under 0.9, one is under 0.1, and there is no intercept.

    Risk ratios are refused. `#kind=` is asked for if no header speaks of odds, and the table has t
    tests, or has standard errors, tests and p values but no intercept.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "model.csv")
    ...     _ = path.write_text("term,coefficient\\nIntercept,-2\\nage,0.04\\n")
    ...     read_models(path)[0].equation()
    'logit(risk) = -2.0 + 0.04 × age'
    """
    events: list[Level] = [] if event is None else [event]
    if isinstance(path, str | os.PathLike) and not Path(path).expanduser().exists():
        events += _EVENT.findall(os.fspath(path))
        path = _EVENT.sub("", os.fspath(path))
    models = _read(path, events)
    require_each_used(events, models)
    chosen = [event_among(events, model.target) for model in models]
    return [m if e is None else m.for_event(e) for m, e in zip(models, chosen, strict=True)]


def _read(path: PathLike, events: list[Level]) -> list[Model]:
    file = split_options(path)[0]
    read: Callable[[PathLike], list[Model]]
    kind = ending(file)
    if kind not in (".json", *_TABLES, *_R_FILES):
        raise InputError(
            f"Cannot read models from {file}: its name must end in .json, .csv, .tsv, .xlsx, .rds "
            "or .RData."
        )
    with reading(file, "a file of models"):
        if kind in _R_FILES:
            from pybridge.io.models.r_models import read_r_models

            read = partial(read_r_models, events=events)
        elif file.stat().st_size > MAX_BYTES or len(unpacked_bytes(file)) > MAX_BYTES:
            raise InputError(
                f"{file} is larger than {MAX_BYTES // MIB} MiB, the limit for a file of models."
            )
        elif kind == ".json":
            read = read_json_models
        else:
            from pybridge.io.models.tables import read_model_table as read
        try:
            return read(path)
        except InputError as error:
            if str(file) in str(error):
                raise
            raise InputError(f"{file}: {error}") from None


def write_models(
    models: Models,
    path: PathLike,
    *,
    wide: bool = False,
    hazard_path: PathLike | None = None,
    keep_small_cells: bool = False,
) -> None:
    """Write models to a file, which is either whole or untouched.

    Parameters
    ----------
    models : Model, or a sequence or mapping of them
        The models to write.
    path : str or path
        Its ending chooses the format: .json, which reads back exactly; .csv, .tsv or .xlsx, a
        table with a row per term, as broom has it; or .R, a function in base R for each model.
        A table cannot hold steps, equations, a recalibration or a competing model.
    wide : bool, default False
        Write the table with a row per model, as predRupdate takes it.
    hazard_path : str or path, optional
        With `wide`, where to write survival models' baseline hazard, predRupdate's `cum_hazard`.
    keep_small_cells : bool, default False
        Write each model exactly as it is. By default a model that was fitted to patients is saved,
        with a warning, without the levels that fewer than five of them have and without their
        event times. Keep these only in a file that is guarded as the data are.

    Examples
    --------
    >>> import tempfile
    >>> model = Model({"age": 0.04}, intercept=-2.0)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_models(model, f"{folder}/model.json")
    ...     read_models(f"{folder}/model.json") == [model]
    True
    """
    models, kind = model_list(models), Path(path).suffix.lower()
    if kind not in _TABLES and (wide or kind not in (".json", ".r")):
        endings = ".csv, .tsv or .xlsx" if wide else ".json, .csv, .tsv, .xlsx or .R"
        raise InputError(f"Cannot write models as {Path(path).name}. End its name with {endings}.")
    if hazard_path is not None and not wide:
        raise InputError("hazard_path goes with wide=True. Other files hold the baseline within.")
    models = as_stored(models, keep_small_cells)
    if kind != ".json" and any(model.imputer for model in models):
        warn(f"Only a .json file holds a model's imputer, so {Path(path).name} lacks it.")
    if kind == ".json":
        write_json_models(models, path)
    elif kind == ".r":
        from pybridge.report.r_function import r_functions

        write_text(path, r_functions(as_models(models)))
    elif wide:
        from pybridge.io.models.export import write_for_predrupdate

        write_for_predrupdate(as_models(models), path, hazard_path)
    else:
        from pybridge.io.models.export import long_table
        from pybridge.io.tables.write import write_table

        write_table(long_table(as_models(models)), path)


def as_stored(models: Models, keep_small_cells: bool = False) -> list[Model]:
    """The shareable models, with a warning of what they lack and of how to keep it."""
    if keep_small_cells:
        return model_list(models)
    pairs = [(model, model.shareable()) for model in model_list(models)]
    for model, stored in pairs:
        start = f"{REASON}, so {model.name or 'the model'!r} is saved without"
        if cut := [k for k, known in stored.levels.items() if known != model.levels.get(k)]:
            warn(
                f"{start} its rarest levels of {listing(cut)}. It refuses patients who have them, "
                f"and gives all others the same risk. Merge those levels and fit again. {_KEEP}"
            )
        if model.baseline.shareable() != model.baseline:
            gives = stored.baseline.description
            warn(f"{start} its patients' event times. It gives {gives}. {_KEEP}")
    return [stored for _, stored in pairs]
