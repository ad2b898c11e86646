PYTHON ?= python3
VENV = .venv
# The system's log if it can be read and has something in it, and else the sample.
LOG ?= $(shell for log in /var/log/syslog /var/log/messages; do \
	[ -r $$log ] && [ -s $$log ] && echo $$log && exit; done; echo examples/syslog.log)

.PHONY: demo test lint

demo: $(VENV)/.installed
	$(VENV)/bin/logtopics scan $(LOG)

test: $(VENV)/.installed-test
	$(VENV)/bin/python -m pytest -q

lint: $(VENV)/.installed-lint
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --editable .
	touch $@

# One for each extra of pyproject.toml: test, lint, bench.
$(VENV)/.installed-%: $(VENV)/.installed
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --editable '.[$*]'
	touch $@
