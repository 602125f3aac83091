# shellcheck shell=sh
# Puts the tools in .tools on PATH, and installs nothing. Source it from the top of the repository.
export PATH="$PWD/.tools/bin:$PWD/.tools/venv/bin:$PWD/.tools/node/node_modules/.bin:$PATH"
