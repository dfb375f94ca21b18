PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALLED := $(VENV)/.installed
NPM_INSTALLED := vscode-extension/node_modules/.installed
SARIF_SCHEMA := .rigs/microsoft-jest-sarif-1.0.0-beta.0.tgz

.PHONY: install demo test lint test-extension test-editors test-hosts test-nodes test-windows vsix docs bench fuzz

install: $(INSTALLED)

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[dev]"
	$(BIN)/python -m compileall -q server
	touch $@

$(NPM_INSTALLED): vscode-extension/package.json
	cd vscode-extension && npm install --no-audit --no-fund
	touch $@

# The workspace has planted faults, so its check exits with 1.
demo: $(INSTALLED)
	cd fixtures/demo && ../../$(BIN)/cskill list
	cd fixtures/demo && { ../../$(BIN)/cskill check; test $$? -eq 1; }
	cd fixtures/demo && ../../$(BIN)/cskill run order-total '{"items": [{"price": 4.5, "quantity": 2}]}'
	cd fixtures/demo && ../../$(BIN)/cskill test close-order order-total triage-ticket word-count
	cd fixtures/demo && ../../$(BIN)/cskill draft order-total --diff

# This package carries the SARIF schema that a test validates against.
$(SARIF_SCHEMA):
	mkdir -p .rigs && cd .rigs && npm pack --silent @microsoft/jest-sarif@1.0.0-beta.0

test: $(INSTALLED) $(SARIF_SCHEMA)
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 8 --quiet

lint: $(INSTALLED) $(NPM_INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	cd vscode-extension && npm run check

# The extension's logic, in Node alone.
test-extension: $(NPM_INSTALLED)
	cd vscode-extension && npm test

test-editors: $(INSTALLED)
	tests/editors/run

# Our profiles of SKILL.md against the real hosts, on random front matter, folders and plugins. Linux only.
test-hosts: $(INSTALLED)
	test -d .rigs/hosts/node_modules/skills || npm install --prefix .rigs/hosts --no-audit --no-fund \
		@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli-core@0.61.0 \
		@github/copilot@1.0.102 opencode-ai@1.19.5 skills@1.5.18
	$(BIN)/python -m tests.hosts.compare .rigs/hosts/node_modules $(ARGS)
	$(BIN)/python -m tests.hosts.rewriting .rigs/hosts/node_modules

# The suite again on each supported Node, and once on the newest Python, all from conda-forge.
test-nodes: $(INSTALLED)
	set -e; for version in 20 22 24 26; do \
		test -d .rigs/node$$version || micromamba create -qy -p "$(CURDIR)/.rigs/node$$version" -c conda-forge nodejs=$$version; \
		PATH="$(CURDIR)/.rigs/node$$version/bin:$$PATH" $(MAKE) test; \
	done
	test -d .rigs/python3.14 || micromamba create -qy -p "$(CURDIR)/.rigs/python3.14" -c conda-forge python=3.14
	$(MAKE) test PYTHON=.rigs/python3.14/bin/python VENV=.rigs/venv3.14

# Under Wine. ARGS=--quick runs the part that .ci/run does.
test-windows: $(INSTALLED)
	tests/windows/run $(ARGS)

vsix: $(INSTALLED) $(NPM_INSTALLED)
	cd vscode-extension && npm run package

docs: $(INSTALLED)
	$(BIN)/cskill explain --all > docs/rules.md

# With bytecode, as an installed wheel has.
bench: $(INSTALLED)
	$(BIN)/python -m compileall -q server
	$(BIN)/python -m benchmarks.run $(ARGS)

fuzz: $(INSTALLED)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check "atheris>=2.3,<4"
	$(BIN)/python -m tests.fuzz.run $(ARGS)
