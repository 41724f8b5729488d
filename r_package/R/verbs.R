# Generated from the Python package by r_package/generate.py. Do not edit.

pb_model <- function(coef = NULL, intercept = NULL, name = NULL, ..., se = NULL,
    auc = NULL, n_events = NULL, n_nonevents = NULL, mean0 = NULL, mean1 = NULL,
    sd0 = NULL, sd1 = NULL, mean = NULL, sd = NULL, levels = NULL, points = FALSE,
    steps = NULL, slope = NULL, kind = NULL, baseline_survival = NULL,
    baseline_hazard = NULL, reference_lp = NULL, time_unit = NULL, recalibration = NULL,
    competing = NULL, equations = NULL, outcome = NULL, event = NULL, nonevent = NULL,
    imputer = NULL) {
  forward("Model", environment())
}

pb_model_from_odds_ratios <- function(odds_ratios, intercept = NULL, name = NULL, ...,
    confidence = 0.95, se = NULL, auc = NULL, n_events = NULL, n_nonevents = NULL,
    mean0 = NULL, mean1 = NULL, sd0 = NULL, sd1 = NULL, mean = NULL, sd = NULL,
    levels = NULL, outcome = NULL, event = NULL) {
  forward("Model.from_odds_ratios", environment())
}

pb_add_imputer <- function(model, data, outcome = NULL, ..., event = NULL, seed = 0,
    imputations = 20, cluster = NULL, patient = NULL, weights = NULL,
    missing_codes = NULL, levels = NULL, accept = FALSE) {
  forward("add_imputer", environment())
}

pb_aggregate <- function(models, data, outcome, method = "stacked", ..., add = NULL,
    nonnegative = TRUE, n_components = NULL, p_stop = NULL, sparse = FALSE, folds = 10,
    seed = 0, event = NULL, missing = "impute", imputations = 20, cluster = NULL,
    patient = NULL, weights = NULL, time = NULL, horizon = NULL, competing = NULL,
    entry = NULL, missing_codes = NULL, levels = NULL, accept = FALSE,
    backend = "python") {
  forward("aggregate", environment())
}

pb_compare <- function(models, data, outcome, ..., strategies = NULL, rule = "log_loss",
    folds = NULL, repeats = NULL, seed = 0, event = NULL, n_jobs = -1, progress = NULL,
    missing = "impute", imputations = 20, cluster = NULL, patient = NULL,
    weights = NULL, time = NULL, horizon = NULL, competing = NULL, entry = NULL,
    missing_codes = NULL, levels = NULL, accept = FALSE, backend = "python") {
  forward("compare", environment())
}

pb_crosscheck_all <- function(problems = 3, ..., only = "", seed = 0, progress = NULL) {
  forward("crosscheck_all", environment())
}

pb_default_matcher <- function(targets = NULL, ..., backend = "python") {
  forward("default_matcher", environment())
}

pb_demo_data <- function(seed = 0, ...) {
  forward("demo_data", environment())
}

pb_draft_rules <- function(targets, ...) {
  forward("draft_rules", environment())
}

pb_from_fitted <- function(fit, name = NULL, ..., terms = NULL, event = NULL) {
  forward("from_fitted", environment())
}

pb_harmonize <- function(data, mapping, ..., backend = "python") {
  forward("harmonize", environment())
}

pb_impute <- function(data, m = 20, seed = 0, ..., outcome = NULL, time = NULL,
    event = NULL, competing = NULL, cluster = NULL, columns = NULL, iterations = NULL,
    missing_codes = NULL, levels = NULL, accept = FALSE, backend = "python") {
  forward("impute", environment())
}

pb_isotonic <- function(x, y, family = NULL, weights = NULL, exposure = NULL,
    increasing = TRUE, ..., trials = NULL, variances = NULL, event = NULL, order = NULL,
    min_size = NULL, max_groups = NULL, level = 0.95, test = NULL, seed = 0,
    missing_codes = NULL, accept = FALSE, backend = "python") {
  forward("isotonic", environment())
}

pb_isotonic_recalibration <- function(model, data, outcome, ..., event = NULL,
    min_size = 20, max_groups = NULL, seed = 0, missing_codes = NULL, levels = NULL,
    accept = FALSE, backend = "python") {
  forward("isotonic_recalibration", environment())
}

pb_logic_cv <- function(X, y, family = "classification", weights = NULL, ...,
    folds = 10, n_trees = 1, max_leaves = 8, penalty = 0.0, iterations = NULL,
    restarts = NULL, seed = 0, covariates = NULL, operators = "both", min_mass = 0,
    temperature = NULL, event = NULL, n_jobs = -1, missing_codes = NULL, levels = NULL,
    accept = FALSE, backend = "python") {
  forward("logic_cv", environment())
}

pb_logic_importance <- function(X, y, family = "classification", weights = NULL, ...,
    bootstraps = 100, n_trees = 1, max_leaves = 8, penalty = 0.0, iterations = NULL,
    restarts = NULL, seed = 0, covariates = NULL, operators = "both", min_mass = 0,
    temperature = NULL, event = NULL, n_jobs = -1, missing_codes = NULL, levels = NULL,
    accept = FALSE, backend = "python") {
  forward("logic_importance", environment())
}

pb_logic_regression <- function(X, y, family = "classification", weights = NULL,
    n_trees = 1, max_leaves = 8, penalty = 0.0, iterations = NULL, restarts = NULL,
    seed = 0, ..., covariates = NULL, operators = "both", min_mass = 0,
    temperature = NULL, expressions = NULL, event = NULL, n_jobs = -1,
    missing_codes = NULL, levels = NULL, accept = FALSE, backend = "python") {
  forward("logic_regression", environment())
}

pb_logic_test <- function(X, y, family = "classification", weights = NULL, ...,
    permutations = 99, n_trees = 1, max_leaves = 8, penalty = 0.0, iterations = NULL,
    restarts = NULL, seed = 0, covariates = NULL, operators = "both", min_mass = 0,
    temperature = NULL, event = NULL, n_jobs = -1, missing_codes = NULL, levels = NULL,
    accept = FALSE, backend = "python") {
  forward("logic_test", environment())
}

pb_meta_analyze <- function(table, measure = "auc", ..., columns = NULL, level = 0.95,
    backend = "python") {
  forward("meta_analyze", environment())
}

pb_predict <- function(models, data, ..., horizon = NULL, scores = FALSE,
    impute = FALSE, missing_codes = NULL, levels = NULL, accept = FALSE,
    backend = "python") {
  forward("predict", environment())
}

pb_profile <- function(data, labels = NULL, ...) {
  forward("profile", environment())
}

pb_read_data <- function(path, ..., table = NULL, encoding = NULL, decimal = NULL) {
  forward("read_data", environment())
}

pb_read_matcher <- function(path, ...) {
  forward("read_matcher", environment())
}

pb_read_models <- function(path, ..., event = NULL) {
  forward("read_models", environment())
}

pb_read_profile <- function(path, ...) {
  forward("read_profile", environment())
}

pb_redevelop <- function(data, outcome, predictors = NULL, method = "ridge", ...,
    penalty = "min", l1_ratio = NULL, n_components = NULL, p_stop = NULL,
    sparse = FALSE, folds = 10, seed = 0, event = NULL, missing = "impute",
    imputations = 20, cluster = NULL, patient = NULL, weights = NULL, time = NULL,
    horizon = NULL, competing = NULL, entry = NULL, missing_codes = NULL, levels = NULL,
    accept = FALSE, backend = "python") {
  forward("redevelop", environment())
}

pb_roc <- function(y, score, ..., event = NULL, weights = NULL, weight_kind = NULL,
    method = "auto", level = 0.95, alternative = "two-sided", partial = NULL,
    focus = "specificity", at = NULL, input = "threshold", best_method = "youden",
    smooth = FALSE, n_boot = 2000, seed = 0, missing_codes = NULL, accept = FALSE,
    backend = "python") {
  forward("roc", environment())
}

pb_roc_power <- function(pilot = NULL, ..., auc = NULL, n_events = NULL,
    n_nonevents = NULL, ratio = NULL, power = NULL, alpha = NULL,
    alternative = "two-sided", backend = "python") {
  forward("roc_power", environment())
}

pb_roc_test <- function(y, score_a, score_b = NULL, ..., y_b = NULL, by = NULL,
    event = NULL, weights = NULL, weight_kind = NULL, method = "delong",
    alternative = "two-sided", level = 0.95, partial = NULL, focus = "specificity",
    n_boot = 2000, seed = 0, missing_codes = NULL, accept = FALSE, backend = "python") {
  forward("roc_test", environment())
}

pb_sample_size <- function(purpose, model = NULL, data = NULL, ..., prevalence = NULL,
    auc = NULL, parameters = NULL, r2 = NULL, nagelkerke_r2 = NULL, shrinkage = NULL,
    rate = NULL, horizon = NULL, follow_up = NULL, mean = NULL, sd = NULL,
    lp_normal = NULL, lp_beta = NULL, oe_width = NULL, slope_width = NULL,
    auc_width = NULL, threshold = NULL, sensitivity = NULL, specificity = NULL,
    net_benefit_width = NULL, missing_codes = NULL, levels = NULL, accept = FALSE,
    backend = "python") {
  forward("sample_size", environment())
}

pb_screen <- function(data, outcome, covariates = NULL, ..., family = NULL,
    event = NULL, exposure = NULL, monotone = NULL, top = 3, max_groups = 4,
    min_size = NULL, folds = 5, engine = "sklearn", max_models = 10, seed = 0,
    n_jobs = 1, missing_codes = NULL, levels = NULL, accept = FALSE, backend = "python") {
  forward("screen", environment())
}

pb_simulate <- function(study, replicates = 1000, seed = 0, n_jobs = 1, ...,
    checkpoint = NULL, scheduler = NULL, client = NULL, progress = NULL,
    backend = "python", methods = NULL, scenario = NULL, correlation = NULL,
    preset = NULL, delta = NULL, n_train = NULL, sigma = NULL, event_rate = NULL,
    n_validate = NULL, n_models = NULL, n_existing = NULL, n_clusters = NULL,
    cluster_size = NULL, rho = NULL, binary_share = NULL, prevalence = NULL,
    binary_effect = NULL, continuous_effect = NULL, inclusion = NULL,
    intercept_sd = NULL, n_components = NULL, folds = NULL) {
  forward("simulate", environment())
}

pb_synthesize <- function(models, data, method = "pooled", delta = "fixed",
    prevalence = NULL, ..., missing_terms = "error", check_units = TRUE, seed = 0,
    missing = "impute", missing_codes = NULL, levels = NULL, accept = FALSE,
    backend = "python") {
  forward("synthesize", environment())
}

pb_train_matcher <- function(cohorts, truth, targets, labels = NULL, ...,
    preset = "bagged", rules = NULL, validation = c(), folds = 10, seed = 0,
    backend = "python") {
  forward("train_matcher", environment())
}

pb_tune_matcher <- function(cohorts, truth, targets, labels = NULL, ..., rules = NULL,
    seed = 0, backend = "python") {
  forward("tune_matcher", environment())
}

pb_update <- function(model, data, outcome, method = "recalibrate", ..., add = NULL,
    seed = 0, event = NULL, missing = "impute", imputations = 20, cluster = NULL,
    patient = NULL, weights = NULL, time = NULL, horizon = NULL, competing = NULL,
    entry = NULL, missing_codes = NULL, levels = NULL, accept = FALSE,
    backend = "python") {
  forward("update", environment())
}

pb_validate <- function(model, data, outcome, ..., event = NULL, by = NULL,
    curve = "spline", thresholds = NULL, harm = 0.0, interval = "wald",
    val_prob = FALSE, level = 0.95, seed = 0, missing = "impute", imputations = 20,
    cluster = NULL, patient = NULL, weights = NULL, time = NULL, horizon = NULL,
    competing = NULL, entry = NULL, missing_codes = NULL, levels = NULL, accept = FALSE,
    backend = "python") {
  forward("validate", environment())
}

pb_validate_risks <- function(y, risk, ..., event = NULL, by = NULL, curve = "spline",
    thresholds = NULL, harm = 0.0, interval = "wald", val_prob = FALSE, level = 0.95,
    cluster = NULL, patient = NULL, weights = NULL, time = NULL, horizon = NULL,
    competing = NULL, accept = FALSE, backend = "python") {
  forward("validate_risks", environment())
}

pb_write_models <- function(models, path, ..., wide = FALSE, hazard_path = NULL,
    keep_small_cells = FALSE) {
  forward("write_models", environment())
}

pb_write_report <- function(result, path, ...) {
  forward("write_report", environment())
}

pb_write_table <- function(table, path, ...) {
  forward("write_table", environment())
}
