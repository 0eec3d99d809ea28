PYTHON ?= python3
BIN := .venv/bin
# The tests start many interpreters, which are slow without cached bytecode.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test quick docs lint setup tools lock

demo: setup
	$(BIN)/memwarden demo

test: lint tools
	$(BIN)/pytest -q -n auto --dist worksteal

# The pure rules and the readers, which need no server, with their branch coverage.
quick: setup
	$(BIN)/pytest -q tests/enforcement tests/reading tests/text \
		--cov=src/memwarden/enforcement --cov=src/memwarden/reading --cov=src/memwarden/text \
		--cov-branch --cov-report=term:skip-covered

docs: setup
	$(BIN)/python docs/write_reference.py

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

tools:
	tests/install-tools

setup: .venv/installed

.venv/installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q -r requirements.lock
	$(BIN)/python -m pip install -q --no-deps -e .
	touch $@

lock:
	uv pip compile -q pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate -o requirements.lock
