PYTHON ?= python3
UV := .tools/bin/uv
BIN := .venv/bin

.PHONY: install demo test lint

install: .venv/installed

demo: install
	$(BIN)/vidann demo

test: install
	$(BIN)/pytest -n auto

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet 'uv>=0.14,<0.15'

.venv/installed: pyproject.toml uv.lock | $(UV)
	$(UV) sync --locked --inexact --all-extras --compile-bytecode --python $(PYTHON)
	$(BIN)/python -m compileall -q vidann
	touch $@
