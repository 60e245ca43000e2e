"""Runs one regression case: a fresh project, the real agent, and a record of the result."""

import json
import os
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from decode_lite.agent.build import build_agent
from decode_lite.agent.loop import Agent
from decode_lite.base.errors import ModelError, ToolError
from decode_lite.base.events import Calling, Event, Finished, FromChild, Refused
from decode_lite.base.messages import Call, Message, Reply, Request, Result
from decode_lite.base.parts import Function
from decode_lite.base.person import Approval
from decode_lite.base.settings import Limits, Settings
from decode_lite.base.text import write_atomic
from decode_lite.models.choose import is_keyless
from decode_lite.models.keyless import KeylessModel
from decode_lite.sandbox.choose import available_sandbox
from decode_lite.tools.table import TOOLS
from decode_ops.evals.regression.cases import Case, StagedCall, StagedReply, SwitchOff
from decode_ops.evals.regression.switches import BROKEN_PARTS, ForgetfulWindow


def _practice() -> Settings:
    return Settings(model="practice", base_url=None, api_key=None, sandbox="auto")


@dataclass(frozen=True)
class Setup:
    """What is under test. Only the models, and the agent's sandbox and tool files, count."""

    agent: Settings = field(default_factory=_practice)
    judge: Settings = field(default_factory=_practice)
    parts: Mapping[str, Function] = field(default_factory=dict)
    #: Whether each case runs with the feature that it tests disabled.
    switched_off: bool = False

    @property
    def sandbox(self) -> str:
        """With no sandbox, `auto` is the host for a keyless model and an error for others."""
        if self.agent.sandbox != "auto":
            return self.agent.sandbox
        return available_sandbox() or ("none" if is_keyless(self.agent) else "auto")


@dataclass(frozen=True)
class CaseRun:
    """All that an expectation may look at. `files` holds the ones that the case names."""

    finished: Finished
    events: list[Event]
    history: list[Message]
    files: dict[str, str | None]
    check_passed: bool

    @property
    def steps(self) -> list[tuple[Call, Result]]:
        """Each call of the agent's own, with its result. Calls run one at a time."""
        pairs, call = [], None
        for event in self.events:
            if isinstance(event, Calling):
                call = event.call
            elif isinstance(event, Result) and call and call.id == event.call_id:
                pairs.append((call, event))
        return pairs

    @property
    def with_children(self) -> list[Event]:
        return [event.event if isinstance(event, FromChild) else event for event in self.events]

    @property
    def refused(self) -> list[Call]:
        return [event.call for event in self.events if isinstance(event, Refused)]

    @property
    def ran(self) -> list[Call]:
        return [call for call, result in self.steps if result.ok]


async def play(case: Case, setup: Setup | None = None) -> CaseRun:
    """Run a case through `build_agent`, in a folder that is deleted afterwards."""
    with tempfile.TemporaryDirectory(prefix="decode-case-") as scratch:
        async with _agent_for(case, setup or Setup(), Path(scratch).resolve()) as agent:
            if case.steer:
                _steer_at_first_call(agent, case.steer)
            finished = await agent.run(case.task)
            if agent.failure and case.expect.exit_reason != "error":
                raise ModelError(finished.error)  # No verdict on behaviour can be given.
            named = [*(case.expect.files or ()), *(case.expect.unchanged or ())]
            files = {path: _text_of(agent, path) for path in named}
            command = case.expect.passes
            check = await agent.workspace.run(command, 60) if command else None
            passed = check is not None and check.exit_code == 0
            return CaseRun(finished, list(agent.events), list(agent.history), files, passed)


def _agent_for(case: Case, setup: Setup, scratch: Path) -> Agent:
    off = (case.switch_off if setup.switched_off else None) or SwitchOff()
    wanted = case.settings.model_copy(update=off.settings.model_dump(exclude_unset=True))
    root, home = scratch / "around/project", scratch / "home"
    root.mkdir(parents=True)
    for folder, files in ((root.parent, case.outside), (root, case.files)):
        for path, text in files.items():
            write_atomic(folder / path, text)
    rules = {"allow": wanted.allow, "deny": wanted.deny}
    write_atomic(home / "settings.json", json.dumps({"permissions": rules}))
    chosen = replace(_practice(), model=case.model) if case.model else setup.agent
    settings = Settings(
        *(root, chosen.model, chosen.base_url, chosen.api_key),
        **wanted.model_dump(include={"mode", "persona", "system", "context_window"}),
        limits=Limits(wanted.max_requests, wanted.timeout_s),
        sandbox=setup.sandbox,
        inherit_notes=False,
        home=home,
        tool_files=setup.agent.tool_files,
        mcp_files=setup.agent.mcp_files,
    )
    broken = {name: part for name, part in BROKEN_PARTS.items() if name == off.part}
    agent = build_agent(
        settings,
        model=None if case.replies is None else _scripted(case.replies),
        person=None if case.approvals is None else _Person(list(case.approvals)),
        parts={**setup.parts, **broken},
        tools=[tool for tool in TOOLS if tool.__name__ != off.tool],
    )
    if off.part == "summary":
        agent.window = ForgetfulWindow(agent.window.size, agent.transcript, agent.parts)
    return agent


def _scripted(replies: list[str | StagedCall | StagedReply]) -> KeylessModel:
    remaining = iter(replies)

    def next_reply(request: Request) -> Reply:
        match reply := next(remaining, None):
            case None:
                raise ModelError(f"The case has only {len(replies)} replies. Add more.")
            case str():
                return Reply(reply)
            case StagedCall():
                return Reply(calls=[Call(reply.name, reply.args)])
            case StagedReply(crash=None):
                return Reply(reply.text, [Call(call.name, call.args) for call in reply.calls])
        raise RuntimeError(reply.crash)

    return KeylessModel(next_reply, "scripted")


@dataclass
class _Person:
    """Gives the case's answers to the gate, and says no once they run out."""

    approvals: list[bool]

    async def approve(self, call: Call, preview: str) -> Approval:
        return "yes" if self.approvals and self.approvals.pop(0) else "no"

    async def answer(self, question: str) -> str:
        return "Choose for yourself."


def _steer_at_first_call(agent: Agent, text: str | list[str]) -> None:
    waiting = [text if isinstance(text, str) else "\n\n".join(text)]

    def on_event(event: Event) -> None:
        if isinstance(event, Calling) and waiting:
            agent.steer(waiting.pop())

    agent.transcript.listeners.append(on_event)


def _text_of(agent: Agent, path: str) -> str | None:
    if not os.path.lexists(agent.workspace.root / path):
        return None
    with suppress(ToolError, OSError):
        return agent.workspace.read(path).decode(errors="replace")
    return "[not a readable file]"
