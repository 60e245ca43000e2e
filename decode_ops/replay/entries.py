"""What a recording holds besides events, and how each entry becomes a line of JSON and back."""

import json
from base64 import b64decode
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from math import inf
from typing import Any, Literal

from pydantic import TypeAdapter

from decode_lite.base.errors import UnusableReply
from decode_lite.base.events import Event, FromChild
from decode_lite.base.messages import Message, Reply, Request, ToolSchema
from decode_lite.base.records import from_record, to_record
from decode_lite.base.settings import Mode

VERSION = 1
#: How every recording starts, whatever its version.
MAGIC = b'{"type": "recording"'
#: Each key of a turn's `window`, and the attribute of `Window` that it stores.
WINDOW_KEYS = {
    "size": "size",
    "fixed_tokens": "fixed_tokens",
    "_scale": "_scale",
    "_largest_accepted": "_largest_accepted",
    "_summarised_at": "_summarised_at",
    "_stubbed_at": "_stubbed_at",
}
Record = dict[str, Any]


@dataclass(frozen=True)
class File:
    """`content` is text, base64 or a link's target. An `omitted` file was too large to keep."""

    kind: Literal["text", "binary", "link", "folder", "omitted"]
    content: str = ""
    mode: int = 0o644

    def __post_init__(self) -> None:
        self.data()  # Damage is found on loading, not halfway through a copy.

    def data(self) -> bytes:
        if self.kind == "binary":
            return b64decode(self.content, validate=True)
        return self.content.encode(errors="surrogateescape")


@dataclass(frozen=True)
class Files:
    """What changed in the workspace since the last such entry. None is a deletion."""

    changes: dict[str, File | None]

    def __post_init__(self) -> None:
        for path in self.changes:
            if {"", ".", ".."} & set(path.split("/")) or "\0" in path:
                raise ValueError(f"{path!r} is not a path inside the workspace")


@dataclass(frozen=True)
class OwnTool:
    """What the gate knew about a tool that is not built in."""

    is_read_only: bool
    takes_ctx: bool


@dataclass(frozen=True)
class Turn:
    """How the agent was set up as a run began. A chat has one for each prompt."""

    #: None when a fork carried on without one.
    prompt: str | None
    #: Whether the conversation was empty, as it is after /clear.
    afresh: bool
    #: The workspace's path, on the host and as commands saw it.
    roots: list[str]
    model: str
    mode: Mode
    mode_after_plan: Mode
    persona: str
    system: str
    #: The AGENTS.md files above the workspace.
    notes: list[str]
    allow: list[str]
    deny: list[str]
    max_requests: int
    has_person: bool
    parts: list[str]
    #: The context window's size, and what the agent had learned about it.
    window: dict[str, int | float]
    #: The lessons from past runs that the agent had been given.
    advice: Sequence[str] = ()
    own_tools: dict[str, OwnTool] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not (1 <= self.window.get("size", 0) < inf and 1 <= self.window.get("_scale", 1) < inf):
            raise ValueError("the context window has no usable size")


@dataclass(frozen=True)
class Sent:
    """A request. `number` counts from 1 through the file; `child` is 0 for the main agent."""

    number: int
    child: int
    is_summary: bool
    request: Request = Request(())  # noqa: RUF009


@dataclass(frozen=True)
class Received:
    """The reply to request `number`, or the kind and message of the error that came instead."""

    number: int
    reply: Reply | None = None
    error: tuple[str, str] | None = None
    #: With an error: a reply that came but could not be used, and what the model was told of it.
    dropped: Reply | None = None
    advice: str = ""

    @classmethod
    def failure(cls, number: int, error: Exception) -> "Received":
        more = (error.reply, error.advice) if isinstance(error, UnusableReply) else (None, "")
        return cls(number, None, (type(error).__name__, str(error)), *more)


@dataclass(frozen=True)
class Chose:
    """The person's answer to the gate or to a question."""

    text: str


Entry = Event | Files | Turn | Sent | Received | Chose
_KINDS: dict[str, Any] = {k.__name__.lower(): k for k in (Files, Turn, Sent, Received, Chose)}


class Codec:
    """Stores a request as its difference from the same agent's last, so a file grows linearly."""

    def __init__(self) -> None:
        self._last: dict[tuple[int, bool], Request] = {}

    def encode(self, entry: Entry) -> Record:
        if isinstance(entry, Sent):
            fields = asdict(replace(entry, request=Request(()))) | {"request": self._shrink(entry)}
            return {"type": "sent", **fields}
        if isinstance(entry, Files | Turn | Received | Chose):
            return {"type": type(entry).__name__.lower(), **asdict(entry)}
        return to_record(entry)

    def decode(self, record: Record) -> Entry:
        """The entry in a record. A damaged one raises ValueError, TypeError or KeyError."""
        if record["type"] not in _KINDS:
            return _event(record)
        entry: Entry = _checked(_KINDS[record["type"]], record | {"request": {"history": []}})
        return self._grow(entry, record["request"]) if isinstance(entry, Sent) else entry

    def _shrink(self, sent: Sent) -> Record:
        new, old = sent.request, self._last.get((sent.child, sent.is_summary))
        self._last[sent.child, sent.is_summary] = new
        pairs = list(zip(old.history if old else (), new.history, strict=False))
        kept = next((i for i, (one, other) in enumerate(pairs) if one != other), len(pairs))
        record: Record = {"kept": kept, "added": list(map(to_record, new.history[kept:]))}
        if not old or old.instructions != new.instructions:
            record["instructions"] = new.instructions
        if new.reminders != (old.reminders if old else {}):
            record["reminders"] = list(map(list, new.reminders.items()))
        if not old or old.tools != new.tools:
            record["tools"] = list(map(asdict, new.tools))
        return record

    def _grow(self, sent: Sent, record: Record) -> Sent:
        old = self._last.get((sent.child, sent.is_summary), Request(()))
        added = [m for m in map(_event, record["added"]) if isinstance(m, Message)]
        tools = _checked(list[ToolSchema], record["tools"]) if "tools" in record else old.tools
        told = _checked(str, record.get("instructions", old.instructions))
        reminders = _checked(dict[int, str], dict(record.get("reminders", old.reminders)))
        new = Request([*old.history[: record["kept"]], *added], tools, told, reminders)
        self._last[sent.child, sent.is_summary] = new
        return replace(sent, request=new)


def _event(record: Record) -> Event:
    if (event := from_record(record)) is None:
        raise ValueError(f"it is no whole entry of type {record['type']!r}")
    if isinstance(event, FromChild):
        return replace(event, event=_event(record["event"]))
    _checked(type(event), record)
    return event


_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def _checked(kind: Any, value: object) -> Any:
    return _adapter(kind).validate_python(value)


def to_line(record: Record) -> str:
    return json.dumps(record) + "\n"


def rewritten(value: Any, change: Callable[[str], str]) -> Any:
    """A JSON value with `change` applied to each string in it, apart from base64."""
    if isinstance(value, dict):
        if value.keys() == {"kind", "content", "mode"} and value["kind"] == "binary":
            return value
        return {change(key): rewritten(inner, change) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [rewritten(inner, change) for inner in value]
    return change(value) if isinstance(value, str) else value
