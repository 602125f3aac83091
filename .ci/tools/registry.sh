#!/bin/sh
# Installs oras and Debian's docker-registry. Installing that package would start a service on every interface.
set -eu
tools="$PWD/.tools"
registry="$tools/registry"
mkdir -p "$tools/bin" "$registry"

[ -x "$registry/oras/bin/oras" ] ||
    micromamba create --quiet --yes --prefix "$registry/oras" --channel conda-forge oras=1.2.3
ln -sf ../registry/oras/bin/oras "$tools/bin/"

[ -x "$registry/root/usr/bin/docker-registry" ] || .ci/unpack-debian "$registry/root" docker-registry
ln -sf ../registry/root/usr/bin/docker-registry "$tools/bin/"
