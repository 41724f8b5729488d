% Generated from the Python package by r_package/generate.py. Do not edit.
\name{pb_draft_rules}
\alias{pb_draft_rules}
\title{Draft the rules for the paper's method, from general knowledge and the descriptions}
\description{Draft the rules for the paper's method, from general knowledge and the descriptions.}
\usage{pb_draft_rules(targets, ...)}
\arguments{\item{targets}{(list of character or table) The wanted variables: their names, or a table with the columns target, description and unit.}
\item{...}{Further arguments of the Python function. Those that follow must be named in full.}}
\value{data frame: The columns target, field, test and value, to edit and pass to \code{\link{pb_train_matcher}}. A blank value is a cut-off that training will choose from the ROC curve.}
\note{A rule's \samp{field} decides its \samp{test} and \samp{value}:

\itemize{
\item \samp{name} and \samp{label} take \samp{contains}, \samp{starts} or \samp{is}, with text. Case, spaces and punctuation
  are ignored.
\item \samp{type} \samp{is} \samp{number}, \samp{text} or \samp{date}.
\item \samp{scale} \samp{is} \samp{ratio}, \samp{ordinal}, \samp{nominal} or \samp{dichotomous}.
\item \samp{n_values}, \samp{top_share}, \samp{median} and \samp{iqr} take \samp{above}, \samp{below} or \samp{is}, with a number or a
  blank.
}
}
\references{Lorenz MW, Abdi NA, Scheckenbach F, et al. (2017). Automatic identification of variables in
epidemiological datasets using logic regression. BMC Medical Informatics and Decision Making
17, 40.}
\seealso{\link{pybridge-package}, for formulas, fits, results and conditions.}
