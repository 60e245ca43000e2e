"""The agents that the loop can run: this package's agent, four others, or any command."""

import asyncio
import shlex
import shutil
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from decode_lite.base.errors import UsageError
from decode_lite.base.process import run_process
from decode_lite.base.settings import Settings
from decode_lite.permissions.commands import split_commands
from decode_lite.sandbox.protocol import Workspace
from decode_ops.wording import numbered

DEFAULT_TIMEOUT_S = 1800
#: Each reads its prompt from stdin, and may edit files without asking.
COMMANDS = {
    "claude": "claude -p --permission-mode acceptEdits --allowedTools",
    "codex": "codex exec --sandbox workspace-write --skip-git-repo-check -",
    "gemini": 'gemini -p "Follow the instructions above." --approval-mode auto_edit --skip-trust',
    "opencode": "opencode run --auto",
}
_WATCHDOG = "( (while kill -0 $PPID; do sleep 0.1; done; kill -KILL 0) >/dev/null 2>&1 & )"


@dataclass(frozen=True)
class AgentRun:
    """An agent's final text, which affects no decision, and its run's error, if any."""

    said: str
    trouble: str = ""
    never_started: bool = False


RunAgent = Callable[[str], Awaitable[AgentRun]]


def our_agent(settings: Settings, record: Path | None = None, **options: Any) -> RunAgent:
    """A fresh agent for each prompt, each with its own recording. `options` go to `build_agent`."""
    runs = count(1)

    async def run(prompt: str) -> AgentRun:
        from decode_ops.headless.job import is_stopping, run_job

        finished = await run_job(settings, prompt, record=numbered(record, next(runs)), **options)
        if is_stopping():
            raise asyncio.CancelledError
        if finished.exit_reason == "completed":
            return AgentRun(finished.output)
        got_no_reply = finished.exit_reason == "error" and finished.requests <= 1
        return AgentRun(finished.output, finished.error or finished.exit_reason, got_no_reply)

    return run


def command_of(name: str, verify: str) -> str:
    """The headless command line of another agent, if it is installed."""
    if shutil.which(name) is None:
        raise UsageError(f"--agent {name}: there is no `{name}` on the PATH. Install it first.")
    if name != "claude":
        return COMMANDS[name]
    # Claude Code checks each command of a chained line by itself.
    parts = split_commands(verify) or [verify]
    rules = [rule for part in parts for rule in (f"Bash({part})", f"Bash({part} *)")]
    return f"{COMMANDS[name]} {shlex.join(rules)}"


def leashed(command: str, workspace: Workspace) -> str:
    """Wrap `command` to end if this process is killed, so that it changes no files afterwards."""
    return f"{_WATCHDOG}\n{command}" if workspace.name == "none" else command


def last_line(output: str) -> str:
    """The last line of output, where a failed program usually gives the reason."""
    return "".join(output.strip().splitlines()[-1:])[:200]


def command_agent(command: str, workspace: Workspace, timeout_s: float | None) -> RunAgent:
    """An agent from a shell command that reads the prompt on stdin. Unsandboxed, it sees keys."""
    limit_s = timeout_s or DEFAULT_TIMEOUT_S

    async def run(prompt: str) -> AgentRun:
        argv, stdin = workspace.argv(leashed(command, workspace)), prompt.encode(errors="replace")
        done = await run_process(argv, cwd=workspace.root, timeout_s=limit_s, stdin=stdin)
        if done.timed_out:
            return AgentRun(done.output, f"it was ended after {limit_s:g} s")
        if (code := done.exit_code) == 0:
            return AgentRun(done.output)
        why = f" ({line})" if (line := last_line(done.output)) else ""
        return AgentRun(done.output, f"it exited {code}{why}", never_started=code in (126, 127))

    return run
