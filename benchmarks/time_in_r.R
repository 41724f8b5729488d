# Rscript time_in_r.R R_REFERENCE JOB.rds: time the job that harness.py wrote, and write back.
arguments <- commandArgs(TRUE)
for (file in list.files(arguments[1], "[.]R$", full.names = TRUE)) source(file)
job <- readRDS(arguments[2])
inputs <- list2env(job$data, parent = globalenv())
for (package in job$packages) loadNamespace(package)
eval(parse(text = job$setup), inputs)
code <- parse(text = job$code)

clock <- if (job$cpu) function() sum(proc.time()[1:2]) else function() as.numeric(Sys.time())
run <- function(repeats) {
  start <- clock()
  for (i in seq_len(repeats)) answer <<- eval(code, inputs)
  (clock() - start) / repeats
}

megabytes <- function(table, column) sum(table[, which(colnames(table) == column) + 1])
before <- megabytes(gc(reset = TRUE), "used")
times <- run(1)
peak <- megabytes(gc(), "max used") - before
# A first run loads and compiles code, so it counts only if it is too slow to repeat.
if (times < 5) {
  warm <- run(1)
  # CPU time comes in whole milliseconds.
  repeats <- if (job$cpu) ceiling(0.05 / max(warm, 5e-4)) else 1
  times <- if (repeats == 1) warm else run(repeats)
  while (sum(times) * repeats < job$budget) times <- c(times, run(repeats))
}
saveRDS(list(seconds = min(times), megabytes = peak, answer = as.numeric(unlist(answer))), arguments[2])
