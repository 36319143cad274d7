PYTHON ?= python3
PORT ?= 3000
BIN := .venv/bin

export DAGSTER_DISABLE_TELEMETRY := 1

.PHONY: run ui test test-slow lint benchmark

run: .venv/installed
	@$(BIN)/severity run

ui: .venv/installed
	@$(BIN)/severity ui --port $(PORT)

test: lint
	$(BIN)/pytest -q -n auto -m "not slow"

test-slow: .venv/installed-dev
	$(BIN)/pytest -q -n 2 -m slow

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/installed-benchmark
	$(BIN)/python -m benchmarks.speed "$(DATA)"

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e .
	$(BIN)/python -m compileall -q severity_assets
	@touch $@

.venv/installed-%: .venv/installed
	$(BIN)/pip install --quiet -c constraints.txt -e '.[$*]'
	@touch $@
