#!/bin/sh
# Installs or upgrades the service from this checkout, and starts it. Run it as root.
# PYTHON names another interpreter. DESTDIR stages the files there and starts nothing.
set -eu
umask 022
checkout=$(cd "$(dirname "$0")/.." && pwd)
root=${DESTDIR:-}

fail() {
    printf '%s\n' "install.sh: $*" >&2
    exit 1
}

# The service cannot see the home folders, so a Python in one of them is of no use to it.
find_python() {
    if [ -n "${PYTHON:-}" ]; then
        set -- "$PYTHON"
    else
        IFS=:
        for folder in $PATH /usr/local/bin; do
            set -- "$@" "$folder/python3" "$folder"/python3.[1-9][0-9]
        done
    fi
    HIDDEN="/home/ /root/" sh "$checkout/deploy/find-python.sh" "$@"
}

[ -n "$root" ] || [ "$(id -u)" = 0 ] || fail "this needs root; run it with sudo"
[ ! -e "$root/usr/lib/logtopics" ] || fail "the Debian package is installed; upgrade it with apt"
python=$(find_python)

# Whatever needs the network comes first, so that its failure leaves an installed version whole.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
sh "$checkout/deploy/wheels.sh" "$python" "$work"

[ -n "$root" ] || ! systemctl is-active --quiet logtopics || systemctl stop logtopics
"$python" -m venv --clear "$root/opt/logtopics"
"$root/opt/logtopics/bin/python" -m pip install --quiet --disable-pip-version-check --no-index \
    "$work"/wheels/*.whl
mkdir -p "$root/usr/local/bin" "$root/usr/bin"
ln -sf /opt/logtopics/bin/logtopics "$root/usr/local/bin/logtopics"
case :$PATH: in
*:/usr/local/bin:*) ;;
*) ln -sf /opt/logtopics/bin/logtopics "$root/usr/bin/logtopics" ;; # as under RHEL's sudo
esac
install -Dm644 "$checkout/systemd/logtopics.service" "$root/etc/systemd/system/logtopics.service"
install -Dm644 "$checkout/systemd/logtopics.sysusers" "$root/etc/sysusers.d/logtopics.conf"
if [ ! -e "$root/etc/logtopics/logtopics.toml" ]; then
    install -Dm644 "$checkout/config/logtopics.toml" "$root/etc/logtopics/logtopics.toml"
fi
[ -z "$root" ] || exit 0

systemd-sysusers logtopics.conf
systemctl daemon-reload
systemctl enable --quiet logtopics
echo "Starting logtopics. The first start compiles its kernels, which takes about a minute."
systemctl start logtopics
/opt/logtopics/bin/logtopics status --state /var/lib/logtopics
