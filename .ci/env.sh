# shellcheck shell=sh
# Installs the tools that tests, linters and benchmarks need into .tools, and puts them on PATH.
# Source it from the top of the repository.
for script in .ci/tools/common.sh .ci/tools/*.sh; do
    # A script runs again only when its text has changed.
    stamp=".tools/stamps/$(basename "$script")"
    if ! cmp -s "$script" "$stamp"; then
        sh "$script"
        mkdir -p .tools/stamps
        cp "$script" "$stamp"
    fi
done
export PATH="$PWD/.tools/bin:$PWD/.tools/venv/bin:$PWD/.tools/node/node_modules/.bin:$PATH"
