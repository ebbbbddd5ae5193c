PYTHON ?= python3
PORT ?= 9876
VENV := .venv
RESOLUTION := highest
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
NODE_MODULES := frontend/node_modules/.package-lock.json
DASHBOARD := agentevolver/gateway/static/index.html
HUMAN_EVAL := $(VENV)/human_eval-1.0.3-py3-none-any.whl

.PHONY: run test test-cluster test-libraries lint check format generate release-records bench bench-gate bench-learning chaos

run: $(INSTALLED) $(DASHBOARD)
	$(BIN)/python -m agentevolver.cli serve --transport websocket --port $(PORT)

test: $(INSTALLED) $(DASHBOARD)
	cd frontend && npm test
	$(BIN)/pytest $(PYTEST_FLAGS)

# It starts its own PostgreSQL and Temporal, and needs both installed: see docs/deployment.md.
test-cluster: $(INSTALLED)
	$(BIN)/pytest -m cluster $(PYTEST_FLAGS)

# The quick tests of the code that leans most on its dependencies, for trying other versions of those.
test-libraries: $(INSTALLED)
	$(BIN)/pytest -n 2 -m "not (slow or browser or cluster)" \
	  $(addprefix tests/,broker channel config connector default_tools executor http model schedule store telemetry terminal)

lint: $(INSTALLED) $(NODE_MODULES)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	cd frontend && npm run lint && npm run typecheck

# Every test, with coverage and the dark-file register, then the linters.
check:
	$(MAKE) test PYTEST_FLAGS=--cov
	$(MAKE) lint

format: $(INSTALLED)
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

generate: $(INSTALLED)
	$(BIN)/agentevolver schema --format typescript > frontend/src/protocol/generated.ts
	$(BIN)/agentevolver schema --format markdown > docs/protocol.md
	$(BIN)/python -m agentevolver.cli.reference > docs/cli.md
	$(BIN)/python -m tests.project.promising

# Keeps a home written by this version, for every later one to open. Never for a version that is out.
release-records: generate
	$(BIN)/python -m tests.project.home

bench: $(INSTALLED)
	$(BIN)/python -m benchmarks.speed $(BENCH)

bench-gate: $(INSTALLED) $(HUMAN_EVAL)
	$(BIN)/python -m benchmarks.gate "$(or $(TRICKCATCHER),$(error Give TRICKCATCHER=FOLDER, as docs/gate-accuracy.md describes))" $(HUMAN_EVAL) $(BENCH)

chaos: $(INSTALLED)
	$(BIN)/python -m benchmarks.chaos $(CHAOS)

bench-learning: $(INSTALLED)
	$(BIN)/python -m benchmarks.learning "$(or $(MODEL),$(error Give MODEL=provider:model, as docs/learning.md describes))" $(BENCH)

# Only its data is read, so it is not installed.
$(HUMAN_EVAL): | $(INSTALLED)
	$(BIN)/python -m pip download --quiet --no-deps --dest $(VENV) human-eval==1.0.3

$(INSTALLED): pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	test -x $(BIN)/uv || $(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --compile-bytecode --resolution $(RESOLUTION) --python $(BIN)/python --editable ".[dev]"
	touch $@

$(NODE_MODULES): frontend/package-lock.json
	cd frontend && npm ci --prefer-offline --no-audit --no-fund

$(DASHBOARD): $(NODE_MODULES) $(shell find frontend -name node_modules -prune -o -type f -print)
	cd frontend && npm run build
