"""Chooses the next patch to test, from the test results of every patch so far."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from decode_course.practice_model.changes import (
    Change,
    Edit,
    Patch,
    is_noted,
    noted,
    patched,
    to_edit,
)
from decode_course.practice_model.job import Job
from decode_course.practice_model.memory import Memory
from decode_course.practice_model.project import parse
from decode_course.practice_model.ranking import Guess, ranked
from decode_course.practice_model.report import UNKNOWN, Report
from decode_lite.base.messages import Reply

#: Trials spent looking for a whole fix before building on a doubtful partial one.
PATIENCE = 12
#: Fruitless trials on top of a partial fix before the search looks elsewhere for as many.
TURN = 30


@dataclass
class Search:
    """Patches form a tree: each is its parent plus one edit."""

    job: Job
    memory: Memory
    seed: int | None
    #: Whether a helpful edit is kept at once, because there are few attempts to spend.
    eager: bool

    def next_patches(self, count: int, base: Patch = ()) -> list[Patch]:
        """Up to `count` untested patches, the most promising first."""
        step = self._best_step(base)
        if step and self._worth_following(step) and (deeper := self.next_patches(count, step)):
            return deeper
        here = [(*base, edit) for edit in islice(self._untried(base), count)]
        return here or (self.next_patches(count, step) if step else [])

    def best_patch(self, base: Patch = ()) -> Patch:
        """The longest chain of edits in which each one helped."""
        step = self._best_step(base)
        return self.best_patch(step) if step else base

    def helped(self, patch: Patch) -> bool:
        """Whether the patch's last edit fixed some tests and broke none."""
        before, after = self.memory.reports.get(patch[:-1]), self.memory.reports.get(patch)
        if not before or not after:
            return False
        # A plain script reports no counts, so its exit code is all there is to go by.
        better = after.improves_on(before) or (after.ok and not before.passed)
        return better and self.permitted(patch)

    def permitted(self, patch: Patch) -> bool:
        """Whether the patch's last edit is in code that the person has not since ruled out."""
        is_limited = self.job.wishes.only or self.job.wishes.avoid
        if not (is_limited and patch and patch[-1].path in self.memory.files):
            return True
        return self.memory.change(patch) in self._guesses(patch[:-1]) and self.permitted(patch[:-1])

    def place(self, patch: Patch) -> tuple[str, str] | None:
        """The file and function of the patch's last edit, if they are still in view."""
        if not self.memory.reports.get(patch[:-1]):
            return None
        guess = self._guesses(patch[:-1]).get(self.memory.change(patch))
        return (guess.change.path, guess.function) if guess else None

    def _trials(self, base: Patch) -> list[Patch]:
        return [patch for patch in self.memory.reports if patch and patch[:-1] == base]

    def _report(self, patch: Patch) -> Report:
        return self.memory.reports.get(patch) or UNKNOWN

    def _best_step(self, base: Patch) -> Patch | None:
        helpful = filter(self.helped, self._trials(base))
        return max(helpful, key=lambda patch: self._report(patch).passed, default=None)

    def _worth_following(self, step: Patch) -> bool:
        """A partial fix may mend one of several bugs, or only hide a part of the one bug."""
        if self.eager:
            return True
        siblings = self._trials(step[:-1])
        since = len(siblings) - 1 - min(i for i, p in enumerate(siblings) if self.helped(p))
        guess = self._guesses(step[:-1]).get(self.memory.change(step))
        remaining = {failure.test for failure in self._report(step).failures}
        doubtful = guess is not None and remaining <= guess.reached_by
        if doubtful:
            # Wrong partial fixes lead to more wrong ones, so all that is built on one counts.
            spent = sum(patch[: len(step)] == step for patch in self.memory.reports)
            return spent // PATIENCE <= (since - PATIENCE) // (2 * PATIENCE)
        return bool(self._best_step(step)) or len(self._trials(step)) // TURN <= since // TURN

    def _guesses(self, base: Patch) -> dict[Change, Guess]:
        files = patched(self.memory.files, base)
        code = tuple(sorted(item for item in files.items() if item[0].endswith(".py")))
        return ranked(code, self._report(base), self.job.test_command, self.job.wishes, self.seed)

    def _untried(self, base: Patch) -> Iterator[Edit]:
        files, guesses = patched(self.memory.files, base), self._guesses(base)
        trials = {self.memory.change(patch): self._report(patch) for patch in self._trials(base)}
        warmth = _location_weights(self._report(base), trials, guesses)
        notes = self._notes()

        def promise(guess: Guess) -> float:
            path, line = guess.change[:2]
            return guess.score * warmth.get((path, line), 1) * warmth.get((path, guess.function), 1)

        for guess in sorted(guesses.values(), key=promise, reverse=True):
            change, text = guess.change, files[guess.change.path]
            if change in trials or is_noted(change, notes, text):
                continue
            edit = to_edit(change, text)
            fresh = edit not in self.memory.misfits and (*base, edit) not in self.memory.reports
            fresh = fresh and edit.undo not in self.memory.kept + base
            if fresh and parse(text.replace(edit.old, edit.new)).body:
                yield edit

    def _notes(self) -> set[Change]:
        job = self.job
        answers = [m.text for m in job.request.history if isinstance(m, Reply) and not m.calls]
        files = [self.memory.files.get(path, "") for path in job.notes_files]
        tried = [f"Tried: {change}" for change in self.memory.tried]
        return noted([job.told, job.text, *answers, *files, *tried])


def _location_weights(
    before: Report, trials: dict[Change, Report], guesses: dict[Change, Guess]
) -> dict[tuple[str, int | str], float]:
    """Weights from failed trials: a line that changes the failing tests is near the bug."""
    warmth: dict[tuple[str, int | str], float] = defaultdict(lambda: 1)
    for change, after in trials.items():
        moved = len(before.symptoms - after.symptoms) / max(1, len(before.symptoms))
        broke = bool(after.failed - before.failed)
        if after.whole and before.failed - after.failed:
            line, function = (1.1, 1.0) if broke else (2.0, 1.3)
        elif moved == 1:
            line, function = (0.7, 0.9) if broke else (1.0, 1.0)
        else:
            line, function = (0.45, 0.85) if broke else (0.7, 0.93)
        warmth[change.path, change.line] *= line
        if change in guesses:
            warmth[change.path, guesses[change].function] *= function
    return warmth
