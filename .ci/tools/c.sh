#!/bin/sh
# Installs CMake with ctest, and googletest. The C and C++ compilers and make are the system's.
set -eu
tools="$PWD/.tools"
mkdir -p "$tools/bin"

[ -x "$tools/cmake/bin/cmake" ] ||
    micromamba create --quiet --yes --prefix "$tools/cmake" --channel conda-forge cmake=4.4
for program in cmake ctest; do
    ln -sf "../cmake/bin/$program" "$tools/bin/"
done

# Debian's build suits the system's C++ library, and conda-forge's does not. CMake finds what lies in its own prefix.
.ci/unpack-debian "$tools/googletest" libgtest-dev
cp -R "$tools/googletest/usr/include/gtest" "$tools/cmake/include/"
cp "$tools"/googletest/usr/lib/*/libgtest*.a "$tools/cmake/lib/"
rm -r "$tools/googletest"
