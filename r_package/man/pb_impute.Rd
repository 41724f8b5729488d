% Generated from the Python package by r_package/generate.py. Do not edit.
\name{pb_impute}
\alias{pb_impute}
\title{Impute a table's missing values m times, by chained equations}
\description{Impute a table's missing values m times, by chained equations.

Numbers are imputed by predictive mean matching, and yes/no variables and categories by
logistic regressions. Each variable is predicted from all the others. The R backend is mice.}
\usage{pb_impute(data, m = 20, seed = 0, ..., outcome = NULL, time = NULL, event = NULL,
    competing = NULL, cluster = NULL, columns = NULL, iterations = NULL,
    missing_codes = NULL, levels = NULL, accept = FALSE, backend = "python")}
\arguments{\item{data}{(data frame or named list or vector of columns) A row for each patient.}
\item{m}{(integer, default 20) How many completed tables to make.}
\item{seed}{(integer or NULL, default 0) The seed of the draws. NULL takes a fresh one, which the result records.}
\item{outcome}{(character, optional) A column that predicts the others, but is not imputed itself.}
\item{time}{(character, optional) The follow-up, if the outcome is the status at its end. The predictors are then each cause's indicator and its Nelson–Aalen cumulative hazard.}
\item{event, competing}{(character, number or logical, optional) With \samp{time}, the status of the event unless it is 1, and that of any competing event.}
\item{cluster}{(character or vector, optional) Each row's centre. Every regression has an intercept for each centre.}
\item{columns}{(vector of character, optional) The columns to impute and to impute from. By default, all but identifiers, dates and categories with more than 50 levels.}
\item{iterations}{(integer, optional) How many rounds each chain makes. By default 5, or 10 if a variable lacks more than 30\% of its values, or 20 if more than 60\%.}
\item{missing_codes}{(named list or vector of character to value or values, or values, optional) The values that mean missing, by column, as in \samp{\{"age": 999\}}. Values without a column apply to every column.}
\item{levels}{(named list or vector of character to vector, optional) The levels of a category, reference first, where a model does not state them.}
\item{accept}{(character, vector of character or logical, default FALSE) Columns whose values are real and meant as they are, although they look like missing codes, another coding or unit, or repeated patients. TRUE accepts every column.}
\item{backend}{Where to compute: "python" or "r".}
\item{...}{Further arguments of the Python function. Those that follow must be named in full.}}
\value{Imputation: \samp{.datasets} has the completed tables. The result itself serves as the data of \samp{validate}, \samp{update}, \samp{aggregate}, \samp{redevelop} and \samp{compare}.
\item{completed}{(Completed) \samp{.table(k)} makes just the k-th table, from 0, and \samp{.original} is the table with its gaps.}
\item{imputed}{(Imputed) How many rows and values were imputed.}
\item{iterations}{(integer) How many rounds each chain made.}
\item{m}{The number of imputations.}
\item{datasets}{The completed tables, each with the rows, columns and index of the data.}
\item{long()}{Stack the tables in mice's long format, which \samp{mice::as.mids} and every verb here read.}}
\note{\itemize{
\item A number is drawn by predictive mean matching. The slopes come from the posterior of a linear
  regression, and the donor is one of the five nearest on each side in a bootstrap sample of the
  observed rows.
\item A yes/no variable is drawn from a logistic regression, with coefficients from the normal
  approximation to their posterior. A category has one for each level against all rarer ones.
  With under 20 rows of a class for each coefficient, the class's expected count is drawn apart
  from the slopes, whose noise would make a rare level commoner.
\item Each standardised slope has a normal prior with variance 2 (times the residual variance, for a
  number), which keeps the draws finite under collinearity and perfect prediction.
\item Centres' intercepts are shrunk towards their mean. A centre that lacks the variable takes that
  of a random other centre in each imputation.
\item Variables are visited from the least to the most incomplete, and the first round uses only
  those already filled. One incomplete variable needs one round.
}
}
\references{van Buuren S, Groothuis-Oudshoorn K (2011). mice: Multivariate imputation by chained equations
in R. Journal of Statistical Software 45(3).}
\seealso{\link{pybridge-package}, for formulas, fits, results and conditions.}
