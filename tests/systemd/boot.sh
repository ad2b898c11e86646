#!/usr/bin/env bash
# Usage: boot.sh PACKAGE.deb
# Boots this release of Debian under qemu, with no network and with the last release of logtopics
# running, and has checks.py install the package there. It needs root, debootstrap, qemu
# and python3-venv.
set -euo pipefail
package=$(realpath "$1")
cd "$(dirname "$0")/../.."
released=91692c1
hash qemu-system-x86_64 mke2fs
. tests/systemd/debian.sh

# The emulator would take many minutes over the kernels, so they are compiled out here.
precompile() {
    inside NUMBA_CPU_NAME=generic NUMBA_CACHE_DIR=/var/cache/precompiled bash -c \
        "grep -q serving <($1 run --state \$(mktemp -d) --listen 127.0.0.1:0 /none 2>&1)"
}

echo "Installing $released with its own install.sh"
mkdir "$root/srv/released"
git archive $released | tar -xC "$root/srv/released"
# The release runs on the system's Python.
/usr/bin/python3 -m venv "$work/tools"
"$work/tools/bin/pip" download --quiet --dest "$root/srv/wheels" setuptools "$root/srv/released"
# It ends with a query, which fails, as nothing is running yet.
inside PIP_NO_INDEX=1 PIP_FIND_LINKS=/srv/wheels /srv/released/systemd/install.sh &>/dev/null || true
precompile logtopics

dpkg-deb --extract "$package" "$work/package"
mv "$work/package/usr/lib/logtopics" "$root/usr/lib"
touch "$work/before"
precompile /usr/lib/logtopics/bin/logtopics
rm -r "$root/usr/lib/logtopics"
# The smallest is left for the package's service to compile, in its sandbox.
find "$root/var/cache/precompiled" -name '*.nbc' -newer "$work/before" -printf '%s %p\n' |
    sort -n | sed -n '1s/^[0-9]* //p' | xargs rm
install -Dm644 /dev/stdin "$root/etc/systemd/system/logtopics.service.d/precompiled.conf" <<END
[Service]
CacheDirectory=precompiled
Environment=NUMBA_CPU_NAME=generic NUMBA_CACHE_DIR=/var/cache/precompiled
END

cp "$package" "$root/srv/logtopics.deb"
cp tests/systemd/checks.py "$root/srv"
printf '[metrics]\nlearning_period = "0"\n' >>"$root/etc/logtopics/logtopics.toml"
echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/speed"
echo guest >"$root/etc/hostname"
cat >"$root/etc/systemd/system/checks.service" <<END
[Unit]
After=multi-user.target
[Service]
ExecStart=/usr/bin/python3 -u /srv/checks.py
StandardOutput=file:/dev/ttyS0
END
inside systemctl --quiet add-wants multi-user.target checks.service
inside systemctl --quiet disable prometheus
mke2fs -q -t ext4 -d "$root" "$work/disk" 6G >/dev/null

echo "Booting"
speed="mitigations=off init_on_alloc=0 tsc=reliable" # the defaults are very slow to emulate
timeout 2h qemu-system-x86_64 -nodefaults -display none -nic none -m 3G -cpu Nehalem \
    -kernel "$root"/boot/vmlinuz-* -initrd "$root"/boot/initrd.img-* \
    -append "root=/dev/vda rw quiet console=ttyS0 systemd.mask=serial-getty@ttyS0.service $speed" \
    -drive "file=$work/disk,format=raw,if=virtio,cache=unsafe" \
    -serial file:/dev/stdout </dev/null | tee "$work/results"
grep -q ' passed, 0 failed' "$work/results"
