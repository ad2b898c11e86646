#!/bin/sh
# Usage: wheels.sh PYTHON FOLDER
# Gathers the wheels of this checkout and of its pinned dependencies in FOLDER/wheels, and leaves
# a pip in FOLDER/tools. It writes nothing in the checkout.
set -eu
python=$1 folder=$2
checkout=$(cd "$(dirname "$0")/.." && pwd)
export PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_QUIET=1

"$python" -m venv "$folder/tools"
mkdir "$folder/source"
(cd "$checkout" && cp -R pyproject.toml README.md LICENSE logtopics "$folder/source")
"$folder/tools/bin/pip" download --no-deps --only-binary :all: --dest "$folder/wheels" \
    --requirement "$checkout/deploy/requirements.txt"
"$folder/tools/bin/pip" wheel --no-deps --wheel-dir "$folder/wheels" "$folder/source"
