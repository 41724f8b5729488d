"""Reading a table with a row per model and a column per term, as predRupdate has it."""

import math
from typing import Any

from pybridge.core.errors import InputError, listing
from pybridge.io.models import printed_scale as scales
from pybridge.io.models.headers import Columns
from pybridge.io.models.other_columns import is_prose, require_harmless
from pybridge.io.models.printed_cells import read_number
from pybridge.io.models.table_options import TableOptions
from pybridge.model.arguments import check_count, is_intercept
from pybridge.model.model import PER_STUDY, Model
from pybridge.model.model_set import check_number_of_models


def read_wide(columns: Columns, decimal: str, options: TableOptions) -> list[Model]:
    headers = list(columns)
    check_number_of_models(n_models := len(columns[headers[0]]))
    check_count(len(headers) - 1)
    first = next(j for j, header in enumerate(headers) if is_intercept(header))
    labels = [h for h in headers[:first] if h.casefold() in ("", "model", "name", "study")]
    labels += [h for h in headers[first:] if h.casefold() in ("model", "name")]
    names = labels.copy()
    for header in headers:
        if header not in labels and is_prose(header, columns[header]):
            require_harmless(header, columns[header], ["model"] * n_models, [""] * n_models)
            labels.append(header)
    models = []
    for k in range(n_models):
        name = columns[names[-1]][k] if names else ""
        is_row_number = names == [""] and name.isdigit()
        try:
            if k and k == n_models - 1 and name.casefold() in ("total", "sum"):
                raise InputError(f"{name!r} seems to add up the others. Delete it, or rename it.")
            cells = ((h, columns[h][k]) for h in headers if h not in labels and columns[h][k])
            numbers = {header: read_number(cell, decimal, header).value for header, cell in cells}
            values = {header: b for header, b in numbers.items() if not math.isnan(b)}
            models.append(_model(values, headers[first], None if is_row_number else name, options))
        except InputError as error:
            raise InputError(f"Row {k + 1} under the header: {error}") from None
    return models


def _model(coef: dict[str, float], constant: str, name: str | None, options: TableOptions) -> Model:
    study: dict[str, Any] = {key: coef.pop(key, None) for key in PER_STUDY}
    intercept = coef.pop(constant, None)
    if options.scale == scales.ODDS_RATIO:
        if intercept is not None and intercept > 0:  # The baseline odds.
            coef[constant], intercept = intercept, None
        return Model.from_odds_ratios(coef, intercept, name or None, **study)
    slopes, is_beside_log = list(coef.values()), intercept is not None and intercept <= 0
    if not options.scale and not is_beside_log and scales.gather_at_one(slopes):
        raise scales.unknown_scale("Its numbers")
    # predRupdate's layout is one of log odds, and write_models has no way to say so in it.
    if not options.scale and is_beside_log and scales.look_like_ratios(slopes):
        scales.warn_of_scale(f"The numbers of {listing([name]) if name else 'a model'}")
    return Model(coef, intercept, name or None, **study)
