# Cargo and nextest run each binary through this. For a test binary it records the crate's sources, the tests
# that are planned, libtest's own log of them, and the exit code. Anything else runs untouched.
here=${0%/*}
binary=$1
shift
. "$here/hide.sh"
hide_additions

# Wherever cargo puts a test binary, its name ends in a hash. What `cargo run` starts has none.
hash=${binary##*-}
case ${#hash}:$hash in 16:*[!0-9a-f]*) hash= ;; 16:*) ;; *) hash= ;; esac
[ -n "$hash" ] || exec "$binary" "$@"
[ -f "$binary.d" ] || exec "$binary" "$@"
mode=libtest
[ -z "${NEXTEST-}" ] || mode=nextest
case "$mode $* " in
"nextest --list "*" --ignored "*) mode=ignored ;;
*" --list "* | *" --bench "* | *" --help "* | *" -h "*) exec "$binary" "$@" ;;
*" --logfile"*) exec "$binary" "$@" ;;
esac

# Whether the binary keeps a log beside what it prints, as libtest does. libtest-mimic has the same help, but moves
# its output there, and libtest may one day refuse or ignore the option. A listing shows which, and runs no test.
keeps_a_log() {
    grep -qaF 'Write logs to the specified file' "$binary" || return
    trial="$here/trial-$$"
    rm -f "$trial"
    listed=$("$binary" --list --logfile "$trial" "$@" 2>/dev/null </dev/null) && [ -f "$trial" ] || return
    [ -n "$listed" ] || [ ! -s "$trial" ]
}
case $mode in
libtest) keeps_a_log "$@" || mode=custom ;;
nextest) keeps_a_log "$@" || mode=nextest-custom ;;
esac

if [ "$mode" = libtest ] && [ -n "${rust_tests+set}" ]; then
    [ -n "$rust_tests" ] || exit 0
    case " $* " in *" --exact "*) ;; *) set -- --exact "$@" ;; esac
    # shellcheck disable=SC2086 # Test names have no spaces or wildcards.
    set -- $rust_tests "$@"
fi

# The first source is the crate's root, relative to the workspace, which is at or above the package.
read -r sources <"$binary.d"
sources=${sources#*.d: }
# shellcheck disable=SC2162 # A backslash escapes a space in the name.
read root _ <<END
$sources
END
workspace=$(pwd -P)
while [ -n "$workspace" ] && [ ! -f "$workspace/$root" ]; do workspace=${workspace%/*}; done

record=$(mktemp "$here/cargo.XXXXXXXXXX") || exit 1
printf 'mode %s\nworkspace %s\nsources %s\n' "$mode" "$workspace" "$sources" >"$record"
case $mode in
ignored)
    "$binary" "$@" >"$record.list" || exit
    exec tee -a "$record" <"$record.list"
    ;;
nextest*) for word; do case $word in -*) ;; *) printf '%s: test\n' "$word" >>"$record" ;; esac done ;;
libtest) "$binary" --list "$@" >>"$record" 2>/dev/null </dev/null ;;
esac
case $mode in libtest | nextest) set -- --logfile "$record.log" "$@" ;; esac

# What is printed between the marks can neither add a result nor change one.
[ "$mode" != libtest ] || echo "mendgate: begin ${record##*/}" >&2
"$binary" "$@"
code=$?
[ "$mode" != libtest ] || echo "mendgate: end ${record##*/}" >&2
echo "exit $code" >>"$record"
# Cargo names the signal that ended a binary, so pass it on.
[ "$code" -gt 128 ] && [ "$code" -lt 160 ] && kill -s "$(kill -l "$code")" $$
exit "$code"
