#!/usr/bin/env bash
# A Ralph loop: call an agent until the tests pass.
# Run it through the lab's notebook. In a terminal it would start your real agent.
set -euo pipefail

MAX_ITER=${MAX_ITER:-10}
SLEEP_SEC=${SLEEP_SEC:-5}
AI_CLI=${AI_CLI:-claude}

log() { echo "[harness] $*" | tee -a harness.log; }

# 1. If this folder has no git repository, make one and commit the start.

# Up to MAX_ITER times:
#   2. Log "=== iteration 2/5 ===", with the right numbers.
#      Give PROMPT.md to the agent that AI_CLI names.
#   3. Exit with 0 if DONE.md exists or `python -m pytest tests/` passes.
#   4. Otherwise roll back, keep AGENTS.md, and wait.

# 5. Exit with 1.

exit 78 # This means "not written yet". Delete the line.
