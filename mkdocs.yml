site_name: pybridge
strict: true
use_directory_urls: false  # So that site/index.html opens from the disk.
exclude_docs: "*.py\nhooks/"
not_in_nav: python/
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # Nothing is loaded from another host.
  palette: {primary: blue grey}
  features: [navigation.sections, navigation.footer]
extra_css: [manual.css]
extra:
  generator: false
  run_every_example: [index.md, tutorial.md]

hooks: [docs/hooks/events.py]
markdown_extensions:
  - def_list
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

nav:
  - Start:
      - Overview: index.md
      - Tutorial: tutorial.md
      - Choosing a method: choosing.md
  - Validate a model:
      - Validation: validation.md
      - Survival models: survival-validation.md
      - Missing data: missing-data.md
      - Reports, tables and figures: reports.md
      - ROC curves: roc.md
      - Meta-analysis: meta-analysis.md
      - Sample size: sample-size.md
  - Combine models without outcomes:
      - Synthesis: synthesis.md
  - Get the best local model:
      - Comparing strategies: compare.md
      - Updating and aggregating: aggregation.md
      - Fitting survival models: survival-fitting.md
      - Simulation studies: simulation.md
  - Harmonise cohorts:
      - Matching variables: matching.md
      - Pooling: harmonizing.md
  - Find groups and rules:
      - Isotonic groups: isotonic.md
      - Screening covariates: screening.md
      - Logic regression: logic.md
  - Check against R:
      - The R backend: r-backend.md
      - Your own R code: own-r.md
      - Equivalent calls: r-equivalents.md
  - Work from R:
      - The R package: from-r.md
      - Scripts for R users: r-scripts.md
  - Bring your models and data:
      - Models and terms: models.md
      - Reading and writing models: model-tables.md
      - Survival models: survival-models.md
      - Data files: data.md
      - Checks of the cohort: checks.md
  - Reference:
      - What all methods share: reference.md
      - Functions and classes: python.md
      - Commands: commands.md
      - Formulas: formulas.md
      - Tolerances: tolerances.md
      - Behind R's values: r-twins.md
      - Built-in targets and units: targets.md
      - The papers' claims: papers.md
      - Benchmarks: benchmarks.md
      - Architecture: architecture.md
