# Starts a Python program with the reporters, for scripts that set PYTHONPATH outright.
here=${0%/*}
. "$here/hide.sh"
hide PATH "$here/bin" :
[ "${PYTHONPATH-}" = "$here" ] || export PYTHONPATH="$here${PYTHONPATH:+:$PYTHONPATH}"
exec "$@"
