#!/bin/sh
# Lints and type-checks the reporters that run inside Python's and Node's test runners.
set -eu
tools="$PWD/.tools"
PATH="$tools/venv/bin:$tools/node/node_modules/.bin:$PATH"
cd host/results/reporters

ruff check --no-cache
ruff format --no-cache --check
mypy --cache-dir "$tools/mypy-cache/reporters"
NODE_PATH="$tools/node/node_modules" eslint --max-warnings 0
tsc
# The hook that points editable installs at a project's copy keeps to the same rules.
ruff check --no-cache --config "$PWD/ruff.toml" ../../src/exec/copy
ruff format --no-cache --check --config "$PWD/ruff.toml" ../../src/exec/copy
mypy --cache-dir "$tools/mypy-cache/copy" ../../src/exec/copy/sitecustomize.py
for script in *.sh; do sh -n "$script"; done
