"""Reads Claude Code's transcripts. Many records with the role `user` were not typed by a user."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from decode_ops.traces.readers.builder import Builder, unmarked
from decode_ops.traces.readers.fields import Record, count, dig, objects, text, words
from decode_ops.traces.shapes import Trace

_INPUT = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_INJECTED = re.compile(
    r"<(local-command-|bash-|ide_|task-notification|user-prompt-submit-hook|user-memory-input"
    r"|(teammate|agent|cross-session)-message|mcp-\w+-update|tick>|fork-boilerplate"
    r"|terminal name=|browser tabGroupId=|browser_instruction)"
    r"|Caveat: The messages below|This session is being continued from a previous"
)


def recognises(record: Record) -> bool:
    is_index = record.get("type") == "summary" and "leafUuid" in record
    return is_index or bool(text(record, "sessionId") and text(record, "type"))


def read(records: Iterable[Record]) -> Iterator[Trace]:
    """A resumed file may start with an earlier session's records, so a file can hold several."""
    sessions: dict[str, _Session] = {}
    seen, session_id = set[str](), ""
    for record in records:
        session_id, uuid = text(record, "sessionId") or session_id, text(record, "uuid")
        if (uuid and uuid in seen) or record.get("forkedFrom"):
            continue  # It is a copy of a record that stands elsewhere.
        seen.add(uuid)
        is_side = record.get("isSidechain") is True
        name = f"{session_id}/{text(record, 'agentId') or 'subagent'}" if is_side else session_id
        if name not in sessions:
            sessions[name] = _Session(Builder("claude", name, is_subagent=is_side))
        sessions[name].add(record)
    yield from (session.build.trace for session in sessions.values())


class _Session:
    def __init__(self, build: Builder) -> None:
        self.build = build
        #: A message is split over several records, and each repeats its usage so far.
        self.spent: dict[str, tuple[int, int]] = {}
        #: A slash command is a turn only if the model then answers it.
        self.command: tuple[str, float] | None = None

    def add(self, record: Record) -> None:
        self.build.set_time(record.get("timestamp"))
        self.build.trace.cwd = self.build.trace.cwd or text(record, "cwd")
        match record:
            case {"type": "assistant", "message": dict(message)}:
                self._assistant(record, message)
            case {"type": "user", "message": {"content": content}}:
                for block in objects(content):
                    output, ok = words(block.get("content")), block.get("is_error") is not True
                    self.build.result(text(block, "tool_use_id"), output, ok)
                if not any(block.get("type") == "tool_result" for block in objects(content)):
                    self._user(record, content)
            case {"attachment": {"type": "queued_command", "prompt": content} as queued}:
                self._user(queued, content)

    def _user(self, record: Record, content: Any) -> None:
        is_human = text(record, "origin", "kind") in ("", "human")
        if record.get("isMeta") or record.get("isCompactSummary") or not is_human:
            return
        blocks = [unmarked(text(block, "text")) for block in objects(content)]
        blocks = blocks or [unmarked(text(content))]
        said = "\n".join(block for block in blocks if not _INJECTED.match(block)).strip()
        if said.startswith("[Request interrupted by user"):
            self.build.fail("interrupted")
        elif said.startswith("<command-"):
            line = f"{_inside('command-name', said)} {_inside('command-args', said)}"
            self.command = line, self.build.now
        elif said or blocks[0].startswith("<local-command-std"):
            self.command = None
            self.build.prompt(said)

    def _assistant(self, record: Record, message: Record) -> None:
        build, content = self.build, message.get("content")
        if record.get("isApiErrorMessage"):
            build.fail(words(content))
        if record.get("isApiErrorMessage") or (model := text(message, "model")) == "<synthetic>":
            return
        if self.command:
            now, (line, build.now), self.command = build.now, self.command, None
            build.prompt(line)
            build.now = now
        build.trace.model = model or build.trace.model
        self._spend(text(message, "id") or str(len(self.spent)), dig(message, "usage"))
        build.answer(words(content))
        for block in objects(content):
            if block.get("type") == "tool_use" and text(block, "id") not in build.calls:
                name, cwd = text(block, "name"), text(record, "cwd")
                build.call(text(block, "id"), name, block.get("input"), cwd)

    def _spend(self, message_id: str, usage: Any) -> None:
        old_in, old_out = self.spent.get(message_id, (0, 0))
        new_in = max(old_in, sum(count(usage, key) for key in _INPUT))
        new_out = max(old_out, count(usage, "output_tokens"))
        self.spent[message_id] = new_in, new_out
        self.build.spend(new_in - old_in, new_out - old_out)


def _inside(tag: str, said: str) -> str:
    return said.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]
