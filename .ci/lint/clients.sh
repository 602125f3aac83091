#!/bin/sh
# Lints the clients, their packaging, tests and example hosts, and checks that their generated types are current.
set -eu
cd "$(dirname "$0")/../.."
root=$PWD
tools="$root/.tools"
PATH="$tools/clients/node/node_modules/.bin:$tools/venv/bin:$tools/bin:$PATH"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

python3 host/clients/generate.py --check
shellcheck --shell sh .ci/package tests/clients/run

set -- --no-cache --config host/clients/ruff.toml host/clients examples/hosts tests/clients tests/clients/stand_in
ruff check "$@"
ruff format --diff --quiet "$@"
set -- --strict --cache-dir "$tools/mypy-cache/clients"
mypy "$@" --python-version 3.10 host/clients/python/src examples/hosts/host.py host/clients/generate.py
MYPYPATH=host/clients/python/src mypy "$@" tests/clients tests/clients/stand_in
# auditwheel has annotations, and no marker that says so.
mypy "$@" --python-executable "$tools/packages/bin/python" --follow-untyped-imports \
    host/clients/packaging host/clients/python/hatch_build.py

# A package can import itself by name, so inside a copy the tests and the example find it as its users do.
cp -R host/clients/node/. host/clients/eslint.config.mjs "$scratch"
mkdir "$scratch/users"
cp tests/clients/*.mts examples/hosts/host.mts "$scratch/users"
cd "$scratch"
ln -s "$tools/clients/node/node_modules" node_modules
echo '{"extends": "../tsconfig.json", "compilerOptions": {"rootDir": ".", "outDir": "out"}, "include": ["*.mts"]}' >users/tsconfig.json
tsc --noUnusedLocals
tsc --noUnusedLocals --noEmit --project users
eslint --max-warnings 0 --ignore-pattern src/types.ts src users
