#!/bin/sh
# Unpacks each release in releases.txt as FOLDER/SET/PACKAGE/{old,new}.
set -eu
list=$(cd "$(dirname "$0")" && pwd)/releases.txt
mkdir -p "${1:?usage: fetch-releases.sh FOLDER}"
cd "$1"

fetch() { # registry package version destination
    [ -d "$4" ] && return
    archives=$(mktemp -d)
    case $1 in
    pypi) python3 -m pip download -q --no-deps --no-binary "$2" -d "$archives" "$2==$3" ;;
    npm) npm pack -s --pack-destination "$archives" "$2@$3" >/dev/null ;;
    crates)
        cargo info -q --registry crates-io "$2@$3" >/dev/null
        cp "${CARGO_HOME:-$HOME/.cargo}"/registry/cache/*/"$2-$3.crate" "$archives"
        ;;
    esac
    set -- "$4" "$archives"/*
    [ -f "$2" ] && mkdir -p "$1" && tar -xzf "$2" -C "$1" --strip-components 1
    rm -r "$archives"
    [ -d "$1" ]
}

status=0
while read -r set registry package old new; do
    case $set in '#'*) continue ;; esac
    fetch "$registry" "$package" "$old" "$set/$package/old" </dev/null &&
        fetch "$registry" "$package" "$new" "$set/$package/new" </dev/null && continue
    echo "could not fetch $package $old and $new from $registry" >&2
    status=1
done <"$list"
exit $status
