PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
INSTALL := "$(BIN)/python" -m uv pip install --quiet --editable
PYTEST := PATH="$(BIN):$$PATH" "$(BIN)/python" -m pytest -q -n auto --maxprocesses 4 \
	--dist loadgroup --no-loadscope-reorder

export MLFLOW_DISABLE_TELEMETRY := true
export ORT_DISABLE_TELEMETRY := 1

.PHONY: demo install test test-stack test-all lint

demo: $(VENV)/.installed
	PATH="$(BIN):$$PATH" "$(BIN)/mlflow" run . -e suggest --env-manager local \
		-P data=examples/customers.csv -P target=churned

install: $(VENV)/.installed-stack

test: $(VENV)/.installed
	$(PYTEST)

# Needs PostgreSQL, SeaweedFS (weed), docker-compose, Chromium, Java and the Hugging Face Hub.
test-stack: install
	$(PYTEST) tests/stack

test-all: install
	$(PYTEST) --override-ini addopts=--import-mode=importlib --durations 20

lint: $(VENV)/.installed
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	"$(BIN)/python" -m pip install --quiet uv
	$(INSTALL) ".[dev,dask,server,text]"
	touch $@

$(VENV)/.installed-stack: $(VENV)/.installed
	$(INSTALL) ".[stack]"
	touch $@
