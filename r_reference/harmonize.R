# Recoding and unit conversion for harmonisation, in base R.

# One column. `codes` gives each row's distinct value, from 0, or -1 for an empty cell. A distinct
# value becomes `fixed` if that is given, and else inputs * slope + offset; NA stays NA.
harmonize_column <- function(codes, inputs, fixed, slope = 1, offset = 0) {
  new <- ifelse(is.na(fixed), inputs * slope + offset, fixed)
  as.double(c(NA, new)[codes + 2L])
}

# A list of such columns, joined end to end.
harmonize_columns <- function(columns) {
  list(values = unlist(lapply(columns, function(column) do.call(harmonize_column, column))))
}
