#!/bin/sh
# Lints the shell scripts, and the Python of the tests and the examples.
set -eu
root=$PWD

shellcheck --shell sh --exclude SC1091 .ci/run .ci/build-release .ci/install .ci/unpack-debian .ci/*.sh .ci/*/*.sh tests/run tests/drift tests/tiers/runner tests/bench/run tests/guides/run tests/guides/links tests/kernels/boot tests/kernels/*.sh tests/measure/*.sh policies/build examples/*/*.sh host/results/reporters/*.sh engine/syntax/tests/*.sh

python="examples/generate tests/api tests/bench tests/e2e tests/fixtures/runs/make.py tests/guides tests/kernels tests/measure"
set -- --isolated --no-cache --line-length 110 --target-version py311
# shellcheck disable=SC2086 # several folders
ruff check "$@" --select E,F,W,B,UP $python
# shellcheck disable=SC2086
ruff format "$@" --diff $python
MYPYPATH=tests/measure mypy --strict --cache-dir "$root/.tools/mypy-cache/scripts" examples/generate/bill.py tests/api tests/fixtures/runs/make.py tests/guides tests/kernels tests/measure tests/bench
