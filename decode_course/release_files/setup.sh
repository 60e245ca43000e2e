#!/usr/bin/env bash
# Gradescope runs this once, as root and with a network, to build the image.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
umask 022

if ! type bwrap git python3 setpriv update-ca-certificates >/dev/null 2>&1; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install --yes \
        bubblewrap ca-certificates git python3 util-linux
fi

cd "$root/source/project"
python3 -I scripts/get_uv.py uv.lock "$root/source/uv"
# Students' code needs Python and the libraries. It must not see the package, which has the judges.
UV_PYTHON_INSTALL_DIR=$root/python UV_PROJECT_ENVIRONMENT=$root/venv \
    "$root/source/uv" sync --frozen --no-dev --no-install-project --link-mode copy
