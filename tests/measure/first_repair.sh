#!/bin/sh
# Times a newcomer's first repair with each package: from an empty folder and a new HOME, through the install, to
# `verified`. PATH has only the system's programs. Run it as a plain user.
#
#   tests/measure/first_repair.sh PACKAGES    the folder that .ci/package wrote; pytest comes from the registry
set -eu
packages=$(realpath "$1")
HOME=$(mktemp -d)
trap 'rm -rf "$HOME"' EXIT
export HOME PATH=/usr/bin:/bin

repair() {
    git init -q
    git add .
    git -c user.name=reader -c user.email=reader@example.invalid commit -qm 'Add the cart'
    "$@" 2>&1 | grep '^ *verified '
}

with_pip() {
    python3 -m venv ../venv
    . ../venv/bin/activate
    pip install --quiet "$packages"/*.whl pytest
    printf 'def ships_free(total):\n    return total > 50\n' >cart.py
    printf 'from cart import ships_free\n\n\ndef test_fifty():\n    assert ships_free(50) == True\n' >test_cart.py
    repair mendgate fix --yes -- pytest -q
}

with_npm() {
    echo '{"type": "module", "scripts": {"test": "node --test"}}' >package.json
    echo node_modules >.gitignore
    npm install --offline --silent "$packages"/*.tgz
    echo 'export const shipsFree = (total) => total > 50;' >cart.js
    printf '%s\n' 'import test from "node:test";' 'import assert from "node:assert";' 'import { shipsFree } from "./cart.js";' \
        'test("fifty", () => assert.equal(shipsFree(50), true));' >cart.test.js
    repair npx mendgate fix --yes -- npm test
}

for way in with_pip with_npm; do
    rm -rf "$HOME/.cache"
    mkdir "$HOME/$way"
    began=$(date +%s)
    (cd "$HOME/$way" && "$way")
    echo "$way: $(($(date +%s) - began)) s"
done
