#!/bin/sh
# A repairer for "it worked before the last commit". It undoes that commit's source changes, and trimming then
# keeps only the hunks whose undoing the tests need.
#
#   mendgate fix --repairer path/to/undo_last_commit.sh -- pytest -q
set -eu

git diff HEAD HEAD~1 -- . ':!*test*' | git apply
echo "Root cause: a change in commit $(git log -1 --format='%h (%s)')"
