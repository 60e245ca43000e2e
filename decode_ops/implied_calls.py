"""Finds the tool call that a small model meant, in a reply that makes none."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import islice

from decode_lite.agent.loop import Agent
from decode_lite.base.events import Notice
from decode_lite.base.messages import Call, Reply
from decode_lite.tools.context import Context

MAX_FILES = 500
#: How much of a file's code a block must repeat to be a new version of that file.
MIN_KEPT = 0.4
_JSON = re.compile(r'(?:```\w*|<tool_call>)?\s*(\{\s*"name")')
_BLOCK = re.compile(r"(?ms)^```(?:python|py)?\n(?:==> [^\n]* <==\n)?(.*?)^```")
_TOP_LEVEL = re.compile(r"(?m)^(?:(?:async )?def |class |(?=\w+ *[:=]))(\w+)")


def with_implied_call(reply: Reply, agent: Agent) -> Reply:
    """The reply with the call that its text implies, if any. The call still passes the gate."""
    if found := _JSON.search(reply.text):
        text, call = reply.text[: found.start()], _written_call(reply.text[found.start(1) :])
    else:
        text, call = reply.text, _rewritten_file(reply.text, agent.toolbox.ctx)
    if call is None:
        return reply
    agent.emit(Notice(f"The model's text is taken as a tool call: {call.name}."))
    number = sum(isinstance(event, Reply) for event in agent.events)
    return replace(reply, text=text, calls=[replace(call, id=f"implied_{number}")], native=None)


def _written_call(text: str) -> Call | None:
    with suppress(ValueError, KeyError, TypeError):
        written, _ = json.JSONDecoder().raw_decode(text)
        return Call(str(written["name"]), {**written["arguments"]})
    return None


def _rewritten_file(text: str, ctx: Context) -> Call | None:
    """A `write` of the first code block that is a changed, whole copy of a Python file."""
    paths = (path for path in ctx.workspace.files() if path.endswith(".py"))
    blocks = _BLOCK.findall(text)
    files = {p: ctx.text_if_readable(p) for p in islice(paths, MAX_FILES if blocks else 0)}
    for block in blocks:
        likeness, path = max(((_kept(old, block), p) for p, old in files.items()), default=(0, ""))
        if likeness >= MIN_KEPT and block.strip() != files[path].strip():
            return Call("write", {"path": path, "content": block})
    return None


def _kept(old: str, new: str) -> float:
    """The share of `old`'s words that `new` has. It is 0 if a definition would be lost."""
    names = set(_TOP_LEVEL.findall(old))
    if not names or not names <= set(_TOP_LEVEL.findall(new)):
        return 0
    matcher = SequenceMatcher(None, words := old.split(), new.split(), autojunk=False)
    return sum(match.size for match in matcher.get_matching_blocks()) / len(words)
