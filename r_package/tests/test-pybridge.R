# One file, as Python takes seconds to start. R's own glm, lrm and predict are the references.
library(pybridge)

same <- function(ours, theirs, tolerance = 1e-8) {
  stopifnot(all.equal(ours, theirs, tolerance = tolerance, check.attributes = FALSE))
}
fails <- function(code, pattern, class = "pybridge_input_error", ...) {
  error <- tryCatch(code, error = identity, ...)
  stopifnot(inherits(error, class))
  if (!grepl(pattern, conditionMessage(error))) stop(error)
}

# Simulated patients.
set.seed(1)
n <- 400
cohort <- data.frame(
  age = sample(40:85, n, TRUE), chol = rlnorm(n, 1.6, 0.2), smoker = runif(n) < 0.3,
  sex = factor(sample(c("female", "male"), n, TRUE), c("male", "female")),
  grade = ordered(sample(c("low", "mid", "high"), n, TRUE), c("low", "mid", "high")),
  site = sample(c("Lund", "Oslo"), n, TRUE)
)
cohort$died <- rbinom(n, 1, plogis(-5 + 0.06 * cohort$age + 0.8 * cohort$smoker))
fit <- glm(died ~ age + log(chol) + smoker + sex + grade + site, binomial, cohort)

# Every kind of NA gives a missing risk, and no other row changes.
gaps <- cohort
for (j in 1:6) gaps[j, j] <- NA
gaps$chol[7] <- NaN
model <- pb_from_fitted(fit)
risk <- predict(model, gaps)
stopifnot(is.integer(gaps$age), identical(which(is.na(risk)), 1:7), model$name == "fit")
same(risk[-(1:7)], predict(fit, gaps, type = "response")[-(1:7)])
same(predict(model, cohort[9, ], type = "link"), predict(fit, cohort[9, ]))
same(as.data.frame(pb_predict(fit, gaps))$risk, risk)
stopifnot(suppressWarnings(pb_roc(gaps$died, gaps$age))$rows$used == n - 1)

# Models by hand. One term, one level or one patient is still a collection.
published <- pb_model(c(age = 0.05), -4, "Published", se = 0.01, n_events = 100, n_nonevents = 300)
same(predict(published, list(age = 60)), plogis(-1))
same(as.data.frame(published)$se, c(NA, 0.01))
by_sex <- pb_model(c("(Intercept)" = -1, sexmale = 1), levels = list(sex = c("female", "male")))
same(predict(by_sex, list(sex = "male")), 0.5)
same(coef(pb_model_from_odds_ratios(list(age = c(2, 1.5, 2.67)))), log(2))
file <- tempfile(fileext = ".json")
pb_write_models(list(mine = fit, theirs = published), file)
same(coef(pb_read_models(file)$theirs), c(-4, 0.05))

# A validation, on both backends, and what can be done with a result.
checked <- pb_validate(fit, cohort, "died", thresholds = 0.2)
table <- as.data.frame(checked)
same(table$estimate[table$measure == "brier"], mean((cohort$died - fitted(fit))^2))
same(as.data.frame(pb_validate_risks(cohort$died, fitted(fit))), table, 1e-6)
in_r <- pb_validate(fit, cohort, died ~ 1, backend = "r")
stopifnot(checked$backend == "python", in_r$backend == "r")
same(as.data.frame(in_r), table, 1e-5)
stopifnot(pb_crosscheck(pb_roc, died ~ age, cohort)$ok)
both <- as.data.frame(pb_validate(list(fit, published), cohort, ~died, by = ~site))
stopifnot(setequal(both$model, c("fit", "Published")), "Oslo" %in% both$group)
stopifnot(any(grepl("AUC", capture.output(checked))), is.data.frame(summary(checked)$tables[[1]]))
pdf(file <- tempfile(fileext = ".pdf"))
plot(checked)
invisible(dev.off())
stopifnot(length(grepRaw("/Subtype /Image", readBin(file, "raw", 1e7))) == 1)

# Formulas.
for (formula in c(died ~ age * sex + log(chol), I(1 - died) ~ ., died ~ age)) {
  full <- pb_redevelop(formula, cohort, method = "full")
  same(predict(full, cohort), fitted(glm(formula, binomial, cohort)), 1e-6)
}
auc <- wilcox.test(age ~ I(1 - died), cohort)$statistic / prod(table(cohort$died))
same(pb_roc(died ~ age, data = cohort)$auc, auc)
same(pb_roc_test(died ~ age + chol + smoker, cohort)$aucs[1], auc)
fails(pb_redevelop(died ~ age + offset(chol), cohort), "offset")
same(nrow(as.data.frame(pb_validate_risks(died ~ I(age / 100) + I(age / 200), cohort))), 2 * nrow(table))
fails(pb_roc(died ~ age + chol, cohort), "one variable")
fails(pb_validate(fit, cohort, died ~ age), "died ~ 1")

# R's 5 is a double, and its pairs are vectors.
ridge <- pb_redevelop(cohort, "died", c("age", "chol"), folds = 5, seed = 2)
same(coef(ridge), coef(pb_redevelop(died ~ age + chol, cohort, folds = 5L, seed = 2L)))
stopifnot(pb_roc(cohort$died, cohort$age)$partial_auc(c(0.8, 1)) < 0.2)

if (requireNamespace("rms", quietly = TRUE)) {
  rcs <- rms::rcs
  spline <- rms::lrm(died ~ rcs(age, 4) + sex, cohort)
  same(predict(pb_from_fitted(spline), cohort), predict(spline, cohort, type = "fitted"))
}

if (requireNamespace("survival", quietly = TRUE)) {
  library(survival)
  timed <- data.frame(age = cohort$age, days = rexp(n, cohort$age / 1e4), end = sample(2, n, TRUE))
  fitted <- function(formula, data, ...) coef(pb_redevelop(formula, data, method = "full", ...))
  for (formula in c(Surv(days, end) ~ ., Surv(days / 3, days, event = end == 1) ~ age)) {
    same(fitted(formula, timed), coef(coxph(formula, timed)), 1e-6)
  }
  cox <- coxph(Surv(days, end) ~ age, timed, model = TRUE)
  at_100 <- as.data.frame(pb_validate(cox, timed, Surv(days, end) ~ 1, horizon = 100))
  same(at_100["harrell_c", "estimate"], concordance(cox, ymax = 100)$concordance)
  in_years <- pb_model(c(age = 0.01), baseline_survival = c("5" = 0.9), time_unit = "years")
  fails(pb_validate(in_years, timed, Surv(days, end) ~ 1), "its name says days")
  fails(fitted(Surv(days, end) ~ age + strata(age > 60), timed), "For centres")

  timed$why <- factor(sample(0:2, n, TRUE), 0:2, c("lost", "relapse", "death"))
  same(
    fitted(Surv(days, why) ~ age, timed, event = "death", competing = "relapse"),
    fitted(why ~ age, timed, time = "days", event = "death", competing = "relapse")
  )
  fails(fitted(Surv(days, why) ~ age, timed), "relapse")

  if (requireNamespace("mice", quietly = TRUE)) {
    timed$age[1:80] <- NA
    imputed <- mice::mice(timed[1:3], m = 3, maxit = 1, printFlag = FALSE)
    each <- with(imputed, coxph(Surv(days, end) ~ age))$analyses
    tables <- mice::complete(imputed, "all")
    for (data in list(imputed, tables, mice::complete(imputed, "long"))) {
      same(fitted(Surv(days, end) ~ ., data), mean(sapply(each, coef)), 1e-6)
    }
    stopifnot(pb_validate(cox, tables, "end", event = 2, time = "days", horizon = 100)$imputed$m == 3)
  }
}

# A table comes back as it went, through a file that Python writes and reads.
kinds <- cohort[1:3, c("smoker", "sex", "grade", "site")]
kinds$seen <- as.Date("2020-02-28") + 0:2
kinds$at <- as.POSIXct("2020-02-28 10:30", "UTC") + 0:2
kinds$arm <- structure(c(1, 2, 1), label = "Trial arm", labels = c(drug = 1, placebo = 2))
kinds[2, ] <- NA
file <- tempfile(fileext = ".parquet")
pb_write_table(structure(kinds, class = c("tbl_df", "tbl", "data.frame")), file)
stopifnot(all.equal(pb_read_data(file), kinds))

plain <- data.frame(
  count = c(1L, NA, -3L), dose = c(NA, 0.5, Inf), yes = c(TRUE, NA, FALSE), all = TRUE,
  town = c("Malm\u00f6", NA, "NA"), latin = iconv(c("\u00e9", "", "x"), "UTF-8", "latin1"),
  stage = factor(c("b", NA, "a"), c("b", "unused", "a")), large = c(2^40, 1, 2)
)
labelled <- transform(plain, town = structure(town, label = "Home"))
for (table in list(plain, labelled, plain[1, ])) {
  pb_write_table(table, file)
  stopifnot(all.equal(pb_read_data(file), table))
}
fails(pb_write_table(cbind(plain, plain[1]), file), "more than one column called 'count'")
fails(pb_write_table(cbind(kinds, kinds["seen"]), file), "more than one column called 'seen'")
if (l10n_info()$`UTF-8`) fails(pb_write_table(data.frame(town = "Malm\xf6"), file), "'town' has text")

# A fit to a factor knows its event, wherever it kept its data.
cohort$status <- factor(cohort$died, 0:1, c("alive", "dead"))
for (keep in c(TRUE, FALSE)) {
  by_status <- update(fit, status ~ ., data = cohort, model = keep)
  same(as.data.frame(pb_validate(by_status, cohort, "status")), as.data.frame(checked))
}
same(predict(pb_from_fitted(by_status, event = "alive"), cohort), 1 - predict(model, cohort))

# A model outlives its session.
stopifnot(identical(predict(unserialize(serialize(model, NULL)), gaps), risk))
if (exists("cox")) {
  saved <- unserialize(serialize(pb_from_fitted(cox), NULL))
  fails(print(saved), "without its event times", "pybridge_warning", warning = identity)
  at_100 <- suppressWarnings(predict(saved, data.frame(age = 60), horizon = 100))
  same(at_100, 1 - summary(survfit(cox, data.frame(age = 60)), times = 100)$surv)
}

# Ctrl-C stops Python's work and R's, even after worker processes were started.
if (.Platform$OS.type == "unix") {
  reticulate::py_run_string(paste(
    "import os, signal; from pybridge.core.processes import _interrupts_ignored",
    "with _interrupts_ignored(): os.kill(os.getpid(), signal.SIGINT)",
    sep = "\n"
  ))
  pressed <- function(work) {
    tryCatch(interrupt = function(signal) TRUE, {
      system(sprintf("(sleep 0.5; kill -INT %d)", Sys.getpid()), wait = FALSE)
      force(work)
      FALSE
    })
  }
  stopifnot(pressed(pb_roc(died ~ age, cohort, method = "bootstrap", n_boot = 1e6)))
  stopifnot(pressed(for (i in 1:1e9) NULL))
}

# Errors and warnings are R's conditions.
fails(pb_validate(fit, cohort, "dead"), "no column 'dead'")
fails(pb_validate(fit, cohort, "died", bye = "site"), "bye")
fails(pb_validate(lm(died ~ age, cohort), cohort, "died"), "'lm'")
fails(pb_validate(fit, cohort, died), 'outcome = "died"')
fails(pb_validate(fit, cohort, "died", by = age > 60), "by = ~age > 60")
fails(pb_validate(fit, cohort, nowhere), "nowhere", "simpleError")
fails(pb_validate(fit, cohort, "died", missing = na.omit), "class function")
fails(pb_validate(models = fit, data = cohort, outcome = "died"), "'models'")
fails(predict(model, transform(cohort, site = "Rome")), "missing_codes=list\\('site' = c\\('Rome'\\)\\)\\.")
fails(pb_model(c(age = 1, age = 2)), "a name of its own")
fails(pb_roc(c(1, 1, 1), 1:3), "one class", "pybridge_estimation_error")
fails(checked$auk, "auk")
fails(print(unserialize(serialize(checked, NULL))), "pb_write_models")
cohort$visits <- rep(list(1:2), n)
raised <- tryCatch(pb_predict(published, cohort), warning = identity)
stopifnot(inherits(raised, "pybridge_warning"), grepl("visits", conditionMessage(raised)))
stopifnot(!length(list.files(tempdir(), "^argument", recursive = TRUE)))
