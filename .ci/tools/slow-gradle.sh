#!/bin/sh
# Installs Gradle. It runs on the system's JDK, and takes JUnit from the repository that java.sh makes.
set -eu
java="$PWD/.tools/java"
mkdir -p "$java/bin"

[ -x "$java/gradle/bin/gradle" ] ||
    micromamba create --quiet --yes --no-deps --prefix "$java/gradle" --channel conda-forge gradle=9.3.1
ln -sf ../gradle/bin/gradle "$java/bin/"
