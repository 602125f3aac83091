#!/bin/sh
# Installs cosign, which checks a signed verdict as any user of Sigstore would, and the openssl that makes the keys.
set -eu
tools="$PWD/.tools"
mkdir -p "$tools/bin"

[ -x "$tools/signing/bin/cosign" ] ||
    micromamba create --quiet --yes --prefix "$tools/signing" --channel conda-forge cosign=3.0 openssl=3
ln -sf ../signing/bin/cosign "$tools/bin/"
ln -sf ../signing/bin/openssl "$tools/bin/test-openssl"
