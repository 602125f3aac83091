#!/bin/sh
# Installs the coding agents whose presets are tested. None is put on PATH, and none is started here.
set -eu
agents="$PWD/.tools/agents"
claude=@anthropic-ai/claude-code@2.1.358
codex=@openai/codex@0.177.3
aider='aider-chat==0.86.2'
[ "$(cat "$agents/.installed" 2>/dev/null)" = "$claude $codex $aider" ] && exit

mkdir -p "$agents/bin"
npm install --prefix "$agents" --save-exact --ignore-scripts --no-audit --no-fund --loglevel=error "$claude" "$codex"
# In place of the package's install script, which puts the native program there.
for native in "$agents"/node_modules/@anthropic-ai/claude-code-*/claude; do
    ln -f "$native" "$agents/node_modules/@anthropic-ai/claude-code/bin/claude.exe"
done

python3 -m venv "$agents/aider"
"$agents/aider/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile "$aider"
ln -sf ../aider/bin/aider "$agents/bin/"
echo "$claude $codex $aider" >"$agents/.installed"
