"""The one stream that a run produces. The terminal, the widgets and the log all read it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from decode_lite.base.messages import Call, Message

ExitReason = Literal["completed", "unverified", "request_limit", "timeout", "cancelled", "error"]


@dataclass(frozen=True)
class Requested:
    """The history is on its way to the model. `number` counts from 1 in each run."""

    number: int


@dataclass(frozen=True)
class TextDelta:
    """A piece of a reply that is still arriving. The whole `Reply` follows."""

    text: str


@dataclass(frozen=True)
class Calling:
    """The gate is about to check a call. Its `Result` follows."""

    call: Call


@dataclass(frozen=True)
class Refused:
    """The gate, or the person, stopped a call."""

    call: Call
    reason: str


@dataclass(frozen=True)
class FileChanged:
    """A file tool changed `path`, as this unified diff shows."""

    path: str
    diff: str


@dataclass(frozen=True)
class ModeChanged:
    """The gate is now in another mode."""

    mode: str


@dataclass(frozen=True)
class PersonaChanged:
    """The model now has another job, and other tools."""

    name: str


@dataclass(frozen=True)
class Stubbed:
    """Stubs replaced old results. Each pair is an index into the history and its new text."""

    stubs: Sequence[Sequence[Any]]


@dataclass(frozen=True)
class Compacted:
    """A summary replaced the history before index `cut`, apart from the `pinned` prompts."""

    cut: int
    summary: str
    pinned: Sequence[int] = ()


@dataclass(frozen=True)
class Reminded:
    """The harness added this text for the model, after the latest message."""

    text: str


@dataclass(frozen=True)
class FromChild:
    """An event of the subagent that has question `number`, at `time_s` by the system's clock."""

    number: int
    time_s: float
    event: "Event"


@dataclass(frozen=True)
class Notice:
    """Something that the person should know and the model need not."""

    text: str


@dataclass(frozen=True)
class Finished:
    """How a run ended. These fields are the keys of `run --json`."""

    session_id: str
    exit_reason: ExitReason
    error: str | None = None
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None
    handback: dict[str, str | bool | None] | None = None
    output: str = ""
    cached_tokens: int = 0


Event = (
    Message
    | Requested
    | TextDelta
    | Calling
    | Refused
    | FileChanged
    | ModeChanged
    | PersonaChanged
    | Stubbed
    | Compacted
    | Reminded
    | FromChild
    | Notice
    | Finished
)
Listener = Callable[[Event], None]
