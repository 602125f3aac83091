#!/bin/sh
# Installs oras and Debian's docker-registry. The package is unpacked, not installed: installing it would start a
# service on every interface. apt keeps its lists beside it, so nothing needs root.
set -eu
tools="$PWD/.tools"
registry="$tools/registry"
mkdir -p "$tools/bin" "$registry"

[ -x "$registry/oras/bin/oras" ] ||
    micromamba create --quiet --yes --prefix "$registry/oras" --channel conda-forge oras=1.2.3
ln -sf ../registry/oras/bin/oras "$tools/bin/"

if [ ! -x "$registry/root/usr/bin/docker-registry" ]; then
    if ! command -v apt-get >/dev/null; then
        echo "error: docker-registry comes from this system's own apt sources, and it has no apt" >&2
        echo "hint: run these tests on Debian or Ubuntu, or in a container of either" >&2
        exit 1
    fi
    apt="$registry/apt"
    rm -rf "$apt"
    mkdir -p "$apt/lists/partial" "$apt/archives/partial"
    set -- -qq -o Dir::State::Lists="$apt/lists" -o Dir::Cache="$apt" -o Debug::NoLocking=true \
        -o APT::Sandbox::User="$(id -un)"
    apt-get "$@" update
    (cd "$apt/archives" && apt-get "$@" download docker-registry)
    dpkg-deb --extract "$apt"/archives/docker-registry_*.deb "$registry/root"
    rm -rf "$apt"
fi
ln -sf ../registry/root/usr/bin/docker-registry "$tools/bin/"
