PYTHON ?= python3
BIN := .venv/bin
PYTEST := tests/support/run-pytest
SHELL_SCRIPTS := .ci/run prolog/*.sh epilog/*.sh healthcheck/*.sh tests/support/host.sh tests/support/set-up
SHELL_SCRIPTS += packaging/install packaging/debian/p* tests/support/throwaway-root.sh tests/support/systemctl $(PYTEST)

.PHONY: demo unit integration e2e test golden faults lint bench scale fuzz sources lab packages offline

demo: .venv/.harbor
	@$(BIN)/harbor demo

unit: .venv/.dev
	$(PYTEST) 1 -n 2 tests/unit $(ARGS)

integration: lab .venv/.dev
	$(PYTEST) 8 -n 4 tests/integration $(ARGS)

e2e: lab .venv/.dev
	$(PYTEST) 8 -n 6 tests/e2e $(ARGS)

test: lab .venv/.dev
	$(BIN)/python -m compileall -q harbor_slurm
	$(PYTEST) 8 -n 6 --durations 10 $(ARGS)

golden: .venv/.dev
	HARBOR_REWRITE_GOLDEN=1 $(PYTEST) 1 -q -m golden tests/unit tests/integration/cli

faults: lab .venv/.dev
	HARBOR_FAULT_SEED=$(or $(SEED),$$(date +%s)) HARBOR_FAULT_ROUNDS=$(or $(ROUNDS),40) \
		$(BIN)/pytest -qs --tb=short tests/e2e/test_faults.py

lint: packages .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	shellcheck $(SHELL_SCRIPTS)

bench: lab .venv/.dev
	$(BIN)/python -m benchmarks
	$(BIN)/python -m benchmarks.logs
	$(BIN)/python -m benchmarks.slowdowns
	$(BIN)/python -m benchmarks.offenders

scale: lab .venv/.dev
	$(BIN)/python -m benchmarks.scale $(ARGS)

fuzz: .venv/.dev
	$(BIN)/python -m tests.fuzz --way stretched --seconds 300 $(ARGS)
	$(BIN)/python -m tests.fuzz --way blind --seconds 900 $(ARGS)
	$(BIN)/python -m tests.fuzz --seconds 2400 $(ARGS)

sources: .venv/.dev
	$(BIN)/python -m tests.sources $(ARGS)

offline: .venv/.dev
	$(BIN)/python packaging/build.py $(ARGS)

lab:
	tests/support/set-up

packages:
	tests/support/set-up --packages-only

.venv/.harbor: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

.venv/.dev: .venv/.harbor
	$(BIN)/pip install -q -e '.[dev]'
	touch $@
