PYTHON ?= python3
COMPOSE ?= docker compose
SEED ?= 1
UV := .tools/bin/uv
BIN := .venv/bin
SYNC := $(UV) sync --locked --inexact --compile-bytecode --python $(PYTHON)

.PHONY: install servers demo test lint cluster cluster-stop up down image-check bench chaos

install: .venv/installed

servers: .tools/servers/installed

demo: install
	$(BIN)/vidann demo

test: .venv/installed-all servers
	$(BIN)/pytest -n auto --dist worksteal

lint: .venv/installed-all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy vidann workers dags stack compose
	$(BIN)/lint-imports

cluster: .venv/installed-all servers
	@exec $(BIN)/python -m stack up

cluster-stop: .venv/installed-all
	@$(BIN)/python -m stack stop

# A build would replace an image of your own with the default one.
up: .env
	$(COMPOSE) up --detach --wait $(if $(VIDANN_IMAGE)$(shell grep -s '^VIDANN_IMAGE=.' .env),,--build)
	@echo "The review page is at http://127.0.0.1:8000, and Airflow at http://127.0.0.1:8080. The logins are in .env."

down:
	$(COMPOSE) down

# Never rewritten, since the volumes keep the passwords that they were made with.
.env:
	$(PYTHON) compose/secrets_file.py $@

# DATA is a folder of the public data sets that docs/performance.md names.
bench: .venv/installed-all servers
	$(if $(DATA),,$(error Name the data's folder: make bench DATA=FOLDER))
	$(SYNC) --all-extras --group bench
	$(BIN)/python benchmarks/interfaces.py $(DATA) --quick
	$(BIN)/python -m benchmarks.neighbours $(DATA) --quick --no-hnswlib --reduction pca
	$(BIN)/python -m benchmarks.ingest $(DATA) --rows 100000 --kinds text
	home=$$(mktemp -d) && trap 'rm -r "$$home"' EXIT && $(BIN)/python -m benchmarks.scale $(DATA) "$$home/library"

# SEED chooses the kills.
chaos: .venv/installed-all servers
	$(BIN)/python -m stack.chaos embedded --seed $(SEED)
	$(BIN)/python -m stack.chaos cluster --seed $(SEED)

image-check: .venv/installed-all
	$(BIN)/python -m stack.image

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
