#!/bin/sh
# Installs the programs that make Python environments and run tests in them.
set -eu
tools="$PWD/.tools"
mkdir -p "$tools/bin"

[ -x "$tools/environments/bin/python" ] || python3 -m venv "$tools/environments"
"$tools/environments/bin/python" -m pip install --quiet --disable-pip-version-check \
    nox==2026.12.24 tox==4.71.1 uv==0.14.0
for program in uv tox nox; do
    ln -sf "../environments/bin/$program" "$tools/bin/"
done
