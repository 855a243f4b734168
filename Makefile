PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt
EDITABLE := --config-settings editable_mode=compat --editable

.PHONY: setup aes peers bench lint test

setup: .venv/everything

# `make aes` needs only this much.
.venv/sage: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) $(EDITABLE) '.[passagemath]'
	touch $@

.venv/everything: .venv/sage
	$(INSTALL) $(EDITABLE) '.[passagemath,dask,plots,seal,trees,dev]'
	touch $@

# The values reach the script unexpanded and as variables, so that any file name is safe.
$(foreach name,IN OUT KEY PARAMS MODE COUNTER,\
	$(eval aes: export AES_$(name) = $$(value $(name)))$(eval unexport $(name)))
aes: .venv/sage
	@$(BIN)/python examples/make_aes.py

# Other libraries to measure against. They stay out of the environment, whose pytest one breaks.
peers: setup
	$(INSTALL) --target .venv/peers --upgrade --requirement sunzi/bench/peers.txt

bench: peers
	$(BIN)/sunzi bench $(NAME)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

test: lint
	$(BIN)/pytest -q --numprocesses=auto --maxprocesses=4
