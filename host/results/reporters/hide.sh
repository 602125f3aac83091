# Loads the settings, and defines how to take an addition out of the environment of whatever runs next.
unset rust_tests skip_doctests nextest_filter go_tests

# hide NAME ADDED SEPARATOR
hide() {
    eval "value=\${$1-}"
    # shellcheck disable=SC2154 # The line above sets it.
    case $value in
    "$2") unset "$1" ;;
    *"$2$3"*) export "$1=${value%%"$2$3"*}${value#*"$2$3"}" ;;
    esac
}

# shellcheck disable=SC1091,SC2154 # It is written for each run, beside the script that sets $here.
. "$here/settings.sh"
