# Results and models stay in Python. R holds a reference, and these methods ask Python.

# A model also holds itself as `stored` text, so that it outlives the session in saveRDS() or a cache.
new_object <- function(object, class, stored) {
  holder <- list2env(list(object = object, stored = stored), parent = emptyenv())
  structure(holder, class = c(class, "pybridge_object"))
}

reference <- function(x) {
  if (reticulate::py_is_null_xptr(get("object", x))) {
    stored <- get0("stored", x) %||% refuse(
      "This result belongs to an R session that has ended. Keep its model, its table from ",
      "as.data.frame(), or the files of pb_write_models() and pb_write_report()."
    )
    assign("object", reference(answer(python()$restored(stored))), x)
  }
  get("object", x)
}

`$.pybridge_object` <- function(x, name) {
  answer(python()$attribute(reference(x), name), reference(x), name)
}

`[[.pybridge_object` <- function(x, i, ...) `$.pybridge_object`(x, i)

`$<-.pybridge_object` <- function(x, name, value) refuse("Results and models cannot be changed.")

`[[<-.pybridge_object` <- function(x, i, ..., value) `$<-.pybridge_object`(x, i, value)

names.pybridge_object <- function(x) unlist(reticulate::py_to_r(python()$members(reference(x))))

.DollarNames.pybridge_object <- function(x, pattern = "") grep(pattern, names(x), value = TRUE)

print.pybridge_object <- function(x, ...) {
  show_text(reticulate::py_repr(reference(x)))
  invisible(x)
}

show_text <- function(text) {
  width <- if (interactive()) as.integer(getOption("width"))
  writeLines(reticulate::py_to_r(python()$for_console(text, width)))
}

summary.pybridge_result <- function(object, ...) {
  parts <- list(headline = object$headline(), tables = object$tables(), notes = object$footnotes())
  structure(parts, text = object$summary(), class = "pybridge_summary")
}

print.pybridge_summary <- function(x, ...) {
  show_text(attr(x, "text"))
  invisible(x)
}

summary.pybridge_model <- function(object, ...) as.data.frame(object)

# The names of the arguments are the generic's.
as.data.frame.pybridge_result <- function(x, row.names = NULL, optional = FALSE, ...) {
  as.data.frame(x$tidy(), row.names = row.names)
}

tidy.pybridge_object <- function(x, ...) as.data.frame(x)

as.data.frame.pybridge_model <- function(x, row.names = NULL, optional = FALSE, ...) {
  coefficient <- coef(x)
  se <- (x$se %||% NA_real_)[names(coefficient)]
  data.frame(term = names(coefficient), coefficient, se, row.names = row.names)
}

plot.pybridge_result <- function(x, y, ...) {
  if (missing(y)) x$plot(...) else x$plot(kind = y, ...)
  invisible(x)
}

predict.pybridge_object <- function(object, newdata, type = c("response", "link", "lp"), ...) {
  if (missing(newdata)) refuse("Give newdata: a model keeps no patient's row.")
  method <- if (match.arg(type) == "response") "predict" else "linear_predictor"
  with_member(object, method)[[method]](newdata, ...)
}

coef.pybridge_object <- function(object, ...) {
  if ("coefficients" %in% names(object)) {
    return(object$coefficients)
  }
  model <- with_member(object, "coef")
  if (!inherits(model, "pybridge_model")) refuse("This result has no model. See as.data.frame().")
  c("(Intercept)" = model$intercept, model$coef)
}

# A result that made a model answers for that model.
with_member <- function(object, name) {
  if (!name %in% names(object) && "model" %in% names(object)) object$model else object
}
