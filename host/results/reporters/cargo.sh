# Stands in for cargo, so that a test run goes on after a failing binary and names its doctests.
here=${0%/*}
. "$here/hide.sh"
# Build scripts must see the PATH that they always see, or cargo runs them again.
hide PATH "$here/bin" :

verb=
for word; do
    case $word in
    -* | +*) ;;
    *) verb=$word && break ;;
    esac
done
own=" $* "
own="${own%% -- *} "

case $verb in
test | t)
    after=$verb
    case $own in
    *" --lib "* | *" --bin"* | *" --test"* | *" --example"* | *" --bench"* | *" --all-targets "* | *" --doc "*) skip_doctests= ;;
    esac
    ;;
nextest) case $own in *" run "*) after=run ;; *) exec cargo "$@" ;; esac ;;
*) exec cargo "$@" ;;
esac

hide PYTHONPATH "$here" :
# A quiet run prints only a dot for each doctest that passes.
export CARGO_TERM_QUIET=false
for word; do
    shift
    case $word in -q | --quiet) [ "$verb" = nextest ] || continue ;; esac
    set -- "$@" "$word"
    [ "$word" = "$after" ] || continue
    after=
    case $own in *fail-fast* | *" --max-fail"* | *" --ff "* | *" --nff "* | *" --no-run "*) ;; *) set -- "$@" --no-fail-fast ;; esac
    case $verb in
    nextest) [ -z "${nextest_filter-}" ] || set -- "$@" -E "$nextest_filter" ;;
    *) [ -z "${skip_doctests-}" ] || set -- "$@" --tests ;;
    esac
done
exec cargo "$@"
