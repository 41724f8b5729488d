# Finds columns and levels by name, and refuses a level that the model has never seen.
# Each entry of `stated` is a column's name followed by its levels.
term_reader <- function(data, stated = list()) {
  fail <- function(...) stop(..., call. = FALSE)
  if (!is.data.frame(data)) fail("data must be a data frame.")
  as_number <- function(text) suppressWarnings(as.numeric(gsub("\u2212", "-", text, fixed = TRUE)))
  find <- function(name, needed = TRUE) {
    j <- which(names(data) == name)
    if (!length(j)) j <- which(tolower(trimws(names(data))) == tolower(trimws(name)))
    # read.csv() turns "heart rate" into heart.rate. Signs would be lost in the same way.
    if (!length(j) && !grepl("[-+*/^<>=:&|]", name)) j <- which(names(data) == make.names(name))
    if (length(j) > 1) fail("More than one column could be '", name, "'.")
    if (needed && !length(j)) fail("The data have no column '", name, "'.")
    j
  }
  # The distinct values of a column, as text; an empty cell is missing.
  distinct <- vector("list", ncol(data))
  cells <- function(j) {
    if (is.null(distinct[[j]])) {
      text <- trimws(as.character(unique(data[[j]])))
      distinct[[j]] <<- replace(text, is.na(unique(data[[j]])) | text == "", NA)
    }
    distinct[[j]]
  }
  by_row <- function(j, values) values[match(data[[j]], unique(data[[j]]))]
  # For each column: the levels that the model states, those that its terms name, and all those
  # that its terms test for.
  known <- named <- tested <- vector("list", ncol(data))
  for (entry in stated) for (j in find(entry[1], FALSE)) known[[j]] <- entry[-1]
  is_missing <- logical(nrow(data))
  is_number <- has_reference <- logical(ncol(data))
  last <- NULL # The column of the level that was read last.

  # Case is ignored, unless stated levels differ in nothing else; yes is TRUE is 1.
  key <- function(j, text) {
    if (anyDuplicated(tolower(known[[j]]))) return(text)
    truth <- c(true = "1", yes = "1", "1" = "1", false = "0", no = "0", "0" = "0")
    number <- as_number(text)
    text <- ifelse(is.na(number), tolower(text), as.character(number))
    is_yes_no <- all(tolower(cells(j)) %in% c(names(truth), NA))
    if (is_yes_no) ifelse(text %in% names(truth), truth[text], text) else text
  }
  has <- function(j, level) key(j, level) %in% key(j, c(cells(j), levels(data[[j]])))
  number <- function(name) {
    j <- find(name)
    x <- data[[j]]
    is_number[j] <<- TRUE
    if (!is.numeric(x) && !is.logical(x)) {
      truth <- match(tolower(cells(j)), c("false", "true")) - 1
      x <- ifelse(is.na(truth), as_number(cells(j)), truth)
      if (any(is.na(x) & !is.na(cells(j)))) fail("The column '", name, "' holds text.")
      x <- by_row(j, x)
    }
    is_missing <<- is_missing | is.na(x)
    as.numeric(x)
  }
  equals <- function(name, level) {
    j <- find(name)
    tested[[j]] <<- union(tested[[j]], level)
    is_missing <<- is_missing | by_row(j, is.na(cells(j)))
    by_row(j, as.numeric(key(j, cells(j)) %in% key(j, level)))
  }
  level <- function(name, level) {
    last <<- find(name)
    if (is.numeric(data[[last]]) && grepl("[0-9]", level) && is.na(as_number(level))) {
      fail("The column '", name, "' is numeric. Cut it into bands such as '", level, "'.")
    }
    named[[last]] <<- union(named[[last]], level)
    equals(name, level)
  }
  # The ways to split `text` into a column and a level, as in sexmale.
  splits <- function(text, must_occur) {
    found <- list()
    for (j in which(startsWith(tolower(text), tolower(trimws(names(data)))))) {
      rest <- substring(text, nchar(trimws(names(data)[j])) + 1)
      if (is.numeric(data[[j]]) && !rest %in% known[[j]]) { # stage2, but not x10 for x1.
        is_code <- grepl("^[0-9.]+$", rest) && !grepl("[0-9]$", names(data)[j]) && !is_number[j]
        if (!must_occur || !(is_code || tolower(rest) %in% c("true", "false", "yes", "no"))) next
      }
      spellings <- c(rest, sub("^[(](.*)[)]$", "\\1", sub("^[_.:= ]+", "", rest)))
      fits <- if (must_occur) has(j, spellings) | key(j, spellings) %in% key(j, known[[j]])
        else length(known[[j]]) < 2 && !is.logical(data[[j]]) && grepl("^[^_.:= ][^*:]*$", rest)
      if (any(fits)) found <- c(found, list(c(names(data)[j], spellings[which(fits)[1]])))
    }
    if (length(found) > 1) fail("The term '", text, "' could be a level of more than one column.")
    unlist(found)
  }
  term <- function(text, otherwise) {
    last <<- NULL
    if (length(find(text, FALSE))) return(number(text))
    found <- splits(text, TRUE)
    if (is.null(found) && !missing(otherwise)) return(as.numeric(otherwise))
    if (is.null(found)) found <- splits(text, FALSE)
    if (is.null(found)) find(text) else level(found[1], found[2])
  }
  # A level with the coefficient 0 is the reference level, so there is no other.
  reference <- function(values) {
    force(values)
    has_reference[last] <<- TRUE
    values
  }
  # Beside male it is female. Among numbered levels it is the first or, as in SAS, the last.
  could_be_reference <- function(value, levels) {
    if (identical(levels, "male")) return(value %in% c("female", "f", "w", "woman", "women"))
    if (identical(levels, "female")) return(value %in% c("male", "m", "man", "men"))
    ranks <- as_number(c(value, levels))
    last <- max(ranks[-1])
    anyNA(ranks) || ranks[1] < last || (min(ranks) <= 1 && ranks[1] == last + 1)
  }
  # Values that the model does not name are its reference level, unless they look like mistakes.
  check_levels <- function(j) {
    levels <- union(known[[j]], tested[[j]])
    values <- setdiff(cells(j), NA)
    others <- values[!key(j, values) %in% key(j, levels)]
    absent <- levels[!has(j, levels)]
    is_stated <- length(known[[j]]) > 0 || (has_reference[j] && length(named[[j]]) > 1)
    is_numeric <- is.numeric(data[[j]]) && !anyNA(as_number(levels))
    if (!is_stated && !length(named[[j]]) && is_numeric) return()
    is_unclear <- anyDuplicated(tolower(levels)) ||
      (!length(others) && anyDuplicated(tolower(values)))
    if (!is_stated && is_unclear) fail("The levels of '", names(data)[j], "' differ only in case.")
    if (!length(others)) return()
    words <- tolower(grep("^[[:alpha:] ]{4,}$", levels, value = TRUE))
    looks_mistyped <- function(value) { # A missing code, a stray number, or close to a level.
      grepl("^([?.*-]+|#?n/?a|nan|null|missing|unk(nown)?|refused|declined|n[dk]|dk)$", value) ||
        grepl("^(not (known|done|available|recorded|measured|stated)|don'?t know)$", value) ||
        any(startsWith(value, paste0(tolower(levels), " "))) ||
        (value %in% c("yes", "true") && length(absent) && !any(key(j, levels) %in% 0:1)) ||
        (length(named[[j]]) && !could_be_reference(value, tolower(levels))) ||
        (grepl("^[0-9.]+$", value) && !any(grepl("[0-9]", key(j, levels)))) ||
        any(startsWith(tolower(absent), value) & !grepl("[0-9]", value)) ||
        any(utils::adist(value, words) <= 2 & abs(nchar(value) - nchar(words)) < 2 &
          substr(value, 1, 1) == substr(words, 1, 1) & !startsWith(words, sub(".$", "", value)))
    }
    problem <- paste0("The column '", names(data)[j], "' has ", toString(utils::head(others)))
    has_several_unknown <- length(unique(key(j, others))) > 1 &&
      (length(named[[j]]) || identical(absent, levels))
    if (is_stated || has_several_unknown || looks_mistyped(tolower(others[1]))) {
      fail(problem, "; the model knows ", toString(levels), ".")
    }
    if (length(absent) && !all(key(j, levels) %in% 0:1)) {
      warning(problem, ", which is taken as the reference level.", call. = FALSE)
    }
  }
  checked <- function(lp) {
    for (j in which(lengths(tested) > 0)) check_levels(j)
    lp <- rep_len(lp, nrow(data))
    undefined <- which(!is.finite(lp) & !is_missing)
    if (length(undefined)) fail("A term is undefined in row ", undefined[1], ".")
    replace(lp, is_missing, NA)
  }
  # Rounding keeps equal scores equal: in floating point, 0.1 + 0.2 is not 0.3.
  tied <- function(lp, scale, within) {
    near <- which(abs(lp * scale - round(lp * scale)) <= within)
    replace(lp, near, round(lp[near] * scale) / scale)
  }
  list(number = number, equals = equals, level = level, term = term, reference = reference,
       checked = checked, tied = tied)
}
