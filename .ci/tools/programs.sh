#!/bin/sh
# Installs PostgreSQL, actionlint, bubblewrap and shellcheck.
set -eu
tools="$PWD/.tools"
mkdir -p "$tools/bin"
PATH="$tools/bin:$PATH"

[ -x "$tools/conda/bin/shellcheck" ] ||
    micromamba create --quiet --yes --prefix "$tools/conda" --channel conda-forge postgresql actionlint bubblewrap shellcheck
for program in initdb postgres psql pg_isready actionlint bwrap shellcheck; do
    ln -sf "../conda/bin/$program" "$tools/bin/"
done
