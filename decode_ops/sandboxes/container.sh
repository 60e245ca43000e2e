#!/bin/bash
# Runs inside a container, as one of: hold | serve COMMAND | run COMMAND MARK

if [ "$1" = run ]; then
    # The command gets its own session, so that its `kill 0` spares us.
    { setsid bash -c "$2" 2>&1; } 2>/dev/null
    code=$?
    kill -KILL -1 2>/dev/null # Every process in the container but this one and the first.
    printf '%s%s;' "$3" "$code"
    exit
fi

# An engine can be set to share the host's processes, and `kill -1` must never reach those.
[ $$ = 1 ] || { echo "the container has no process namespace of its own"; exit 1; }

if ! python -c 'import pytest' 2>/dev/null; then
    site=$(python -m site --user-site)
    mkdir -p "$site" ~/.local/bin
    echo /opt/decode >"$site/decode.pth"
    printf '#!/usr/bin/env python\nimport pytest\nexit(pytest.console_main())' >~/.local/bin/pytest
    chmod +x ~/.local/bin/pytest
fi 2>/dev/null

# Input ends when the process that started us does, however it dies. The container ends with it.
if [ "$1" = hold ]; then
    echo ready
    while read -r; do :; done
else
    bash -c "$2" < <(cat; exec >&-; sleep 2; kill -KILL -1)
    exit
fi
