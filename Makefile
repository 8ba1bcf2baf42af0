PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# Between them these call every kernel.
KERNEL_TESTS := tests/kernels/test_mic.py tests/kernels/test_proxy.py tests/kernels/test_trees.py tests/search/test_kernels.py \
	tests/objectives/test_metrics.py tests/objectives/models tests/objectives/filters

.PHONY: demo test test-kernels test-bounds test-generic lint

demo: $(VENV)/.installed
	$(BIN)/evofs select --example digits

test: $(VENV)/.installed-test
	$(BIN)/pytest -q -n 2

# Each compiles the kernels anew, into a cache of its own, so `make -j 2 test-kernels` runs them side by side.
test-kernels: test-bounds test-generic

test-bounds: $(VENV)/.installed-test
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(VENV)/numba-bounds $(BIN)/pytest -q $(KERNEL_TESTS)

test-generic: $(VENV)/.installed-test
	NUMBA_CPU_NAME=generic NUMBA_CACHE_DIR=$(VENV)/numba-generic $(BIN)/pytest -q $(KERNEL_TESTS)

lint: $(VENV)/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[$*]"
	touch $@
