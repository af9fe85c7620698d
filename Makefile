PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

# The libraries are installed uncompiled. Without bytecode, each process would compile them anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: serve test test-system test-slow lint format clients reference images bench

serve: .venv/.service
	$(BIN)/hailodds serve $(FLAGS)

test: .venv/.development
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile -m "not system and not slow" $(FLAGS)

# These install from the package indexes, and need git, nginx and Node.js.
test-system: .venv/.development
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 -m "system and not slow" $(FLAGS)

test-slow: .venv/.development
	OMP_NUM_THREADS=1 $(BIN)/pytest -m slow $(FLAGS)

lint: .venv/.development
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/.development
	$(BIN)/ruff check --fix --exit-zero
	$(BIN)/ruff format

reference: .venv/.development
	$(BIN)/python -m scripts.reference

clients: .venv/.development
	PATH="$(CURDIR)/$(BIN):$$PATH" clients/generate

images: .venv/.development
	$(BIN)/python -m docs.images.make_images

bench: .venv/.development
	$(BIN)/python -m benchmarks.speed $(FLAGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.service: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e '.[grid]'
	touch $@

# Compiling every module of every library would double the time of this install.
.venv/.development: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --no-compile -e '.[train,grid,dask,dev]'
	touch $@ .venv/.service
