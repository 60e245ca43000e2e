"""An Explore child: the same loop with an empty history, four tools, and its parent's budget."""

import time
from dataclasses import replace

from decode_lite.agent.loop import Agent
from decode_lite.agent.persona import BUILT_IN, read_persona
from decode_lite.agent.toolbox import Toolbox
from decode_lite.agent.transcript import Transcript
from decode_lite.base.events import Event, Finished, FromChild, TextDelta
from decode_lite.base.messages import Reply
from decode_lite.base.settings import Limits, Mode
from decode_lite.models.connection import Connection

MAX_CHILD_REQUESTS = 25
_LAST_REQUEST = "This is your last request. Call no tool; report what you have found."


async def delegate(parent: Agent, number: int, question: str) -> str:
    """A child's report on one question. The parent's log gets all that the child does."""
    child = _child_of(parent)
    child.relay, child.child = parent.relay, number

    def forward(event: Event) -> None:
        if not isinstance(event, TextDelta):
            parent.emit(FromChild(number, time.time(), event))
        if isinstance(event, Reply) and event.calls and child.usage.left == 1:
            child.steer(_LAST_REQUEST)

    child.transcript.listeners.append(forward)
    try:
        return _report(await child.run(question))
    finally:
        await child.model.close()


def _child_of(parent: Agent) -> Agent:
    settings = replace(parent.settings, limits=Limits(MAX_CHILD_REQUESTS), system="")
    transcript = Transcript(parent.transcript.session, logged=False)
    gate = replace(parent.gate, mode=Mode.DEFAULT, person=None, emit=transcript.emit)
    ctx = replace(parent.toolbox.ctx, gate=gate, emit=transcript.emit, delegate=None)
    persona = read_persona(BUILT_IN / "explore.md")
    # It gets no tool that its parent lacks, and keeps to reading whatever a part may say.
    tools = [f for f in parent.toolbox.functions if f.__name__ in persona.tools]
    toolbox = Toolbox(ctx, [f for f in tools if f.__name__ in parent.toolbox.tools], persona)
    model = Connection(parent.model.model, parent.model.sleep)
    return Agent(settings, model, toolbox, transcript, pool=parent.usage)


def _report(finished: Finished) -> str:
    if finished.exit_reason == "completed":
        return finished.output
    if finished.exit_reason == "request_limit":
        return f"[unfinished: it ran out of requests]\n{finished.output}".strip()
    return f"[failed: {finished.error or finished.exit_reason}]"
