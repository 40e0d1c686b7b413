PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN := $(abspath $(VENV))/bin

export MLFLOW_DISABLE_TELEMETRY := true
export ORT_DISABLE_TELEMETRY := 1

.PHONY: demo test test-stack lint

demo: $(VENV)/.installed
	PATH="$(BIN):$$PATH" "$(BIN)/mlflow" run . -e suggest --env-manager local

test: $(VENV)/.installed
	PATH="$(BIN):$$PATH" "$(BIN)/python" -m pytest -q -n auto --maxprocesses 4 --dist loadfile

# Needs PostgreSQL, SeaweedFS (weed), docker-compose and the Hugging Face Hub.
test-stack: $(VENV)/.installed
	PATH="$(BIN):$$PATH" "$(BIN)/python" -m pytest -q -n 2 --dist loadfile tests/stack

lint: $(VENV)/.installed
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	"$(BIN)/python" -m pip install --quiet --editable ".[dev,dask,server,text]"
	touch $@
