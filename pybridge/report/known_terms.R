linear_predictor_of <- function(data, equation, levels = list(), lacks = logical(nrow(data))) {
  key <- function(x) sub("^(true|yes)$", "1", sub("^(false|no)$", "0", tolower(trimws(x))))
  lp <- equation(function(name, otherwise = stop("The data need one column called ", name)) {
    j <- which(if (name %in% names(data)) names(data) == name else key(names(data)) %in% key(c(name, if (missing(otherwise)) make.names(name))))
    if (length(j) == 1) text <- key(given <- data[[j]]) else return(otherwise)
    lacks <<- lacks | (is_blank <- is.na(given) | text == "")
    x <- suppressWarnings(as.numeric(if (is.numeric(given)) given else sub("\u2212", "-", text)))
    if (anyNA(levels[[name]])) levels[[name]] <- with_reference(text[!is_blank], levels[[name]][-1], name)
    if (length(levels[[name]])) x <- levels[[name]][match(text, key(levels[[name]]))]
    if (any(bad <- is.na(x) & !is_blank)) stop("Cannot read ", name, " = ", given[bad][1]) else x
  })
  if (all(is.finite(lp) | lacks)) ifelse(lacks, NA_real_, lp) else stop("A term is undefined.")
}

# One value besides the `named` levels is the reference level, unless it looks like a mistake.
with_reference <- function(values, named, name) {
  other <- setdiff(values, words <- tolower(named))
  if (length(other) != 1 || grepl("^([-?.1-9]+|n/?a|nan|null|missing|unk.*)$", other)) return(named)
  is_typo <- c(utils::adist(other, words)) < 2 & nchar(other) > 3 & !startsWith(words, sub(".$", "", other))
  is_part <- !words %in% values & (startsWith(words, other) | startsWith(other, words))
  if (any(is_typo | is_part)) return(named)
  is_usual <- all(words %in% values) || other %in% c("never", "none", "normal", "other")
  if (!is_usual) warning(name, " = ", other, " is taken as the reference level.")
  c(other, named)
}
