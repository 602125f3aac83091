#!/bin/sh
# Installs the Agent Client Protocol's own package, for its published schema.
set -eu
npm install --prefix "$PWD/.tools/acp" --save-exact --ignore-scripts --legacy-peer-deps --no-audit --no-fund \
    --loglevel=error @agentclientprotocol/sdk@2.14.0
