"""The person who approves calls and answers questions, at a terminal or in a widget."""

from typing import Literal, Protocol

from decode_lite.base.messages import Call

Approval = Literal["yes", "no", "always"]


class Person(Protocol):
    """The two things that the agent can ask. A headless run has no person."""

    async def approve(self, call: Call, preview: str) -> Approval:
        """Whether `call` may run. `preview` is its diff, command, address or plan."""

    async def answer(self, question: str) -> str:
        """The reply to the model's question."""
