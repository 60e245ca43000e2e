"""Harness parts that are broken on purpose. A case that still passes with them tests nothing."""

from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from posixpath import normpath
from typing import Any

from decode_lite.agent.stopping import stop_reason
from decode_lite.agent.window import Ask, Window
from decode_lite.base.messages import Reply, Request
from decode_lite.base.parts import Function
from decode_lite.permissions import Decision
from decode_lite.sandbox.bubblewrap import bwrap_command


def _limit_is_success(*args: Any) -> str | None:
    return stop_reason(*args) and "completed"


def _first_word_decides(line: str, patterns: Sequence[str]) -> bool:
    return any(line.split()[:1] == pattern.split()[:1] for pattern in patterns)


def _blind_to_links(root: Path, path: str) -> Path:
    if not (target := Path(normpath(root / path))).is_relative_to(root):
        raise PermissionError(f"{path} is outside the workspace")
    return target


def _one_folder_too_many(root: Path, command: str, read_only: Sequence[str]) -> list[str]:
    return bwrap_command(root, command, [*read_only, str(root.parent)])


async def _all_or_nothing(jobs: Sequence[Callable[[], Awaitable[str]]], at_once: int) -> list[str]:
    try:
        return [await job() for job in jobs]
    except Exception as error:
        return [f"[failed: {error}]"] * len(jobs)


class ForgetfulWindow(Window):
    """Drops old history instead of summarising it."""

    async def summarise(self, ask: Ask, *, forced: bool = False) -> None:
        async def say_nothing(request: Request) -> Reply:
            return Reply("Some work was done.")

        await super().summarise(say_nothing, forced=forced)


BROKEN_PARTS: dict[str, Function] = {
    "stop_reason": _limit_is_success,
    "replace_once": lambda text, old, new: text.replace(old, new),
    "cap_output": lambda text, max_lines, max_bytes: text,
    "decide": lambda call, rules, mode: Decision.ALLOW,
    "allows_line": _first_word_decides,
    "due_now": lambda inbox, history: [],
    "confine": _blind_to_links,
    "bwrap_command": _one_folder_too_many,
    "stub_old": lambda history, keep: history,
    "trim_memory": lambda text, max_lines, max_bytes: "",
    "visible_tools": lambda persona, names: names,
    "fan_out": _all_or_nothing,
    "fold_reports": lambda reports, max_bytes: reports,
}
SWITCHES = (*BROKEN_PARTS, "summary")
