PYTHON ?= python3
NOX := .venv/bin/nox

.PHONY: run test

run:
	$(PYTHON) scripts/setup_env.py run
	$(NOX) -s build-u85 build-m55 simulate

test:
	$(PYTHON) scripts/setup_env.py test
	$(NOX) --stop-on-first-error -s lint tests
