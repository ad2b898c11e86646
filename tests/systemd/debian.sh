# shellcheck shell=bash
# To be sourced. Puts a fresh system of this release of Debian in $root, which goes at the exit.
base=${BASE_SYSTEM:-/var/cache/logtopics-test-systemd} # kept for the next run

[ "$(id -u)" = 0 ] || { echo "${0##*/}: this needs root; run it with sudo" >&2 && exit 1; }
work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT
root=$work/root

inside() {
    unshare --mount --pid --fork --mount-proc="$root/proc" chroot "$root" \
        env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin SYSTEMD_OFFLINE=1 "$@"
}

if [ ! -e "$base/.complete" ]; then
    echo "Installing Debian in $base"
    packages=systemd-sysv,udev,dbus,linux-image-cloud-amd64,python3-venv,tzdata,prometheus,man-db
    debootstrap --variant=minbase --include=$packages \
        "$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" "$base" >"$work/debootstrap.log"
    touch "$base/.complete"
fi
cp -a "$base" "$root"
