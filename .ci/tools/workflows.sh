#!/bin/sh
# Installs the checkers of workflows, and the YAML parser with which the Action's tests read them.
set -eu
tools="$PWD/.tools"

[ -x "$tools/workflows/bin/python" ] || python3 -m venv "$tools/workflows"
"$tools/workflows/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile \
    check-jsonschema==0.39.0 zizmor==1.32.0

[ -x "$tools/venv/bin/python" ] || python3 -m venv "$tools/venv"
"$tools/venv/bin/python" -m pip install --quiet --disable-pip-version-check \
    pyyaml==6.0.3 types-pyyaml==6.0.12.20261113
