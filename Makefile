PYTHON_VERSION := $(shell cat .python-version)
# Expands to the command $(1) if that runs the required version.
select_python = $(shell $(1) -c "import sys; sys.exit(not sys.version.startswith('$(PYTHON_VERSION).'))" \
	> /dev/null 2>&1 && echo "$(1)")
PYTHON ?= $(or $(call select_python,python$(PYTHON_VERSION)),$(call select_python,python3),\
	$(call select_python,python),$(call select_python,py -$(PYTHON_VERSION)),\
	$(call select_python,uv run --quiet --no-project --python $(PYTHON_VERSION) python),\
	$(error Python $(PYTHON_VERSION) is required. Install it from python.org, or with `uv python install $(PYTHON_VERSION)`))
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
validate_venv = $(if $(call select_python,$(BIN)/python),,\
	$(error $(VENV) is not a Python $(PYTHON_VERSION) environment. Delete it, and run make again))
# OpenVINO declares numpy<2.6, so it cannot be in an extra. It works with 2.6.
INSTALL_OPENVINO := $(BIN)/python -m pip install --no-deps "openvino>=2026.5"
# Each worker loads PyTorch and many models, so memory limits their number.
PYTEST := $(BIN)/python -m pytest --numprocesses 3

.PHONY: run test static-check pytest release-check benchmark
.DELETE_ON_ERROR:

run: $(VENV)/.for-use
	$(BIN)/python -m streamlit run dashboard/app.py

test: $(VENV)/.for-development examples/web/node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(MAKE) --no-print-directory --jobs 2 static-check pytest

static-check: $(VENV)/.for-development
	$(BIN)/lint-imports --no-logo
	$(BIN)/mypy

pytest: $(VENV)/.for-development
	$(PYTEST)

# Fresh installs, wheels for other platforms, sweeps of every control, and the full test sets. Downloads the data sets.
release-check: $(VENV)/.for-development
	$(PYTEST) -m release

benchmark: $(VENV)/.for-use
	$(BIN)/python -m pip install -e ".[benchmark]"
	$(INSTALL_OPENVINO)
	$(BIN)/python -m benchmarks

# Without Node.js, the JavaScript tests skip.
examples/web/node_modules: examples/web/package.json
	-cd examples/web && npm install --no-audit --no-fund && touch node_modules

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.for-use: pyproject.toml requirements.txt | $(VENV)/pyvenv.cfg
	$(validate_venv)
	$(BIN)/python -m pip install -r requirements.txt
	touch $@

$(VENV)/.for-development: pyproject.toml | $(VENV)/pyvenv.cfg
	$(validate_venv)
	$(BIN)/python -m pip install -e ".[torch,dev]"
	$(INSTALL_OPENVINO)
	touch $@
