% Generated from the Python package by r_package/generate.py. Do not edit.
\name{pb_model}
\alias{pb_model}
\title{A prediction model: a coefficient for each term, and a baseline that turns them into risks}
\description{A prediction model: a coefficient for each term, and a baseline that turns them into risks.

Models cannot be changed, and are equal when their contents are. Each argument but \samp{slope}
is also an attribute. Those by term come back as named vector in the order of \samp{coef}, NaN where
unreported, or as NULL if wholly unreported.}
\usage{pb_model(coef = NULL, intercept = NULL, name = NULL, ..., se = NULL, auc = NULL,
    n_events = NULL, n_nonevents = NULL, mean0 = NULL, mean1 = NULL, sd0 = NULL,
    sd1 = NULL, mean = NULL, sd = NULL, levels = NULL, points = FALSE, steps = NULL,
    slope = NULL, kind = NULL, baseline_survival = NULL, baseline_hazard = NULL,
    reference_lp = NULL, time_unit = NULL, recalibration = NULL, competing = NULL,
    equations = NULL, outcome = NULL, event = NULL, nonevent = NULL, imputer = NULL)}
\arguments{\item{coef}{(named list or vector of character to number, or named vector) Log odds ratios, or log hazard ratios, by term. A term is a column, a level (\samp{sexmale}, \samp{sex[male]}), an expression (\samp{log(chol)}, \samp{age >= 65}) or an interaction (\samp{age:sexmale}). "(Intercept)" may stand among them.}
\item{intercept}{(number, optional) The constant of the linear predictor. Without it, or \samp{steps}, the model gives scores only.}
\item{name}{(character, optional) The model's name in tables and files.}
\item{se}{(named list or vector, named vector or vector of number, optional) The standard errors of the coefficients.}
\item{auc}{(number, optional) The AUC that the study reported.}
\item{n_events, n_nonevents}{(integer, optional) The numbers of the study's patients with and without the outcome.}
\item{mean0, mean1, sd0, sd1}{(named list or vector, named vector or vector of number, optional) The mean and SD of each term among the study's non-events (0) and events (1).}
\item{mean, sd}{(named list or vector, named vector or vector of number, optional) The mean and SD of each term over all the study's patients, as in a paper's Table 1.}
\item{levels}{(named list or vector of character to vector, optional) Each category's levels, or at least its reference level. Any other value is then refused.}
\item{points}{(logical, default FALSE) TRUE for a points score, whose coefficients are not log odds.}
\item{steps}{(named list or vector, optional) A step function that takes the place of the logistic one, as \code{\link{pb_isotonic_recalibration}} fits: the risk is \samp{steps["risks"][k]} where the linear predictor has reached k of \samp{steps["cuts"]}. Both are in rising order.}
\item{slope}{(number, optional) For a chart printed as logit = intercept + slope × points. It is multiplied into the points in \samp{coef}, which makes an ordinary logistic model.}
\item{kind}{("logistic", "cox", "fine_gray", optional) By default "cox" for a model with a baseline survival or hazard, and else "logistic".}
\item{baseline_survival, baseline_hazard}{(named list or vector, named vector or data frame, optional) S0 or the cumulative H0: risk = 1 − S0(t)^exp(lp − reference_lp). \samp{\{5: 0.804\}} gives risks at that horizon only, and the step table \samp{\{"times": [...], "values": [...]\}} at any time up to its last. Without either, a survival model gives scores.}
\item{reference_lp}{(number or named list or vector, default 0) The linear predictor at which the baseline holds, or the value at which each term does.}
\item{time_unit}{("hours", "days", "weeks", "months", "years", optional) The unit of the baseline's times.}
\item{recalibration}{(named list or vector, optional) \samp{\{"intercept": a, "slope": b\}} turns cloglog(risk) into a + b × cloglog(risk). For groups, give such a pair under each condition.}
\item{competing}{(model or fit, optional) The cause-specific Cox model of a competing event. Both baselines must be step tables.}
\item{equations}{(named list or vector of character to model or fit, optional) In place of \samp{coef}, a survival model for each condition, such as "sex == 'male'".}
\item{outcome}{(character, optional) The name of the outcome that the model predicts.}
\item{event, nonevent}{(character, number or logical, optional) The outcome's value whose risk the model gives, and its other value. They are kept as text.}
\item{imputer}{(named list or vector, optional) The \samp{terms} with their \samp{mean} and \samp{covariance}, as \code{\link{pb_add_imputer}} estimates them.}
\item{...}{Further arguments of the Python function. Those that follow must be named in full.}}
\note{Terms are parsed, never executed. These are the kinds:

\itemize{
\item Column: \samp{age}, \samp{heart rate}. Inside an expression, odd names go in backticks.
\item Level: \samp{sexmale}, \samp{sex[male]}, \samp{sex=male}, \samp{sex_male}, \samp{factor(stage)2}, \samp{C(stage)[T.2]},
  \samp{dmTRUE}. A numeric column is a category by R's name (\samp{stage2}) only if it has every named
  level.
\item One value against all others: \samp{smoke == "current"}, \samp{stage \%in\% c(3, 4)}.
\item Transform: \samp{log(chol)}, \samp{ln}, \samp{log2}, \samp{log10}, \samp{log1p}, \samp{sqrt}, \samp{exp}, \samp{abs}, \samp{floor},
  \samp{ceiling}.
\item Power: \samp{I(age^2)}, \samp{age²}, \samp{chol^-0.5}, \samp{poly(age, 2, raw = TRUE)2}.
\item Centre and scale: \samp{(age − 60)/10}, \samp{scale(age, center = 60, scale = 10)}.
\item Threshold or band: \samp{age >= 65}, \samp{I(age > 65)TRUE}, \samp{50 ≤ age < 60},
  \samp{cut(age, c(0, 50, 70, Inf))(50,70]}.
\item Cap or hinge: \samp{pmin(sbp, 200)}, \samp{pmax(age - 50, 0)}, \samp{(age − 50)₊³}, \samp{ifelse(dm, age, 0)}.
\item Interaction: \samp{age:sexmale}, \samp{age * sex=male}, \samp{age × dm}.
\item As journals print it: \samp{age (per 10 years)}, \samp{Age, years}, \samp{age 30-39}.
\item Spline: \samp{rcs(age, c(45, 60, 75))age'}, \samp{ns(age, knots = 60, Boundary.knots = c(30, 90))1}. As
  rms scales it, with knots t₁ … tₖ, the column with j primes is [(x − tⱼ)₊³ − (x − tₖ₋₁)₊³(tₖ −
  tⱼ)/(tₖ − tₖ₋₁) + (x − tₖ)₊³(tₖ₋₁ − tⱼ)/(tₖ − tₖ₋₁)]/(tₖ − t₁)². A column of \samp{ns} is a sum of
  these.

}

A term is read as the first of these that fits the data: a column of that name (even \samp{log(chol)}
or \samp{a:b}); a column and one of its levels; an interaction; an expression. A name that fits two
columns is an error. A term has at most 2,000 characters, 32 levels of nesting, 32 factors,
5,000 operations and 30 knots, and a category at most 1,000 levels.

The score is η = intercept + Σβx, and a logistic model's risk is 1/(1 + exp(−η)). Where the
coefficients allow equal scores, η is rounded by at most 1e-12, so that 0.1 + 0.2 ties with 0.3.}
\seealso{\link{pybridge-package}, for formulas, fits, results and conditions.}
