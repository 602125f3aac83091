#!/bin/sh
# Installs Maven, and makes a Maven repository of Debian's JUnit 4, JUnit 5 and Maven plugins, so that tests work offline.
set -eu
java="$PWD/.tools/java"
if ! command -v javac >/dev/null; then
    echo "error: the tests of Java need a JDK, 17 or later, and javac is not on PATH" >&2
    exit 1
fi
rm -rf "$java/debian" "$java/repository"
mkdir -p "$java/bin"

[ -x "$java/maven/bin/mvn" ] ||
    micromamba create --quiet --yes --no-deps --prefix "$java/maven" --channel conda-forge maven=3.9.16
ln -sf ../maven/bin/mvn "$java/bin/"

.ci/unpack-debian "$java/debian" junit4 junit5 libsurefire-java libmaven-compiler-plugin-java libmaven-resources-plugin-java
# The packages that the system has already were not unpacked, and the repository's jars are links into both.
for folder in java maven-repo; do
    if [ -d "/usr/share/$folder" ]; then cp -RPn "/usr/share/$folder" "$java/debian/usr/share/" || true; fi
done
find "$java/debian/usr/share/maven-repo" -xtype l -delete
cp -RL "$java/debian/usr/share/maven-repo" "$java/repository"
rm -rf "$java/debian"
