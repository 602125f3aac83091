#!/bin/sh
# Lints the policy kit and the examples, and checks that the built default policies are current.
set -eu
cd "$(dirname "$0")/../.."
root=$PWD
PATH="$root/.tools/bin:$root/.tools/venv/bin:$root/.tools/node/node_modules/.bin:$PATH"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

rustfmt --check --edition 2024 policies/kit/rust/*.rs examples/policies/*/src/*.rs
policies/build --check
unformatted=$(gofmt -l examples/wasi-gate)
[ -z "$unformatted" ] || { echo "error: run gofmt -w $unformatted" >&2; exit 1; }

# Each policy is checked beside its bindings, as in a folder that `mendgate policy new` made.
cp -R policies/kit/python policies/kit/js "$scratch"
for source in examples/policies/*/policy.py; do
    cp "$source" "$scratch/python/$(basename "$(dirname "$source")" | tr - _).py"
done
for source in examples/policies/*/policy.js; do
    cp "$source" "$scratch/js/$(basename "$(dirname "$source")").js"
done

cd "$scratch/python"
cp budget.py policy.py
set -- --isolated --no-cache --line-length 110 --target-version py311
ruff check "$@" --select E,F,W,B,ANN,UP --ignore ANN401 .
ruff format "$@" --diff .
mypy --strict --cache-dir /dev/null .

cd "$scratch/js"
cp budget.js policy.js
ln -s "$root/.tools/node/node_modules" node_modules
cat >eslint.config.mjs <<'END'
import js from "@eslint/js";
export default [js.configs.recommended, { languageOptions: { globals: { console: false, TextDecoder: false } } }];
END
eslint --max-warnings 0 .
tsc --noEmit --strict --checkJs --target es2022 --module nodenext --types node ./*.js mendgate_policy/*.js
