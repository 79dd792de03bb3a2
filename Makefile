PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: demo app test lint pins

demo: $(VENV)/.product
	$(BIN)/mirsieve demo --force

app: $(VENV)/.product
	$(BIN)/mirsieve app

test: $(VENV)/.tools
	$(BIN)/pytest -q -n auto

lint: $(VENV)/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV)/.product: pyproject.toml requirements.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -c requirements.txt -e .
	touch $@

$(VENV)/.tools: $(VENV)/.product
	$(BIN)/pip install -q -r requirements.txt
	touch $@

# Needs uv. Run it after changing a dependency in pyproject.toml.
pins:
	uv pip compile -q pyproject.toml --all-extras --group dev --universal --python-version 3.11 \
		--no-header --no-annotate -o requirements.txt
