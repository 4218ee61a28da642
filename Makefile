PYTHON ?= python3
DIR ?= .
BIN := .venv/bin
PIN := uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-header --no-annotate --no-strip-extras

.PHONY: run test lint bench pin

run: .venv/.run  ## Serve DIR; ARGS holds further options for `foldergate serve`
	@$(BIN)/foldergate serve "$(DIR)" $(ARGS)

test: lint  ## Lint, then run the tests; ARGS goes to pytest
	$(BIN)/pytest -n 2 --dist loadfile -ra $(ARGS)

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.test  ## Run the benchmarks, or only those named in ARGS
	$(BIN)/python -m tests.benchmarks $(ARGS)

pin:  ## Pin the dependencies of pyproject.toml anew; needs uv
	$(PIN) pyproject.toml -o deploy/requirements.txt
	$(PIN) pyproject.toml --group dev --extra embeddings -c deploy/requirements.txt -o tests/requirements.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=...")'
	$(PYTHON) -m venv .venv

.venv/.run: deploy/requirements.txt pyproject.toml | $(BIN)/pip
	@echo "Installing into .venv; this takes a minute the first time."
	@$(BIN)/pip install --quiet --require-hashes -r deploy/requirements.txt
	@$(BIN)/pip install --quiet --no-deps --editable .
	@touch $@

.venv/.test: tests/requirements.txt .venv/.run
	$(BIN)/pip install --quiet --require-hashes -r tests/requirements.txt
	@touch $@
