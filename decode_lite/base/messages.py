"""A conversation is a list of three kinds of message: prompts, replies and results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Call:
    """The model's request to run one tool. Its result quotes `id`."""

    name: str
    args: dict[str, Any] = field(default_factory=dict)
    id: str = ""
    #: The arguments as they were sent, when they were not a JSON object.
    garbled: str = field(default="", repr=False)


@dataclass(frozen=True)
class Prompt:
    """What the person said."""

    text: str


@dataclass(frozen=True)
class Reply:
    """What the model said. With no calls, it is the model's final answer."""

    text: str = ""
    calls: Sequence[Call] = ()
    input_tokens: int = field(default=0, repr=False, compare=False)
    output_tokens: int = field(default=0, repr=False, compare=False)
    cost_usd: float | None = field(default=None, repr=False, compare=False)
    #: The provider's own record as JSON. Some providers want their signed reasoning back.
    native: Any = field(default=None, repr=False, compare=False)
    #: How many of the input tokens the provider read from its prompt cache.
    cached_tokens: int = field(default=0, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "calls", tuple(self.calls))


@dataclass(frozen=True)
class Result:
    """What came of one call. `ok` is false when the tool failed or was refused."""

    call_id: str
    text: str
    ok: bool = True


Message = Prompt | Reply | Result


@dataclass(frozen=True)
class ToolSchema:
    """All that a model knows about a tool. `parameters` is a JSON Schema."""

    name: str
    description: str
    parameters: Mapping[str, Any]


@dataclass(frozen=True)
class Request:
    """Everything that a model is sent. It remembers nothing from one request to the next."""

    history: Sequence[Message]
    tools: Sequence[ToolSchema] = ()
    instructions: str = ""
    #: What the harness adds after the message at each index, such as the requests that are left.
    reminders: Mapping[int, str] = field(default_factory=dict, repr=False)


def unanswered(history: Sequence[Message]) -> list[Call]:
    """The calls in the latest reply that have no result yet."""
    answered = set()
    for message in reversed(history):
        if isinstance(message, Result):
            answered.add(message.call_id)
        elif isinstance(message, Reply):
            return [call for call in message.calls if call.id not in answered]
    return []


def estimate_tokens(message: Message | str) -> int:
    """A rough size that needs no tokenizer: one token for every four bytes."""
    text = message if isinstance(message, str) else message.text
    if isinstance(message, Reply):
        text += "".join(f"{call.name}{call.args}" for call in message.calls)
    return (len(text.encode(errors="replace")) + 3) // 4
