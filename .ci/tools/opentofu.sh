#!/bin/sh
# Installs OpenTofu, whose `tofu test` the example of a reader policy reads.
set -eu
tools="$PWD/.tools"
mkdir -p "$tools/bin"

[ -x "$tools/opentofu/bin/tofu" ] ||
    micromamba create --quiet --yes --prefix "$tools/opentofu" --channel conda-forge opentofu=1.11
ln -sf ../opentofu/bin/tofu "$tools/bin/"
