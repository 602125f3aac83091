#!/bin/sh
# Installs Rust with the standard library for macOS, to check that the crates with Linux's own code compile there.
set -eu
tools="$PWD/.tools"

[ -d "$tools/rust-macos/lib/rustlib/aarch64-apple-darwin" ] ||
    micromamba create --quiet --yes --prefix "$tools/rust-macos" --channel conda-forge \
        rust=1.96.0 rust-std-aarch64-apple-darwin=1.96.0
