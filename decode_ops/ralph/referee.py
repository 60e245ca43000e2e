"""Judges an agent's changes, and keeps them or rolls them back."""

from dataclasses import replace

from decode_ops.ralph.agents import AgentRun
from decode_ops.ralph.backpressure import Iteration, digest_of
from decode_ops.ralph.changes import changed_files, describe_changes, reported_tries
from decode_ops.ralph.checkpoints import Checkpoint
from decode_ops.ralph.project import Project
from decode_ops.ralph.users_work import is_gits
from decode_ops.ralph.verdicts import Verdict, is_progress, is_verified
from decode_ops.ralph.verifier import Verifier


class Referee:
    """`best` is the verdict on the good checkpoint, and `last` the one on the latest step."""

    def __init__(self, project: Project, verifier: Verifier) -> None:
        self.project, self.verifier = project, verifier
        self.best = self.last = Verdict(1, fault="it has not run")

    async def take_baseline(self) -> None:
        """Run the verifier on the good checkpoint."""
        self.best = self.last = await self._judge(self.project.state.good)

    async def settle(self, run: AgentRun) -> Iteration:
        """Restore what the agent may not change, and keep its other changes only if they help."""
        project, done = self.project, self.project.state.iterations
        number = len(done) + 1
        before, left = project.state.good, project.look()
        step = project.permitted(left)
        project.go_to(step, left, f"put-back-in-iteration-{number}")
        if step == before:
            outcome, self.last = "unchanged", self.best
        else:
            step, self.last = await self._judge_step(step)
            outcome = self._keep_or_roll_back(step, number)
        tries = [] if self.last is self.best and step != before else reported_tries(run.said)
        files = [f"{path} {left.get(path)}" for path in _edited(before, left)]
        attempt = digest_of([*files, *tries])
        is_new = bool(attempt) and all(each.attempt != attempt for each in done)
        changes = list(dict.fromkeys([*describe_changes(project.store, before, step), *tries]))
        remark = _remark(run, put_back=_edited(left, step))
        tests = self.last.fault or str(self.last)
        return Iteration(number, outcome, tests, attempt, is_new, changes, remark)

    def _keep_or_roll_back(self, step: Checkpoint, number: int) -> str:
        if not self._is_better(self.last):
            self.project.go_to(self.project.state.good, step, f"iteration-{number}")
            return "rolled_back"
        outcome = "verified" if is_verified(self.last, self.best) else "kept"
        self.project.keep(step, f"yours-before-iteration-{number}")
        self.best = self.last
        return outcome

    async def _judge_step(self, step: Checkpoint) -> tuple[Checkpoint, Verdict]:
        """The verdict on a step, and any edit of the user's that the step discarded needlessly."""
        verdict = await self._judge(step)
        for path in self.project.reverted(step) if self._is_better(verdict) else ():
            kinder = self.project.with_good(step, [path])
            self.project.go_to(kinder, step)
            other = await self._judge(kinder)
            if self._is_better(other) and verdict.having("passed") <= other.having("passed"):
                step, verdict = kinder, other
            self.project.go_to(step, kinder)
        return step, verdict

    async def _judge(self, files: Checkpoint) -> Verdict:
        """Run the verifier on these files, which are in place, and undo whatever it writes."""
        verdict = await self.verifier.run()
        after = self.project.look()
        self.project.go_to(files, after, "written-while-verifying")
        # The code under test runs with the tests, and could rewrite those that come later.
        rewritten = [p for p in changed_files(files, after) if p in files and p.endswith(".py")]
        if any(self.project.protection.covers(path, files) for path in rewritten):
            return replace(verdict, fault="a protected file changed while it ran")
        return verdict

    def _is_better(self, verdict: Verdict) -> bool:
        return is_verified(verdict, self.best) or is_progress(verdict, self.best)


def _edited(before: Checkpoint, after: Checkpoint) -> list[str]:
    return [path for path in changed_files(before, after) if not is_gits(path)]


def _remark(run: AgentRun, put_back: list[str]) -> str:
    remarks = [f"The agent failed: {run.trouble.strip()}."] if run.trouble else []
    if put_back:
        remarks.append(f"Put back, as not the agent's to change: {', '.join(put_back[:5])}.")
    return " ".join(remarks)
