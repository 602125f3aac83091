#!/bin/sh
# Installs Temporal's command line, which holds the server that the fleet is tested against.
set -eu
tools="$PWD/.tools"
mkdir -p "$tools/bin"

[ -x "$tools/temporal/bin/temporal" ] ||
    micromamba create --quiet --yes --prefix "$tools/temporal" --channel conda-forge temporalio-cli=1.7
ln -sf ../temporal/bin/temporal "$tools/bin/"
