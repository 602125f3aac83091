# Claude Code, thinking less and stopping sooner. All else comes from the built-in preset.
version: 1
extends: claude
extra:
  args: [--effort=low, --max-turns=15]
