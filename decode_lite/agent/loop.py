"""The agent: ask the model, run its calls, and repeat until there is a reason to stop."""

import asyncio
import time
from itertools import takewhile
from typing import Self

from decode_lite.agent.instructions import Instructions
from decode_lite.agent.persona import DEFAULT_PERSONA, load_persona
from decode_lite.agent.steering import QueuedInput, due_now
from decode_lite.agent.stopping import Usage, stop_reason
from decode_lite.agent.toolbox import Toolbox
from decode_lite.agent.transcript import Transcript
from decode_lite.agent.window import DEFAULT_WINDOW, Window
from decode_lite.base.errors import ContextTooLong, ModelError, PartError, UsageError
from decode_lite.base.events import (
    Calling,
    Event,
    ExitReason,
    Finished,
    Listener,
    ModeChanged,
    PersonaChanged,
    Requested,
)
from decode_lite.base.messages import (
    Call,
    Message,
    Prompt,
    Reply,
    Request,
    Result,
    estimate_tokens,
    unanswered,
)
from decode_lite.base.settings import Mode, Settings
from decode_lite.models.connection import Connection
from decode_lite.sessions import Session

MAX_MALFORMED_REPLIES = 3
_INTERRUPTED = "Interrupted: the run stopped before this call finished. It may have taken effect."
_NOT_BEGUN = "Interrupted: the run stopped before this call began."


class Agent:
    """One conversation with a model that works in one workspace. `build_agent` makes it."""

    async def _loop(self) -> ExitReason:
        while True:
            await self._deliver_queued_input()
            if reason := self._reason_to_stop():
                return reason
            if reply := await self._ask():
                for call in reply.calls:
                    self.emit(await self._call(call, among=len(reply.calls)))
                self._stop_if_malformed(reply)

    async def _deliver_queued_input(self) -> None:
        await asyncio.sleep(0)  # Keyless models and file tools never wait, so let a cancel in.
        for line in list(self.parts.use(due_now)(list(self.inbox), self.history)):
            self.inbox.remove(line)
            self.emit(Prompt(self.instructions.skills.expand(line.text)))

    def _reason_to_stop(self) -> ExitReason | None:
        limits, elapsed_s = self.settings.limits, time.monotonic() - self._started
        used = limits.max_requests - self.usage.left
        return self.parts.use(stop_reason)(self.history, used, elapsed_s, limits)

    async def _ask(self) -> Reply | None:
        """The model's next reply, or None if this step went on making room in its window."""
        request = self._request()
        self.window.fixed_tokens = (
            estimate_tokens(request.instructions) + self.toolbox.schema_tokens
        )
        self.window.stub_if_due()
        if self.window.summary_is_due and self.usage.left > 1:
            await self.window.summarise(self._send)
            return None
        self.emit(Requested(self.usage.requests + 1))
        try:
            reply = await self._send(request, self.emit)
        except ContextTooLong:
            if self._overflowed or self.usage.left < 2:
                raise
            self._overflowed = True
            self.window.overflowed()
            await self._compact()
            return None
        self._overflowed = False
        self.window.calibrate(reply)
        self.emit(reply)
        return reply

    def _request(self) -> Request:
        # The model can count the replies that it sees, but not summaries or subagents' requests.
        since_task = takewhile(lambda m: m is not self.window.task, reversed(self.history))
        allowance = self.usage.left + sum(isinstance(message, Reply) for message in since_task)
        return Request(self.history, self.toolbox.schemas, self.instructions.text(allowance))

    async def _send(self, request: Request, emit: Listener = lambda event: None) -> Reply:
        self.usage.count_request()
        reply = await self.relay.ask(self, request, emit)
        self.usage.add(reply)
        return reply

    async def _call(self, call: Call, among: int) -> Result:
        self.emit(Calling(call))
        await asyncio.sleep(0)
        self.toolbox.ctx.max_bytes = self.window.room_per_call(among)
        return await self.relay.run(self, call)

    def _stop_if_malformed(self, reply: Reply) -> None:
        faults = [self.toolbox.error_in(call) for call in reply.calls]
        self._malformed = self._malformed + 1 if faults and all(faults) else 0
        if self._malformed == MAX_MALFORMED_REPLIES:
            raise ModelError(
                f"The model sent malformed tool arguments {self._malformed} times running, so try "
                f"another model. It was last told: {faults[-1]}"
            )

    async def run(self, prompt: str | None) -> Finished:
        """Work on `prompt` until the model is done or something stops it. None carries on."""
        if self._running:
            raise UsageError("The agent is already running. Use steer() or follow_up().")
        self._answer_interrupted_calls()
        self._reset_run()
        reason: ExitReason = "cancelled"
        error = None
        try:
            self._begin_turn(prompt)
            self._running = asyncio.ensure_future(self._loop())
            async with asyncio.timeout(self.settings.limits.timeout_s):
                reason = await self._running
        except TimeoutError:
            reason = "timeout"
        except asyncio.CancelledError:
            if (caller := asyncio.current_task()) and caller.cancelling():
                raise  # Our caller is being cancelled too, and must hear of it.
        except (ModelError, PartError, UsageError) as failure:
            reason, error, self.failure = "error", str(failure), failure
        except Exception as failure:
            reason, error = "error", f"{type(failure).__name__}: {failure}"
            raise
        finally:
            self._running = None
            finished = self.finish(reason, error)
        return finished

    def finish(self, reason: ExitReason, error: str | None = None) -> Finished:
        """Record how the latest run ended. A verifier may call this again to overrule it."""
        self._answer_interrupted_calls()
        said = [e.text for e in self.events[self._first_event :] if isinstance(e, Reply) and e.text]
        usage, session_id = self.usage, self.transcript.session.id
        totals = (usage.requests, usage.input_tokens, usage.output_tokens, usage.cost_usd)
        finished = Finished(session_id, reason, error, *totals, output="".join(said[-1:]))
        if self.events[-1:] != [finished]:
            self.emit(finished)
        return finished

    def _begin_turn(self, prompt: str | None) -> None:
        if (self.gate.mode == Mode.PLAN) != self.transcript.in_plan_mode:
            self.emit(ModeChanged(self.gate.mode.value))  # A resume reads this from the log.
        if self.toolbox.persona.name != (self.transcript.persona or DEFAULT_PERSONA):
            self.emit(PersonaChanged(self.toolbox.persona.name))
        self.instructions.reread()
        self.instructions.take_advice(prompt or "")
        if prompt is not None:
            self.window.task = Prompt(self.instructions.skills.expand(prompt))
            self.emit(self.window.task)

    #: What ended the latest run as `error`, if anything did.
    failure: BaseException | None
    _malformed: int
    _overflowed: bool
    _running: asyncio.Task[ExitReason] | None

    def __init__(
        self,
        settings: Settings,
        model: Connection,
        toolbox: Toolbox,
        transcript: Transcript,
        pool: Usage | None = None,
    ) -> None:
        self.settings, self.model, self.toolbox = settings, model, toolbox
        self.transcript, self.emit = transcript, transcript.emit
        self.workspace, self.gate = toolbox.ctx.workspace, toolbox.ctx.gate
        self.parts = toolbox.ctx.parts
        self.inbox: list[QueuedInput] = []
        self.relay = Relay()
        #: A subagent's number. The main agent has 0.
        self.child = 0
        size = settings.context_window or model.model.context_window or DEFAULT_WINDOW
        self.window = Window(size, transcript, self.parts)
        self.instructions = Instructions(settings, toolbox)
        self._pool = pool
        self._reset_run()
        self._running = None

    @property
    def history(self) -> list[Message]:
        """The conversation as the model sees it."""
        return self.transcript.history

    @property
    def events(self) -> list[Event]:
        """All that has happened in this session."""
        return self.transcript.events

    async def _compact(self) -> None:
        await self.window.summarise(self._send, forced=True)
        self.window.stub()

    def _reset_run(self) -> None:
        """Reset all that belongs to one run."""
        self.usage = Usage(self.settings.limits.max_requests, self._pool)
        self.failure = None
        self._first_event, self._started = len(self.events), time.monotonic()
        self._malformed, self._overflowed = 0, False

    def _answer_interrupted_calls(self) -> None:
        """Give a result to calls that were cut off. No provider accepts a call without one."""
        for waiting, call in enumerate(unanswered(self.history)):  # They run one at a time.
            self.emit(Result(call.id, _NOT_BEGUN if waiting else _INTERRUPTED, ok=False))

    def steer(self, text: str) -> None:
        """Have the model see `text` with its next request."""
        self.inbox.append(QueuedInput(text))

    def follow_up(self, text: str) -> None:
        """Have the model see `text` once it has finished what it is doing."""
        self.inbox.append(QueuedInput(text, follow_up=True))

    async def compact(self) -> None:
        """Summarise the older history now, between runs, however full the window is."""
        if self._running:
            raise UsageError("The agent is working. Wait, or cancel, and then compact.")
        self._answer_interrupted_calls()
        await self._compact()

    def set_persona(self, persona: str) -> None:
        """Switch to another persona, from the next request on."""
        self.toolbox.set_persona(load_persona(persona, self.workspace.root, self.settings.home))
        self.emit(PersonaChanged(self.toolbox.persona.name))

    def cancel(self) -> None:
        """Stop the run now. `run` returns with the reason `cancelled`."""
        if self._running and not self._running.cancelling():
            self._running.cancel()

    def clear(self) -> None:
        """Forget the conversation and start a new session. The old one can still be resumed."""
        self.inbox.clear()
        self.window.forget_tries()
        self.transcript.session.close()
        self.transcript.start(Session(self.settings.home, self.workspace.root, self.model.name))

    async def close(self) -> None:
        """Release the log, the model's connection, the language server and the workspace."""
        self.toolbox.ctx.server.close()
        self.transcript.session.close()
        await self.model.close()
        await self.workspace.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self.close()


class Relay:
    """Sends requests to the model and calls to the tools. A recorder or a replay subclasses it."""

    async def ask(self, agent: Agent, request: Request, emit: Listener) -> Reply:
        return await agent.model.ask(request, emit)

    async def run(self, agent: Agent, call: Call) -> Result:
        return await agent.toolbox.run(call)
