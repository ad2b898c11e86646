#!/usr/bin/env bash
# Usage: installer.sh PYTHON, of one that has a folder of its own.
# Runs systemd/install.sh as root in a chroot of Debian, with no DESTDIR, and then as an upgrade.
# No systemd runs there, so the unit's command is started by hand. It needs root and debootstrap.
set -euo pipefail
cd "$(dirname "$0")/../.."
. tests/systemd/debian.sh
trap 'echo "installer.sh: line $LINENO failed" >&2' ERR

# With the PATH of RHEL's sudo.
install_it() {
    inside PATH=/usr/sbin:/usr/bin PIP_NO_INDEX=1 PIP_FIND_LINKS=/srv/wheels \
        /srv/clone/systemd/install.sh
}

# As the unit would, until the end of its input.
serve() {
    inside install -d -m750 -o logtopics -g logtopics /var/lib/logtopics /var/cache/logtopics
    inside NUMBA_CACHE_DIR=/var/cache/logtopics \
        setpriv --reuid logtopics --regid logtopics --groups adm,systemd-journal bash -c \
        "$(sed -n 's/^ExecStart=//p' "$root/etc/systemd/system/logtopics.service") \
            --listen 127.0.0.1:0 -"
}

mkdir "$root/srv/clone"
git ls-files -z | xargs -0 cp --parents --target-directory "$root/srv/clone"
python=$(sh deploy/find-python.sh "$1")
cp -a "${python%/bin/*}" "$root/opt/python"
ln -s "/opt/python/bin/${python##*/}" "$root/usr/local/bin"
"$python" -m venv "$work/tools"
"$work/tools/bin/pip" download --quiet --dest "$root/srv/wheels" setuptools \
    --requirement deploy/requirements.txt
touch "$work/before"

echo "Installing"
install_it >"$work/said" 2>&1 || true # it ends with a query, and nothing has run yet
grep -q "there is no state" "$work/said" || { cat "$work/said" && false; }
[ "$(inside systemctl is-enabled logtopics)" = enabled ]
inside systemd-analyze verify --recursive-errors=no logtopics.service
inside PATH=/usr/bin logtopics check-config
echo "order 1 placed" | serve

echo "Upgrading"
echo "# changed here" >>"$root/etc/logtopics/logtopics.toml"
install_it
grep -q "changed here" "$root/etc/logtopics/logtopics.toml"
echo "order 2 placed" | serve
inside logtopics clusters --format json | grep -q '"count": *2\b'
[ -z "$(find "$root/srv/clone" -newer "$work/before")" ]
echo "install.sh passed"
