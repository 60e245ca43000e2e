"""Saves what a chat learned in MEMORY.md, for later sessions."""

import asyncio
from dataclasses import replace

from decode_lite.agent.loop import Agent
from decode_lite.base.errors import ModelError, ToolError
from decode_lite.base.events import Notice
from decode_lite.base.messages import Call, Reply
from decode_lite.base.text import TextFile, packaged_text
from decode_lite.context.memory import MEMORY, with_new_notes
from decode_lite.context.summary import summary_request
from decode_lite.permissions import Decision
from decode_lite.sandbox.local import LocalWorkspace
from decode_lite.tools.files import open_text

TIMEOUT_S = 30


async def remember(agent: Agent) -> None:
    """Add what is worth keeping to MEMORY.md. Whatever goes wrong, the file stays as it was."""
    if not any(isinstance(message, Reply) for message in agent.history):
        return
    try:
        if agent.gate.check(Call("edit", {"path": MEMORY}))[0] != Decision.DENY:
            async with asyncio.timeout(TIMEOUT_S):
                _add(agent, await _worth_keeping(agent))
    except (ModelError, ToolError, TimeoutError, UnicodeError) as error:
        cause = str(error) or f"The model took over {TIMEOUT_S} s."
        agent.emit(Notice(f"Nothing was added to {MEMORY}; the session is saved. {cause}"))


async def _worth_keeping(agent: Agent) -> str:
    request = summary_request(agent.transcript.originals, agent.window.room_for_transcript)
    told = packaged_text("context/prompts/memory.md")
    return (await agent.model.ask(replace(request, instructions=told))).text


def _add(agent: Agent, answer: str) -> None:
    exists = (agent.workspace.root / MEMORY).exists()
    file = open_text(agent.toolbox.ctx, MEMORY) if exists else TextFile()
    if (text := with_new_notes(file.text, answer)) != file.text:
        # A sandbox keeps `.decode` read-only for the model. This write is the harness's own.
        LocalWorkspace(agent.workspace.root).write(MEMORY, file.encode(text))
        agent.emit(Notice(f"Added to {MEMORY}:\n{text.removeprefix(file.text).strip()}"))
