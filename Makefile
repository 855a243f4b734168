PYTHON ?= python3
BIN := .venv/bin
EXTRAS := passagemath,dask,plots,seal,trees,dev

IN ?= examples/sample.txt
OUT ?= aes.out
KEY ?= 2b7e151628aed2a6abf7158809cf4f3c
PARAMS ?= toy
MODE ?= ctr
ifeq ($(MODE),ctr)
ifndef COUNTER
COUNTER = $(eval COUNTER := $(shell $(PYTHON) -c 'import os; print(os.urandom(16).hex())'))$(COUNTER)
endif
endif

.PHONY: setup aes peers bench lint test

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[$(EXTRAS)]' \
		--config-settings editable_mode=compat
	touch $@

# The values reach the shell as variables, so that any file name is safe.
aes: export SUNZI_IN = $(value IN)
aes: export SUNZI_OUT = $(value OUT)
aes: export SUNZI_PARAMS = $(value PARAMS)
aes: setup
	@$(BIN)/sunzi aes --params="$$SUNZI_PARAMS" --key '$(KEY)' --in="$$SUNZI_IN" --out="$$SUNZI_OUT" \
		--mode $(MODE) $(if $(COUNTER),--counter '$(COUNTER)')
	@printf 'To decrypt: openssl enc -d -aes-128-%s -nopad -K %s%s -in "%s"\n' \
		$(MODE) '$(KEY)' '$(if $(COUNTER), -iv $(COUNTER))' "$$SUNZI_OUT"

# Other libraries to measure against. They stay out of the environment, whose pytest one breaks.
peers: setup
	$(BIN)/pip install --quiet --constraint constraints.txt --target .venv/peers --upgrade \
		--requirement sunzi/bench/peers.txt

bench: peers
	$(BIN)/sunzi bench $(NAME)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

test: lint
	$(BIN)/pytest -q --numprocesses=auto --maxprocesses=4
