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
for script in *.sh; do sh -n "$script"; done
