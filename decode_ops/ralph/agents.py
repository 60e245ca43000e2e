"""The agents that the loop can run: this package's agent, four others, or any command."""

import asyncio
import os
import re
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
from decode_ops.ralph.watchdog import with_parent_shell
from decode_ops.which_python import path_variables
from decode_ops.wording import numbered

DEFAULT_TIMEOUT_S = 1800
#: Each reads its prompt from stdin, and may edit files without asking.
COMMANDS = {
    "claude": "claude -p --permission-mode acceptEdits --allowedTools",
    "codex": "codex exec --sandbox workspace-write --skip-git-repo-check -",
    "gemini": 'gemini -p "Follow the instructions above." --approval-mode auto_edit --skip-trust',
    "opencode": "opencode run --auto",
}
_CLAUDES_OWN_NOTES = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
_NO_ACCESS = re.compile(
    r"(?i)not logged in|please (run /?)?(log|sign) ?in|(invalid|incorrect|missing) api.?key"
    r"|(usage|rate|spend|weekly|session) limit (reached|exceeded)|hit your \w* ?limit"
    r"|quota (exceeded|exhausted)|exceeded your current quota|out of (quota|credit)|credit balance"
)
#: Words that mean the same only from an agent that has failed and changed nothing.
_REFUSED = re.compile(
    r"(?i)quota|api.?key|auth(entic|ori[sz]| method)|\blog ?in\b|billing|budget|\b40[123]\b"
    r"|refused the key|could not be reached"
)


@dataclass(frozen=True)
class AgentRun:
    """An agent's final text, which decides nothing about its step, and its run's error, if any."""

    said: str
    trouble: str = ""
    #: Whether it cannot work at all, as when it is not logged in or is out of quota.
    never_started: bool = False
    #: Whether it failed for a reason that may pass.
    crashed: bool = False

    @property
    def was_refused(self) -> bool:
        """Whether its words leave no doubt, as those of a test about logins or quotas would."""
        return bool(_NO_ACCESS.search(self.trouble))


RunAgent = Callable[[str], Awaitable[AgentRun]]


@dataclass(frozen=True)
class NoteReader:
    """An agent that reads AGENTS.md by itself, so that its prompt need not repeat it."""

    run: RunAgent

    async def __call__(self, prompt: str) -> AgentRun:
        return await self.run(prompt)


def our_agent(settings: Settings, record: Path | None = None, **options: Any) -> RunAgent:
    """A fresh agent for each prompt, each with its own recording. `options` go to `build_agent`."""
    runs = count(1)

    async def run(prompt: str) -> AgentRun:
        from decode_ops.headless.job import is_stopping, run_job

        number = next(runs)
        finished = await run_job(settings, prompt, record=numbered(record, number), **options)
        if is_stopping():
            raise asyncio.CancelledError
        if finished.exit_reason == "completed":
            return AgentRun(finished.output)
        trouble, is_error = finished.error or finished.exit_reason, finished.exit_reason == "error"
        got_no_reply = is_error and finished.requests <= 1
        is_refused = is_error and bool(_REFUSED.search(trouble.partition(" (")[0]))
        cannot_work = is_refused or (got_no_reply and number == 1)
        return AgentRun(finished.output, trouble, cannot_work, crashed=got_no_reply)

    return NoteReader(run)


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


def reads_notes(name: str | None, root: Path) -> bool:
    """Whether another agent reads AGENTS.md by itself. Claude Code prefers a file of its own."""
    if name != "claude":
        return name in ("codex", "opencode")
    own = [folder / file for folder in (root, *root.parents) for file in _CLAUDES_OWN_NOTES]
    found = {os.path.realpath(path) for path in own if os.access(path, os.F_OK)}
    return not found or os.path.realpath(root / "AGENTS.md") in found


def last_line(output: str) -> str:
    """The last line of output, where a failed program usually gives the reason."""
    return "".join(output.strip().splitlines()[-1:])[:200]


def command_agent(command: str, workspace: Workspace, timeout_s: float | None) -> RunAgent:
    """An agent from a shell command that reads the prompt on stdin. Unsandboxed, it sees keys."""
    limit_s = timeout_s or DEFAULT_TIMEOUT_S

    async def run(prompt: str) -> AgentRun:
        argv, stdin = workspace.argv(with_parent_shell(command)), prompt.encode(errors="replace")
        env = os.environ | (path_variables(workspace) if workspace.name == "none" else {})
        done = await run_process(argv, cwd=workspace.root, env=env, timeout_s=limit_s, stdin=stdin)
        if done.timed_out:
            return AgentRun(done.output, f"it was ended after {limit_s:g} s")
        return _ending(done.exit_code, done.output, prompt)

    return run


def _ending(code: int, output: str, prompt: str) -> AgentRun:
    """How a program ended, in its own words. Some print their prompt, or exit 0 when refused."""
    sent = {line.strip() for line in prompt.splitlines()}
    lines = [text[:300] for line in output.splitlines() if (text := line.strip()) not in sent]
    lines = list(filter(None, lines))
    if code == 0:
        refusals = [line for line in lines if _NO_ACCESS.search(line) and len(lines) <= 3]
        return AgentRun(output, f"it said: {refusals[0]}", True) if refusals else AgentRun(output)
    last = [line for line in lines if not line.startswith("at ")][-10:]  # Without a stack trace.
    refusals = [line for line in last if _NO_ACCESS.search(line) or _REFUSED.search(line)]
    words = " ".join(refusals[:2] or last[-3:])[-400:]
    trouble = f"it exited {code}" + (f" ({words})" if words else "")
    return AgentRun(output, trouble, bool(refusals) or code in (126, 127), crashed=True)
