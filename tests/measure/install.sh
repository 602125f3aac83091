#!/bin/sh
# Installs the committed mendgate away from its checkout in both ways, from git and from the output of
# `cargo package`, and runs the README's repair with each. The toolchain on PATH needs no wasm target.
# Arguments go to `cargo install`; `--debug` saves most of the time.
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
# Dependencies that the checkout has built are used again.
export CARGO_TARGET_DIR="$root/target"

repair() {
    rm -rf demo && cp -R clone/examples/demo demo
    env -u CARGO_TARGET_DIR "$1/bin/mendgate" -C demo fix --yes -- cargo test
}

git clone -q "$root" clone
cargo install "$@" --locked --git "file://$root" --root from-git mendgate
repair "$scratch/from-git"

(cd clone && cargo package --locked --workspace --no-verify --target-dir "$scratch/packaged")
mkdir crates
echo '[patch.crates-io]' >patch.toml
for archive in packaged/package/*.crate; do
    tar -xzf "$archive" -C crates
    folder=$(basename "$archive" .crate)
    [ "${folder%-*}" = mendgate ] || echo "${folder%-*} = { path = \"$scratch/crates/$folder\" }" >>patch.toml
done
cargo install "$@" --config patch.toml --path crates/mendgate-[0-9]* --root from-package
repair "$scratch/from-package"
