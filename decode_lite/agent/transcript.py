"""Sends each event to the session log, the history and the listeners."""

from collections.abc import Iterable
from dataclasses import replace

from decode_lite.base import events
from decode_lite.base.events import Event, Listener, TextDelta
from decode_lite.base.messages import Message, Result, estimate_tokens, unanswered
from decode_lite.base.settings import Mode
from decode_lite.context.summary import compacted
from decode_lite.sessions import Session, read_events

_LOST = "Interrupted: the result of this call is missing from the log."


class Transcript:
    """A session's events. The history is computed from them, so a log can rebuild it."""

    def __init__(
        self, session: Session, listeners: Iterable[Listener] = (), *, logged: bool = True
    ) -> None:
        self.listeners, self.logged = list(listeners), logged
        self.start(session)

    def start(self, session: Session) -> None:
        """Switch to a session, and pick up whatever its log already holds."""
        self.session = session
        self.events: list[Event] = []
        self.history: list[Message] = []
        #: The history as it would be with no stubs, for the summariser.
        self.originals: list[Message] = []
        self.reminders: dict[int, str] = {}
        self.tokens = 0
        self.in_plan_mode = False
        self.persona: str | None = None
        for event in read_events(session.path) if self.logged and session.path.exists() else ():
            self._fold(event)

    def emit(self, event: Event) -> None:
        if self.logged:
            self.session.append(event)
        self._fold(event)
        for listener in self.listeners:
            listener(event)

    def _fold(self, event: Event) -> None:
        if not isinstance(event, TextDelta):
            self.events.append(event)
        # Even a log with a damaged line must give a history in which calls and results pair up.
        match event:
            case events.ModeChanged(mode):
                self.in_plan_mode = mode == Mode.PLAN
            case events.PersonaChanged(name):
                self.persona = name
            case events.Reminded(text) if self.history:
                last = len(self.history) - 1
                self.reminders[last] = f"{self.reminders.get(last, '')}\n{text}".strip()
            case events.Stubbed(stubs):
                for index, text in stubs:
                    if index < len(self.history) and isinstance(self.history[index], Result):
                        self.history[index] = replace(self.history[index], text=text)
                self.tokens = sum(map(estimate_tokens, self.history))
            case events.Compacted(cut) if not any(
                isinstance(m, Result) for m in self.history[cut:][:1]
            ):
                before, self.history = len(self.history), compacted(self.history, event)
                shift = len(self.history) - before
                self.reminders = {i + shift: t for i, t in self.reminders.items() if i >= cut}
                self.originals = compacted(self.originals, event)
                self.tokens = sum(map(estimate_tokens, self.history))
            case Result(call_id):
                if any(call.id == call_id for call in unanswered(self.history)):
                    self._add(event)
            case _ if isinstance(event, Message):
                for call in unanswered(self.history):
                    self._add(Result(call.id, _LOST, ok=False))
                self._add(event)

    def _add(self, message: Message) -> None:
        self.history.append(message)
        self.originals.append(message)
        self.tokens += estimate_tokens(message)
