# Needs Python 3.11 or later, and nothing else. Paths are relative, so spaces above do no harm.
PYTHON ?= python3
BIN := .venv/bin
# The peers hold pandas back, so they get an environment of their own.
PEERS := .venv-peers/bin

.PHONY: reproduce test lint lab lab-peers study accept studies benchmarks site constraints help

reproduce: .venv/has-notebooks ## (default) rerun both papers into reproduced/, print the scorecard
	@$(BIN)/deltapi reproduce $(NOTEBOOK) $(ARGS)

test: .venv/has-test ## run the tests and the notebook regression
	$(BIN)/python -m pytest $(ARGS)

lint: .venv/has-test ## check style and types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Lab serves the whole clone, so that links to data/, docs/ and reports/ work. Its kernel is ours.
LAB = JUPYTER_PREFER_ENV_PATH=1 $(1)/jupyter-lab --LabApp.default_url=/lab/tree/notebooks $(ARGS)
lab: .venv/has-lab ## open the notebooks in JupyterLab
	$(call LAB,$(BIN))

lab-peers: .venv-peers/has-lab ## the same, with the peers that studies and benchmarks compare against
	$(call LAB,$(PEERS))

# Passed through the environment, so that quotes and dollars in a name stay text.
study: export STUDY_DATA := $(value DATA)
study: export STUDY_TARGET := $(value TARGET)
study: .venv/has-notebooks ## analyse your file: make study DATA=river.csv TARGET=Q ARGS="--lags 10"
	$(if $(and $(value DATA),$(value TARGET)),,$(error Usage: make study DATA=FILE TARGET=COLUMN))
	@$(BIN)/deltapi study "$$STUDY_DATA" --target="$$STUDY_TARGET" $(ARGS)

accept: $(if $(FULL),.venv-peers/has-peers,.venv/has-test) ## keep new results as the reference; NOTEBOOK=3_henon for one, FULL=1 for long runs
	@$(if $(FULL),$(PEERS)/deltapi accept --full,$(BIN)/deltapi accept) $(NOTEBOOK) $(ARGS)

studies: .venv-peers/has-peers ## rerun the studies at full size, beside the peers (long)
	@$(PEERS)/deltapi reproduce $(or $(NOTEBOOK),studies) $(ARGS)

benchmarks: .venv-peers/has-peers ## time deltapi beside the peers (long)
	@$(PEERS)/deltapi reproduce $(or $(NOTEBOOK),benchmarks) $(ARGS)

site: .venv/has-site ## build the docs and the executed notebooks into build/site/
	$(BIN)/python -m sphinx -q -W -E -c docs/site -d build/doctrees . build/site
	@echo "Open build/site/index.html"

PIN := $(BIN)/uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate
constraints: | $(BIN)/uv ## pin the dependencies again, after a change to pyproject.toml
	$(PIN) pyproject.toml --extra test --extra lab --extra site -o constraints.txt $(ARGS)
	$(PIN) pyproject.toml --extra test --extra lab --extra peers -o constraints-peers.txt $(ARGS)

help: ## list these targets
	@sed -n 's/^\([a-z]*\):.*## \(.*\)/\1	\2/p' Makefile | expand -t 13

# uv installs several times faster than pip, but only pip knows a mirror set in pip's own settings.
install = $(BIN)/uv pip install -q --compile-bytecode -p $(1)/python $(2) || $(1)/python -m pip install -q $(2)

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q --disable-pip-version-check "uv>=0.8,<1"

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/uv
	@echo "Installing deltapi[$*] into .venv"
	@$(call install,$(BIN),-c constraints.txt -e ".[$*]")
	@touch $@

.venv-peers/has-peers: pyproject.toml constraints-peers.txt | $(BIN)/uv
	@echo "Installing deltapi and its peers into .venv-peers"
	@$(PYTHON) -m venv .venv-peers
	@$(call install,$(PEERS),-c constraints-peers.txt -e ".[test]" -e ".[peers]")
	@touch $@

.venv-peers/has-lab: .venv-peers/has-peers
	@$(call install,$(PEERS),-c constraints-peers.txt -e ".[lab]")
	@touch $@
