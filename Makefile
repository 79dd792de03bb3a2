PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

# The tests that depend most on other libraries, and what they need besides the product.
BOUNDS_TESTS := tests/core tests/study tests/workflows
BOUNDS_TOOLS := pytest pytest-xdist hypothesis openpyxl xlwt

.PHONY: demo app test test-lowest test-highest lint pins

demo: $(VENV)/.product
	$(BIN)/mirsieve demo --force

app: $(VENV)/.product
	$(BIN)/mirsieve app

test: $(VENV)/.tools
	$(BIN)/pytest -q -n auto

# At the lowest and the highest versions that pyproject.toml allows under $(PYTHON).
test-lowest: RESOLUTION := lowest-direct
# scikit-learn 1.6's own estimator checks do not start without it.
test-lowest: export SCIPY_ARRAY_API := 1
test-highest: RESOLUTION := highest
test-lowest test-highest: test-%: $(VENV)/.tools
	$(BIN)/uv venv -q --clear --python $(PYTHON) $(VENV)/$*
	$(BIN)/uv pip install -q --python $(VENV)/$* --resolution $(RESOLUTION) \
		-r pyproject.toml --all-extras -e .
	$(BIN)/uv pip install -q --python $(VENV)/$* $(BOUNDS_TOOLS)
	$(BIN)/uv pip list --python $(VENV)/$* | grep -E '^(numpy|pandas|scipy|scikit-learn) '
	$(VENV)/$*/bin/pytest -q -n auto $(BOUNDS_TESTS)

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

# Run it after changing a dependency in pyproject.toml.
pins: $(VENV)/.tools
	$(BIN)/uv pip compile -q pyproject.toml --all-extras --group dev --universal --python-version 3.11 \
		--no-header --no-annotate -o requirements.txt
