"""Finding files by name and by content."""

import asyncio
import time
from collections.abc import AsyncIterator
from fnmatch import fnmatchcase

import regex

from decode_lite.base.errors import ToolError
from decode_lite.tools.context import Context
from decode_lite.tools.files import encoding_note, open_text

MAX_MATCHES = 500
MAX_LINE_CHARS = 300
_SECONDS_PER_FILE = 5


async def glob(ctx: Context, pattern: str) -> str:
    """List the files whose path fits a pattern.

    Args:
        pattern: Such as `*.py` (the top folder only), `**/*.py` (any depth) or `src/**`.
    """
    inside = pattern.removeprefix(f"{ctx.workspace.root}/").removeprefix(f"{ctx.workspace.at}/")
    wanted = inside.removeprefix("./").split("/")
    if ".." in wanted or (pattern.startswith("/") and not wanted[0]):
        raise ToolError(f"{pattern} is outside the workspace; use a pattern inside it")
    return await _listing(path async for path in _files(ctx) if _fits(path.split("/"), wanted))


async def grep(ctx: Context, pattern: str, path: str = ".") -> str:
    """Search the text of files. Each match is shown as `path:line: text`.

    Args:
        pattern: A Python regular expression. Start it with `(?i)` to ignore letter case.
        path: The file or folder to search.
    """
    try:
        return await _listing(_matches(ctx, regex.compile(pattern), path))
    except regex.error as error:
        raise ToolError(f"{pattern!r} is not a regular expression: {error}. Escape it.") from None
    except TimeoutError:
        raise ToolError(f"{pattern!r} takes too long to match. Use a simpler pattern.") from None


async def _matches(ctx: Context, pattern: regex.Pattern[str], under: str) -> AsyncIterator[str]:
    async for path in _files(ctx, under):
        try:
            if ctx.gate.hides_content(path):
                continue
            file = open_text(ctx, path)
        except ToolError:  # It is binary, too big, or a link that leads outside.
            if path == ctx.workspace.resolve(under):
                raise
            continue
        deadline, note = time.monotonic() + _SECONDS_PER_FILE, encoding_note(path, file)
        for number, line in enumerate(file.text.removesuffix("\n").split("\n"), 1):
            if pattern.search(line, timeout=max(0, deadline - time.monotonic())):
                more = " [line cut]" if len(line) > MAX_LINE_CHARS else ""
                yield f"{path}:{number}: {line[:MAX_LINE_CHARS]}{more}{note}"
                note = ""


async def _files(ctx: Context, under: str = ".") -> AsyncIterator[str]:
    for path in ctx.workspace.files(under):
        await asyncio.sleep(0)  # Lets a cancel or a timeout in during a long search.
        if not ctx.gate.hides(path):
            yield path


async def _listing(rows: AsyncIterator[str]) -> str:
    found: list[str] = []
    async for row in rows:
        if len(found) == MAX_MATCHES:
            return "\n".join([*found, f"[cut after {MAX_MATCHES} matches; narrow the search]"])
        found.append(row)
    return "\n".join(found) or "[no matches]"


def _fits(names: list[str], wanted: list[str]) -> bool:
    if not names or not wanted:
        return not names and not wanted
    if wanted[0] == "**":
        return _fits(names, wanted[1:]) or _fits(names[1:], wanted) or wanted == ["**"]
    return fnmatchcase(names[0], wanted[0]) and _fits(names[1:], wanted[1:])
