#!/bin/sh
# Lints the workflows, the CI examples and the Action, with its scripts and their tests. Nothing here uses the network.
set -eu
cd "$(dirname "$0")/../.."
root=$PWD
PATH="$root/.tools/bin:$root/.tools/venv/bin:$root/.tools/workflows/bin:$PATH"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

actions="host/action/action.yml host/action/setup/action.yml"
examples="examples/ci/check-pull-requests.yml examples/ci/fix-red-checks.yml"

# actionlint knows the inputs and outputs of an action only if it is local, so it gets the examples in that form.
mkdir -p "$scratch/.git" "$scratch/.github/workflows" "$scratch/host"
cp -R host/action "$scratch/host"
cp .github/workflows/*.yml "$scratch/.github/workflows"
for example in $examples; do
    sed 's|OWNER/mendgate/\(.*\)@v.*|./\1|' "$example" >"$scratch/.github/workflows/$(basename "$example")"
done
# It also runs shellcheck on each script.
(cd "$scratch" && actionlint)

# shellcheck disable=SC2086 # several files
check-jsonschema --quiet --builtin-schema vendor.github-actions $actions
check-jsonschema --quiet --builtin-schema vendor.gitlab-ci --data-transform gitlab-ci --regex-variant nonunicode \
    examples/ci/gitlab-ci.yml

# shellcheck disable=SC2086
zizmor --offline --quiet --strict-collection --no-config .github/workflows/*.yml $actions
# An example names versions, which a reader can follow. What we run ourselves is pinned to commits.
echo 'rules: {unpinned-uses: {config: {policies: {"*": ref-pin}}}}' >"$scratch/zizmor.yml"
# shellcheck disable=SC2086
zizmor --offline --quiet --strict-collection --config "$scratch/zizmor.yml" $examples

shellcheck tests/action/run
# Ubuntu 22.04's runner has Python 3.10.
set -- --isolated --no-cache --line-length 110 --target-version py310
ruff check "$@" --select E,F,W,B,UP host/action tests/action
ruff format "$@" --diff host/action tests/action
mypy --strict --python-version 3.10 --cache-dir "$root/.tools/mypy-cache/action" host/action/scripts
mypy --strict --cache-dir "$root/.tools/mypy-cache/action-tests" tests/action
