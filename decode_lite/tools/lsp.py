"""Questions about Python code, answered by a language server, and the errors that an edit adds."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import unquote, urlsplit

from decode_lite.base.errors import ToolError
from decode_lite.tools.context import Context
from decode_lite.tools.json_rpc import Json
from decode_lite.tools.lsp_client import PYTHON

MAX_ROWS, MAX_NEW_ERRORS, MAX_ROW_CHARS = 200, 5, 300
TIMEOUT_S, EDIT_TIMEOUT_S = 30.0, 5.0
_SEVERITIES = {1: "error", 2: "warning"}


class Problem(NamedTuple):
    """One diagnostic, such as `error[invalid-syntax] Expected an expression`."""

    line: int
    message: str


async def lsp(
    ctx: Context,
    action: Literal["definition", "references", "hover", "diagnostics"],
    path: str,
    line: int = 0,
    symbol: str = "",
) -> str:
    """Ask about Python code: a name's definition, references or type (hover), or a file's errors.

    Args:
        path: A Python file.
        line: A line that has the symbol, counting from 1. The default is the first such line.
        symbol: The name to ask about. Diagnostics needs none.
    """
    if not path.endswith(PYTHON):
        raise ToolError(f"{path} is not a Python file. Use grep.")
    if ctx.gate.hides_content(path):
        raise ToolError(f"Refused: a deny rule forbids reading {path}.")
    ctx.workspace.read(path)  # Says what is wrong with a file that cannot be read.
    path, text = ctx.workspace.resolve(path), ctx.text_if_readable(path)
    if action == "diagnostics":
        return _listing(_rows(path, await _problems(ctx, path, text, TIMEOUT_S)), MAX_ROWS)
    position = find_symbol(text, line, symbol)
    more = {"context": {"includeDeclaration": True}} if action == "references" else {}
    answer = await ctx.server.ask(action, path, text, TIMEOUT_S, position=position, **more)
    with _distrusting(ctx):
        if answer and action == "hover":
            return f"{path}:{position['line'] + 1}: {answer['contents']['value'].strip()}"
        return _listing(list(_places(ctx, answer or [])), MAX_ROWS)


def find_symbol(text: str, line: int, symbol: str) -> dict[str, int]:
    """Where the last part of a name starts, as the protocol counts: from 0, in UTF-16 units."""
    if not symbol:
        raise ToolError("No symbol was given. Give the name to ask about.")
    name = re.compile(rf"(?<!\w){re.escape(symbol)}(?!\w)")
    found = {n: match for n, row in enumerate(text.split("\n"), 1) if (match := name.search(row))}
    if not found:
        raise ToolError(f"{symbol} is not in this file. Use grep to find a file that has it.")
    if (line := line or min(found)) not in found:
        raise ToolError(f"{symbol} is not on line {line}. Try one of {list(found)[:10]}.")
    before = found[line].string[: found[line].start() + symbol.rfind(".") + 1]
    return {"line": line - 1, "character": len(before.encode("utf-16-le")) // 2}


async def new_errors(ctx: Context, path: str, before: str) -> str:
    """Lines for an edit's result that name the errors which it brought into the file, or ""."""
    if not path.endswith(PYTHON) or ctx.server.failure or ctx.gate.hides_content(path):
        return ""
    with suppress(ToolError):  # The edit is made, whatever becomes of the server.
        path, after = ctx.workspace.resolve(path), ctx.text_if_readable(path)
        now = await _problems(ctx, path, after, EDIT_TIMEOUT_S)
        now = [problem for problem in now if problem.message.startswith("error")]
        old = await _problems(ctx, path, before, EDIT_TIMEOUT_S) if now and before else []
        if new := _added(old, before.split("\n"), now, after.split("\n")):
            return f"\nNew errors:\n{_listing(_rows(path, new), MAX_NEW_ERRORS)}"
    return ""


def _added(
    old: list[Problem], before: list[str], now: list[Problem], after: list[str]
) -> list[Problem]:
    """What `now` has more of than `old`. Line numbers do not count, since edits move lines."""
    unchanged = {(p.message, *before[p.line - 1 : p.line]) for p in old}
    spare, new = Counter(p.message for p in old), []
    # Of several with one message, those on a line that was there before are the old ones.
    for p in sorted(now, key=lambda p: (p.message, *after[p.line - 1 : p.line]) not in unchanged):
        spare[p.message] -= 1
        if spare[p.message] < 0:
            new.append(p)
    return sorted(new)


async def _problems(ctx: Context, path: str, text: str, timeout_s: float) -> list[Problem]:
    answer = await ctx.server.ask("diagnostic", path, text, timeout_s)
    with _distrusting(ctx):
        return sorted(
            Problem(_line(item), f"{kind}[{item.get('code', 'ty')}] {_headline(item)}")
            for item in answer["items"]
            if (kind := _SEVERITIES.get(item.get("severity", 1)))
        )


def _places(ctx: Context, locations: Json) -> Iterator[str]:
    places = {(Path(unquote(urlsplit(at["uri"]).path)), _line(at)) for at in locations}
    for file, line in sorted(places)[: 2 * MAX_ROWS]:
        if not file.is_relative_to(ctx.workspace.at):
            yield f"{file}:{line}: [outside the workspace; try hover]"
        elif text := ctx.text_if_readable(path := file.relative_to(ctx.workspace.at).as_posix()):
            yield f"{path}:{line}: " + "".join(text.split("\n")[line - 1 : line]).strip()


def _line(item: Json) -> int:
    return int(item["range"]["start"]["line"]) + 1


def _headline(item: Json) -> str:
    return str(item["message"].partition("\n")[0])


def _rows(path: str, problems: list[Problem]) -> list[str]:
    return [f"{path}:{line}: {message}" for line, message in problems]


def _listing(rows: list[str], limit: int) -> str:
    cut = [f"[cut after {limit}]"] if len(rows) > limit else []
    return "\n".join([row[:MAX_ROW_CHARS] for row in rows[:limit]] + cut) or "[none found]"


@contextmanager
def _distrusting(ctx: Context) -> Iterator[None]:
    """Treat an answer of the wrong shape as a failure of the server."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError):
        raise ctx.server.give_up("its answer made no sense") from None
