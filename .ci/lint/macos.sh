#!/bin/sh
# Checks that the crates which talk to the operating system compile for macOS. Nothing is linked or run.
set -eu
PATH="$PWD/.tools/rust-macos/bin:$PATH"
# A check uses no object file, so this machine's C compiler may build tree-sitter's, if it is given no flag for Apple.
export CRATE_CC_NO_DEFAULTS=1
RUSTFLAGS="-D warnings" cargo check --locked --quiet --target aarch64-apple-darwin --target-dir target/macos \
    -p mendgate-sandbox -p mendgate-tree -p mendgate-results
