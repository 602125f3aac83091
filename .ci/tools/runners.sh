#!/bin/sh
# Installs the test runners, compilers and linters whose results the tests read.
set -eu
tools="$PWD/.tools"
mkdir -p "$tools/bin" "$tools/node"
PATH="$tools/bin:$PATH"

# Runs a command unless it has already succeeded with the same arguments.
once() {
    stamp="$tools/$1/.installed"
    shift
    [ "$(cat "$stamp" 2>/dev/null)" = "$*" ] && return
    "$@"
    echo "$*" >"$stamp"
}

once node npm install --prefix "$tools/node" --save-exact --no-audit --no-fund --loglevel=error \
    jest@30.5.2 vitest@4.1.12 mocha@12.0.3 typescript@5.9.3 @types/node@20.19.43 \
    eslint@9.39.5 @eslint/js@9.39.5 pnpm@10.34.10

# TypeScript 7 is a native program, and has the same name as the one above.
mkdir -p "$tools/typescript-7"
once typescript-7 npm install --prefix "$tools/typescript-7" --save-exact --no-audit --no-fund --loglevel=error typescript@7.1.2

once go micromamba create --quiet --yes --prefix "$tools/go" --channel conda-forge go-nocgo=1.26.3
ln -sf ../go/bin/go ../go/bin/gofmt "$tools/bin/"

[ -x "$tools/venv/bin/python" ] || python3 -m venv "$tools/venv"
"$tools/venv/bin/python" -m pip install --quiet --disable-pip-version-check django==5.2.20 pytest-xdist==3.9.0
# pytest compiles its plugins on its first run, and cannot keep the result from inside a sandbox.
(cd "$tools/bin" && "$tools/venv/bin/python" -m pytest --help >/dev/null)

if ! command -v cargo-nextest >/dev/null; then
    once nextest micromamba create --quiet --yes --prefix "$tools/nextest" --channel conda-forge cargo-nextest=0.9.132
    ln -sf ../nextest/bin/cargo-nextest "$tools/bin/"
fi
