#!/bin/sh
# Installs QEMU, Debian 12's two series of kernels, and a disk with a small Debian 12 for them to boot.
# The packages are unpacked, not installed, and apt keeps its lists beside them: neither needs root.
set -eu
PATH="$PATH:/usr/sbin:/sbin"
if ! grep -qsx VERSION_CODENAME=bookworm /etc/os-release || [ "$(uname -m)" != x86_64 ]; then
    echo "error: the kernels come from this system's own apt sources, which must be Debian 12's for x86-64" >&2
    echo "hint: run these tests on Debian 12, or in a container of it that allows user namespaces" >&2
    exit 1
fi

machine="$PWD/.tools/kernels"
apt="$machine/apt"
root="$machine/root"
rm -rf "$machine"
mkdir -p "$apt/lists/partial" "$apt/archives/partial"
: >"$apt/status"

# With an empty status, apt takes nothing to be installed, and so fetches every dependency.
with_own_state() {
    program=$1
    shift
    "$program" -qq -o Dir::State::Lists="$apt/lists" -o Dir::State::status="$apt/status" -o Dir::Cache="$apt" \
        -o Dir::Cache::Archives="$apt/archives" -o Debug::NoLocking=true -o APT::Sandbox::User="$(id -un)" "$@"
}

# Unpacks the fetched packages into $1, and deletes them.
unpack() {
    mkdir -p "$1/usr/bin" "$1/usr/sbin" "$1/usr/lib" "$1/usr/lib64"
    for folder in bin sbin lib lib64; do ln -sfn "usr/$folder" "$1/$folder"; done
    for package in "$apt"/archives/*.deb; do
        dpkg-deb --fsys-tarfile "$package" | tar -x -C "$1" --keep-directory-symlink --no-same-owner \
            --exclude ./usr/share/doc --exclude ./usr/share/man --exclude ./usr/share/locale
        rm "$package"
    done
}

fetch() {
    with_own_state apt-get install --download-only --no-install-recommends "$@"
}

with_own_state apt-get update
fetch qemu-system-x86
unpack "$machine/qemu"

fetch apparmor base-files base-passwd bash coreutils dash dbus-user-session diffutils docker.io findutils git grep \
    kmod libc-bin mount procps python3 sed systemd util-linux
unpack "$root"

for series in 6.1:linux-image-cloud-amd64 6.12:linux-image-6.12-cloud-amd64; do
    image=$(with_own_state apt-cache depends "${series#*:}" | sed -n 's/^ *Depends: //p')
    (cd "$apt/archives" && with_own_state apt-get download "$image")
    unpack "$root"
    mv "$root/boot/vmlinuz-${image#linux-image-}" "$machine/linux-${series%:*}"
done

# What the packages' own scripts would have done, as far as the tests need it.
unshare --map-root-user --root "$root" /bin/dash -e <<'SETUP'
export PATH=/usr/sbin:/usr/bin
cp /usr/share/base-passwd/passwd.master /etc/passwd
cp /usr/share/base-passwd/group.master /etc/group
cp /usr/share/libc-bin/nsswitch.conf /etc
echo 'plain:*:1000:1000::/home/plain:/bin/sh' >>/etc/passwd
echo 'plain:*:1000:' >>/etc/group
echo '127.0.0.1 localhost' >/etc/hosts
echo '/dev/root / ext4 defaults 0 0' >/etc/fstab
: >/etc/machine-id
for kind in auth account password session; do echo "$kind required pam_permit.so" >"/etc/pam.d/common-$kind"; done
cp /etc/pam.d/common-session /etc/pam.d/common-session-noninteractive
ldconfig
for modules in /lib/modules/*; do depmod "${modules##*/}"; done
python3 -m compileall -q /usr/lib/python3.11
SETUP

# In the namespace, the files are root's.
unshare --map-root-user mke2fs -q -t ext4 -d "$root" "$machine/debian.img" 6G
rm -rf "$apt" "$root"
