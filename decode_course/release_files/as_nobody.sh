#!/usr/bin/env bash
# Python, as a user who can read the current folder but neither the checks nor the results.
set -eu
venv=$(cd "$(dirname "$0")/../venv" && pwd)
chmod -R go=rX .
export VIRTUAL_ENV=$venv PATH=$venv/bin:/usr/bin:/bin HOME=/tmp TMPDIR=/tmp USER=nobody LOGNAME=nobody
exec setpriv --reuid=65534 --regid=65534 --clear-groups --no-new-privs \
    prlimit --nproc=512 --fsize=536870912 --core=0 "$venv/bin/python" "$@"
