PYTHON ?= python3
BIN := .venv/bin

.PHONY: test demo

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/pytest -q -n 2 --dist loadfile

demo: .venv/installed
	$(BIN)/crossgap train push --regime rfi --out runs/demo --resume
	$(BIN)/crossgap evaluate runs/demo
	$(BIN)/crossgap report runs/demo

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
