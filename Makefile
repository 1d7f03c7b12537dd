PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-quick lint check-js benchmark check-gpu

run: .venv/.run
	$(BIN)/python app.py $(ARGS)

# Each worker loads models and starts servers of its own, so more than a few gain nothing.
PYTEST := $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal

test: .venv/.test
	$(BIN)/python -m tests.prepare
	$(PYTEST) $(ARGS)

test-quick: .venv/.test
	$(BIN)/python -m tests.prepare --quick
	$(PYTEST) -m "not browser and not hub and not training" $(ARGS)

# mypy cannot take app.py and the package app in one run.
lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy app qa_models benchmarks
	$(BIN)/mypy app.py

# Only this needs Node.
check-js: node_modules
	npm run --silent check

node_modules: package-lock.json
	npm ci --silent
	touch $@

benchmark: .venv/.test
	$(BIN)/python -m benchmarks $(ARGS)

# Installs nothing, as a GPU machine has a torch of its own.
check-gpu:
	$(or $(wildcard $(BIN)/python),$(PYTHON)) -m benchmarks.check_gpu $(ARGS)

.venv/.run: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	@# Or Node would take JupyterLab's scripts for ES modules, as ours are.
	@echo '{}' > .venv/package.json
	$(BIN)/python -m pip install -r requirements.txt -e '.[transformers]'
	touch $@

.venv/.test: .venv/.run
	$(BIN)/python -m pip install -r requirements.txt -e '.[dev,notebook,parse,transformers]'
	touch $@
