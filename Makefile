PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
# Test files start in the order that tests/conftest.py gives them.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/python -m pytest --dist loadfile --no-loadscope-reorder

.PHONY: install demo test quick lint docs bench peers

install: .venv/.base

demo: .venv/.base
	$(BIN)/relgrid build relgrid.toml
	$(BIN)/relgrid explain --bundle out/demo "$$(cat examples/demo/tables/dessert.html)" \
		"This Italian dish contains coffee and nuts."
	$(BIN)/relgrid report out/demo --out out/demo.html

test: .venv/.dev
	$(PYTEST) -n 3

quick: .venv/.dev
	$(PYTEST) -n 2 -m "not slow"

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.base
	$(BIN)/python docs/settings.py > docs/settings.md

bench: .venv/.dev
	$(BIN)/python -m benchmarks $(ONLY)

# These need an older transformers than relgrid does. ONNX Runtime has no build for Python 3.15, and
# OpenVINO's export needs torch.jit.trace, which torch 2.16 lacks.
peers:
	python3.14 -m venv build/peers
	build/peers/bin/pip install --quiet 'torch<2.16' 'sentence-transformers[onnx,openvino]' fastembed
	build/peers/bin/pip uninstall --quiet --yes openvino-telemetry

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e .
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e '.[dev]'
	touch $@ .venv/.base
