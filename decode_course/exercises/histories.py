"""Message histories for checks: generated at random, stored as JSON, and summarised in feedback."""

from collections.abc import Iterable, Sequence
from random import Random
from typing import Any

from decode_lite.base.messages import Call, Message, Prompt, Reply, Result
from decode_lite.base.records import from_record, to_record

Records = list[dict[str, Any]]


def conversation(rng: Random, calls_per_reply: Sequence[int]) -> list[Message]:
    """A prompt, then a reply for each count with that many calls and their results."""
    history: list[Message] = [Prompt("Make the tests pass.")]
    for count in calls_per_reply:
        calls = [
            Call("read", {"path": f"part{rng.randrange(100)}.py"}, f"call_{len(history)}_{n}")
            for n in range(count)
        ]
        history.append(Reply("I will look." if calls else "Done.", calls))
        history += [Result(call.id, "x = 1\n" * rng.randint(1, 40)) for call in calls]
    return history


def pack(history: Iterable[Any]) -> Records:
    """Messages as JSON. Whatever is not a message is kept as the name of its type."""
    return [to_record(m) if isinstance(m, Message) else {"type": type(m).__name__} for m in history]


def unpack(records: Records) -> list[Message]:
    """The messages among the records."""
    return [message for message in map(from_record, records) if isinstance(message, Message)]


def sketch(records: Records) -> str:
    """A history in one line, such as `[Prompt, Reply with 2 calls, Result, Result]`."""
    words = [_word(record) for record in records]
    return f"[{', '.join(words if len(words) <= 8 else [words[0], '...', *words[-5:]])}]"


def _word(record: dict[str, Any]) -> str:
    if record["type"] == "reply":
        count = len(record["calls"])
        return f"Reply with {count or 'no'} call{'s' * (count != 1)}"
    return str({"prompt": "Prompt", "result": "Result"}.get(record["type"], record["type"]))
