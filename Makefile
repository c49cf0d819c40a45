PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-slow lint install pins

demo: install
	$(BIN)/evalcore demo

test: .venv/.dev
	$(BIN)/pytest -q -n 2

test-slow: .venv/.dev
	$(BIN)/pytest -q -m 'slow and not real_model'

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/.installed

# Rewrites the pinned versions from pyproject.toml.
pins: .venv/.installed
	$(BIN)/uv pip compile --quiet --all-extras --universal --python-version 3.11 --no-header --no-annotate pyproject.toml -o constraints.txt

INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --constraints constraints.txt

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) -e .
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) -e '.[dev]'
	touch $@ .venv/.installed
