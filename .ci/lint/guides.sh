#!/bin/sh
# Lints and tests the runner of the guides, and checks the links of the manual.
set -eu

shellcheck --shell sh tests/guides/run tests/guides/links
set -- --isolated --no-cache --line-length 110 --target-version py311
ruff check "$@" --select E,F,W,B,UP tests/guides
ruff format "$@" --diff tests/guides
mypy --strict --cache-dir .tools/mypy-cache/guides tests/guides
python3 -B tests/guides/test_checks.py
tests/guides/links
