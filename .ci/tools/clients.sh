#!/bin/sh
# Installs the generators of the clients' types, eslint's rules for TypeScript, and the installers that the tests use.
set -eu
clients="$PWD/.tools/clients"

[ -x "$clients/bin/python" ] || python3 -m venv "$clients"
"$clients/bin/python" -m pip install --quiet --disable-pip-version-check \
    datamodel-code-generator==0.118.0 pipx==1.22.0 uv==0.14.0
# Later releases of json-schema-to-typescript need Node 22.
npm install --prefix "$clients/node" --save-exact --ignore-scripts --no-audit --no-fund --loglevel=error \
    json-schema-to-typescript@15.0.4 typescript-eslint@8.79.0 typescript@5.9.3 eslint@9.39.5 @eslint/js@9.39.5 \
    @types/node@20.19.43
