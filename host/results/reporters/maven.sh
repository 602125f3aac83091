# Starts Maven, whose program is the first argument, so that a failing test keeps no other from running.
here=${0%/*}
. "$here/hide.sh"
hide_additions

program=$1
shift
case " $* " in
*" deploy "* | *" release:"* | *" -l "* | *" --log-file"* | *maven.test.failure.ignore*) exec "$program" "$@" ;;
*" -DskipTests "* | *" -DskipTests=true "* | *" -Dmaven.test.skip "* | *" -Dmaven.test.skip=true "*) exec "$program" "$@" ;;
*" test "* | *" package "* | *" integration-test "* | *" verify "* | *" install "* | *surefire:test*) ;;
*) exec "$program" "$@" ;;
esac

# A quiet build does not say whether it came to its end.
for word; do
    shift
    case $word in -q | --quiet) ;; *) set -- "$@" "$word" ;; esac
done
case " $* " in
*"test="*) ;;
*) [ -z "${maven_tests-}" ] ||
    set -- "-Dtest=$maven_tests" -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false "$@" ;;
esac

log=$here/maven-$$
{
    "$program" -Dmaven.test.failure.ignore=true "$@" 2>&1
    echo $? >"$log-code"
} | tee "$log"
read -r code <"$log-code" || code=1
if [ "$code" != 0 ]; then
    # There may be no report. This unfinished record makes javac's errors stand for the tests that did not run.
    if grep -aq 'Compilation failure' "$log"; then
        echo '{"event": "start", "runner": "maven", "part": true}' >"$here/events.maven-$$"
    fi
    exit "$code"
fi

# Surefire ends each failure that it was told to ignore with these words.
if grep -aq 'for the individual test results' "$log"; then
    echo "mendgate: tests failed. Maven was told to go on after them, so the build has failed whatever it says above."
    exit 1
fi
if grep -aq 'BUILD SUCCESS' "$log" && ! grep -aEq '<<< (FAILURE|ERROR)!|ERROR.* [Ff]ork' "$log"; then
    exit 0
fi
# The text leaves a doubt, so Maven's own exit code decides.
exec "$program" "$@"
