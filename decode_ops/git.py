"""The one way to run git: no prompts, and no repository but the one that is named."""

import os
import re
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from decode_lite.base.errors import UsageError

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
    """Git failed. The message is git's own, with any credentials removed from URLs."""


async def git(
    *args: str | Path,
    cwd: Path,
    as_user: bool = False,
    config: Mapping[str, str] = {},
    env: Mapping[str, str] = {},
    stdin: bytes = b"",
) -> str:
    """What git printed. No hook runs, and the user's global settings count only `as_user`.

    The repository's own settings always count, and can name programs. So never run this in a
    repository whose `.git` an agent could write: give it `GIT_DIR` and `GIT_WORK_TREE` instead.
    """
    from decode_lite.base.process import run_process  # `git_sync` must start without asyncio.

    full = git_environment({**_NO_PROGRAMS, **config}, as_user=as_user) | dict(env)
    done = await run_process(_command(args), cwd=cwd, env=full, timeout_s=TIMEOUT_S, stdin=stdin)
    if done.timed_out:
        raise GitError(f"git {args[0]} did not finish in {TIMEOUT_S} s")
    if done.exit_code:
        raise GitError(_cleaned(done.output) or f"git {args[0]} exited {done.exit_code}")
    return done.output.removesuffix("\n")


def git_sync(*args: str | Path, cwd: Path, env: Mapping[str, str]) -> str:
    """What git printed on stdout, given a `git_environment`. It needs no event loop."""
    argv = _command(args)
    done = subprocess.run(argv, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        said = (done.stderr or done.stdout).decode(errors="replace")
        raise GitError(_cleaned(f"`{' '.join(argv)}` exited with {done.returncode}:\n{said}"))
    return os.fsdecode(done.stdout).removesuffix("\n")


async def require_git() -> None:
    """Call this first. An older git would ignore the variables that keep it from running hooks."""
    from decode_lite.base.process import run_process

    said = ""
    with suppress(OSError):
        said = (await run_process(["git", "--version"], timeout_s=TIMEOUT_S)).output
    if [int(number) for number in re.findall(r"\d+", said)[:2]] < [2, 32]:
        raise UsageError("git 2.32 or newer was not found. Install it, and try again.")


def git_environment(
    config: Mapping[str, str], *, as_user: bool = False, is_local: bool = False
) -> dict[str, str]:
    """The variables that give git these settings. If it `is_local`, no GIT_ one is inherited."""
    passed = set() if is_local else set(filter(_PASSED.fullmatch, os.environ))
    env = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k in passed}
    # An empty GIT_ASKPASS keeps git from opening a password dialog.
    env = {"GIT_ASKPASS": ""} | env | _NO_PROMPTS | ({} if as_user else _NO_CONFIG)
    # Settings travel in the environment because any user can read a command line.
    for number, (key, value) in enumerate(config.items(), int(env.get("GIT_CONFIG_COUNT") or 0)):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        env["GIT_CONFIG_COUNT"] = str(number + 1)
    return env


def _command(args: tuple[str | Path, ...]) -> list[str]:
    return ["git", *map(str, args)]


def _cleaned(said: str) -> str:
    """An error on one line, without hints, or the credentials in a URL."""
    return " ".join(re.sub(r"(?<=://)[^/\s]*@|(?m:^hint:.*)", "", said).split())
