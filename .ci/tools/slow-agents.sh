#!/bin/sh
# Installs the coding agents whose presets speak ACP, about 700 MB. None is put on PATH, and none is started here.
set -eu
agents="$PWD/.tools/acp-agents"
npm install --prefix "$agents" --save-exact --ignore-scripts --no-audit --no-fund --loglevel=error \
    opencode-ai@1.19.5 @google/gemini-cli@0.72.0 @github/copilot@1.0.102
# In place of the package's install script, which puts the native program there.
native=$agents/node_modules/opencode-$(node -p 'process.platform + "-" + process.arch')/bin/opencode
ln -f "$native" "$agents/node_modules/opencode-ai/bin/opencode.exe"
