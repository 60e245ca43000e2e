"""Records a run as it happens."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from decode_lite.agent.loop import Agent, Relay
from decode_lite.base.errors import UsageError
from decode_lite.base.events import (
    Calling,
    Event,
    FileChanged,
    Finished,
    Listener,
    Notice,
    TextDelta,
)
from decode_lite.base.messages import Call, Prompt, Reply, Request, Result
from decode_lite.base.person import Approval, Person
from decode_lite.base.text import write_atomic
from decode_lite.models.failures import key_of
from decode_ops.redaction import redactor
from decode_ops.replay import entries
from decode_ops.replay.entries import Chose, Entry, Files, OwnTool, Received, Sent, Turn
from decode_ops.replay.recording import Recording
from decode_ops.replay.snapshots import MAX_PATHS, Snapshotter, changes
from decode_ops.tool_files import BUILT_IN


@contextmanager
def record(agent: Agent, path: Path | str, past: Recording | None = None) -> Iterator["Recorder"]:
    """Record all that the agent does inside the block. A fork's file starts with its `past`."""
    path = checked_target(path)
    # The draft lies outside the workspace, or the agent would find its own recording there.
    (drafts := agent.settings.home / "recordings").mkdir(parents=True, exist_ok=True)
    handle, draft = tempfile.mkstemp(".jsonl", f"{agent.transcript.session.id}-", drafts)
    relay, person = agent.relay, agent.gate.person
    with os.fdopen(handle, "w", encoding="utf-8", buffering=1) as out:
        agent.relay = recorder = Recorder(agent, out, past)
        agent.gate.person = person and _RecordedPerson(person, recorder)
        agent.transcript.listeners.insert(0, recorder.on_event)
        try:
            yield recorder
        finally:
            agent.transcript.listeners.remove(recorder.on_event)
            agent.relay, agent.gate.person = relay, person
            _publish(Path(draft), path)


def checked_target(path: Path | str) -> Path:
    """The resolved path for a recording, if one may be written there."""
    _check(true := Path(os.path.realpath(Path(path).expanduser())))
    return true


def _check(path: Path) -> None:
    """Refuse a path that cannot be written, or that holds anything but a recording."""
    if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise UsageError(f"{path.parent} is not a folder that can be written. Record elsewhere.")
    if os.path.realpath(path) != str(path) or (path.exists() and not _may_replace(path)):
        raise UsageError(f"{path} exists and is not a recording. Give --record another name.")


def _may_replace(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(entries.MAGIC)) in (entries.MAGIC, b"")


def _publish(draft: Path, path: Path) -> None:
    try:
        _check(path)  # The run may have put something there.
        path.touch(0o600)
        path.chmod(0o600)
        write_atomic(path, draft.read_bytes())
    except (OSError, UsageError) as error:
        raise UsageError(f"The recording was left in {draft}. {error}") from None
    draft.unlink()


class Recorder(Relay):
    """Wraps the agent's model to record requests and replies, and records the agent's events."""

    def __init__(self, agent: Agent, out: IO[str], past: Recording | None) -> None:
        self.agent, self.out, self.codec = agent, out, entries.Codec()
        self.redact = redactor([agent.settings.api_key, key_of(agent.model.model)])
        self.snapshotter = Snapshotter(agent.gate, self.redact)
        self.requests, self.files = (len(past.steps), past.files()) if past else (0, {})
        out.write(entries.to_line({"type": "recording", "version": entries.VERSION}))
        if past:
            out.writelines(entries.to_line(entries.rewritten(r, self.redact)) for r in past.records)
        else:
            for event in agent.events:  # What a resumed session already holds.
                self.on_event(event, is_live=False)

    def write(self, entry: Entry) -> None:
        self.out.write(entries.to_line(entries.rewritten(self.codec.encode(entry), self.redact)))

    def on_event(self, event: Event, *, is_live: bool = True) -> None:
        if is_live and isinstance(event, Prompt) and event is self.agent.window.task:
            self.begin_turn(event.text)
        elif is_live and (isinstance(event, Finished) or self._is_own(event)):
            self._look()
        is_hidden = isinstance(event, FileChanged) and self.agent.gate.hides(event.path)
        if not (is_hidden or isinstance(event, TextDelta)):
            self.write(event)

    async def ask(self, agent: Agent, request: Request, emit: Listener) -> Reply:
        if not agent.child:
            self._look()
        self.requests = number = self.requests + 1
        frozen = replace(request, history=list(request.history))
        self.write(Sent(number, agent.child, request.history is not agent.history, frozen))
        try:
            reply = await super().ask(agent, request, emit)
        except Exception as error:
            self.write(Received.failure(number, error))
            raise
        self.write(Received(number, reply))
        return reply

    async def run(self, agent: Agent, call: Call) -> Result:
        result = await super().run(agent, call)
        if not agent.child and self._is_own(Calling(call)):
            self._look()
        return result

    def _is_own(self, event: Event) -> bool:
        """Whether an own tool is called. Its changes are kept apart, for a rerun that lacks it."""
        return isinstance(event, Calling) and event.call.name in self._own_tools()

    def _own_tools(self) -> dict[str, OwnTool]:
        tools = self.agent.toolbox.all.items()
        return {n: OwnTool(t.is_read_only, t.takes_ctx) for n, t in tools if n not in BUILT_IN}

    def begin_turn(self, prompt: str | None) -> None:
        agent, gate, root = self.agent, self.agent.gate, self.agent.workspace.root
        self._look()
        turn = Turn(
            prompt,
            afresh=prompt is not None and len(agent.history) == 1,
            roots=sorted({str(root), str(getattr(agent.workspace, "at", root))}),
            model=agent.model.name,
            mode=gate.mode,
            mode_after_plan=gate.mode_after_plan,
            persona=agent.toolbox.persona.name,
            system=agent.settings.system,
            notes=agent.instructions.notes[:-2] or list(agent.settings.notes),
            allow=list(gate.rules.allow),
            deny=list(gate.rules.deny),
            max_requests=agent.settings.limits.max_requests,
            has_person=gate.person is not None,
            parts=sorted(agent.parts.theirs),
            window={key: getattr(agent.window, name) for key, name in entries.WINDOW_KEYS.items()},
            advice=list(agent.instructions.advice),
            own_tools=self._own_tools(),
        )
        self.write(turn)

    def _look(self) -> None:
        old, self.files = self.files, self.snapshotter.take()
        if changed := changes(old, self.files):
            self.write(Files(changed))
        if len(old) < MAX_PATHS == len(self.files):
            self.write(Notice(f"Only the workspace's first {MAX_PATHS} paths were recorded."))


@dataclass
class _RecordedPerson:
    """Wraps a `Person`, and records each answer."""

    person: Person
    recorder: Recorder

    async def approve(self, call: Call, preview: str) -> Approval:
        self.recorder.write(Chose(approval := await self.person.approve(call, preview)))
        return approval

    async def answer(self, question: str) -> str:
        self.recorder.write(Chose(answer := await self.person.answer(question)))
        return answer
