# R's values, from the descriptions that pybridge/from_r/values.py makes.

from_python <- function(sent) {
  switch(sent$kind,
    null = NULL,
    object = new_object(sent$object, unlist(sent$class), sent[["stored"]]),
    list = structure(lapply(sent$items, from_python), names = unlist(sent$names)),
    table = structure(
      lapply(sent$items, from_python),
      names = as.character(unlist(sent$names)),
      row.names = unlist(sent$row_names) %||% .set_row_names(sent$n),
      class = "data.frame"
    ),
    picture = draw(sent$values, unlist(sent$dim)),
    vector_from_python(sent)
  )
}

vector_from_python <- function(sent) {
  x <- as.vector(sent$values)
  if (anyNA(x)) x[is.nan(x)] <- NA
  x <- switch(sent$kind,
    logical = as.logical(x),
    text = as.character(sent$levels)[x],
    factor = structure(
      x,
      levels = as.character(sent$levels), class = c(if (sent$ordered) "ordered", "factor")
    ),
    date = .Date(x),
    time = .POSIXct(x, "UTC"),
    duration = .difftime(x, "secs"),
    x
  )
  if (!is.null(sent[["dim"]])) dim(x) <- unlist(sent[["dim"]])
  if (!is.null(sent[["names"]])) names(x) <- unlist(sent[["names"]])
  attr(x, "label") <- sent[["label"]]
  if (!is.null(sent[["labels"]])) attr(x, "labels") <- from_python(sent[["labels"]])
  x
}

draw <- function(pixels, size) {
  picture <- structure(as.integer(pixels), dim = size, class = "nativeRaster", channels = 4L)
  before <- graphics::par(mar = c(0, 0, 0, 0))
  on.exit(graphics::par(before))
  graphics::plot.new()
  graphics::plot.window(c(0, size[2]), c(0, size[1]), xaxs = "i", yaxs = "i", asp = 1)
  graphics::rasterImage(picture, 0, 0, size[2], size[1])
  NULL
}
