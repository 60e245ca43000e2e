"""The Ralph loop: run a fresh agent, ask the verifier, keep the step or roll it back."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from decode_lite.base.errors import UsageError
from decode_lite.base.home import decode_home
from decode_ops.ralph import prompts
from decode_ops.ralph.agents import RunAgent
from decode_ops.ralph.backpressure import Iteration, is_stalled, wait_s
from decode_ops.ralph.project import Project
from decode_ops.ralph.protection import DEFAULTS, Protection, scripts_run_by
from decode_ops.ralph.referee import Referee
from decode_ops.ralph.state import StateFolder
from decode_ops.ralph.verdicts import is_verified
from decode_ops.ralph.verifier import Verifier

StopReason = Literal["verified", "max_iterations", "stalled", "cancelled", "error"]


@dataclass(frozen=True)
class Plan:
    """How a loop is to run. `protect` adds to the default globs, and `unprotect` overrules both."""

    max_iter: int = 10
    sleep_s: float = 5
    protect: Sequence[str] = ()
    unprotect: Sequence[str] = ()
    home: Path = field(default_factory=decode_home)


@dataclass(frozen=True)
class LoopResult:
    """How a loop ended. These fields are the keys of `ralph --json`."""

    stop_reason: StopReason
    iterations: int
    error: str | None = None
    tests: str | None = None
    #: The folder with a copy of all that was rolled back or overwritten, if anything was.
    set_aside: str | None = None


@dataclass
class Ralph:
    """A loop in the verifier's workspace. `report` is called with each log line and iteration."""

    agent: RunAgent
    verifier: Verifier
    plan: Plan = field(default_factory=Plan)
    report: Callable[[str | Iteration], None] = lambda news: None
    sleep: Callable[[float], Awaitable[object]] = asyncio.sleep
    #: Set however `run` ends, so that it is there after a cancel too.
    outcome: LoopResult = LoopResult("cancelled", 0)

    async def run(self) -> LoopResult:
        """Iterate until a stop reason. Every exit leaves the folder at the good checkpoint."""
        folder = StateFolder(self.verifier.workspace.root, self.plan.home)
        globs = [*DEFAULTS, *scripts_run_by(self.verifier.command), *self.plan.protect]
        with folder.held():
            self.project = await Project.open(folder, Protection(globs, self.plan.unprotect))
            self.referee = Referee(self.project, self.verifier)
            self.notes, self.done = self.project.notes, self.project.state.iterations
            reason: StopReason = "error"
            error = None
            try:
                reason, error = await self._loop()
            except asyncio.CancelledError:
                reason = "cancelled"
                raise
            except UsageError as bad_setting:
                error = str(bad_setting)
                raise
            finally:
                self._finish(reason, error)
        return self.outcome

    async def _loop(self) -> tuple[StopReason, str | None]:
        done, referee, verify = self.done, self.referee, self.verifier.command
        self._log(f"Resuming after iteration {len(done)}." if done else "Starting.", type="start")
        await referee.take_baseline()
        self._log(f"`{verify}`: {referee.best}.", type="baseline")
        while not is_verified(referee.best, referee.best):
            if fault := referee.best.fault:
                return "error", f"The verifier `{verify}` cannot judge: {fault}. Correct --verify."
            if is_stalled(done):
                self.notes.plan(prompts.fix_plan(verify, referee.best, done))
                return "stalled", None
            if len(done) >= self.plan.max_iter:
                return "max_iterations", None
            if await self._back_off():
                await referee.take_baseline()
                if is_verified(referee.best, referee.best):
                    break
            if trouble := await self._iterate():
                return "error", f"The agent could not start: {trouble}. Check how it is set up."
        return "verified", None

    async def _iterate(self) -> str | None:
        """Run a fresh agent, then keep or undo its step. Returns why the first cannot start."""
        self._log(f"=== Iteration {len(self.done) + 1}/{self.plan.max_iter} ===", type="begin")
        task, verify = prompts.read_task(self.project.folder.root), self.verifier.command
        run = await self.agent(
            prompts.prompt(task, verify, self.notes, self.referee.best, self.referee.last)
        )
        step = await self.referee.settle(run)
        self.done.append(step)
        self.notes.learn(step)
        summary = f"{step.outcome}: {step.tests}. {step.remark}".strip()
        self.notes.log("\n    ".join([summary, *step.changes]), type="iteration", **asdict(step))
        self.project.save()
        self.report(step)
        is_hopeless = run.never_started and step.number == 1 and step.outcome == "unchanged"
        return run.trouble.rstrip(".") if is_hopeless else None

    async def _back_off(self) -> bool:
        """Wait for any backoff. Returns whether the user changed the project meanwhile."""
        if not (seconds := wait_s(self.plan.sleep_s, self.done)):
            return False
        state, before = self.project.state, self.project.state.good
        state.is_waiting = True
        self._log(f"Waiting {seconds:g} s.", type="wait", seconds=seconds)
        try:
            await self.sleep(seconds)
        finally:  # No agent was running, so whatever changed is the person's, and stays.
            state.good, state.is_waiting = self.project.store.take(), False
            state.next_door = {}
            self.project.save()
        await self.project.survey()
        return state.good != before

    def _finish(self, reason: StopReason, error: str | None) -> None:
        project, best = self.project, self.referee.best
        project.go_to(project.state.good, project.look(), "interrupted")
        set_aside = str(project.folder.set_aside) if project.folder.set_aside.exists() else None
        tests = None if best.fault else str(best)
        self.outcome = LoopResult(reason, len(self.done), error, tests, set_aside)
        self.notes.log(f"Stopped: {error or reason}", type="stop", **asdict(self.outcome))
        project.save()
        project.folder.clear()

    def _log(self, text: str, **record: object) -> None:
        self.notes.log(text, **record)
        self.project.save()
        self.report(text)
