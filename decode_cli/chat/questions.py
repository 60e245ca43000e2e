"""Questions from the agent to the user at the terminal."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import cast

from decode_cli.chat.commands import is_known
from decode_cli.display import Display
from decode_lite.base.messages import Call
from decode_lite.base.person import Approval

#: Long enough to read the keys that were pressed before a question, which must not answer it.
DRAIN_S = 0.05


@dataclass(eq=False)
class Question:
    """A pending question. With no `choices`, any line answers it."""

    choices: Sequence[str]
    reply: asyncio.Future[str] = field(default_factory=asyncio.Future)

    def meaning_of(self, line: str) -> str | None:
        """The answer that a line gives, or None if it gives none."""
        if not self.choices:
            return None if is_known(line) else line.strip()
        return next((c for c in self.choices if line.strip().lower() in (c, c[0])), None)


class Questions:
    """A `Person`. The keyboard reader finds the question in `pending`, and answers it."""

    def __init__(self, display: Display) -> None:
        self.display = display
        self.asked = asyncio.Event()
        self.is_approving = False
        self._latest: Question | None = None

    @property
    def pending(self) -> Question | None:
        return self._latest if self._latest and not self._latest.reply.done() else None

    async def approve(self, call: Call, preview: str) -> Approval:
        self.display.preview(call, preview)
        self.is_approving = True
        try:
            if call.name == "exit_plan_mode":
                return "yes" if await self.confirm("Accept this plan?") else "no"
            reply = await self.ask(f"Allow this {call.name} call?", ("yes", "no", "always"))
            return cast(Approval, reply or "no")
        finally:
            self.is_approving = False

    async def answer(self, question: str) -> str:
        self.display.quote(question, "bold")
        return await self.ask("What is your answer?")

    async def confirm(self, text: str) -> bool:
        """Whether the person says yes."""
        return await self.ask(text, ("yes", "no")) == "yes"

    async def ask(self, text: str, choices: Sequence[str] = ()) -> str:
        """One of the `choices`, or any line if there are none. Empty if no answer can come."""
        await asyncio.sleep(DRAIN_S)
        options = " / ".join(f"[{choice[0]}]{choice[1:]}" for choice in choices)
        self.display.show(f"  {text} {options}".rstrip(), "bold yellow")
        self._latest = Question(choices)
        self.asked.set()
        reply = await self._latest.reply
        self.display.show(f"  ❯ {reply or '(no answer)'}", "bold")
        return reply
