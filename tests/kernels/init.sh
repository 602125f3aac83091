#!/bin/sh
# The machine's first process. It hands over to systemd, which runs the command and then stops the machine.
set -eu
export PATH=/usr/sbin:/usr/bin

if [ "${1-}" = command ]; then
    # A plain user with a service manager of their own, as after a login.
    systemctl start user@1000.service
    status=0
    # Through a pipe, so that the command has no terminal.
    { sh -e /opt/tests/command 2>&1 || status=$?; echo "$status" >/run/status; } | cat
    cat /run/status >/dev/ttyS2
    # Setting a terminal waits until its output has gone.
    stty -F /dev/ttyS1 sane
    stty -F /dev/ttyS2 sane
    exit
fi

install -d -o plain -g plain /home/plain
chmod 1777 /tmp /var/tmp
stty -F /dev/ttyS1 -onlcr
cat >/etc/systemd/system/command.service <<UNIT
[Unit]
Wants=dbus.service systemd-logind.service systemd-user-sessions.service
After=dbus.service systemd-logind.service systemd-user-sessions.service
SuccessAction=reboot-immediate
FailureAction=reboot-immediate
[Service]
Type=oneshot
User=root
WorkingDirectory=/opt/tests
ExecStart=/bin/sh /opt/tests/init.sh command
StandardOutput=file:/dev/ttyS1
UNIT
exec /lib/systemd/systemd --unit command.service
