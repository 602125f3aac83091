#!/bin/sh
# Installs the MCP client that drives `mendgate mcp` in the tests.
set -eu
tools="$PWD/.tools"

# It has its own environment, since it brings a pytest plugin that doubles the time of every pytest run.
[ -x "$tools/mcp/bin/python" ] || python3 -m venv "$tools/mcp"
"$tools/mcp/bin/python" -m pip install --quiet --disable-pip-version-check mcp==2.4.1
