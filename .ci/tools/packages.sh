#!/bin/sh
# Installs what .ci/package needs: the tools that build and tag a wheel, and the compiler of the npm package's client.
set -eu
packages="$PWD/.tools/packages"

[ -x "$packages/bin/python" ] || python3 -m venv "$packages"
"$packages/bin/python" -m pip install --quiet --disable-pip-version-check \
    auditwheel==6.8.2 hatchling==1.33.0 pyelftools==0.33
npm install --prefix "$packages/node" --save-exact --ignore-scripts --no-audit --no-fund --loglevel=error \
    typescript@5.9.3 @types/node@20.19.43
