#!/bin/sh
# Installs the toolchains that build policies: Rust with a wasm target, componentize-py and jco.
set -eu
tools="$PWD/.tools"
mkdir -p "$tools/bin" "$tools/jco"
PATH="$tools/bin:$PATH"

# From conda-forge, since rustup's downloads are not reachable everywhere.
[ -d "$tools/rust-wasm/lib/rustlib/wasm32-unknown-unknown" ] ||
    micromamba create --quiet --yes --prefix "$tools/rust-wasm" --channel conda-forge \
        rust=1.96.0 rust-std-wasm32-unknown-unknown=1.96.0

[ -x "$tools/venv/bin/python" ] || python3 -m venv "$tools/venv"
"$tools/venv/bin/python" -m pip install --quiet --disable-pip-version-check componentize-py==0.25.1

jco=@bytecodealliance/jco@1.42.0
if [ "$(cat "$tools/jco/.installed" 2>/dev/null)" != "$jco" ]; then
    npm install --prefix "$tools/jco" --save-exact --no-audit --no-fund --loglevel=error "$jco"
    echo "$jco" >"$tools/jco/.installed"
fi
ln -sf ../jco/node_modules/.bin/jco "$tools/bin/"
