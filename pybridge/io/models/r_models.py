"""Models fitted in R with glm, rms::lrm or coxph, read from .rds and .RData files without R."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pybridge.core.errors import InputError, listing, warn
from pybridge.core.files import PathLike
from pybridge.core.types import Floats, Level
from pybridge.io.models.cox_fits import r_baseline
from pybridge.io.models.events import event_among, with_event
from pybridge.io.models.fitted import ones_and_twos, sample_summaries
from pybridge.io.models.r_response import read_response
from pybridge.io.models.r_terms import Columns, glm_columns, lrm_columns
from pybridge.io.r_objects import R, load
from pybridge.io.source import choose_table, split_options
from pybridge.model.model import Model
from pybridge.model.model_set import check_number_of_models
from pybridge.model.terms.levels import MAX_LEVELS

_FITS = {"glm", "lrm", "coxph", "train", "workflow"}


def read_r_models(path: PathLike, events: Sequence[Level] = ()) -> list[Model]:
    """The fit in the file, or those in its list or workspace, under their names there. Where there
    are logistic fits, or else Cox fits, others are left out unless `#table=` names one."""
    file, options = split_options(path)
    # Longer vectors hold a value for each patient.
    top = load(file, options.get("encoding"), longest=MAX_LEVELS)
    objects = [(file.stem, top)] if _classes(top) else list(top.items())
    fits = [(name, item) for name, item in objects if _FITS & set(_classes(item))]
    if not fits:
        found = listing(dict.fromkeys(_classes(item)[0] for _, item in objects if _classes(item)))
        raise InputError(
            f"It holds {found or 'no fitted model'}, not a model fitted with glm(), rms::lrm() or "
            "coxph(). If it is another logistic model, save its log odds ratios as a table, with "
            "the columns term and coefficient."
        )
    if name := options.get("table"):
        fits = [(name, choose_table(dict(fits), name, "fit", file))]
    logistic = [(name, fit) for name, fit in fits if _is_logistic(fit)]
    kept = logistic or [(name, fit) for name, fit in fits if "coxph" in _classes(fit)] or fits
    if len(kept) < len(fits):
        others = listing(name for name, _ in fits if name not in dict(kept))
        kind = "logistic fits of glm() or lrm()" if logistic else "Cox fits"
        warn(f"Left out of {file.name}, as they are not {kind}: {others}.")
    check_number_of_models(len(fits))
    return [_model(fit, name, events) for name, fit in kept]


def _classes(fit: R) -> list[str]:
    return fit.attribute("class").values()


def _family(fit: R) -> tuple[str, ...]:
    return tuple("".join(fit["family"][key].values()) for key in ("family", "link"))


def _is_logistic(fit: R) -> bool:
    family, link = _family(fit)
    return "lrm" in _classes(fit) or (family in ("binomial", "quasibinomial") and link == "logit")


def _model(fit: R, name: str, events: Sequence[Level]) -> Model:
    try:
        _require_plain(fit)
        is_cox = "coxph" in _classes(fit)
        read = _cox if is_cox else _lrm if "lrm" in _classes(fit) else _glm
        columns, errors, summaries = read(fit)
        names = fit["coefficients"].attribute("names").values()
        coef, se = columns.convert(names, fit["coefficients"].array(), errors)
        # A logistic fit without an intercept has one of 0: it does give risks.
        intercept = coef.pop("", 0.0)
        numeric = ((k, v.array()) for k, v in fit["model"].items() if k in coef and not _classes(v))
        columns.levels |= ones_and_twos(numeric)
        if is_cox:
            baseline = r_baseline(fit, intercept)
            return Model(coef, None, name or None, se=se, levels=columns.levels, **baseline)
        modelled, event = read_response(fit)
        summaries |= modelled.arguments()
        model = Model(coef, intercept, name or None, se=se, levels=columns.levels, **summaries)
        asked = event_among(events, modelled)
        return with_event(model, event if asked is None else asked)
    except InputError as error:
        raise InputError(f"Model {listing([name])}: {error}") from None


def _require_plain(fit: R) -> None:
    variables = fit["terms"].attribute("variables").elements()
    # These are the names that caret and tidymodels give the outcome of the data that they prepared.
    is_inner_fit = any(variable.symbol in (".outcome", "..y") for variable in variables[1:2])
    if is_inner_fit or fit["tuneValue"] or {"train", "workflow"} & set(_classes(fit)):
        raise InputError(
            "It was fitted by caret or tidymodels, which may have centred, scaled or otherwise "
            "changed the predictors first. Its coefficients need not fit the raw columns. Fit the "
            "same formula with glm(), and save that."
        )
    if fit["terms"].attribute("offset") or fit["call"]["offset"] or fit["offset"].array().any():
        raise InputError("It has an offset, which a model here cannot have. Refit without it.")
    if len(variables) < 2 or not fit["coefficients"]:
        raise InputError("Its formula or coefficients have been removed. Save the whole fit.")


def _cox(fit: R) -> tuple[Columns, Floats, dict[str, Any]]:
    """Its scores are the sum of coefficient × term, without R's centring."""
    specials = [name for name, at in fit["terms"].attribute("specials").items() if at]
    specials = [name for name in specials if name != "cluster"]
    if specials or _classes(fit)[0] not in ("coxph", "cph"):
        raise InputError(
            f"It is a Cox model with {listing(specials or _classes(fit)[:1])}, which is not read. "
            "Enter its log hazard ratios as Model(coef, kind='cox'), or for strata enter one of "
            "Model's equations for each, with its baseline."
        )
    columns = (lrm_columns if fit["Design"] else glm_columns)(fit)
    return columns, np.sqrt(fit["var"].array().diagonal()), {}


def _glm(fit: R) -> tuple[Columns, Any, dict[str, Any]]:
    family, link = _family(fit)
    if not _is_logistic(fit):
        raise InputError(
            f"It has the family {family!r} and the link {link!r}, so it is not a logistic model. "
            "Refit it with family = binomial."
        )
    if fit["converged"].values() == [False]:
        raise InputError(
            "R reported that it did not converge, so its coefficients are arbitrary. Refit it "
            "with a larger maxit, or without the term that separates the outcome."
        )
    se = np.full(len(fit["coefficients"].array()), np.nan)
    # Survey, quasi and other fits that build on glm estimate their variances in other ways.
    if fit.attribute("class").values()[0] == "glm" and family == "binomial" and fit["R"]:
        rank = int(fit["rank"].values()[0])
        if len(pivot := fit["qr"]["pivot"].values() or range(1, 1 + rank * (rank == len(se)))):
            inverse = np.linalg.inv(np.triu(fit["R"].array()[:rank, :rank]))
            se[np.array(pivot[:rank]) - 1] = np.sqrt((inverse**2).sum(axis=1))
    sample = (fit[key].array() for key in ("y", "prior.weights", "linear.predictors"))
    return (lrm_columns if fit["Design"] else glm_columns)(fit), se, sample_summaries(*sample)


def _lrm(fit: R) -> tuple[Columns, Any, dict[str, Any]]:
    if fit["non.slopes"].values() != [1]:
        raise InputError("Its outcome has more than two classes. Refit it to a binary outcome.")
    if fit["fail"].values() == [True]:
        raise InputError("R reported that the fit failed.")
    se = np.full(len(fit["coefficients"].array()), np.nan)
    information = fit["info.matrix"]
    if fit["var"]:
        se = np.sqrt(fit["var"].array().diagonal())
    elif information["b"] and not information["scale"] and not fit["R"]:  # rms 7 and later.
        side = information["ab"].array().reshape(1, -1)
        corner = information["a"].array().ravel()[:1].reshape(1, 1)
        whole = np.block([[corner, side], [side.T, information["b"].array()]])
        se = np.sqrt(np.linalg.inv(whole).diagonal())
    if len(weights := fit["weights"].array()) and (weights != 1).any():
        # As for a glm: whole weights count patients, and no AUC is kept.
        totals = fit["sumwty"].array()
        counts_patients = np.allclose(weights, weights.round()) and len(totals) == 2
        totals = totals if counts_patients else np.empty(0)
        classes = np.arange(len(totals), dtype=float)
        return lrm_columns(fit), se, sample_summaries(classes, totals, np.empty(0))
    stats = dict(zip(fit["stats"].attribute("names").values(), fit["stats"].values(), strict=False))
    counts = dict(zip(("n_nonevents", "n_events"), fit["freq"].values(), strict=False))
    return lrm_columns(fit), se, counts | {"auc": stats.get("C")}
