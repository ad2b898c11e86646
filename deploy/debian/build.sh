#!/bin/sh
# Builds dist/logtopics_VERSION_ARCH.deb for this release of Debian or Ubuntu. It needs no root.
# The hosts' own Python is too old, so the package carries the one that builds it.
set -eu
umask 022
cd "$(dirname "$0")/../.."
python=$(sh deploy/find-python.sh "${1:-python3}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/root prefix=$work/root/usr/lib/logtopics doc=$work/root/usr/share/doc/logtopics
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
export SOURCE_DATE_EPOCH PYTHONDONTWRITEBYTECODE=1
unset PYTHONPATH

sh deploy/wheels.sh "$python" "$work"
"$python" -I deploy/debian/interpreter.py "$prefix" >"$work/libraries"
"$work/tools/bin/pip" install --quiet --disable-pip-version-check --no-index --no-compile \
    --target "$(echo "$prefix"/lib/python3*)/site-packages" "$work"/wheels/*.whl
rm -r "$prefix"/lib/python3*/site-packages/bin
find "$prefix" -type d -name tests -prune -exec rm -r {} +
find "$prefix" \( -name RECORD -o -name direct_url.json \) -delete
find "$prefix/lib" -type f -exec chmod 644 {} +
"$python" -m compileall -q -j 0 -s "$root" -p / --invalidation-mode unchecked-hash "$prefix/lib"
install -m755 /dev/stdin "$prefix/bin/logtopics" <<END
#!/usr/lib/logtopics/bin/python -I
from logtopics.cli.main import main

main()
END
# Those of the wheels, and the packages that hold the interpreter's libraries.
depends=$({
    printf '%s\n' libgcc-s1 libstdc++6 zlib1g systemd tzdata
    sed 's|^|*/|' "$work/libraries" | xargs dpkg-query --search | cut -d: -f1
} | grep -v '^libc6\|^lib32' | sort -u | paste -sd, | sed 's/,/, /g')

write_completion() {
    _LOGTOPICS_COMPLETE=$1_source "$prefix/bin/python" -I -B -m logtopics |
        install -Dm644 /dev/stdin "$2"
}
write_completion bash "$root/usr/share/bash-completion/completions/logtopics"
write_completion zsh "$root/usr/share/zsh/vendor-completions/_logtopics"
write_completion fish "$root/usr/share/fish/vendor_completions.d/logtopics.fish"
"$prefix/bin/python" deploy/debian/manual.py >"$work/logtopics.1"
install -Dm644 -t "$root/usr/share/man/man1" "$work/logtopics.1"
version=$("$prefix/bin/python" -I -B -m logtopics --version | awk '{print $NF}')
version=$version+$(date -u -d "@$SOURCE_DATE_EPOCH" +%Y%m%d.%H%M%S)

install -d "$root/usr/bin"
ln -s ../lib/logtopics/bin/logtopics "$root/usr/bin/logtopics"
install -Dm644 -t "$root/etc/logtopics" config/logtopics.toml
install -Dm644 -t "$root/lib/systemd/system" systemd/logtopics.service
install -Dm644 systemd/logtopics.sysusers "$root/usr/lib/sysusers.d/logtopics.conf"
install -Dm644 -t "$root/usr/share/logtopics" config/*.yml config/*.json systemd/*.conf
install -Dm644 deploy/debian/lintian-overrides "$root/usr/share/lintian/overrides/logtopics"
install -Dm644 -t "$doc" README.md CHANGELOG.md
install -Dm644 -t "$doc/docs" docs/*
cat LICENSE - >"$doc/copyright" <<END

Python and the libraries in /usr/lib/logtopics have licences of their own. Python's is in its
LICENSE.txt, and those of the wheels are in their *.dist-info folders. The shared libraries in lib/
are those that this Python was distributed with, under their makers' terms.
END
maintainer=${DEB_MAINTAINER:-The logtopics authors <logtopics@maintainers.example>}
cat >"$doc/changelog" <<END
logtopics ($version) unstable; urgency=medium

  * See CHANGELOG.md.

 -- $maintainer  $(date -uR -d "@$SOURCE_DATE_EPOCH")
END
gzip -9n "$doc/changelog" "$root/usr/share/man/man1/logtopics.1"

install -Dm755 -t "$root/DEBIAN" deploy/debian/preinst deploy/debian/postinst \
    deploy/debian/prerm deploy/debian/postrm
echo /etc/logtopics/logtopics.toml >"$root/DEBIAN/conffiles"
(cd "$root" && find lib usr -type f -exec md5sum {} + | sort -k2 >DEBIAN/md5sums)
cat >"$root/DEBIAN/control" <<END
Package: logtopics
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: $maintainer
Installed-Size: $(du -sk --apparent-size "$root" | cut -f1)
Depends: libc6 (>= $(getconf GNU_LIBC_VERSION | cut -d' ' -f2)), $depends
Section: admin
Priority: optional
Description: sorts a machine's logs into clusters and topics, for Prometheus
 A daemon that follows the journal or log files, and tells of errors that
 are new, messages that surge and jobs that stop, with no configuration.
END
mkdir -p dist
rm -f dist/logtopics_*.deb
dpkg-deb --root-owner-group -Zgzip -z4 --build "$root" dist
