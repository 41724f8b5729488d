# Stops unless every result is within its tolerance of Python's: the difference may be at most
# absolute + relative * |R's value|. Where `better` is given, only the worse side counts.
check_against_python <- function(results, file = "python_results.csv") {
  python <- utils::read.csv(file, colClasses = c(label = "character", better = "character"))
  verdicts <- lapply(union(names(results), python$quantity), function(quantity) {
    rows <- python[python$quantity == quantity, ]
    r <- as.numeric(unlist(results[[quantity]]))
    if (length(r) != nrow(rows)) {
      stop(quantity, " has ", length(r), " values in R and ", nrow(rows), " in Python.", call. = FALSE)
    }
    gap <- rows$value - r
    gap <- pmax(switch(rows$better[1], lower = gap, higher = -gap, abs(gap)), 0)
    gap[which(rows$value == r | is.na(rows$value) & is.na(r))] <- 0
    gap[is.na(gap)] <- Inf
    allowed <- rows$absolute + rows$relative * ifelse(is.finite(r), abs(r), 0)
    k <- which.max(gap / pmax(allowed, 1e-150))
    data.frame(quantity, values = length(r), worst = rows$label[k],
               python = sprintf("%.15g", rows$value[k]), r = sprintf("%.15g", r[k]),
               difference = gap[k], tolerance = allowed[k], ok = all(gap <= allowed))
  })
  verdicts <- do.call(rbind, verdicts)
  cat("\nR against Python\n")
  # Of a quantity from many calls, as for imputed sets and centres, the worst stands for all.
  stem <- sub("_[0-9]+$", "", verdicts$quantity)
  worst <- order(match(stem, stem), verdicts$ok, -verdicts$difference)
  shown <- transform(verdicts, quantity = stem, values = stats::ave(values, stem, FUN = sum))[worst, ]
  shown <- shown[!duplicated(shown$quantity), c("quantity", "values", "difference", "tolerance", "ok")]
  print(shown, digits = 2, row.names = FALSE)
  if (!all(verdicts$ok)) {
    print(verdicts[!verdicts$ok, c("quantity", "worst", "python", "r")], row.names = FALSE)
    stop("R and Python differ on ", toString(verdicts$quantity[!verdicts$ok]), ".", call. = FALSE)
  }
  cat("R agrees with Python.\n")
}

# Prints a list of results, with the vectors of one length side by side. `labels` are sets of names
# for the rows and columns; a set is used where no other has its length.
print_results <- function(found, labels = list()) {
  labelled <- function(n) {
    fitting <- labels[lengths(labels) == n]
    if (length(fitting) == 1 && !anyDuplicated(fitting[[1]])) fitting[[1]]
  }
  show <- function(table) {
    print(utils::head(table, 25))
    if (NROW(table) > 25) cat("... and", NROW(table) - 25, "more rows\n")
    cat("\n")
  }
  found <- found[lengths(found) > 0]
  is_vector <- vapply(found, function(x) is.atomic(x) && length(dim(x)) < 2, NA)
  for (group in split(found[is_vector], lengths(found[is_vector]))) {
    show(data.frame(lapply(group, as.vector), row.names = labelled(length(group[[1]]))))
  }
  for (name in names(found)[!is_vector]) {
    x <- found[[name]]
    cat(name, "\n")
    if (is.matrix(x) && ncol(x) <= 25) show(array(x, dim(x), lapply(dim(x), labelled)))
    else utils::str(x, give.attr = FALSE)
  }
}
