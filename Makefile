PYTHON ?= python3
UV := .tools/bin/uv
BIN := .venv/bin
SYNC := $(UV) sync --locked --inexact --compile-bytecode --python $(PYTHON)

.PHONY: install servers demo test lint cluster cluster-stop

install: .venv/installed

servers: .tools/servers/installed

demo: install
	$(BIN)/vidann demo

test: .venv/installed-all servers
	$(BIN)/pytest -n auto --dist worksteal

lint: .venv/installed-all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy vidann workers dags stack
	$(BIN)/lint-imports

cluster: .venv/installed-all servers
	@exec $(BIN)/python -m stack up

cluster-stop: .venv/installed-all
	@$(BIN)/python -m stack stop

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet 'uv>=0.14,<0.15'

.venv/installed: pyproject.toml uv.lock | $(UV)
	$(SYNC) --no-dev
	$(BIN)/python -m compileall -q vidann
	touch $@

.venv/installed-all: .venv/installed
	$(SYNC) --all-extras
	touch $@

.tools/servers/installed: stack/install.py | .venv/installed-all
	$(BIN)/python -m stack.install
