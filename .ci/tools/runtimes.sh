#!/bin/sh
# Installs bun and deno.
set -eu
tools="$PWD/.tools"
mkdir -p "$tools/bin"

[ -x "$tools/runtimes/bin/deno" ] ||
    micromamba create --quiet --yes --prefix "$tools/runtimes" --channel conda-forge bun=1.3.11 deno=2.8.0
ln -sf ../runtimes/bin/bun ../runtimes/bin/deno "$tools/bin/"
