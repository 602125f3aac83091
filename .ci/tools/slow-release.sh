#!/bin/sh
# Installs zig, whose linker can aim at an older glibc than the machine has, and the cargo command that uses it.
set -eu
tools="$PWD/.tools"

[ -x "$tools/release/bin/python" ] || python3 -m venv "$tools/release"
"$tools/release/bin/python" -m pip install --quiet --disable-pip-version-check cargo-zigbuild==0.24.1 ziglang==0.17.1
