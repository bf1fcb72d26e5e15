PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# Not "all": maturin would look for the fastig that it names on PyPI.
EXTRAS := cli,dask,plot,pos
export VIRTUAL_ENV := $(abspath $(VENV))
export PYO3_PYTHON := $(VIRTUAL_ENV)/bin/python

.PHONY: demo test test-scipy2 lint bench build

demo: build
	$(BIN)/fastig demo

test: build
	cargo test --locked --package fastig-core
	$(BIN)/pytest --timeout=300 --numprocesses=auto

# SciPy 2 deprecates csr_matrix. Its latest release or pre-release shadows the installed SciPy.
SCIPY2 := $(abspath target/scipy2)
test-scipy2: build
	$(BIN)/pip install --quiet --no-deps --pre --upgrade --target $(SCIPY2) 'scipy>=2.0.0rc2'
	PYTHONPATH=$(SCIPY2) $(BIN)/pytest --timeout=300 --numprocesses=auto tests/validation tests/models/test_selectors.py \
		tests/compatibility/test_stored_objects.py tests/test_docs.py tests/test_sampling.py

lint: $(VENV)/.installed
	cargo fmt --all --check
	cargo fmt --check --manifest-path rust/core/fuzz/Cargo.toml
	cargo clippy --locked --workspace --all-targets -- -D warnings
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/lint-imports

# One topic: make bench BENCH=benches/bench_scoring.py
# The package is compiled to bytecode first, as pip does for its users and for its peers.
BENCH ?= benches
bench: build
	$(BIN)/pip install --quiet --group bench
	$(BIN)/python -m compileall -q python
	$(BIN)/pytest $(BENCH) --benchmark-quiet

build: $(VENV)/.installed
	$(BIN)/maturin develop --release --locked --quiet

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --group test --group lint
	$(BIN)/maturin develop --release --locked --quiet --extras $(EXTRAS)
	$(BIN)/pip install --quiet --no-deps --group imbalanced
	touch $@
