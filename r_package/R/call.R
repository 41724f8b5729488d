# Calling Python, and raising its errors and warnings as R's.

loaded <- new.env(parent = emptyenv())

python <- function() {
  if (!is.null(loaded$module)) {
    return(loaded$module)
  }
  module <- tryCatch(
    reticulate::import("pybridge.from_r.calls", convert = FALSE),
    error = function(error) {
      refuse(
        "The Python package pybridge could not be loaded: ", conditionMessage(error),
        "\nRestart R and name the Python that has it, with reticulate::use_virtualenv() or in ",
        "RETICULATE_PYTHON."
      )
    }
  )
  # The two halves exchange values in a form that may change with any release.
  theirs <- reticulate::import("pybridge")$`__version__`
  if (theirs != (ours <- getNamespaceVersion(topenv()))) {
    warning(
      "The R package pybridge has version ", ours, " and the Python package ", theirs,
      ". Install both from one release.", call. = FALSE
    )
  }
  reg.finalizer(loaded, function(unused) module$end_processes(), onexit = TRUE)
  loaded$module <- module
}

refuse <- function(...) {
  stop(errorCondition(paste0(...), class = c("pybridge_input_error", "pybridge_error")))
}

# The body of every generated function. It sends only the arguments that were given, so that the
# defaults are Python's. `frame` is the function's own.
forward <- function(name, frame) {
  own <- setdiff(names(formals(sys.function(sys.parent()))), "...")
  # The function itself is put in the call, as `missing` is also the name of an argument.
  is_given <- !vapply(own, function(name) eval(as.call(c(missing, as.name(name))), frame), NA)
  written <- c(
    lapply(own[is_given], function(argument) do.call(substitute, list(as.name(argument), frame))),
    as.list(eval(quote(substitute(list(...))), frame))[-1]
  )
  given <- c(Map(value_of, own[is_given], list(frame)), eval(quote(list(...)), frame))
  given <- with_labels(given, written)
  crosscheck <- isTRUE(given[[".crosscheck"]])
  given[[".crosscheck"]] <- NULL
  if ("backend" %in% own) {
    if (!crosscheck) {
      given["backend"] <- list(frame$backend)
    } else if ("backend" %in% names(given)) {
      refuse("pb_crosscheck() runs both backends. Leave out backend.")
    }
  }
  call_python(NULL, name, given, crosscheck)
}

# R's users are used to naming a column without quotes, as in subset() and dplyr.
value_of <- function(argument, frame) {
  tryCatch(frame[[argument]], error = function(error) {
    written <- do.call(substitute, list(as.name(argument), frame))
    columns <- if (argument != "data" && is.data.frame(frame[["data"]])) names(frame[["data"]])
    if (all(vapply(intersect(all.vars(written), columns), exists, NA))) stop(error)
    form <- if (is.name(written)) '"%s"' else if (argument == "outcome") "%s ~ 1" else "~%s"
    meant <- sprintf(form, deparse1(written))
    refuse("To name columns of the data, write ", argument, " = ", meant, ".")
  })
}

call_python <- function(owner, name, given, crosscheck = FALSE) {
  if (is.null(names(given))) names(given) <- character(length(given))
  given <- spread_formulas(given, unlist(reticulate::py_to_r(python()$parameters(owner, name))))
  folder <- tempfile("pybridge")
  dir.create(folder, mode = "0700")
  on.exit(unlink(folder, recursive = TRUE))
  values <- unname(Map(to_python, given, names(given), folder))
  value <- answer(python()$call(owner, name, as.list(names(given)), values, crosscheck), owner)
  if (is.null(value) || grepl("^(write_|save_|report$)", name)) invisible(value) else value
}

answer <- function(sent, owner = NULL, name = NULL) {
  sent <- reticulate::py_to_r(sent)
  for (raised in sent$warnings) {
    warning(warningCondition(raised$message, class = unlist(raised$class)))
  }
  if (!is.null(sent$error)) {
    stop(errorCondition(sent$error$message, class = unlist(sent$error$class)))
  }
  if (sent$value$kind != "method") {
    return(from_python(sent$value))
  }
  function(...) call_python(owner, name, with_labels(list(...), as.list(substitute(list(...)))[-1]))
}

pb_crosscheck <- function(fun, ...) {
  fun <- match.fun(fun)
  if (!identical(environment(fun), topenv()) || !"backend" %in% names(formals(fun))) {
    refuse("fun must be a function of pybridge that takes backend, such as pb_validate.")
  }
  fun(..., .crosscheck = TRUE)
}
