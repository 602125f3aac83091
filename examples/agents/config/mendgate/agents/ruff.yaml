# The smallest preset: a program that edits files, and needs no prompt and no key.
version: 1
program: ruff
install: pipx install ruff
always:
  args: [check, --fix, --exit-zero]
litter: ["**/.ruff_cache/**"]
