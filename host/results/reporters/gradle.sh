# Starts Gradle, whose program is the first argument, with the init script and with nothing kept from other builds.
here=${0%/*}
. "$here/hide.sh"
hide_additions

program=$1
shift
for word; do
    shift
    case $word in
    --daemon | --build-cache | --configuration-cache | --no-daemon | --no-build-cache | --continue) ;;
    *) set -- "$@" "$word" ;;
    esac
done
# Versions before 6.6 have no flag for the configuration cache, and pass over the properties.
exec "$program" --init-script "$here/init.gradle" --continue --no-daemon --no-build-cache \
    -Dorg.gradle.configuration-cache=false -Dorg.gradle.unsafe.configuration-cache=false \
    -Dorg.gradle.unsafe.isolated-projects=false "$@"
