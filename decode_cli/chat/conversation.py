"""Routes a typed line: a command, an answer, a new turn, or a message to the running turn."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress

from decode_cli.chat.commands import is_command, is_known, run_command
from decode_cli.chat.questions import Questions
from decode_cli.chat.stream import StreamingDisplay
from decode_lite.base.messages import Result, unanswered
from decode_lite.context.skills import Skills, load_skills
from decode_ops.headless.opening import Opened

Job = Coroutine[None, None, object]
_NEVER_RAN = "Interrupted: the turn was cancelled before this call was allowed. It did not run."


class Chat:
    """One agent, one person, and at most one turn at a time."""

    def __init__(self, opened: Opened, display: StreamingDisplay, questions: Questions) -> None:
        self.opened, self.agent = opened, opened.agent
        self.display, self.questions = display, questions
        self.turn: asyncio.Task[object] | None = None
        self.on_idle: Callable[[], None] = lambda: None
        self.exit_code = 0
        self._reading: asyncio.Task[object] | None = None

    async def serve(self, reader: Job) -> None:
        """Let `reader` submit lines until it ends or the person leaves. Then stop the turn."""
        self._reading = asyncio.create_task(reader)
        try:
            with suppress(asyncio.CancelledError):
                await self._reading
        finally:
            self.cancel()
            if self.turn:  # Its commands must have ended before the chat does.
                await asyncio.wait([self.turn])

    def submit(self, line: str, *, follow_up: bool = False) -> None:
        """Act on a line that does not answer a question."""
        if not (line := line.strip()):
            return
        if is_command(line) and (is_known(line) or self.skills().expand(line) == line):
            run_command(self, line)
        elif self.turn is None:
            self.start(self.agent.run(line))
        elif follow_up:
            self.agent.follow_up(line)
        else:
            self.agent.steer(line)

    def skills(self) -> Skills:
        """The skills as they are on disk now. `/name` starts a turn with one."""
        return load_skills(self.agent.workspace, self.agent.toolbox.ctx.text_if_readable)

    def start(self, job: Job) -> None:
        """Make `job` the turn. It runs in the background, so the person can go on typing."""
        self.turn = asyncio.create_task(job)
        self.turn.add_done_callback(self._ended)

    def cancel(self) -> None:
        """Ask the turn to stop. Asking twice must not cut its clean-up short."""
        if self.turn and not self.turn.cancelling():
            self.turn.cancel()
            if self.questions.is_approving:  # Calls run in order, so none that is left has begun.
                for call in unanswered(self.agent.history):
                    self.agent.emit(Result(call.id, _NEVER_RAN, ok=False))

    def leave(self, exit_code: int = 0) -> None:
        """End the chat."""
        self.exit_code = exit_code
        if self._reading and not self._reading.cancelling():
            self._reading.cancel()

    def _ended(self, turn: asyncio.Task[object]) -> None:
        self.turn = None
        if not turn.cancelled() and (error := turn.exception()):
            self.display.show(f"The turn could not go on: {error}", "red")
        # These were typed for a turn that has ended, so the next turn must not receive them.
        for line in self.agent.inbox:
            self.display.show(f"Not sent (Up brings it back): {line.text}", "yellow")
        self.agent.inbox.clear()
        self.on_idle()
