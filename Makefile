PYTHON ?= python3
VENV = .venv
# The system's log if it can be read and has something in it, and else the sample.
LOG ?= $(shell for log in /var/log/syslog /var/log/messages; do \
	[ -r $$log ] && [ -s $$log ] && echo $$log && exit; done; echo examples/syslog.log)

.PHONY: demo test lint deb lint-deb test-systemd pin

demo: $(VENV)/.installed
	$(VENV)/bin/logtopics scan $(LOG)

test: $(VENV)/.installed-test
	$(VENV)/bin/python -m pytest -q

lint: $(VENV)/.installed-lint
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

deb:
	deploy/debian/build.sh $(PYTHON)

lint-deb: deb
	shellcheck .ci/installs systemd/*.sh deploy/*.sh deploy/debian/*.sh deploy/debian/p* tests/systemd/*.sh
	lintian --fail-on error,warning dist/logtopics_*.deb

test-systemd: deb
	tests/systemd/installer.sh $(PYTHON)
	tests/systemd/boot.sh dist/logtopics_*.deb

pin: $(VENV)/.installed-pin
	$(VENV)/bin/uv pip compile --quiet --upgrade --universal --python-version 3.15 --no-annotate \
		--custom-compile-command 'make pin' --output-file deploy/requirements.txt pyproject.toml

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --editable .
	touch $@

# One for each extra of pyproject.toml: test, lint, bench, pin.
$(VENV)/.installed-%: $(VENV)/.installed
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --editable '.[$*]'
	touch $@
