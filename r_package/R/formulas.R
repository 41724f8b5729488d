# A formula stands for several of Python's arguments. Which ones follows from their names, so a
# new function that names its arguments as the others do takes formulas too.

spread_formulas <- function(given, parameters) {
  sides <- vapply(given, function(x) if (inherits(x, "formula")) length(x) - 1L else 0L, 0L)
  data <- given[["data"]]
  if (sum(sides == 2) > 1) refuse("Give one formula with an outcome, not ", sum(sides == 2), ".")
  if (any(sides == 2)) {
    formula <- given[[which(sides == 2)]]
    given <- given[sides != 2]
    # In f(y ~ x, cohort), R has matched the data to whichever argument comes second.
    is_table <- vapply(given, is_data, NA)
    at <- c(which(is_table & names(given) == "data"), which(is_table))[1]
    data <- if (!is.na(at)) as_tables(given[[at]])
    if (!is.na(at)) given <- given[-at]
    spread <- if ("outcome" %in% parameters) as_columns else as_vectors
    given <- c(spread(formula, data, parameters), given)
  } else if (any(sides == 1) && !"data" %in% parameters) {
    given[["data"]] <- NULL
  }
  for (j in which(vapply(given, inherits, NA, "formula"))) {
    given[[j]] <- if ("data" %in% parameters) {
      term_names(given[[j]], data)
    } else {
      only(term_values(given[[j]], data), given[[j]])
    }
  }
  spread_survival(given)
}

is_data <- function(x) {
  is.data.frame(x) || inherits(x, c("mids", "pybridge_imputation")) ||
    (is_plain_list(x) && length(x) && is.data.frame(x[[1]]))
}

# Imputations in mice's long format, whose original rows say which values were imputed.
as_tables <- function(x) {
  if (inherits(x, "mids")) {
    mice::complete(x, "long", include = TRUE)
  } else if (inherits(x, "pybridge_imputation")) {
    x$long()
  } else {
    x
  }
}

# For the functions that take data and the names of its columns.
as_columns <- function(formula, data, parameters) {
  if (is.null(data)) data <- stats::get_all_vars(formula)
  spread <- with_outcome(formula, data)
  terms <- term_names(formula, data)
  place <- intersect(c("predictors", "covariates"), parameters)
  if (length(place)) {
    if (!length(terms)) refuse("The formula has no predictors. Name some, or write . for all.")
    spread[[place[1]]] <- if (place[1] == "predictors") by_level(formula, data) else terms
  } else if (length(terms)) {
    refuse("The terms are the model's. Write the formula as ", deparse1(formula[[2]]), " ~ 1.")
  }
  spread
}

# The data, with the formula's left side as columns of each table, and the names of those columns.
with_outcome <- function(formula, data) {
  if (is_plain_list(data)) {
    each <- lapply(data, with_outcome, formula = formula)
    return(replace(each[[1]], "data", list(unname(lapply(each, `[[`, "data")))))
  }
  written <- formula[[2]]
  if (is.name(written) && !inherits(data[[as.character(written)]], "Surv")) {
    return(list(data = data, outcome = as.character(written)))
  }
  value <- evaluate(written, formula, data)
  columns <- if (inherits(value, "Surv")) follow_up(value, written) else list(outcome = value)
  names <- lapply(columns, attr, "pybridge_name")
  if (is.name(written)) data[[as.character(written)]] <- NULL
  for (role in names(columns)) data[[names[[role]]]] <- columns[[role]]
  c(list(data = data), names)
}

# Python wants a term for each level of a factor, under the name that glm gives its coefficient.
by_level <- function(formula, data) {
  if (is_plain_list(data)) data <- data[[1]]
  terms <- stats::delete.response(plain_terms(formula, data))
  frame <- stats::model.frame(terms, data, na.action = stats::na.omit, drop.unused.levels = TRUE)
  if (any(vapply(frame, NCOL, 0L) > 1)) {
    refuse(
      "The formula has a term with several columns, such as a spline. Make a column of the data ",
      "of each, or fit it with glm() or rms::lrm() and pass that fit as a model."
    )
  }
  factors <- Filter(function(x) is.factor(x) || is.character(x) || is.logical(x), frame)
  contrasts <- if (length(factors)) lapply(factors, function(x) "contr.treatment")
  sub("^`([^`]*)`$", "\\1", colnames(stats::model.matrix(terms, frame, contrasts))[-1])
}

# For the functions that take a value for each patient.
as_vectors <- function(formula, data, parameters) {
  place <- intersect(c("X", "risk", "score", "x", "score_a"), parameters)[1]
  if (!"y" %in% parameters || is.na(place)) refuse("This function takes no formula.")
  values <- term_values(formula, data)
  table <- function() list2DF(values)
  right <- switch(place,
    X = list(X = table()),
    risk = list(risk = if (length(values) > 1) table() else values[[1]]),
    score_a = structure(values, names = character(length(values))),
    structure(list(only(values, formula)), names = place)
  )
  c(list(y = evaluate(formula[[2]], formula, data)), right)
}

plain_terms <- function(formula, data) {
  data <- as_tables(data)
  if (is_plain_list(data)) data <- data[[1]]
  data <- data[setdiff(names(data), c(".imp", ".id"))]
  terms <- stats::terms(formula, specials = c("strata", "cluster", "frailty", "tt"), data = data)
  if (length(unlist(attr(terms, "specials")))) {
    refuse(
      "A formula cannot have strata(), cluster(), frailty() or tt(). For centres pass ",
      "cluster = ~site, and for robust errors with repeated patients, patient = ~id."
    )
  }
  if (!is.null(attr(terms, "offset")) || !attr(terms, "intercept")) {
    refuse("A formula cannot have an offset or leave out the intercept: ", deparse1(formula))
  }
  terms
}

term_names <- function(formula, data) {
  labels <- attr(plain_terms(formula, data), "term.labels")
  sub("^`([^`]*)`$", "\\1", labels)
}

term_values <- function(formula, data) {
  terms <- plain_terms(formula, data)
  if (!length(attr(terms, "order")) || any(attr(terms, "order") > 1)) {
    refuse("The formula needs variables, joined by +, on its right: ", deparse1(formula))
  }
  written <- lapply(attr(terms, "term.labels"), str2lang)
  structure(lapply(written, evaluate, formula, data), names = term_names(formula, data))
}

evaluate <- function(written, formula, data) {
  if (!is.null(data) && !is.data.frame(data)) {
    refuse("With several tables, ", deparse1(written), " must be a column of each.")
  }
  value <- eval(written, data, environment(formula))
  if (NCOL(value) > 1 && !inherits(value, "Surv")) {
    refuse(deparse1(written), " has several columns, where one value for each row is needed.")
  }
  structure(value, pybridge_name = if (is.name(written)) as.character(written) else deparse1(written))
}

only <- function(values, formula) {
  if (length(values) > 1) refuse("The formula needs one variable on its right: ", deparse1(formula))
  values[[1]]
}

spread_survival <- function(given) {
  for (j in which(vapply(given, inherits, NA, "Surv"))) {
    columns <- follow_up(given[[j]])
    given[[j]] <- columns$outcome
    given <- c(given, columns[-1])
  }
  given
}

# The outcome, time and perhaps entry in a Surv(), which has already turned its several codings of
# the status into 0 for censored, and 1, 2, ... Each keeps its name if it was `written` as one.
follow_up <- function(surv, written = NULL) {
  if (!attr(surv, "type") %in% c("right", "mright", "counting", "mcounting")) {
    refuse("The times must be right-censored: Surv(time, status) or Surv(entry, time, status).")
  }
  roles <- utils::tail(c("entry", "time", "outcome"), ncol(surv))
  names <- paste("Surv", sub("outcome", "status", roles))
  if (is.call(written) && deparse1(written[[1]]) %in% c("Surv", "survival::Surv")) {
    parts <- as.list(match.call(survival::Surv, written))
    parts <- parts[intersect(c("time", "time2", "event"), names(parts))]
    for (j in which(vapply(parts, is.name, NA))) names[j] <- as.character(parts[[j]])
  }
  columns <- lapply(seq_along(roles), function(j) {
    structure(unname(unclass(surv)[, j]), pybridge_name = names[j])
  })
  names(columns) <- roles
  if (length(states <- attr(surv, "states"))) {
    attr(columns$outcome, "labels") <- stats::setNames(seq_along(states), states)
  }
  rev(columns)
}
