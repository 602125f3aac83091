#!/bin/sh
# Runs the sandbox's test program in the machine, as root and as a plain user, each in a cgroup delegated to it.
# The machine has no toolchains, and the test that would start the plain user gives that user no cgroup.
set -u
set -- "$1" --skip ::real:: --skip every_test_passes_for_a_plain_user_too
scope="--scope --quiet --property Delegate=yes --setenv MENDGATE_CGROUP=own"
status=0
# shellcheck disable=SC2086 # several options
{
    systemd-run $scope "$@" || status=1
    systemd-run $scope "$1" --ignored --exact overlay::child_root_can_work_in_another_users_tree || status=1
    setpriv --reuid plain --regid plain --groups users --reset-env env XDG_RUNTIME_DIR=/run/user/1000 \
        systemd-run --user $scope "$@" || status=1
}
exit "$status"
