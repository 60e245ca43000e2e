"""The one way to run git: no hooks, no prompts, and no repository but the one that is named."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from decode_lite.base.errors import UsageError
from decode_lite.base.process import run_process

TIMEOUT_S = 600
# Most GIT_ variables, such as GIT_DIR, would point git elsewhere. These say who and how to connect.
_PASSED = re.compile(
    r"GIT_(SSH.*|SSL_.*|HTTP_.*|PROXY_.*|ASKPASS|ALLOW_PROTOCOL|EXEC_PATH"
    r"|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM|COUNT|KEY_\d+|VALUE_\d+)|(AUTHOR|COMMITTER)_(NAME|EMAIL))"
)
_NO_PROMPTS = {"GIT_TERMINAL_PROMPT": "0", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "0"}
_NO_CONFIG = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_COUNT": "0"}
_NO_PROGRAMS = {"core.hooksPath": os.devnull, "core.fsmonitor": "false", "gc.auto": "0"}


class GitError(Exception):
    """Git failed. The message is what it said, less any credentials in a URL."""


async def git(
    *args: str | Path,
    cwd: Path,
    as_user: bool = False,
    config: Mapping[str, str] = {},
    env: Mapping[str, str] = {},
    stdin: bytes = b"",
) -> str:
    """What git printed. The user's global settings count only `as_user`.

    The repository's own settings always count, and can name programs. So never run this in a
    repository whose `.git` an agent could write: give it `GIT_DIR` and `GIT_WORK_TREE` instead.
    """
    full = _environment(as_user, {**_NO_PROGRAMS, **config}) | dict(env)
    argv = ["git", *map(str, args)]
    done = await run_process(argv, cwd=cwd, env=full, timeout_s=TIMEOUT_S, stdin=stdin)
    if done.timed_out:
        raise GitError(f"git {args[0]} did not finish in {TIMEOUT_S} s")
    if done.exit_code:
        said = re.sub(r"(?<=://)[^/\s]*@|(?m:^hint:.*)", "", done.output)
        raise GitError(" ".join(said.split()) or f"git {args[0]} exited {done.exit_code}")
    return done.output.removesuffix("\n")


async def require_git() -> None:
    """Call this first. An older git would ignore the variables that keep it from running hooks."""
    said = ""
    with suppress(OSError):
        said = (await run_process(["git", "--version"], timeout_s=TIMEOUT_S)).output
    if [int(number) for number in re.findall(r"\d+", said)[:2]] < [2, 32]:
        raise UsageError("git 2.32 or newer was not found. Install it, and try again.")


def _environment(as_user: bool, config: Mapping[str, str]) -> dict[str, str]:
    env = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or _PASSED.fullmatch(k)}
    # An empty GIT_ASKPASS keeps git from opening a password dialog.
    env = {"GIT_ASKPASS": ""} | env | _NO_PROMPTS | ({} if as_user else _NO_CONFIG)
    # Settings travel in the environment because any user can read a command line.
    for number, (key, value) in enumerate(config.items(), int(env.get("GIT_CONFIG_COUNT") or 0)):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        env["GIT_CONFIG_COUNT"] = str(number + 1)
    return env
