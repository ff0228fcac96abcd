PYTHON ?= python3
BIN = .venv/bin
INSTALL = $(BIN)/python -m pip install --quiet --constraint requirements.lock --editable
TEST_OPTIONS = --numprocesses auto --statements=.venv/statements.json
# The lock must install on these with no compiler.
PLATFORMS = x86_64-apple-darwin aarch64-apple-darwin x86_64-pc-windows-msvc x86_64-manylinux_2_28

.PHONY: demo serve test lint lock

demo: .venv/installed
	$(BIN)/calibweb serve --demo $(if $(PORT),--port $(PORT))

serve: .venv/installed
	$(BIN)/calibweb serve $(if $(PORT),--port $(PORT))

test: .venv/installed-dev
	$(BIN)/python -m pytest $(TEST_OPTIONS)
	$(BIN)/python -m tests.on_postgresql $(TEST_OPTIONS)

lint: export DJANGO_SETTINGS_MODULE = tests.settings
lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run

lock:
	uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header \
		--no-annotate pyproject.toml --output-file requirements.lock
	@for platform in $(PLATFORMS); do for python in 3.11 3.12 3.13; do \
		echo "Looking for wheels for $$platform and Python $$python"; \
		uv pip compile --quiet --no-deps --only-binary :all: --python-platform $$platform \
			--python-version $$python requirements.lock >/dev/null || exit 1; \
	done; done

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml requirements.lock | $(BIN)/pip
	@echo "Installing CalibWeb into .venv, which takes a minute or two..."
	$(INSTALL) .
	touch $@

.venv/installed-dev: pyproject.toml requirements.lock | $(BIN)/pip
	@echo "Installing CalibWeb and its test tools into .venv..."
	$(INSTALL) ".[dev]"
	touch $@ .venv/installed
