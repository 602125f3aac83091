# cmake-build.sh NEED [FOLDER [CONFIGURATION]]
# Sees that the CMake build which FOLDER belongs to is of the tree under test. With no FOLDER, does so for each
# build in the project. NEED is what the command leaves undone:
#   build      ctest, `make test` and a binary build nothing, and would test whatever an earlier build left
#   configure  a build does not look for new files that match a `file(GLOB)`
here=${0%/*}
. "$here/hide.sh"
need=$1
project=$(cd "${working_folder-}" && { git rev-parse --show-toplevel 2>/dev/null || pwd -P; })

if [ $# -eq 1 ]; then
    # A build's own subprojects have caches too. scikit-build's are of no use outside pip.
    find "$project" -maxdepth 3 -type d \( -name '.?*' -o -name node_modules \) ! -path "$project" -prune \
        -o -type d -exec test -f '{}/CMakeCache.txt' \; -print -prune |
        while IFS= read -r folder; do
            grep -q '^SKBUILD' "$folder/CMakeCache.txt" || sh "$0" "$need" "$folder" </dev/null || exit
        done
    exit
fi

folder=$(cd "$2" 2>/dev/null && pwd -P) || exit 0
until [ -f "$folder/CMakeCache.txt" ]; do
    [ -n "$folder" ] || exit 0
    folder=${folder%/*}
done

refuse() {
    echo "error: the CMake build in $folder $1, so it cannot test each version of the project" >&2
    echo "hint: configure a build folder inside the project, and have git ignore it" >&2
    exit 1
}
sources=$(sed -n 's/^CMAKE_HOME_DIRECTORY:INTERNAL=//p' "$folder/CMakeCache.txt")
sources=$(cd "$sources" 2>/dev/null && pwd -P || printf %s "$sources")
case $folder/ in "$project"/*) ;; *) refuse "lies outside the project" ;; esac
case $sources/ in "$project"/*) ;; *) refuse "is of $sources" ;; esac

# Configuring may need the network, so it is done only where it can matter.
if grep -rqiE --include=CMakeLists.txt --include='*.cmake' --exclude-dir="${folder##*/}" --exclude-dir=CMakeFiles \
    'file *\( *GLOB|aux_source_directory' "$sources"; then
    cmake "$folder" || exit
    need=build
fi
[ "$need" != build ] || exec cmake --build "$folder" ${3:+--config "$3"}
