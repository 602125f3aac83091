# shellcheck shell=sh
# Installs the tools that tests, linters and benchmarks need into .tools, and puts them on PATH.
# Source it from the top of the repository.
.ci/install
. .ci/path.sh
