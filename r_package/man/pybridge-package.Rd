\name{pybridge-package}
\docType{package}
\alias{pybridge-package}
\alias{pybridge}
\alias{pybridge-results}
\title{Validate, update and combine clinical prediction models}
\description{
Each function \code{pb_<verb>()} calls the function of that name in the Python package pybridge,
which \pkg{reticulate} finds by its usual means, such as \code{RETICULATE_PYTHON}.
}
\section{Arguments}{
Where a help page says Model, a fit of \code{glm}, \code{rms::lrm} or \code{coxph} will do. A
mapping is a named vector or a named list, and a sequence or an array is a vector.

A formula may stand for the outcome and the predictors, as in
\code{pb_redevelop(y ~ age + sex, data)} and \code{pb_roc(y ~ marker, data)}. A formula with one
side names columns, as in \code{by = ~site}.
}
\section{Results and models}{
They work with \code{print}, \code{summary}, \code{plot}, \code{predict}, \code{coef} and
\code{as.data.frame}, which gives a result's main table. \code{names} lists the values and methods
that \code{$} reaches. \code{saveRDS} keeps a model as \code{\link{pb_write_models}} does, with
nothing of fewer than five patients. A result ends with the session: keep its table, or use
\code{\link{pb_write_report}}.
}
\section{Conditions}{
Errors have the class \code{pybridge_error}, and one of \code{pybridge_input_error},
\code{pybridge_estimation_error} and \code{pybridge_r_error}. Warnings have the class
\code{pybridge_warning}.
}
