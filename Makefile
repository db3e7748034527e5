# make run     set everything up, then serve with the demo; ARGS="--port 5000" adds flags
# make test    set everything up, then run the checks and tests; ARGS go to pytest
# make test-all  also the slow tests, and the frameworks that need their own environments
# make check   only the linters and type checkers
# make format  fix what the formatters can
# make ui      build the pages
# make bench   measure the server beside Phoenix and MLflow, then its stages, the SDK,
#              gateway, detectors and comparisons; ARGS go to the first
# make lock    pin requirements/ after a change to pyproject.toml; ARGS=--upgrade moves the pins

NEW_ENOUGH := -c 'import sys; sys.exit(sys.version_info < (3, 11))'
PYTHON ?= $(shell for name in python3 python python3.14 python3.13 python3.12 python3.11; do \
	$$name $(NEW_ENOUGH) 2>/dev/null && echo $$name && break; done)
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
PIP_IN = $(@D)/bin/python -m pip install --quiet --disable-pip-version-check
UV ?= $(BIN)/uv
# QUICK=1 installs the locks with uv, which takes no notice of pip's settings, such as a mirror.
LOCKED = $(if $(QUICK),{ test -x $(UV) || $(PIP) uv; } && \
	$(UV) pip install --quiet --python $(BIN)/python $(1) ||) $(PIP) $(1)
LOCK := $(UV) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate $(ARGS)
# A lock is complete, and tests import little of it, so there is nothing to resolve or compile.
AS_LOCKED := --no-deps --no-compile --requirement
# chdb asks for these, but runs without them. Other libraries would import them, and slowly.
UNUSED := pandas pyarrow
# Each is a dependency group, a lock in requirements/ and an environment in .venvs/.
FRAMEWORKS := autogen crewai
NPM := npm --prefix frontend
# The environment holds absolute paths, so a moved or copied folder needs a new one.
HERE := .at-$(firstword $(shell pwd -P | cksum))
VENV := .venv/$(HERE)
NODE_MODULES := frontend/node_modules/.installed
NODE_CLIENT := tests/gateway/node/node_modules/.installed

# Tests start Python hundreds of times, and each would compile all that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run chromium kubernetes test test-all test-pages check check-python check-pages format ui bench lock

run: ui .venv/.run
	@exec $(BIN)/runreel serve --demo $(ARGS)

BEFORE_PYTEST := chromium check test-pages ui kubernetes $(NODE_CLIENT)
PYTEST := $(BIN)/python -m pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder

test: $(BEFORE_PYTEST)
	$(PYTEST) -m "not thorough" $(ARGS)

test-all: $(BEFORE_PYTEST) $(FRAMEWORKS:%=.venvs/%/$(HERE))
	OWN_ENVIRONMENTS=1 $(PYTEST) $(ARGS)

chromium: .venv/.dev
	@$(BIN)/python scripts/ensure_chromium.py

kubernetes: | $(VENV)
	@$(BIN)/python scripts/ensure_kubernetes.py

test-pages: $(NODE_MODULES)
	$(NPM) test

check: check-python check-pages

check-python: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

check-pages: $(NODE_MODULES)
	$(NPM) run check
	frontend/node_modules/.bin/biome check --config-path frontend/biome.json verifier

format: $(NODE_MODULES) .venv/.dev
	$(BIN)/ruff format
	$(BIN)/ruff check --fix
	$(NPM) run format

ui: $(NODE_MODULES) | $(VENV)
	@$(BIN)/python scripts/build_ui.py

bench: .venv/.run
	UV=$(UV) $(BIN)/python benchmarks/server.py $(ARGS)
	$(BIN)/python benchmarks/stages.py
	$(BIN)/python benchmarks/sdk.py
	$(BIN)/python benchmarks/gateway.py
	$(BIN)/python benchmarks/detectors.py
	$(BIN)/python benchmarks/compare.py

lock: | $(VENV)
	@test -x "$$(command -v $(UV))" || $(PIP) uv
	$(LOCK) pyproject.toml --group dev $(UNUSED:%=--no-emit-package %) \
		--output-file requirements/dev.txt
	$(LOCK) pyproject.toml --group editable --constraint requirements/dev.txt \
		--output-file requirements/run.txt
	for name in $(FRAMEWORKS); do $(LOCK) instrumentation/pyproject.toml \
		--group pyproject.toml:$$name --output-file requirements/$$name.txt || exit; done

$(VENV):
	@$(or $(PYTHON),false) $(NEW_ENOUGH) || { \
		echo "Runreel needs Python 3.11 or newer. Install it, or run: make PYTHON=/path/to/python"; \
		exit 1; }
	$(PYTHON) -m venv --clear .venv
	@touch $@

.venv/.run: requirements/run.txt pyproject.toml $(wildcard instrumentation/runreel.*) $(VENV)
	@echo "Installing Python packages..."
	@$(call LOCKED,--requirement requirements/run.txt)
	@$(PIP) --no-deps --no-build-isolation --editable .
	@touch $@

.venv/.dev: requirements/dev.txt .venv/.run
	@echo "Installing test tools..."
	@$(call LOCKED,$(AS_LOCKED) requirements/dev.txt)
	@touch $@

# It holds the runreel-sdk wheel, as an agent's would, so a change to that source installs it anew.
SDK_FILES := $(shell find instrumentation core -type f -not -path '*/__pycache__/*')
.venvs/%/$(HERE): .venvs/%/$(HERE).locked $(SDK_FILES)
	@echo "Installing runreel-sdk beside $*..."
	@$(PIP_IN) --no-deps --force-reinstall ./instrumentation
	@$(@D)/bin/python -m pip check
	@touch $@

.PRECIOUS: .venvs/%/$(HERE).locked
.venvs/%/$(HERE).locked: requirements/%.txt | $(VENV)
	@echo "Installing $*..."
	@$(BIN)/python -m venv --clear $(@D)
	@$(PIP_IN) $(AS_LOCKED) $<
	@touch $@

$(NODE_CLIENT): tests/gateway/node/package-lock.json
	@npm --prefix tests/gateway/node ci --silent --no-audit --no-fund
	@touch $@

$(NODE_MODULES): frontend/package.json frontend/package-lock.json | $(VENV)
	@echo "Installing Node packages..."
	@$(BIN)/python scripts/build_ui.py --install
	@touch $@
