#!/bin/sh
# Usage: find-python.sh [CANDIDATE...]
# Prints the real path of the first that is new enough, or says how to get one. It passes over
# those whose path starts with one of the folders in $HIDDEN.
set -eu

for candidate; do
    "$candidate" -I -c '
import ensurepip, os, sys
path, hidden = os.path.realpath(sys.executable), os.environ.get("HIDDEN", "").split()
if sys.version_info < (3, 15) or path.startswith(tuple(hidden)):
    sys.exit(1)
print(path)' 2>/dev/null && exit
done
cat >&2 <<END
Found no Python 3.15 or later with its venv module${HIDDEN:+, other than in $HIDDEN}.
Install one, and run this again with PYTHON set to it. If your system has none, use either of:
  micromamba create --prefix /opt/python --channel conda-forge python=3.15
  uv python install --install-dir /opt/python 3.15
END
exit 1
