# Every target sets up .venv for itself. Pass options on with ARGS="...".
PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: help train eval report data test lint bench clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "  make %-7s %s\n", $$1, $$2 }' Makefile
	@echo 'Pass options on with ARGS, as in: make train ARGS="--preset fast"'

train: .venv/has-core ## Train on MNIST and save the model in ./models
	@$(BIN)/mnist-train $(ARGS)

eval: .venv/has-core ## Score the newest model
	@$(BIN)/mnist-eval $(ARGS)

report: .venv/has-report ## Write report.html for the newest model
	@$(BIN)/mnist-eval --report report.html $(ARGS)

data: .venv/has-core ## Download a data set into ./data
	@$(BIN)/mnist-download $(ARGS)

test: .venv/has-test ## Run the tests
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n logical --maxprocesses 4 --dist worksteal $(ARGS)

lint: .venv/has-lint ## Check style, types and the direction of imports
	$(BIN)/ruff check $(ARGS)
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/has-test .venv-peers/ready ## Measure against a CNN, JAX, PyTorch and scikit-learn
	$(BIN)/python scripts/benchmark.py $(ARGS)

clean: ## Remove environments and caches, but not models or data
	rm -rf .venv .venv-peers dist .hypothesis .*_cache
	find mnist_net scripts tests -name __pycache__ -prune -exec rm -rf {} +

.venv/ready:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 10) or sys.exit("mnist-net needs Python 3.10 or later, and $(PYTHON) is %d.%d. Name another, as in: make train PYTHON=python3.11" % sys.version_info[:2])'
	@echo "Creating .venv" >&2
	@$(PYTHON) -m venv --clear .venv
	@touch $@

# One stamp for each extra. Installing prints to stderr, which keeps stdout for results.
.venv/has-%: pyproject.toml | .venv/ready
	@echo "Installing mnist-net ($*) into .venv" >&2
	@$(BIN)/pip install --quiet --editable ".$(if $(filter core,$*),,[$*])" >&2
	@$(BIN)/python -m compileall -q mnist_net
	@touch $@

.venv-peers/ready: scripts/peers/requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet --requirement $<
	@touch $@
