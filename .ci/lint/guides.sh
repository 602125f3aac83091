#!/bin/sh
# Tests the runner of the guides, and checks the links of the manual.
set -eu

python3 -B tests/guides/test_checks.py
tests/guides/links
