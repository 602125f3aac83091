# Stands in for ctest, to see to its build, and to run only the tests that are asked for.
here=${0%/*}
unset ctest_tests ctest_needs
. "$here/hide.sh"
hide PATH "$here/bin" :

folder=. preset='' configuration='' previous=''
for word; do
    shift
    case $previous=$word in
    --test-dir=*) folder=$word ;;
    --preset=*) preset=$word ;;
    -C=* | --build-config=*) configuration=$word ;;
    esac
    previous=$word
    case $word in
    --test-dir=*) folder=${word#*=} ;;
    --preset=*) preset=${word#*=} ;;
    # An earlier run's failures choose no tests.
    --rerun-failed) continue ;;
    --no-tests=*) [ -z "${ctest_tests-}" ] || continue ;;
    -N | --show-only* | --version | --help* | --list-presets | --build-and-test | -S | -SP | --script*) ctest_needs= ;;
    esac
    set -- "$@" "$word"
done

if [ -n "${ctest_needs-}" ]; then
    if [ -n "$preset" ] && [ "$folder" = . ]; then
        folder=$(ctest --preset "$preset" -N 2>/dev/null | sed -n 's/^Test project //p')
    fi
    sh "$here/cmake-build.sh" "$ctest_needs" "${folder:-.}" "$configuration" || exit
fi
# A -R of the user's comes later, and wins.
[ -z "${ctest_tests-}" ] || set -- --no-tests=ignore -R "$ctest_tests" "$@"
exec ctest "$@"
