% Generated from the Python package by r_package/generate.py. Do not edit.
\name{pb_profile}
\alias{pb_profile}
\title{Describe a cohort's variables without any patient's row}
\description{Describe a cohort's variables without any patient's row.

Identifiers, free text, possible names, rare categories, extremes and the summaries of very
short columns are left out.}
\usage{pb_profile(data, labels = NULL, ...)}
\arguments{\item{data}{(table or Profile) The cohort. A profile is returned with the new labels.}
\item{labels}{(named list or vector or table, optional) Each variable's label, or a codebook with the columns variable and label. They override the labels that \code{\link{pb_read_data}} found in the file.}
\item{...}{Further arguments of the Python function. Those that follow must be named in full.}}
\value{Profile: Each variable's name, label, type, scale level, number of values, share of the commonest value, median, IQR, categories and missing codes.}
\note{Names and labels are copied as they are. Beyond the rule for small cells, these are left out:

\itemize{
\item The minimum, the maximum and dates.
\item All values, if the variable is called an identifier, a person (\samp{client}, \samp{surgeon}), a name,
  an address, a note or a birth date.
\item The median, IQR and commonest share of under 10 values. Otherwise they are rounded to three
  digits, and the share to two.
\item The categories, if there are over 12, or under 5 values in all.
\item A category with over 30 characters, four digits in a row or an @.
\item A category with a word that is not known here, as it could be a name, unless the variable is
  called something clinical or a kind of category (\samp{diagnosis}, \samp{arm}, \samp{site}). A label such as
  "Treatment group" shows it.

}

Text counts as numbers if over 80\% of its values are, apart from missing codes (\samp{?}, \samp{.},
\samp{n/a}). Customary numbers such as −9 and 999 are missing codes if they lie outside all other
values.}
\seealso{\link{pybridge-package}, for formulas, fits, results and conditions.}
