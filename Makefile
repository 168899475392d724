# Needs only Python 3.11 to 3.15, git and make. Without uv on the PATH, one is put into .tools/.
PYTHON ?= python3
UV := $(shell command -v uv 2>/dev/null || echo .tools/bin/uv)
RUN := $(UV) run --frozen

.PHONY: run test test-page test-clients lint bench generated

run: $(UV)
	@$(RUN) --no-dev tavernkeep run

test: $(UV)
	$(RUN) pytest -n auto

# The page of `tavernkeep view` in a real browser. Needs `chromium` on the PATH, or its path in CHROMIUM.
test-page: $(UV)
	$(RUN) --group browser pytest tests/doors/page/check_page.py

# Real coding agents against a mock model. Needs Linux, Node 22 or micromamba, tmux and ip.
test-clients: $(UV)
	$(RUN) python -m tests.clients.install
	$(RUN) python -m tests.clients.run

lint: $(UV)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/python -m pip install --quiet uv

bench: $(UV)
	$(RUN) python -m tests.bench.speed
	$(RUN) python -m tests.bench.scale
	$(RUN) python -m tests.bench.stalls
	$(RUN) python -m tests.bench.growth

# The command reference, the catalogues and the table of Chinese characters. A test fails when they are out of date.
generated: $(UV)
	$(RUN) python -m tests.support.generated
