# Stands in for bun or deno. No reporter gets into them to keep the additions from a runner that a test starts.
here=${0%/*}
. "$here/hide.sh"
program=$(hide PATH "$here/bin" : && command -v "$1") || program=$1
case "$1 ${2-}" in
"bun test" | "deno test" | "deno task") hide_additions ;;
esac
# With no such program, the shell should say so and not find this one again.
[ "$program" != "$1" ] || hide PATH "$here/bin" :
shift
exec "$program" "$@"
