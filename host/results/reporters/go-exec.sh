# `go test` runs each test binary through this. It records the output in the mode that marks the testing
# package's own lines, then shows about what the user asked to see. Anything else runs untouched.
here=${0%/*}
binary=$1
shift
. "$here/hide.sh"
hide_additions

case "$binary" in *.test) ;; *) exec "$binary" "$@" ;; esac
case " $* " in *" -test.list"* | *" -test.bench="* | *" -test.fuzz="*) exec "$binary" "$@" ;; esac
# Go before 1.20 lacks the mode.
grep -qaF test2json "$binary" || exec "$binary" "$@"

style=plain
for word; do
    shift
    case $word in
    -test.v=test2json) style=marked ;;
    -test.v | -test.v=true) style=verbose ;;
    *) set -- "$@" "$word" ;;
    esac
done

# A -test.run of the user's comes later, and wins.
[ -z "${go_tests+set}" ] || set -- "-test.run=^($go_tests)\$" "$@"

record=$(mktemp "$here/go.XXXXXXXXXX") || exit 1
{
    printf 'folder %s\nflags %s\n' "$(pwd -P)" "$*"
    grep -aHoE '^func (Test|Example|Fuzz)[^(]*' -- *_test.go 2>/dev/null
} >"$record"
# A file and not a pipe, which a test's stray child could hold open.
"$binary" -test.v=test2json "$@" >>"$record.log" 2>&1
code=$?
echo "exit $code" >>"$record"

mark=$(printf '\026')
case $style in
marked) cat "$record.log" ;;
verbose) grep -av "^$mark=== NAME *\$" "$record.log" | tr -d '\016\017\026' ;;
plain) grep -avE "^$mark(=== | *--- (PASS|SKIP))" "$record.log" | tr -d '\016\017\026' ;;
esac | sed 's/^FAIL	/ &/' # Only the go command may say that a package did not build.
exit "$code"
