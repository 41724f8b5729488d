% Generated from the Python package by r_package/generate.py. Do not edit.
\name{pb_read_data}
\alias{pb_read_data}
\title{Read a CSV, TSV, xlsx, Parquet, SPSS, Stata, SAS, .rds or .RData file, by its ending}
\description{Read a CSV, TSV, xlsx, Parquet, SPSS, Stata, SAS, .rds or .RData file, by its ending.

The options are needed only where the file is ambiguous, and an error then asks for one. Each
may instead follow the path, as in "cohort.xlsx#table=Baseline".}
\usage{pb_read_data(path, ..., table = NULL, encoding = NULL, decimal = NULL)}
\arguments{\item{path}{(character or path) The file. Text may be compressed with gzip, bzip2 or xz.}
\item{table}{(character, optional) The sheet of a workbook, or the data frame of an .RData file, if it has several.}
\item{encoding}{(character, optional) The encoding of text that is not Unicode, such as "cp1252".}
\item{decimal}{(".", ",", optional) The decimal mark of a text file or sheet. By default the cells decide it.}
\item{...}{Further arguments of the Python function. Those that follow must be named in full.}}
\value{data frame: The table, with declared missing values as missing and R's row names as the index. Its \samp{attrs} hold "labels", "value_labels", "missing_values" and "missing_ranges", by column.}
\note{Text files may have commas, semicolons, tabs or bars, or be those of R's \samp{write.table}. A
workbook gives its only visible sheet with data, and the results of formulas. In both:

\itemize{
\item Titles and notes above the header, empty rows, empty unnamed columns and outer spaces are left
  out. So are notes under the table: sentences, lines such as \samp{Source: ...} or \samp{* estimated},
  and words under a range that Excel formats as a table.
\item An empty cell, \samp{NA} and \samp{.} are missing. So are \samp{NaN}, \samp{N/A}, \samp{NULL} and errors such as
  \samp{#DIV/0!} among numbers; among text they are categories, as \samp{None} always is.
\item Whole numbers with leading zeros or more than 15 digits stay text, and so do dates. Other
  numbers are read exactly. A typographic minus is a minus, as in a data frame's text.
\item A first column with no name holds row names, which become the index.

}

In a sheet, a cell that is merged down counts in each of its rows, and text that is merged
across in each of its columns. Hidden rows and columns are read, and a formula's error is
missing. A number is read whatever its format, so 60\% is 0.6; only a format of three or more
zeros makes it text, such as \samp{007}.

In .parquet, .sav, .zsav, .por, .dta, .sas7bdat, .xpt, .rds, .RData and .rda files:

\itemize{
\item A 32-bit float is the decimal that it prints as, so Stata's 5.7 meets \samp{hba1c >= 5.7}. The same
  holds for a data frame's float32 columns.
\item Dates become datetime64. Times, durations and lubridate's periods become timedelta64, but R's
  difftime stays a number in its own unit. An infinite date is missing, with a warning.
\item A matrix column of R is split as by \samp{write.csv}. A list column is left out, with a warning,
  unless each row has one value.
\item Coded columns keep their codes, and R's factors their levels. The labels are the file's own;
  those of haven, foreign or Hmisc; or in Parquet those that pybridge wrote.

}

In \samp{attrs}, a column's entry is like "Smokes now" under "labels", \samp{\{0: "no", 1: "yes"\}} under
"value_labels", \samp{[9]} under "missing_values" (where Stata's \samp{.a} is "a"), and \samp{[[-5, -1]]} under
"missing_ranges". Copies of a table share these dictionaries, so assign a new one to change it.}
\seealso{\link{pybridge-package}, for formulas, fits, results and conditions.}
