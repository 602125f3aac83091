#!/bin/sh
# Lints the reporters that run inside Ruby's and PHP's test runners.
set -eu
cd host/results/reporters

(cd ruby && rubocop --cache false --format quiet)
for file in php/*.php; do php -l "$file" >/dev/null; done
phpcs -q --standard=PSR12 php
