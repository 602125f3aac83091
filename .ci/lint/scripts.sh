#!/bin/sh
# Lints the shell scripts, and the Python and TypeScript of the tests and the example hosts.
set -eu
root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

shellcheck --shell sh --exclude SC1091 .ci/run .ci/install .ci/unpack-debian .ci/*.sh .ci/*/*.sh tests/run tests/drift tests/tiers/runner tests/bench/run tests/kernels/boot tests/kernels/*.sh tests/measure/*.sh policies/build examples/*/*.sh host/results/reporters/*.sh engine/syntax/tests/*.sh

python="examples/hosts examples/generate tests/api tests/bench tests/e2e tests/fixtures/runs/make.py tests/kernels tests/measure"
set -- --isolated --no-cache --line-length 110 --target-version py311
# shellcheck disable=SC2086 # several folders
ruff check "$@" --select E,F,W,B,UP $python
# shellcheck disable=SC2086
ruff format "$@" --diff $python
MYPYPATH=tests/measure mypy --strict --cache-dir "$root/.tools/mypy-cache/scripts" examples/hosts/host.py examples/generate/bill.py tests/api tests/fixtures/runs/make.py tests/kernels tests/measure tests/bench

cd "$scratch"
ln -s "$root/.tools/node/node_modules" node_modules
cp "$root/examples/hosts/host.mts" .
tsc --strict --noUnusedLocals --target es2022 --module nodenext --types node host.mts
cat >eslint.config.mjs <<'END'
import js from "@eslint/js";
export default [js.configs.recommended, { languageOptions: { globals: { console: false, process: false } } }];
END
eslint --max-warnings 0 host.mjs
