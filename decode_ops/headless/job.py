"""The job that every headless entry point runs: clone, run, verify, hand back."""

import asyncio
import logging
import shutil
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from decode_lite.agent.build import build_agent
from decode_lite.agent.loop import Agent
from decode_lite.base.errors import PartError, UsageError
from decode_lite.base.events import Finished
from decode_lite.base.settings import Settings
from decode_ops.headless.clones import clone_for
from decode_ops.headless.opening import open_agent
from decode_ops.headless.run import run_task

#: `run_job` with everything but the task filled in.
Job = Callable[[str], Awaitable[Finished]]


async def run_job(
    settings: Settings,
    task: str,
    verify: str | None = None,
    *,
    on_start: Callable[[Agent], object] = lambda agent: None,
    **options: Any,
) -> Finished:
    """Run the task, hand back the work, and return the result. `options` go to `open_agent`.

    Bad settings raise `UsageError`. A cancel is not raised: the run ends as `cancelled`, and a
    caller that loops asks `is_stopping()`.
    """
    opened = None
    try:
        async with open_agent(settings, **options) as opened:
            on_start(opened.agent)
            # A new asyncio task starts a moment later, so a pending signal precedes any request.
            await asyncio.create_task(run_task(opened.agent, task, verify))
    except asyncio.CancelledError:
        pass
    except Exception as error:
        if opened is None or isinstance(error, UsageError):
            raise
        logging.getLogger(__name__).exception("The run broke off.")
        why = f"{type(error).__name__}: {error}"
        return replace(opened.finished, exit_reason="error", error=why)
    return opened.finished if opened else Finished("", "cancelled")  # Stopped while cloning.


async def check_ready(settings: Settings, **options: Any) -> None:
    """Raise now any `UsageError` that the first run would raise. No model request is sent."""
    async with clone_for(settings) as (clone, settings):
        try:
            async with build_agent(settings, **options):
                pass
        finally:
            if clone and not settings.resume:
                shutil.rmtree(clone.folder, ignore_errors=True)


async def run_attempts(jobs: Sequence[Job], task: str) -> list[Finished]:
    """Run the jobs concurrently and return their results. A cancel waits for every hand-back."""
    attempts = [asyncio.create_task(run_catching_errors(job, task)) for job in jobs]
    with suppress(asyncio.CancelledError):
        await asyncio.gather(*attempts, return_exceptions=True)
    return [Finished("", "cancelled") if one.cancelled() else one.result() for one in attempts]


async def run_catching_errors(job: Job, task: str) -> Finished:
    """Run the job, and return a failure to start as a result, so that other runs can continue."""
    try:
        return await job(task)
    except (Exception, PartError) as error:
        kind = "" if isinstance(error, UsageError) else f"{type(error).__name__}: "
        return Finished("", "error", f"{kind}{error}")


def succeeded(finished: Finished) -> bool:
    """Whether the task was completed, and no unpushed work is left in a clone."""
    return finished.exit_reason == "completed" and not (finished.handback or {}).get("error")


def is_stopping() -> bool:
    """Whether the current asyncio task was cancelled, even if `run_job` caught the cancel."""
    return bool((task := asyncio.current_task()) and task.cancelling())
