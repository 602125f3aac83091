#!/bin/sh
# Installs PHP, and Debian's PHPUnit, Composer and PHP_CodeSniffer.
set -eu
tools="$PWD/.tools"
php="$tools/php"
mkdir -p "$tools/bin"

[ -x "$php/bin/php" ] || micromamba create --quiet --yes --prefix "$php" --channel conda-forge php=8.5.9

.ci/unpack-debian "$php/debian" phpunit composer php-codesniffer
cp -R "$php/debian/usr/share/php" "$php/share/"
for name in phpunit composer phpcs; do
    sed '1s|.*|#!/usr/bin/env php|' "$php/debian/usr/bin/$name" >"$php/bin/$name"
    chmod +x "$php/bin/$name"
done
rm -r "$php/debian"
# Debian's programs are older than this PHP, which would have much to say about that.
sed -i '/error_reporting(\(-1\|E_ALL | E_STRICT\));/d' "$php/bin/composer" "$php/share/php/Composer/Util/"*.php
printf 'include_path = ".:%s"\nerror_reporting = E_ALL & ~E_DEPRECATED\n' "$php/share/php" >"$php/lib/php.ini"
for name in php phpunit composer phpcs; do ln -sf "../php/bin/$name" "$tools/bin/"; done
