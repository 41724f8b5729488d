PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs bench record r r-package

demo: .venv/.runtime
	$(BIN)/pybridge demo

test: r-package
	$(BIN)/pytest -n auto

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The examples are run for their output, and some of them call R.
docs: r-package
	$(BIN)/python -m mkdocs build

bench: r-package
	$(BIN)/python -m benchmarks.page

# Needs the CRAN-only packages: pybridge r install --cran
record: r
	$(BIN)/pytest -m cran --record
	$(BIN)/python -m pybridge.qualification.record

r: .venv/.dev
	$(BIN)/pybridge r install

r-package: r
	$(BIN)/pybridge r exec R CMD INSTALL r_package

.venv/.runtime: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ .venv/.runtime
