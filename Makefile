PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup test lint

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[passagemath,dev]' \
		--config-settings editable_mode=compat
	touch $@

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

test: lint
	$(BIN)/pytest -q --numprocesses=auto --maxprocesses=4
