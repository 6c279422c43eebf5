PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PEERS ?= .venv-peers
TABLES ?= pile-capacity mortar-boxcrete su-spt
# Lints the calculator's JavaScript. npx fetches it, so there is no package.json.
BIOME ?= @biomejs/biome@2.6.12

.PHONY: run test lint docs bench

run: $(VENV)/.installed
	$(BIN)/geoml run configs/grout_wae_js.yaml

# Many tests start geoml anew. Where Python may not write bytecode, each would compile it again.
test: $(VENV)/.installed-dev
	$(BIN)/python -m compileall -q geoml
	$(BIN)/pytest -q -n auto

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	npx --yes $(BIOME) ci --error-on-warnings

docs: $(VENV)/.installed
	$(BIN)/python docs/generate.py

# Each peer gets an environment of its own, since their pins conflict. DATA is a folder that holds suite/.
bench: $(VENV)/.installed $(addprefix $(PEERS)/,grout/.installed optimizers/.installed $(if $(DATA),autogluon/.installed))
	$(BIN)/python -m compileall -q geoml
	$(BIN)/python benchmarks/startup.py
	$(BIN)/python benchmarks/grout_study.py --peers $(PEERS)/grout/bin/python
	$(BIN)/python benchmarks/curve_optimizers.py --peers $(PEERS)/optimizers/bin/python
ifdef DATA
	$(BIN)/python benchmarks/suite.py $(DATA)/suite --peers $(PEERS)/autogluon/bin/python --tables $(TABLES)
else
	@echo "AutoGluon was left out: it needs DATA=FOLDER. See docs/benchmarks.md."
endif

$(PEERS)/%/.installed: benchmarks/peers/requirements-%.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --requirement $<
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ $(VENV)/.installed
