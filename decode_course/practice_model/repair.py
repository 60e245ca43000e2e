"""The repair loop, one reply at a time: test, read, try an edit, and keep it or undo it."""

import re

from decode_course.practice_model.changes import Patch, to_change
from decode_course.practice_model.job import BLURRED, FENCE, WATCHDOG, Job
from decode_course.practice_model.memory import FIND, LOOK_AGAIN, PRUNING, Memory
from decode_course.practice_model.project import is_test, parse, relevant
from decode_course.practice_model.pruning import smaller_patches
from decode_course.practice_model.report import UNKNOWN, Report, parse_report
from decode_course.practice_model.search import Search
from decode_lite.base.messages import Call, Reply
from decode_ops.wording import counted

FIRST_TIMEOUT_S = 15
#: After this many single trials, unlikely candidates are tried several to a request.
SINGLE_TRIALS, BATCH = 15, 3
MAX_LISTED = 10
MAX_RESTARTS, PAGE = 3, 25
UNDOING = "I'll undo my unfinished work before I answer."
UNPRUNED = "I could not finish checking that each edit is needed, so one may be needless."


class Repair:
    """Each step below gives a reply, or None to let the next step decide."""

    def __init__(self, job: Job, attempts: int | None, seed: int | None) -> None:
        self.job, self.attempts, self.memory = job, attempts, Memory(job)
        eager = attempts is not None or self.memory.compacted
        self.search = Search(job, self.memory, seed, eager)
        self.trials = self.memory.trials
        self.planning = job.in_plan_mode or "plan mode" in self.memory.refusals.get("bash", "")
        if "bash" not in job.tools or "read" not in job.tools:
            self._use_pasted_code()
        self.baseline = self.memory.reports.get(())

    def reply(self) -> Reply:
        """The next thing to say and do."""
        return self._finish() or self._restart() or self._run_tests() or self._read() or self._try()

    def _use_pasted_code(self) -> None:
        for block in FENCE.finditer(self.job.text):
            if parse(block[1]).body:
                lead_in = self.job.text[: block.start()].split("```")[-1]
                names = re.findall(r"[\w/.-]+\.py\b", lead_in)
                self.memory.files.setdefault(names[-1] if names else "code.py", block[1])
        if "bash" not in self.job.tools:
            self.memory.reports[()] = parse_report(self.job.text)

    def _finish(self) -> Reply | None:
        memory, job = self.memory, self.job
        latest = memory.reports.get(memory.patch)
        if job.told_to_stop and not memory.doubtful:
            return self._give_up("I stopped, as you asked.")
        if memory.compacted and job.latest and job.said.get(job.latest[0][0].id) == UNDOING:
            return self._give_up("I found no repair within my limits.", keep=self._to_keep())
        if latest and latest.ok and memory.tested and self._is_a_fix(memory.patch):
            return self._prune(latest)
        if "bash" in memory.refusals and not self.planning:
            return self._give_up(
                f"The test command `{job.test_command}` was refused, and I cannot judge a fix "
                "without it. Approve it when asked, or run again with `--yes`."
            )
        if "undo" in memory.refusals or (memory.patch and "edit" in memory.refusals):
            return self._give_up("An edit was refused, so I stopped.")
        if len(set(memory.misfits)) < len(memory.misfits) or len(memory.misfits) > 5:
            return self._give_up("My edits keep failing, so I stopped.")
        # One request is kept for the answer and, once anything was edited, one for undoing it.
        # A summary may take a third.
        reserve = 2 + memory.compacted if memory.edits else 1
        if job.requests_left <= reserve and not self._can_confirm():
            return self._give_up("I am out of requests, and have not made the tests pass.")
        return None

    def _is_a_fix(self, patch: Patch) -> bool:
        """A pass does not count if it came from skipping tests or editing forbidden code."""
        if (step := self.memory.pruned_at) is not None and step >= self.job.last_heard:
            return True
        if patch and self.memory.reports.get(patch[:-1]):
            return self.search.helped(patch)
        return self.search.permitted(patch)

    def _prune(self, passing: Report) -> Reply:
        """Take back each edit that the tests pass without. Every reply ends on a passing patch."""
        memory = self.memory
        memory.reopen_kept()
        smaller = smaller_patches(self.search)
        reports = {p: memory.reports.get(p) for p in [*smaller, *memory.probes] if p}
        enough = [
            patch
            for patch, report in reports.items()
            if report and report.ok and report.passed >= passing.passed
            if len(patch) < len(memory.patch)
        ]
        untested = [patch for patch in smaller if patch and not reports[patch]]
        blocked = memory.refusals or (memory.pruned_at is not None and memory.misfits)
        can_go_on = not blocked and self.job.requests_left >= 2
        # Once the smaller patches were tested, the files that gave them are of no more use.
        unseen = None in smaller and not memory.probes
        if can_go_on and unseen and memory.pruned_at is None:
            paths = sorted({edit.path for edit in memory.patch} - memory.files.keys())
            calls = [*map(self._read_call, paths), self._test_call()]
            return Reply(f"{PRUNING}, so I'll read {_listed(paths)} again.", calls)
        if not (can_go_on and (enough or untested)):
            return self._success(passing, unpruned=bool(enough or untested or unseen))
        if enough:
            stops, said = [min(enough)], ": the tests pass without one, so I'll take it back."
        else:
            stops, said = [*untested, memory.patch], ", so I'll test it without each doubtful one."
        return Reply(PRUNING + said, self._test_each(stops))

    def _test_each(self, patches: list[Patch]) -> list[Call]:
        calls: list[Call] = []
        for earlier, patch in zip([None, *patches], patches, strict=False):
            calls += [*self._moves(patch, earlier), self._test_call()]
        return calls

    def _can_confirm(self) -> bool:
        best = self.memory.reports.get(self.search.best_patch())
        return self.job.requests_left >= 2 and best is not None and best.ok

    def _to_keep(self) -> Patch:
        return self.memory.patch if self.attempts and not self.memory.doubtful else ()

    def _restart(self) -> Reply | None:
        """Refetch all that compaction removed in one reply: the newest results are never stubs."""
        job, memory = self.job, self.memory
        testing = "bash" in job.tools and not self.planning
        lost = memory.seen.keys() - memory.files.keys() - memory.pages.keys()
        if not memory.compacted or memory.doubtful or not (lost or (testing and not self.baseline)):
            return None
        if memory.restarts >= MAX_RESTARTS:
            return self._give_up("The code does not fit in my window. Raise `--context-window`.")
        gains = [p for p in self.trials if memory.gained(p) and self.search.permitted(p)]
        best = max(gains, key=lambda p: (memory.reports[p] or UNKNOWN).passed, default=None)
        calls = self._moves(best or memory.patch[:-1], None)
        if testing:
            calls.append(job.call("bash", command=memory.last_command, timeout_s=FIRST_TIMEOUT_S))
        for path, last in memory.seen.items():
            # The more calls a reply has, the less each may return, so long files come in pieces.
            starts = range(1, last + 1, PAGE)
            calls += [job.call("read", path=path, offset=n, limit=PAGE) for n in starts[:-1]]
            calls.append(job.call("read", path=path, offset=starts[-1]))
        calls += [job.call("glob", pattern="**/*.py")] if "glob" in job.tools else []
        return Reply(f"{LOOK_AGAIN}, so I'll go back to my best version and look again.", calls)

    def _run_tests(self) -> Reply | None:
        memory, baseline = self.memory, self.baseline
        if memory.doubtful:
            reads = [self._read_call(path) for path in sorted(memory.doubtful)]
            return Reply("I am not sure that my last edit took effect, so I'll look.", reads)
        if self.planning or "bash" not in self.job.tools:
            return None
        if baseline is None:
            call = self.job.call("bash", command=memory.last_command, timeout_s=FIRST_TIMEOUT_S)
            if undo := self._moves((), None):
                said = "The first failure is out of view, so I'll undo and rerun."
                return Reply(said, [*undo, call])
            return Reply("I'll run the tests to see what fails.", [call])
        if baseline.hung and _can_watch(memory.last_command):
            call = self.job.call("bash", command=memory.last_command + WATCHDOG, timeout_s=120)
            return Reply("The tests did not finish, so I'll ask pytest where they stick.", [call])
        if baseline.empty:
            return self._give_up("No tests ran, so I have nothing to judge a fix by.")
        if re.search(r"No module named '?pytest|\[exit code 12[67]\]", baseline.text):
            cause = baseline.text.strip().splitlines()[0]
            return self._give_up(f"The tests could not start ({cause}). Name a command that works.")
        if memory.patch and memory.patch not in memory.reports and "edit" not in memory.refusals:
            return Reply("Now the tests can say whether that helped.", [self._test_call()])
        return None

    def _read(self) -> Reply | None:
        job, memory = self.job, self.memory
        if "read" not in job.tools:
            return None
        paths = relevant(self.baseline or UNKNOWN, job.test_command, memory.files, memory.listing)
        asked = job.wishes.look | job.wishes.only
        paths += [p for p in memory.listing or () if p.split("/")[-1] in asked or p in asked]
        unread = [p for p in dict.fromkeys([*job.notes_files, *paths]) if p not in memory.files]
        calls = [self._read_call(path) for path in unread]
        source = [memory.files.get(path) for path in paths if not is_test(path, job.test_command)]
        is_at_a_loss = not calls and not (source and all(source))
        if memory.listing is None and "glob" in job.tools:
            calls.append(job.call("glob", pattern="**/*.py"))
        elif memory.listing is None and is_at_a_loss and "bash" in job.tools:
            calls.append(job.call("bash", command=FIND))
        if not calls:
            return None
        plan = f"read {_listed(unread)}" if unread else "list the project's files"
        if self.baseline and not memory.files and "bash" in job.tools:
            return Reply(f"{_failing(self.baseline)}, so I'll {plan}.", calls)
        return Reply(f"Next I'll {plan}, to follow the code that the tests use.", calls)

    def _read_call(self, path: str) -> Call:
        if lines := self.memory.pages.get(path):
            return self.job.call("read", path=path, offset=len(lines) + 1)
        return self.job.call("read", path=path)

    def _try(self) -> Reply:
        memory, search = self.memory, self.search
        best = search.best_patch()
        if best and (report := memory.reports[best]) and report.ok:
            if moves := self._moves(best, None):
                said = "An earlier edit passed, so I'll undo this one and go back to it."
                return Reply(said, [*moves, self._test_call()])
            return Reply("I'll run the tests once more, to be sure.", [self._test_call()])
        if self.attempts is not None and len(self.trials + memory.tried) >= self.attempts:
            return self._give_up(f"I have used my {counted(self.attempts, 'attempt')}.", keep=best)
        hurried = len(self.trials) >= SINGLE_TRIALS or memory.compacted
        batch = BATCH if hurried and self.attempts is None else 1
        patches = search.next_patches(batch if self.job.requests_left > 3 else 1)
        if not patches:
            keep = best if self.attempts else ()
            return self._give_up("I have no more small edits to try.", keep)
        idea = memory.change(patches[0]).in_words
        if self.planning or memory.refusals or not {"edit", "bash"} <= self.job.tools.keys():
            return self._describe(idea)
        if self.job.requests_left < 3:
            return self._give_up("I have too few requests left to try an edit and check it.")
        if not memory.edits and not memory.compacted and self.job.requests_left > 3:
            # The first edit goes alone: whoever refuses it is not then asked about a test run.
            return Reply(f"My best guess is to {idea}.", self._moves(patches[0], None))
        more = f", then try {len(patches) - 1} more long shots" if len(patches) > 1 else ""
        return Reply(f"{self._verdict(patches[0])} {idea}{more}.", self._test_each(patches))

    def _verdict(self, target: Patch) -> str:
        patch = self.memory.patch
        if not patch and self.memory.compacted and self.baseline:
            return f"{_failing(self.baseline)}, so I'll"
        if not patch:
            return "Next I'll"
        if not self.search.permitted(patch):
            return "That code is off limits, so I'll undo my edit and"
        if not self.search.helped(patch):
            return "That did not help, so I'll undo it and"
        if target[:-1] == patch:
            return "That fixed some tests and broke none, so I'll keep it and"
        return "That fixed only some tests, so I'll undo it for now and"

    def _moves(self, target: Patch, start: Patch | None) -> list[Call]:
        """The edit calls that lead from one patch, by default the one in place, to another."""
        start = self.memory.patch if start is None else start
        shared = max(n for n in range(len(start) + 1) if start[:n] == target[:n])
        edits = [*(edit.undo for edit in reversed(start[shared:])), *target[shared:]]
        return [Call("edit", edit._asdict()) for edit in edits]

    def _test_call(self) -> Call:
        command = self.memory.last_command
        loops = any(re.search(r"(?m)^\s*while\b", text) for text in self.memory.files.values())
        untimed = "timeout_s" not in self.job.tools["bash"]
        if untimed and loops and _can_watch(command):
            command += WATCHDOG
        # pytest's own figure leaves out its start. On a slow machine, a limit below the first run's
        # would make a right edit look like a hang. Only a `while` is likely to make a real one.
        limit_s = FIRST_TIMEOUT_S * (1 if loops else 4) + 3 * (self.baseline or UNKNOWN).seconds
        return self.job.call("bash", command=command, timeout_s=round(limit_s))

    def _describe(self, idea: str) -> Reply:
        reason = "I have no tools with which to edit a file and test it"
        if self.planning:
            reason = "plan mode lets me neither edit nor run the tests"
        elif self.memory.refusals:
            reason = "the edit was refused"
        return Reply(
            f"My best guess is to {idea}. It is untested and nothing was changed: {reason}."
        )

    def _success(self, report: Report, unpruned: bool) -> Reply:
        passing = f"The tests pass ({report.passed} passed)" if report.passed else "The tests pass"
        if "edit" not in self.job.tools:
            return Reply(
                f"{passing}. They are my only way to find a fault, so I have none to report."
            )
        if not self.memory.patch and BLURRED not in self.job.summary:
            return Reply(f"{passing} as the project stands, so I changed nothing.")
        headline = f"{passing}. {UNPRUNED}" if unpruned else f"{passing}."
        return Reply(self._account(headline, self.memory.patch, tried=bool(self.attempts)))

    def _give_up(self, reason: str, keep: Patch = ()) -> Reply:
        memory = self.memory
        undo = self._moves(keep, None)
        if self.attempts is None or self.job.told_to_stop:
            undo += [Call("edit", edit.undo._asdict()) for edit in reversed(memory.kept)]
        undo_fails = any(memory.misfits.count(e.undo) > 1 for e in memory.kept + memory.patch)
        if undo and not undo_fails and "undo" not in memory.refusals:
            return Reply(UNDOING, undo)
        if undo:
            state = "I could not undo the edits below, so they are still in place."
        elif BLURRED in self.job.summary:
            state = "The tests still fail."
        elif keep or memory.kept:
            state = "I kept what helped, but some tests still fail."
        elif memory.edits:
            state = "The tests still fail, and every file is as I found it."
        else:
            state = "Nothing was changed."
        return Reply(self._account(f"{reason} {state}", memory.patch, tried=True))

    def _account(self, headline: str, patch: Patch, tried: bool) -> str:
        files = self.memory.files
        lines = [BLURRED] if BLURRED in self.job.summary else []
        for edit in self.memory.kept:
            before = files.get(edit.path, "").replace(edit.new, edit.old, 1)
            lines.append(f"Changed: {to_change(edit, before)}")
        lines += [f"Changed: {self.memory.change(patch[: n + 1])}" for n in range(len(patch))]
        lines += [f"Tried: {change}" for change in self.memory.tried if tried]
        failed = [trial for trial in self.memory.trials if tried and not self.search.helped(trial)]
        lines += dict.fromkeys(
            f"Tried: {self.memory.change(t)}" for t in failed if t != patch[: len(t)]
        )
        if self.attempts is None and len(lines) > MAX_LISTED:
            lines[MAX_LISTED:] = [f"{len(lines) - MAX_LISTED} more edits did not help either."]
        return "\n\n".join([headline, *lines])


def _can_watch(command: str) -> bool:
    return "pytest" in command and WATCHDOG not in command


def _failing(report: Report) -> str:
    if not report.whole:
        return "The tests never finish" if report.hung else "The test run ends in an error"
    return "1 test fails" if len(report.failed) == 1 else f"{len(report.failed)} tests fail"


def _listed(paths: list[str]) -> str:
    if len(paths) > 3:
        return f"{paths[0]} and {len(paths) - 1} other files"
    return " and ".join(paths)
