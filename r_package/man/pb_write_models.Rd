% Generated from the Python package by r_package/generate.py. Do not edit.
\name{pb_write_models}
\alias{pb_write_models}
\title{Write models to a file, which is either whole or untouched}
\description{Write models to a file, which is either whole or untouched.}
\usage{pb_write_models(models, path, ..., wide = FALSE, hazard_path = NULL,
    keep_small_cells = FALSE)}
\arguments{\item{models}{(model or fit, or a vector or named list or vector of them) The models to write.}
\item{path}{(character or path) Its ending chooses the format: .json, which reads back exactly; .csv, .tsv or .xlsx, a table with a row per term, as broom has it; or .R, a function in base R for each model. A table cannot hold steps, equations, a recalibration or a competing model.}
\item{wide}{(logical, default FALSE) Write the table with a row per model, as predRupdate takes it.}
\item{hazard_path}{(character or path, optional) With \samp{wide}, where to write survival models' baseline hazard, predRupdate's \samp{cum_hazard}.}
\item{keep_small_cells}{(logical, default FALSE) Write each model exactly as it is. By default a model that was fitted to patients is saved, with a warning, without the levels that fewer than five of them have and without their event times. Keep these only in a file that is guarded as the data are.}
\item{...}{Further arguments of the Python function. Those that follow must be named in full.}}
\seealso{\link{pybridge-package}, for formulas, fits, results and conditions.}
