# Stands in for go, so that `go test` records each test binary and uses no cached result. Other commands run untouched.
here=${0%/*}
. "$here/hide.sh"
hide PATH "$here/bin" :

# go takes -C only as its first flag.
folder=.
take_folder() {
    case ${1-} in
    -C | --C) folder=${2-} taken=2 ;;
    -C=* | --C=*) folder=${1#*=} taken=1 ;;
    *) taken=0 ;;
    esac
}
take_folder "$@"
eval "verb=\${$((taken + 1))-}"
# shellcheck disable=SC2154 # The line above sets it.
[ "$verb" = test ] || exec go "$@"
shift $((taken + 1))
[ "$taken" -gt 0 ] || { take_folder "$@" && shift "$taken"; }
[ "$folder" = . ] || cd "$folder" || exit 2

# The command's own flags come later, and win. Those in GOFLAGS would lose.
case $(go env GOFLAGS) in *-exec*) ;; *) set -- "-exec=sh $here/go-exec.sh" "$@" ;; esac
exec go test -count=1 "$@"
