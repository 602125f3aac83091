# cmake-build.sh FOLDER [CONFIGURATION]
# Brings the CMake build that FOLDER belongs to up to date. ctest and `make test` build nothing themselves,
# and would test whatever an earlier build left.
folder=$(cd "$1" 2>/dev/null && pwd -P) || exit 0
until [ -f "$folder/CMakeCache.txt" ]; do
    [ -n "$folder" ] || exit 0
    folder=${folder%/*}
done
exec cmake --build "$folder" ${2:+--config "$2"}
