#!/bin/sh
# Installs SeaweedFS, which stands for S3 in the test of a whole night.
set -eu
tools="$PWD/.tools"
mkdir -p "$tools/bin"

[ -x "$tools/seaweedfs/bin/weed" ] ||
    micromamba create --quiet --yes --prefix "$tools/seaweedfs" --channel conda-forge seaweedfs=4.18
ln -sf ../seaweedfs/bin/weed "$tools/bin/"
