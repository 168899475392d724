# Needs only Python 3.11, git and make. Without uv on the PATH, one is put into .tools/.
PYTHON ?= python3
UV := $(shell command -v uv 2>/dev/null || echo .tools/bin/uv)
RUN := $(UV) run --frozen

.PHONY: run test lint

run: $(UV)
	@$(RUN) --no-dev tavernkeep run

test: $(UV)
	$(RUN) pytest -n auto

lint: $(UV)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/python -m pip install --quiet uv
