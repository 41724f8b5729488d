"""The tables of a validation's estimates, with the formulas behind them."""

from typing import Literal

import pandas as pd

from pybridge.core.errors import InputError
from pybridge.core.options import one_of
from pybridge.core.result import Result
from pybridge.stats.estimates import COLUMNS
from pybridge.validation.findings import Findings
from pybridge.validation.performance import BENEFIT_COLUMNS, CURVE_COLUMNS
from pybridge.validation.val_prob import STATISTICS


class Measured(Result):
    """The numbers of a `Validation`, which adds the words and figures."""

    names: tuple[str, ...]
    _found: Findings

    def tidy(self) -> pd.DataFrame:
        """A row per measure. The standard error of O:E is that of the ratio, not of its log.

        Returns
        -------
        DataFrame
            The columns estimate, se, lower and upper. A measure that does not exist is NaN. Only
            lowess and loess curves, and splines at a horizon, have the row emax.

        Notes
        -----
        For a yes/no outcome, η is the linear predictor, π its risk, ȳ the event rate and O the
        number of events. D is the mean deviance of π, and D₀ that of ȳ.

        - `auc`: Mann and Whitney's, with ties ½. Its variance and interval are those of `roc`.
        - `oe_ratio`: O/Σπ, with the standard error √((1 − ȳ)/O) on the log scale.
        - `calibration_intercept`: a in logit P = a + η.
        - `recalibration_intercept`, `calibration_slope`: a and b in logit P = a + bη. A profile
          interval holds the values whose deviance, minimised over any other coefficient, is within
          z² of its least.
        - `brier`: the mean of (π − y)², with the standard error of a mean, as in riskRegression.
        - `scaled_brier`: 1 − Brier/(ȳ(1 − ȳ)). `r2_cox_snell`: 1 − exp(D − D₀). `r2_nagelkerke`:
          that over 1 − exp(−D₀). All three use the delta method on the log of 1 less the value.
        - `ici`, `e50`, `e90`, `emax`: the mean, median, 90th percentile and largest distance from π
          to the `calibration_curve`.

        At a horizon h, η = log(−log(1 − π)), and F is the observed risk: Kaplan–Meier's, or with
        competing events Aalen–Johansen's. A case has the event at or before h. G is the
        Kaplan–Meier chance of remaining uncensored, with events leaving first at tied times. A
        row's weight w is 1/G(T−) if it ends by h in any event, 1/G(h) if it is followed beyond h,
        and otherwise 0. If nobody is followed beyond h, those censored at h count as so followed.
        Times within 1.5 × 10⁻⁸ of their mean are tied. A row's pseudo-value is exactly nF − (n −
        1)F₋ᵢ, where F₋ᵢ leaves it out; with sampling weights it is that of the infinitesimal
        jackknife.

        - `auc`: cases against all others, weighted by w. `brier`: the mean of w(π − case)². Their
          variances allow for the estimate of G (Blanche et al. 2013). `scaled_brier` has F for ȳ.
        - `harrell_c`: the share of pairs ranked rightly. A pair is a case and anyone who outlasts
          it, is censored at its time, or has a competing event (Wolbers et al. 2014). The variance
          is the infinitesimal jackknife's.
        - `uno_c`: the same, weighted by 1/G(T−)², or by 1/(G(T−)G(S−)) after a competing event at
          S. G is taken as known.
        - `oe_ratio`: F over the mean of π. The standard error of its log is √(1/cases), or with
          competing events SE(F)/F.
        - `calibration_intercept`: a in log(−log(1 − Eθ)) = a + η, by least squares on the
          pseudo-values θ, with a sandwich variance.
        - `calibration_slope`: Cox's coefficient of η, with follow-up cut at h and Efron's ties;
          with competing events, b in a + bη on the pseudo-values. `calibration_p` is Wald's test of
          a = 0 and b = 1.
        """
        return self._found.table("measures", COLUMNS, measure=list(self._found.settings.names))

    def val_prob(self) -> pd.DataFrame:
        """The statistics of `rms::val.prob`, Spiegelhalter's z among them, if they were asked for.

        Returns
        -------
        DataFrame
            The column value, indexed by statistic, under the names that rms uses.

        Notes
        -----
        The statistics are those of rms 8.1. D is the mean deviance of the risks π, D₀ that of the
        event rate, and D₁ that after recalibration. `D:Chi-sq` is n(D₀ − D), on 1 degree of
        freedom, and `U:Chi-sq` is n(D − D₁), on 2. `D` and `U` are each less its degrees of
        freedom, over n, and `Q` is their difference. `R2` is Nagelkerke's, and `Dxy` is 2·AUC − 1.
        `S:z` is Spiegelhalter's Σ(y − π)(1 − 2π)/√(Σ(1 − 2π)²π(1 − π)).
        """
        if not self._found.has("val_prob"):
            raise InputError("These statistics need val_prob=True, and a model that gives risks.")
        return self._found.table("val_prob", ["value"], statistic=list(STATISTICS))

    def side_by_side(self) -> pd.DataFrame:
        """The counts and the main estimates, with a row per model and group.

        Returns
        -------
        DataFrame
            The columns n, events, expected, auc, oe_ratio, calibration_intercept,
            calibration_slope, brier and ici. With weights, expected is NaN. At a horizon,
            observed_risk and mean_risk take its place, and harrell_c is added.
        """
        return self._found.side_by_side()

    def pooled(self, differences: bool = False) -> pd.DataFrame:
        """The centres of `cluster`, pooled by REML with Hartung–Knapp intervals.

        The AUC is pooled on the logit scale and O:E on the log scale. Each centre's imputations
        are pooled first. The notes name any centre that a measure leaves out.

        Parameters
        ----------
        differences : bool
            Pool the differences between models instead.

        Returns
        -------
        DataFrame
            The columns estimate, lower, upper, prediction_lower and prediction_upper (what a new
            centre may expect), tau2 (on the scale of pooling) and i2 (a share), by measure.
        """
        if not self._found.pooled:
            raise InputError("Pooling needs centres: name their column with cluster= (--cluster).")
        if differences and len(self.names) < 2:
            raise InputError("Differences between models need two or more models.")
        return self._found.pooled_table(differences)

    def differences(self, between: Literal["models", "groups"] | None = None) -> pd.DataFrame:
        """Differences between models in the same patients, or between the groups of `by`.

        Each model is compared with every earlier one on the AUC, the Brier score and net benefit.
        Each group is compared with its variable's largest on the main measures.

        Parameters
        ----------
        between : {"models", "groups"}, optional
            What to compare. The default is models, if there are several.

        Returns
        -------
        DataFrame
            The columns estimate, se, lower, upper and p_value. The estimate is that of the model
            or group less that of the index level "reference".
        """
        between = between or ("models" if len(self.names) > 1 else "groups")
        if one_of("between", between, ("models", "groups")) == "models":
            if len(self.names) < 2:
                raise InputError("Differences between models need two or more models.")
            return self._found.model_differences()
        if not self._found.between_groups:
            raise InputError("Differences between groups need by= (--by), with two or more groups.")
        return self._found.group_differences()

    def calibration_curve(self) -> pd.DataFrame:
        """The curve and its pointwise band, from the 1st to the 99th percentile of the risks.

        Returns
        -------
        DataFrame
            The columns risk, observed, lower and upper, at 101 points.

        Notes
        -----
        "spline" is a logistic regression on a natural cubic spline of the linear predictor η, with
        knots at its ends and tertiles (of the distinct values, if ties merge knots), and a
        pointwise Wald band. With too few events or distinct risks, or near separation, it is a
        line. Rows with a risk of exactly 0 or 1 are compared with their own observed share.

        At a horizon it is a Cox regression, with knots at the 10th, 50th and 90th percentiles. With
        competing events it is Fine and Gray's, and from 60 cases on has knots at the ends and
        sextiles. If knots tie or the fit does not exist, the next simpler curve is taken. Its band
        is ours: a sandwich, in which the fitted risks average to the observed risk. The other
        curves then smooth the pseudo-values.

        "isotonic" is the likeliest curve that never falls; tied risks share one value. "lowess" and
        "loess" use tricube weights. Lowess fits lines to the nearest two thirds of the rows, at
        risks about 1% of their range apart, and joins them by lines. Loess fits parabolas to the
        nearest three quarters, at the cuts that halve the rows until no cell has over 15%, and
        joins them by cubics.

        Only the spline has a band, and intervals for ICI, E50 and E90, which are ours. Each
        distance is recomputed, at 100 quantiles of η, for 400 fixed draws from the fit's normal
        approximation. The upper limit adds the upper percentile of the changes. The lower limit
        subtracts the larger of the two percentiles, and is 0 unless the likelihood ratio test (at a
        horizon, Wald's) rejects the diagonal.
        """
        points = range(len(self._found.overall[0].curve))
        return self._found.table("curve", CURVE_COLUMNS, point=points)

    def net_benefit(self) -> pd.DataFrame:
        """The net benefit of treating those whose risk is at or above each threshold.

        Returns
        -------
        DataFrame
            The columns net_benefit, se, lower, upper, treat_all, standardized (net benefit over
            the event rate) and interventions_avoided (for each patient, against treating all),
            indexed by threshold.

        Notes
        -----
        At the threshold t, net benefit is (TP − FP·t/(1 − t))/n, with the standard error of a mean.
        At a horizon it is p(Fₜ − t)/(1 − t), where p is the share treated and Fₜ their observed
        risk, with the infinitesimal jackknife's; it does not exist if the last patient treated is
        lost before the horizon. `interventions_avoided` is (net benefit − harm − that of treating
        all)(1 − t)/t.
        """
        return self._found.table(
            "net_benefit", BENEFIT_COLUMNS, threshold=self._found.settings.thresholds
        )
