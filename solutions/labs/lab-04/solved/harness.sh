#!/usr/bin/env bash
# A Ralph loop: call an agent until the tests pass.
# Run it through the lab's notebook. In a terminal it would start your real agent.
set -euo pipefail

MAX_ITER=${MAX_ITER:-10}
SLEEP_SEC=${SLEEP_SEC:-5}
AI_CLI=${AI_CLI:-claude}

log() { echo "[harness] $*" | tee -a harness.log; }

call_agent() {
  case $AI_CLI in
    claude) claude --print --dangerously-skip-permissions "$(cat PROMPT.md)" ;;
    gemini) gemini --skip-trust --approval-mode auto_edit <PROMPT.md ;;
    codex) codex exec --sandbox workspace-write - <PROMPT.md ;;
  esac
}

roll_back() {
  git restore --source "$start" --staged --worktree -- . ':!AGENTS.md' ':!harness.log'
  git clean -fdq -e AGENTS.md -e harness.log
}

case $AI_CLI in
  claude | gemini | codex) ;;
  *) echo "AI_CLI must be claude, gemini or codex." >&2 && exit 2 ;;
esac

[ -d .git ] || git init -q
git add -A
git commit -q --allow-empty -m "Before the loop"
start=$(git rev-parse HEAD)
wait_s=$SLEEP_SEC

for ((n = 1; n <= MAX_ITER; n++)); do
  log "=== iteration $n/$MAX_ITER ==="
  call_agent 2>&1 | tee -a harness.log || log "The agent crashed."
  # DONE.md is only a claim, so the tests decide either way.
  if python -m pytest tests/ -q --tb=no 2>&1 | tee -a harness.log; then
    log "The tests pass."
    exit 0
  fi
  log "Rolling back:$(git diff --shortstat "$start" -- src)"
  roll_back
  if ((n < MAX_ITER)); then
    log "Waiting $wait_s s."
    sleep "$wait_s"
    wait_s=$((wait_s * 2))
  fi
done

log "Giving up."
exit 1
