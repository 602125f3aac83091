# cmake-build.sh check|build FOLDER [CONFIGURATION]
# Sees that the CMake build which FOLDER belongs to is this tree's, and with `build` brings it up to date.
# ctest and `make test` build nothing themselves, and would test whatever an earlier build left.
here=${0%/*}
. "$here/hide.sh"
folder=$(cd "$2" 2>/dev/null && pwd -P) || exit 0
until [ -f "$folder/CMakeCache.txt" ]; do
    [ -n "$folder" ] || exit 0
    folder=${folder%/*}
done

# A build outside a copy of the project still goes by the original's files, whatever the copy holds.
sources=$(sed -n 's/^CMAKE_HOME_DIRECTORY:INTERNAL=//p' "$folder/CMakeCache.txt")
sources=$(cd "$sources" 2>/dev/null && pwd -P || printf %s "$sources")
start=$(cd "${working_folder-}" && pwd -P)
is_within() { case $1/ in "$2"/*) ;; *) return 1 ;; esac }
if ! is_within "$sources" "$start" && ! is_within "$start" "$sources" && ! is_within "$start" "$folder"; then
    # If the sandbox refuses this, the run goes on in place.
    cat "$sources/CMakeLists.txt" >/dev/null
    echo "error: $folder is built from $sources, and not from the files under test; keep the build folder inside the project, or use --in-place" >&2
    exit 1
fi
[ "$1" = check ] || exec cmake --build "$folder" ${3:+--config "$3"}
