% Generated from the Python package by r_package/generate.py. Do not edit.
\name{pb_harmonize}
\alias{pb_harmonize}
\title{Apply the confirmed rows of a mapping sheet, and stack the cohorts into one table}
\description{Apply the confirmed rows of a mapping sheet, and stack the cohorts into one table.

A value that the sheet does not cover becomes missing, with a warning. No row is dropped.
Sources whose value labels disagree are pooled by label, or else refused.}
\usage{pb_harmonize(data, mapping, ..., backend = "python")}
\arguments{\item{data}{(named list or vector of character to table, or table) The cohorts, under the names that the sheet has as sources, or a single cohort.}
\item{mapping}{(table) The mapping sheet, as \samp{Suggestions.sheet} drafts it. It needs the columns target, variable and confirmed, and source if there are several cohorts. The columns unit, target_unit, recode, missing and kind say how values change. A variable may be an expression, such as `\samp{weight / (height / 100)^2}`, which is parsed and never executed.}
\item{backend}{Where to compute: "python" or "r".}
\item{...}{Further arguments of the Python function. Those that follow must be named in full.}}
\value{Pooled: The pooled table as \samp{data}, and counts of every change.
\item{data}{(data frame) The pooled table: the column source, and one column per target.}
\item{columns}{(Index) The names of its columns.}
\item{plans}{(vector of Plan) For each confirmed row of the sheet, what was done to each distinct value.}
\item{results}{(vector of vector) For each confirmed row, the harmonised column.}
\item{to_pandas()}{Give the pooled table, so that the result can stand in for it.}
\item{changes}{Every value that was changed or could not be mapped, with its row in its source (from 1).
These are patient data.}
\item{plot()}{Draw each measurement's distribution in each source, so that a wrong unit is seen.}}
\note{The sheet has these columns. \samp{label}, \samp{values}, \samp{score}, \samp{reason}, \samp{check} and \samp{suggested} are
only for reading.

\itemize{
\item \samp{source}, \samp{target}, \samp{variable}. At most one variable is confirmed for each source and target.
\item \samp{confirmed}: \samp{yes} (or \samp{x}, \samp{1}, \samp{TRUE}) applies the row. Blank or \samp{no} does not.
\item \samp{unit}, \samp{target_unit}. Write a unit that is not known as a multiple: \samp{0.1 kg}.
\item \samp{recode}: \samp{1=male; 2=female}, or \samp{drug=1} by value label. Case and outer spaces are ignored,
  and 1 is 1.0. \samp{9=} sets 9 to missing. For a number it lists exceptions, in the target's unit:
  \samp{<5=2.5}. Ranges work too: \samp{<18.5=low; [18.5, 25)=normal; >=25=high}.
\item \samp{missing}: \samp{-9; 999; "."}, or ranges: \samp{<0; 997-999}.
\item \samp{kind}: \samp{number}, \samp{binary} (0 or 1), \samp{category}, \samp{identifier}, \samp{date} or \samp{text}.
\item \samp{known_as}: the built-in variable, whose molar mass converts mg/dL to mmol/L. \samp{none} says that
  an implausible median is real.
\item \samp{format}: \samp{pybridge-mapping 2}. A sheet of version 1 gives the results that it always gave:
  the errors of version 2 are warnings, and \samp{<5} in a number's recode stays text.

}

Double quotes keep a spreadsheet from turning \samp{"007"} or \samp{"MAR1"} into a number or a date, and
protect a \samp{;} or \samp{=} inside a value. A range is \samp{<5}, \samp{>=65}, \samp{65+}, \samp{18-39}, \samp{-9..-1} or
\samp{[18, 40)}, in the variable's own unit. A single value is an exception to a range, and ranges
that give a value two meanings are an error. Text that the column holds, such as a laboratory's
\samp{<5}, is no range.

An expression may use the terms of \samp{Model}, and these:

\itemize{
\item Units: \samp{convert(wt, "lb", "kg")}, \samp{convert(glu, "mg/dL", "mmol/L", "glucose")}.
\item The readings that are present: \samp{mean(sbp1, sbp2)}, \samp{max(a, b, na.rm = TRUE)},
  \samp{coalesce(a, b)}.
\item Yes or no: \samp{sbp >= 140 | treated == "yes"}, \samp{!is.na(date_of_death)}.
\item Categories: \samp{cut(age, c(0, 50, Inf), c("young", "old"), right = FALSE)},
  \samp{ifelse(packs > 0, "ever", "never")}.
\item Constants: \samp{1}, \samp{"Oslo"}, \samp{I("2020")}, \samp{date("2020-12-31")}.
\item Times: \samp{age(born, seen)} in completed years, \samp{days(entry, exit)} or \samp{exit - entry}, and
  \samp{years(entry, exit)}, which is days/365.25.
\item \samp{egfr(creatinine, age, sex == "F", "umol/L")}, missing under 18 years. It is CKD-EPI 2021
  (Inker et al., N Engl J Med 385:1737): 142·min(c/κ, 1)^α·max(c/κ, 1)^−1.2·0.9938^age, times
  1.012 for women, with c in mg/dL. κ and α are 0.7 and −0.241 for women, and 0.9 and −0.302 for
  men.

}

Dates are a file's own, or are written \samp{2020-03-25}, \samp{20200325}, \samp{25/03/2020}, \samp{03/25/2020},
\samp{25.3.2020}, \samp{25MAR2020} or \samp{March 25, 2020}; the time of day is ignored. If no day in a column
is above 12, write \samp{date(born, "dmy")} or \samp{"mdy"}. Years of two digits also need the latest
possible year: \samp{date(born, "dmy", 2005)}. A date that results is written \samp{2020-03-25}.}
\seealso{\link{pybridge-package}, for formulas, fits, results and conditions.}
