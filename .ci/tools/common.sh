#!/bin/sh
# Installs what the end-to-end tests and the linters need.
set -eu
tools="$PWD/.tools"
mkdir -p "$tools/bin"
PATH="$tools/bin:$PATH"

if ! command -v micromamba >/dev/null; then
    echo "error: the tests install programs from conda-forge with micromamba, which is not on PATH" >&2
    echo "hint: it needs no root: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2
    exit 1
fi

[ -x "$tools/venv/bin/python" ] || python3 -m venv "$tools/venv"
"$tools/venv/bin/python" -m pip install --quiet --disable-pip-version-check \
    jsonschema==4.26.0 mypy==2.5.0 pytest==9.2.0 ruff==0.17.8

# Kept apart, since it brings a pytest plugin that doubles the time of every pytest run.
[ -x "$tools/mcp/bin/python" ] || python3 -m venv "$tools/mcp"
"$tools/mcp/bin/python" -m pip install --quiet --disable-pip-version-check mcp==2.4.1

[ -x "$tools/conda/bin/shellcheck" ] ||
    micromamba create --quiet --yes --prefix "$tools/conda" --channel conda-forge postgresql actionlint bubblewrap shellcheck
for program in initdb postgres psql pg_isready actionlint bwrap shellcheck; do
    ln -sf "../conda/bin/$program" "$tools/bin/"
done
