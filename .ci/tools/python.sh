#!/bin/sh
# Installs pytest, and the checkers for Python that the tests and the linters run.
set -eu
tools="$PWD/.tools"

[ -x "$tools/venv/bin/python" ] || python3 -m venv "$tools/venv"
"$tools/venv/bin/python" -m pip install --quiet --disable-pip-version-check \
    jsonschema==4.26.0 mypy==2.5.0 pytest==9.2.0 ruff==0.17.8
