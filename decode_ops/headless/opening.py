"""An agent's life cycle for every entry point: clone first, and hand back on every exit path."""

import asyncio
import shutil
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from textwrap import shorten
from typing import Any

from decode_lite.agent.build import build_agent
from decode_lite.agent.loop import Agent
from decode_lite.base.events import Finished, Notice
from decode_lite.base.messages import Prompt
from decode_lite.base.settings import Settings
from decode_ops.headless.clones import clone_for
from decode_ops.headless.handback import Clone, Handback
from decode_ops.headless.telemetry import tracing
from decode_ops.replay.recorder import checked_target
from decode_ops.replay.recorder import record as recording_to
from decode_ops.tool_files import BUILT_IN
from decode_ops.traces.briefing import adviser
from decode_ops.wording import printable


@dataclass
class Opened:
    """An agent, and the clone that it works in if there is one."""

    agent: Agent
    clone: Clone | None
    #: The result of the latest `ship`.
    handback: Handback | None = None

    @property
    def finished(self) -> Finished:
        """How the latest run ended. Once the block is left, this includes the hand-back."""
        marks = [event for event in self.agent.events if isinstance(event, Prompt | Finished)]
        if marks and isinstance(marks[-1], Finished):
            return marks[-1]
        return Finished(self.agent.transcript.session.id, "cancelled" if marks else "completed")

    @property
    def is_stranded(self) -> bool:
        """Whether there is work that could not be handed back."""
        return bool(self.handback and self.handback.error)

    async def ship(self) -> None:
        """Hand back the work so far, then report and log the result."""
        if self.clone:
            finished = self.finished
            branch, message = f"decode/{finished.session_id}", self._message(finished)
            self.handback = await self.clone.hand_back(branch, message)
            self.agent.emit(replace(finished, handback=asdict(self.handback)))
            self.agent.emit(Notice(summary(self.handback)))

    def _message(self, finished: Finished) -> str:
        task = next((event.text for event in self.agent.events if isinstance(event, Prompt)), "")
        subject = shorten(printable(task[:500]), 72, placeholder="...") or "Hand back the work"
        return f"{subject}\n\ndecode-lite session {finished.session_id}: {finished.exit_reason}\n"


@asynccontextmanager
async def open_agent(
    settings: Settings, record: Path | None = None, **options: Any
) -> AsyncIterator[Opened]:
    """`build_agent(settings, **options)` with past lessons, and any clone or recording."""
    record = record and checked_target(record)
    async with (
        tracing(settings.otel) as trace,
        clone_for(settings) as (clone, settings),
        AsyncExitStack() as last,
    ):
        new_clone = None if settings.resume else clone
        try:
            lacks_changes = new_clone and await new_clone.lacks_changes()
            options.setdefault("advise", adviser(settings.home, _project(settings, clone)))
            opened = Opened(agent := build_agent(settings, **options), clone)
            await agent.__aenter__()  # If a server does not start, this closes the agent.
        except BaseException:
            if new_clone:
                shutil.rmtree(new_clone.folder, ignore_errors=True)
            raise
        try:
            trace(agent)
            if record:
                # It ends after the hand-back, so it holds that and is never part of it.
                last.enter_context(recording_to(agent, record))
            if settings.tool_files or settings.mcp_files:
                added = [name for name in agent.toolbox.all if name not in BUILT_IN]
                agent.emit(Notice(printable(f"Added tools: {', '.join(added)}.")))
            if clone:
                agent.emit(Notice(f"Working on a clone of {clone.repo} in {clone.work}."))
            if lacks_changes:
                agent.emit(Notice(f"The clone lacks the uncommitted changes in {settings.repo}."))
            yield opened
        except asyncio.CancelledError:
            agent.finish("cancelled")
            raise
        except Exception as error:
            if clone:  # The hand-back is about to be logged, and must not pass for a success.
                agent.finish("error", f"{type(error).__name__}: {error}")
            raise
        finally:
            await _wait_shielded(asyncio.create_task(_close(opened)))


def summary(handback: Handback) -> str:
    """What the person needs to know about a hand-back."""
    if handback.pushed:
        return f"The work is on the branch {handback.branch} of {handback.repo}."
    return handback.error or f"No files changed in {handback.path}, so there is no branch."


def _project(settings: Settings, clone: Clone | None) -> Path:
    """The project whose lessons apply. A clone of a local folder uses that folder's lessons."""
    if clone and Path(clone.repo).is_absolute():
        return Path(clone.repo)
    return (settings.copy_of or settings.dir).resolve()


async def _close(opened: Opened) -> None:
    with closing(opened.agent.transcript.session):  # Logging the hand-back opens it again.
        try:
            await opened.agent.close()  # First, so that nothing is still writing files.
        finally:
            await opened.ship()


async def _wait_shielded(task: asyncio.Task[None]) -> None:
    """Wait for `task`. If we are cancelled meanwhile, that takes effect afterwards."""
    try:
        await asyncio.shield(task)
    except asyncio.CancelledError:
        if not task.done():
            await _wait_shielded(task)
        raise
