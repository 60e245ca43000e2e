"""Reading and changing files. A tool's docstring is what the model is told about it."""

import difflib
import os
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from decode_lite.base.errors import ToolError
from decode_lite.base.events import FileChanged
from decode_lite.base.text import NotTextError, TextFile, decode, normalise
from decode_lite.tools.context import Context
from decode_lite.tools.lsp import new_errors
from decode_lite.tools.output import MAX_LINES
from decode_lite.tools.replace import replace_once

Positive = Annotated[int, Field(ge=1)]


async def read(ctx: Context, path: str, offset: Positive = 1, limit: Positive = MAX_LINES) -> str:
    """Read a text file. Each line starts with its number and a tab, which are not in the file.

    Args:
        path: The file, relative to the workspace.
        offset: The first line to show, counting from 1.
        limit: How many lines to show at most.
    """
    file = open_text(ctx, path)
    if not (text := file.text):
        return "[empty file]"
    lines = text.removesuffix("\n").split("\n")
    if offset > len(lines):
        raise ToolError(f"{path} has only {len(lines)} lines. Use a smaller offset.")
    page, room = list[str](), ctx.max_bytes - 200
    for number, line in enumerate(lines[offset - 1 :][: min(limit, MAX_LINES - 1)], offset):
        row = f"{number:>6}\t{line}"
        if (room := room - len(row.encode()) - 1) < 0 and page:
            break
        page.append(row)
    if (last := offset + len(page) - 1) < len(lines):
        page.append(f"[cut after line {last} of {len(lines)}; read on with offset={last + 1}]")
    return "\n".join(page) + encoding_note(path, file)


async def write(ctx: Context, path: str, content: str) -> str:
    """Create a file, or replace all of it. To change part of a file, use edit.

    Args:
        path: The file, relative to the workspace. Missing folders are made.
        content: The whole new text.
    """
    return f"Wrote {path}." + await _save(ctx, plan_write(ctx, path, content))


async def edit(ctx: Context, path: str, old: str, new: str) -> str:
    """Replace one piece of a file. Read the file first.

    Args:
        path: The file, relative to the workspace.
        old: The exact text to replace. It must occur once, so include enough around it.
        new: The text to put in its place.
    """
    return f"Edited {path}." + await _save(ctx, plan_edit(ctx, path, old, new))


@dataclass(frozen=True)
class Change:
    """A change that is worked out but not yet made, so that the person can see it first."""

    path: str
    before: TextFile
    after: str

    def __str__(self) -> str:
        return unified_diff(self.path, self.before.text, self.after)


def plan_write(ctx: Context, path: str, content: str) -> Change:
    exists = os.access(ctx.workspace.root / ctx.workspace.resolve(path), os.F_OK)
    return Change(path, open_text(ctx, path) if exists else TextFile(), content)


def plan_edit(ctx: Context, path: str, old: str, new: str) -> Change:
    before = open_text(ctx, path)
    try:
        after = ctx.parts.use(replace_once)(before.text, normalise(old), normalise(new))
    except ValueError as error:
        raise ToolError(f"{path} was not changed: {error}") from None
    return Change(path, before, after)


def open_text(ctx: Context, path: str) -> TextFile:
    try:
        return decode(ctx.workspace.read(path))
    except NotTextError as error:
        raise ToolError(f"{path}: {error}. Use bash to work with it.") from None


def unified_diff(path: str, before: str, after: str) -> str:
    """The change as `git diff` would show it."""
    old, new = before.splitlines(), after.splitlines()
    return "\n".join(difflib.unified_diff(old, new, f"a/{path}", f"b/{path}", n=2, lineterm=""))


def encoding_note(path: str, file: TextFile) -> str:
    """A last line for a tool's result, when the file is not UTF-8."""
    return "" if file.encoding == "utf-8" else f"\n[{path} is taken to be {file.encoding}]"


async def _save(ctx: Context, change: Change) -> str:
    """Make the change, and return what the model should know of it."""
    path, before = change.path, change.before
    added = {character for character in change.after if not character.isascii()} - set(before.text)
    try:
        # A new file has no line ends to keep, so it gets those given.
        data = change.after.encode() if before == TextFile() else before.encode(change.after)
    except UnicodeEncodeError as error:
        raise ToolError(
            f"{path} was not changed: it is saved as {before.encoding}, which has "
            f"no {error.object[error.start]!r}. Use other characters or an escape."
        ) from None
    if before.is_doubtful and added:
        raise ToolError(
            f"{path} was not changed: it may not be {before.encoding}, so {min(added)!r} could be "
            "written wrongly. Use ASCII, or ask the person to save the file as UTF-8."
        )
    ctx.workspace.write(path, data)
    ctx.emit(FileChanged(path, "" if ctx.gate.hides_content(path) else str(change)))
    return encoding_note(path, before) + await new_errors(ctx, path, before.text)
