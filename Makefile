VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
PORT ?= 3000
BIN := .venv/bin

export DAGSTER_DISABLE_TELEMETRY := 1

.PHONY: run ui test test-slow lint benchmark

run: .venv/installed
	@$(BIN)/severity run

ui: .venv/installed
	@$(BIN)/severity ui --port $(PORT)

test: lint
	$(BIN)/pytest -q -n auto -m "not slow and not imbalanced"

test-slow: .venv/installed-dev .venv/imbalanced
	$(BIN)/pytest -q -n 2 --maxschedchunk 1 -m "slow and not imbalanced"
	PYTHONPATH=$(CURDIR)/.venv/imbalanced $(BIN)/pytest -q -n 2 -m imbalanced

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/installed-benchmark
	$(BIN)/python -m benchmarks.speed "$(DATA)"

# An environment of another Python is replaced.
$(BIN)/python$(VERSION):
	@$(PYTHON) --version 2>&1 | grep -qF "Python $(VERSION)." || { \
		echo "Python $(VERSION) is needed. Install it, or name it: make PYTHON=/path/to/python" >&2; exit 1; }
	$(PYTHON) -m venv --clear .venv

.venv/installed: $(BIN)/python$(VERSION) pyproject.toml constraints.txt
	$(BIN)/pip install --quiet -c constraints.txt -e .
	$(BIN)/python -m compileall -q severity_assets
	@touch $@

.venv/installed-%: .venv/installed
	$(BIN)/pip install --quiet -c constraints.txt -e '.[$*]'
	@touch $@

.venv/imbalanced: tests/imbalanced.txt .venv/installed
	rm -rf $@
	$(BIN)/pip install --quiet --no-deps --target $@ -r $<
