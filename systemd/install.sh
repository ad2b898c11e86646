#!/bin/sh
# Installs or upgrades the service from this checkout, and starts it. Run it as root.
# PYTHON names another interpreter. DESTDIR stages the files there and starts nothing.
set -eu
umask 022
checkout=$(cd "$(dirname "$0")/.." && pwd)
root=${DESTDIR:-}

if [ -z "$root" ] && [ "$(id -u)" != 0 ]; then
    echo "install.sh: this needs root; run it with sudo" >&2
    exit 1
fi

"${PYTHON:-python3}" -m venv "$root/opt/logtopics"
"$root/opt/logtopics/bin/pip" install --quiet "$checkout"
mkdir -p "$root/usr/local/bin"
ln -sf /opt/logtopics/bin/logtopics "$root/usr/local/bin/logtopics"
install -Dm644 "$checkout/systemd/logtopics.service" "$root/etc/systemd/system/logtopics.service"
install -Dm644 "$checkout/systemd/logtopics.sysusers" "$root/etc/sysusers.d/logtopics.conf"
if [ ! -e "$root/etc/logtopics/logtopics.toml" ]; then
    install -Dm644 "$checkout/config/logtopics.toml" "$root/etc/logtopics/logtopics.toml"
fi
[ -z "$root" ] || exit 0

systemd-sysusers logtopics.conf
systemctl daemon-reload
systemctl enable --quiet logtopics
echo "Starting logtopics. The first start compiles its kernels, which takes some seconds."
systemctl restart logtopics
logtopics status
