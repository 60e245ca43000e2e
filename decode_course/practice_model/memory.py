"""What the model knows, worked out afresh from the calls and results that it can still see."""

import json
import re
from functools import lru_cache

from decode_course.practice_model.changes import TRIED, Change, Edit, Patch, patched, to_change
from decode_course.practice_model.job import Job, was
from decode_course.practice_model.report import UNKNOWN, Report, parse_report
from decode_lite.base.messages import Call, Result

FIND = "find . -name '*.py' -not -path '*/.*' -not -path '*/site-packages/*'"
#: Compaction leaves one bracketed line where a result was. These bracketed lines are real output.
STUB = re.compile(r"\[(?!exit code|timed out|no matches|empty file)[^\n]*\]")
LOOK_AGAIN = "Some of what I need is out of view"
PRUNING = "The fix may not need every edit"


class Memory:
    """A fold over the job's steps. Whatever is missing here gets read or run again."""

    def __init__(self, job: Job) -> None:
        #: Each file that was read, as it was before any edit. An unreadable file is empty.
        self.files: dict[str, str] = {}
        #: The lines so far of files that are too long for one read.
        self.pages: dict[str, list[str]] = {}
        self.listing: tuple[str, ...] | None = None
        self.patch: Patch = ()
        #: The latest report on each patch that was tested, or None where it is out of view.
        self.reports: dict[Patch, Report | None] = {}
        #: Whether the tests have run since the last edit.
        self.tested = False
        #: The smaller patches that were tested after a fix, and the step at which that last began.
        self.probes: set[Patch] = set()
        self.pruned_at: int | None = None
        self.misfits: list[Edit] = []
        self.doubtful: set[str] = set()
        self.refusals: dict[str, str] = {}
        self.last_command = self._command = job.test_command
        self._recall(job.summary)
        self._said = job.said
        self._pruning = False
        self._fix: Patch = ()
        for step, (call, result) in enumerate(job.steps):
            if call.id in job.said:
                self._read_own_text(job.said[call.id], step)
            self._learn(call, result)
        # A step that was kept must be tested again once its report is out of view.
        for patch in {self.patch, *(trial[:-1] for trial in self.reports)} - {()}:
            if self.reports.get(patch) is None:
                self.reports.pop(patch, None)

    def _recall(self, summary: str) -> None:
        """Start from what a summary says, which is nothing if there is none."""

        def lines(label: str) -> list[str]:
            return re.findall(rf"(?m)^{label}: (.*)", summary)

        self.compacted = bool(summary)
        #: Helpful edits from before the last restart. `files` and `patch` take them as given.
        self.kept: Patch = tuple(Edit(*json.loads(line)) for line in lines("Kept"))
        self.patch = tuple(Edit(*json.loads(line)) for line in lines("In place"))
        #: Each file that was ever read, and the line at which its furthest page starts.
        reads = [line.partition(", on from line ") for line in lines("Read")]
        self.seen = {path: int(start or 1) for path, _, start in reads}
        self.tried = [line for line in lines("Tried") if TRIED.match(f"Tried: {line}")]
        counts = re.findall(r"\d+", "".join(lines("Counts"))) or [0, 0, 0]
        #: Tests that failed before the trials, edits made, and restarts since the last trial.
        self.failing, self.edits, self.restarts = map(int, counts)
        self._promising: set[Patch] = set()
        self._restarting = False

    def _read_own_text(self, said: str, step: int) -> None:
        """Learn from the model's own text, which remains after compaction removes the results."""
        if count := re.match(r"(\d+) tests? fail", said):
            self.failing = int(count[1])
        if said.startswith("That fixed"):
            self._promising.add(self.patch)
        if said.startswith(LOOK_AGAIN):
            self._restarting, self.restarts = True, self.restarts + 1
        self._pruning = said.startswith(PRUNING)
        if self._pruning:
            self.reopen_kept()
            self.pruned_at, self._fix = step, self.patch

    def reopen_kept(self) -> None:
        """Count the kept edits as part of the patch again, so that they can be taken back."""
        kept, self.kept = self.kept, ()
        self.files = patched(self.files, tuple(edit.undo for edit in reversed(kept)))
        self.reports = {kept + patch: report for patch, report in self.reports.items()}
        self.patch = kept + self.patch

    @property
    def trials(self) -> list[Patch]:
        """The patches that were tested in search of a fix."""
        return [patch for patch in self.reports if patch and patch not in self.probes]

    def fruitless(self) -> list[str]:
        """The trials that did not help, as a `Tried:` line gives them."""
        trials = [p for p in self.trials if p not in self._promising and not self.gained(p)]
        return list(dict.fromkeys([*self.tried, *(str(self.change(patch)) for patch in trials)]))

    def change(self, patch: Patch) -> Change:
        """The patch's last edit, as a change to one line."""
        return to_change(patch[-1], patched(self.files, patch[:-1]).get(patch[-1].path, ""))

    def gained(self, patch: Patch) -> bool:
        """Whether fewer tests fail with the patch, which can be told without the first report."""
        report = self.reports.get(patch) or UNKNOWN
        fewer = report.whole and report.passed > 0 and len(report.failed) < self.failing
        return report.ok or (fewer and len(patch) == 1)

    def _restart(self) -> None:
        # On top of a newly kept edit, an edit that did not help before may do so.
        self.tried = [] if self.patch else self.fruitless()
        self.kept, self.patch = self.kept + self.patch, ()
        self.files, self.pages, self.reports, self._promising = {}, {}, {}, set()
        self.probes, self.pruned_at = set(), None
        self._restarting = False

    def _learn(self, call: Call, result: Result) -> None:
        self.compacted |= (stub := bool(STUB.fullmatch(result.text.strip())))
        gone = stub or was(result, "Interrupted")
        if call.name == "read":
            path = call.args.get("path", "")
            self.seen[path] = max(self.seen.get(path, 1), int(call.args.get("offset", 1)))
        command = call.args.get("command", "")
        if call.name == "edit" and call.args.keys() == set(Edit._fields):
            self._edited(Edit(**call.args), result)
        elif call.name == "bash" and command.startswith(self._command):
            self._ran_tests(command, result, gone)
        elif call.name == "read" and not gone:
            self._read(call, result)
        elif (call.name == "glob" or command == FIND) and not gone:
            lines = result.text.splitlines() if result.ok else []
            self.listing = tuple(sorted(p.removeprefix("./") for p in lines if p.endswith(".py")))

    def _ran_tests(self, command: str, result: Result, gone: bool) -> None:
        if self._restarting and not self.doubtful:
            self._restart()
        if was(result, "Refused"):
            self.refusals["bash"] = result.text
        elif not was(result, "Interrupted"):
            self.reports[self.patch] = None if gone else parse_report(result.text)
            self.tested, self.last_command = not gone, command
            if self._pruning and self.patch != self._fix:
                self.probes.add(self.patch)

    def _edited(self, edit: Edit, result: Result) -> None:
        undoing = edit.undo in self.kept + self.patch
        undoing |= "I'll undo" in self._said.get(result.call_id, "")
        if was(result, "Refused"):
            self.refusals["undo" if undoing else "edit"] = result.text
            return
        self.tested = False
        if not result.ok:
            self.doubtful.add(edit.path)
        if not result.ok and not was(result, "Interrupted"):
            self.misfits.append(edit)
        elif not undoing:
            # An interrupted edit counts as made until a fresh read shows otherwise.
            self.patch += (edit,)
            self.edits, self.restarts = self.edits + 1, 0
        elif result.ok:
            self.kept = tuple(other for other in self.kept if other != edit.undo)
            self.patch = tuple(other for other in self.patch if other != edit.undo)

    def _read(self, call: Call, result: Result) -> None:
        path = call.args.get("path", "")
        lines, more = _unnumbered(result.text) if result.ok else ((), False)
        earlier = self.pages.pop(path, []) if call.args.get("offset", 1) > 1 else []
        if len(earlier) + 1 != call.args.get("offset", 1):
            return
        if more:
            self.pages[path] = [*earlier, *lines]
            return
        text = "\n".join([*earlier, *lines]).removeprefix("[empty file]")
        for edit in reversed([edit for edit in self.patch if edit.path == path and result.ok]):
            if f"\n{edit.new}\n" in f"\n{text}\n":
                text = text.replace(edit.new, edit.old, 1)
            else:
                self.patch = tuple(other for other in self.patch if other != edit)
        self.files[path] = text
        self.doubtful.discard(path)


@lru_cache(maxsize=128)
def _unnumbered(text: str) -> tuple[tuple[str, ...], bool]:
    """The lines that a read returned, and whether the file has more."""
    if not re.match(r" *\d+\t", text):
        return tuple(text.split("\n")), False
    last = text.rstrip("\n").rpartition("\n")[2]
    return tuple(re.findall(r"(?m)^ *\d+\t?(.*)$", text)), last.startswith("[")
