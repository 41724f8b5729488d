# R's values on their way to Python, where pybridge/from_r/arguments.py takes them.

# Tables and messages call a vector or a fit what the user called it: "age" for cohort$age.
with_labels <- function(values, written) {
  Map(labelled, values, written)
}

labelled <- function(value, written) {
  is_call_of <- function(names) is.call(written) && deparse(written[[1]])[1] %in% names
  if (is_call_of("list") && is_plain_list(value) && length(written) == length(value) + 1) {
    return(with_labels(value, as.list(written)[-1]))
  }
  if (is_call_of("$") || (is_call_of("[[") && is.character(written[[3]]))) {
    written <- as.name(written[[3]])
  }
  if (is.name(written) && (is_fit(value) || is_vector(value))) {
    attr(value, "pybridge_name") <- as.character(written)
  }
  value
}

is_vector <- function(x) (is.atomic(x) && !is.null(x)) || inherits(x, "POSIXlt")

is_plain_list <- function(x) is.list(x) && (!is.object(x) || inherits(x, c("mild", "listof")))

is_fit <- function(x) {
  is.list(x) && !is_plain_list(x) && !inherits(x, c("data.frame", "mids", "POSIXlt"))
}

to_python <- function(x, name, folder) {
  if (inherits(x, "pybridge_object")) {
    return(reference(x))
  }
  if (is.null(x) || inherits(x, "python.builtin.object")) {
    return(x)
  }
  x <- if (inherits(x, "mild")) unname(x) else as_tables(x)
  label <- attr(x, "pybridge_name") %||% name
  if (is_plain_list(x)) {
    names <- names(x) %||% character(length(x))
    items <- unname(Map(to_python, x, names, rep(folder, length(x))))
    return(python()$Sent("list", items, given_names(x)))
  }
  if (is_fit(x)) {
    if (identical(label, name) && name %in% c("model", "models", "fit")) label <- ""
    return(python()$Sent("fit", saved(structure(list(lean_fit(x)), names = label), folder)))
  }
  if (is.matrix(x) && ncol(x) > 1) x <- as.data.frame(x)
  if (is.data.frame(x)) {
    return(python()$Sent("table", packed_table(x, folder)))
  }
  if (!is_vector(x)) {
    refuse(name, " cannot be an object of the class ", class(x)[1], ".")
  }
  python()$Sent("vector", packed_table(structure(list(x), names = label), folder), given_names(x))
}

given_names <- function(x) if (any(nzchar(names(x)))) as.list(names(x))

saved <- function(value, folder) {
  path <- tempfile("argument", folder, ".rds")
  saveRDS(value, path, compress = FALSE)
  path
}

# Plain columns and text cross in memory. Dates, labels and the like go in a file, as Python's reader
# of .rds files knows them; a column that crosses in memory has only its attributes there.
packed_table <- function(table, folder) {
  # foreign's readers put labels on the table itself.
  labels <- c("variable.labels", "var.labels", "val.labels", "label.table")
  labels <- attributes(table)[intersect(labels, names(attributes(table)))]
  table <- lapply(unclass(table), function(x) if (inherits(x, "POSIXlt")) as.POSIXct(x) else x)
  is_plain <- vapply(table, is_plain_column, NA)
  in_memory <- is_plain | vapply(table, is_text_column, NA)
  packed <- list(columns = unname(Map(packed_column, table[in_memory], names(table)[in_memory])))
  if (all(is_plain) && !length(labels)) {
    return(packed)
  }
  table[in_memory] <- lapply(table[in_memory], function(x) {
    if (is.factor(x)) factor() else `attributes<-`(character(), attributes(unname(x)))
  })
  attributes(table) <- c(attributes(table), labels, class = "data.frame")
  c(packed, file = saved(table, folder))
}

is_plain_column <- function(x) {
  own <- setdiff(names(attributes(x)), c("names", "pybridge_name"))
  if (is.factor(x)) {
    return(setequal(own, c("levels", "class")) && !anyNA(levels(x)))
  }
  !length(own) && typeof(x) %in% c("double", "integer", "logical", "character")
}

is_text_column <- function(x) {
  is.character(x) && !any(c("dim", "na_values", "na_range") %in% names(attributes(x)))
}

# reticulate shares an array with NumPy, but copies a vector into a list value by value.
packed_column <- function(x, name) {
  kind <- if (is.ordered(x)) "ordered" else if (is.factor(x)) "factor" else typeof(x)
  levels <- levels(x)
  attributes(x) <- NULL
  if (is.character(x)) {
    levels <- setdiff(unique(x), NA)
    x <- match(x, levels)
  }
  values <- if (is.logical(x)) as.integer(x) else x
  dim(values) <- length(values)
  list(in_utf8(name, name), kind, values, as.list(in_utf8(levels, name)))
}

in_utf8 <- function(text, column) {
  if (is.null(text)) {
    return(NULL)
  }
  # In the C locale, as under cron, R cannot tell that text is UTF-8.
  if (Sys.getlocale("LC_CTYPE") == "C") Encoding(text[Encoding(text) == "unknown"]) <- "UTF-8"
  if (!all(validEnc(text))) {
    refuse(
      "The column ", encodeString(column, quote = "'"), " has text in an unknown encoding. Read ",
      "its file with the right one, as in read.csv(file, fileEncoding = \"latin1\")."
    )
  }
  enc2utf8(text)
}

# A fit without what Python does not read, and would be slow to skip: functions, the environments of
# formulas, the data, and the name of every row.
lean_fit <- function(fit) {
  kept <- attributes(fit)
  fit <- unclass(fit)
  fit[c("residuals", "fitted.values", "effects", "x", "na.action")] <- NULL
  for (part in intersect(c("terms", "formula", "sformula"), names(fit))) {
    if (inherits(fit[[part]], "formula")) environment(fit[[part]]) <- globalenv()
  }
  by_row <- c("y", "weights", "prior.weights", "linear.predictors", "offset")
  for (part in intersect(by_row, names(fit))) fit[[part]] <- unname(unclass(fit[[part]]))
  if (is.list(fit[["family"]])) fit[["family"]] <- Filter(is.character, unclass(fit[["family"]]))
  if (is.list(fit[["qr"]])) fit[["qr"]] <- unclass(fit[["qr"]])["pivot"]
  if (is.list(fit[["model"]])) fit[["model"]] <- lapply(fit[["model"]], without_text)
  only_levels <- function(x) factor(NULL, levels(x))
  fit[["data"]] <- if (is.list(fit[["data"]])) lapply(fit[["data"]], only_levels)
  kept$names <- names(fit)
  `attributes<-`(fit, kept)
}

without_text <- function(x) {
  if (is.character(x)) character() else if (is.matrix(x)) `rownames<-`(x, NULL) else unname(x)
}

`%||%` <- function(x, otherwise) if (is.null(x)) otherwise else x
