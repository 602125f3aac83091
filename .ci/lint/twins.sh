#!/bin/sh
# Fails if the program or the library would build wasmparser twice, once for wasmtime's macros and once for itself.
# Cargo does so when a crate beneath it has other features on the two sides. engine/runtime/Cargo.toml evens them out.
set -eu

for features in --features=cli --no-default-features; do
    tree=$(cargo tree --locked "$features" --edges normal,build --prefix depth --format ' {p} {f}' | sed 's/ (\*)$//')
    beneath=$(echo "$tree" | awk '$1 <= top { top = 0 } top { print $2, $3 } !top && $2 == "wasmparser" { top = $1 }')
    twins=$(echo "$tree" | cut -d' ' -f2- | sort -u | cut -d' ' -f1,2 | uniq -d | grep -Fx "$beneath" || true)
    if [ -z "$beneath" ] || [ -n "$twins" ]; then
        echo "error: with $features, these are built with two sets of features, and so is wasmparser: $twins" >&2
        echo "hint: give them the same features in both tables of engine/runtime/Cargo.toml" >&2
        exit 1
    fi
done
