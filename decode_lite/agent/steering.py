"""Input that the person types while the agent works, and when the model may be sent it."""

from collections.abc import Sequence
from dataclasses import dataclass

from decode_lite.base.messages import Message, Reply, unanswered


@dataclass(frozen=True)
class QueuedInput:
    """A line that waits in the inbox. It steers the turn, unless it is a follow-up for after."""

    text: str
    follow_up: bool = False


def due_now(inbox: Sequence[QueuedInput], history: Sequence[Message]) -> list[QueuedInput]:
    """The waiting lines that should be delivered before the next request."""
    if unanswered(history):
        return []  # Providers refuse anything between a call and its result.
    if steering := [line for line in inbox if not line.follow_up]:
        return steering
    is_idle = not history or isinstance(history[-1], Reply)
    return list(inbox[:1]) if is_idle else []
