"""A loop in a private copy. Kept steps go out to the person's folder, and their changes come in."""

import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from typing import Self

from decode_ops.ralph.applying import apply_step
from decode_ops.ralph.changes import listed
from decode_ops.ralph.checkpoints import MAX_BYTES, Checkpoint, ReadOnlyStore, changed
from decode_ops.ralph.copy_view import CopyView
from decode_ops.ralph.file_kinds import is_source
from decode_ops.ralph.in_place import InPlaceProject
from decode_ops.ralph.notes import AGENTS, CopiedNotes
from decode_ops.ralph.project import LoopError, Project
from decode_ops.ralph.protection import Protection
from decode_ops.ralph.relocation import WaysBack, point_back
from decode_ops.ralph.scanning import remove, status_of
from decode_ops.ralph.state import State, StateFolder
from decode_ops.ralph.users_work import is_git_state
from decode_ops.ralph.verdicts import Verdict
from decode_ops.which_python import find_python


class CopiedProject(Project):
    """The person's folder is only read, except to apply a kept step and to write the notes."""

    notes: CopiedNotes

    def __init__(self, view: CopyView, state: State, protection: Protection) -> None:
        super().__init__(folder := view.folder, state, protection)
        self.view, self.left_out = view, list(view.shared)
        self.notes = CopiedNotes(folder.root, state.note_files, folder.copy)
        self.original, self._identity = ReadOnlyStore(folder.root, self.store), folder.root.stat()
        self._ways_back = WaysBack(folder.root, state.skipped)
        self._unreadable: set[str] = set()
        self._has_open_step = False

    @classmethod
    async def open(
        cls,
        folder: StateFolder,
        protection: Protection,
        sandbox: str = "none",
        commands: Sequence[str] = (),
    ) -> Self:
        """Make the copy. `commands` are the verifier and any agent's line."""
        killed, notices = folder.load(), []
        if killed and not killed.is_copy:
            recovered = await InPlaceProject.open(folder, protection)
            killed, notices = recovered.state, recovered.notices
        view, state = await CopyView.choose(folder, sandbox), await folder.new_state()
        state.is_copy = True
        state.skipped += view.shared
        if view.has_another_path and (folder.root / ".git").is_file():
            state.skipped.append(".git")  # It would lead git to the person's own repository.
        if killed:
            state.iterations, state.unapplied = killed.iterations, killed.unapplied
            folder.save(state)
        remove(folder.copy.parent)
        folder.copy.mkdir(parents=True)
        project = cls(view, state, protection)
        project.notices += notices
        await project.catch_up()
        await project.survey()
        project._check_that_it_can_serve(commands)
        return project

    async def catch_up(self) -> list[str]:
        self._check_still_there()
        self._apply()
        good, theirs = self.state.good, self.original.take(MAX_BYTES)
        self.store.restore(theirs, good)
        self.state.good, self._has_open_step = theirs, False
        self._furnish()
        if closed := sorted(set(self.original.unreadable) - self._unreadable):
            self._unreadable.update(closed)
            self.notices.append(f"Warning: left out, as it cannot be read: {listed(closed)}.")
        paths = changed(good, theirs)
        if good and any(map(is_git_state, paths)):
            await self.survey()
        return [path for path in paths if not is_git_state(path)]

    def before_agent(self) -> None:
        super().before_agent()
        self._has_open_step = True

    def look(self) -> Checkpoint:
        self._check_still_there()
        now = super().look()
        self._furnish()
        return now

    def go_to(self, wanted: Checkpoint, now: Checkpoint, label: str | None = None) -> None:
        super().go_to(wanted, now, label)
        self.view.link_shared_folders()

    def learn_from(self, verdict: Verdict, files: Checkpoint) -> bool:
        named = self._ways_back.named_in(verdict.output) if self.view.has_another_path else []
        if sources := sorted(filter(is_source, named)):
            raise _cannot_serve(f"the verifier ran {sources[0]}")
        return super().learn_from(verdict, files)

    def keep(self, now: Checkpoint, label: str) -> None:
        before = self.state.good
        super().keep(now, label)
        good = self.state.good
        self.state.unapplied = {p: (before.get(p), good.get(p)) for p in changed(before, good)}

    def finish(self) -> None:
        if self.view.has_another_path:
            shared = (self.folder.root / path for path in self.view.shared)
            point_back(shared, self.root, self.folder.root)
        if self._is_still_there():
            self._apply()
        elif step := {path: new for path, (_, new) in self.state.unapplied.items() if new}:
            self.backups.save(step, step, "not-applied")
        if self._has_open_step:
            with suppress(OSError):  # It was never judged, and nothing of the person's is in it.
                self.backups.save_undone(self.store.take(), self.state.good, "interrupted")

    def _apply(self) -> None:
        if self.state.unapplied:
            self.folder.save(self.state)
            self.notices += apply_step(self.state.unapplied, self.original, self.backups)
            self.state.unapplied = {}
            self.folder.save(self.state)

    def _furnish(self) -> None:
        """Put in the copy what no checkpoint covers, so that it is as the person's folder is."""
        self.notes.hand_out()
        self.view.link_shared_folders()

    def _is_still_there(self) -> bool:
        status = status_of(self.folder.root)
        return status is not None and os.path.samestat(status, self._identity)

    def _check_still_there(self) -> None:
        if not self._is_still_there():
            raise LoopError(f"{self.folder.root} was moved or deleted. Start the loop again.")

    def _check_that_it_can_serve(self, commands: Sequence[str]) -> None:
        if not self.view.has_another_path:
            return
        ways, notes = self._ways_back, self.notes.written_by_the_person(AGENTS)
        reasons = chain(
            ways.in_commands(commands),
            ways.in_environments(find_python(self.view.open_workspace()), commands),
            ways.in_files(self.state.good, self.store, self.protection),
            [f"{AGENTS} names the project's own path"] if ways.named_in(notes) else [],
        )
        if reason := next(reasons, None):
            raise _cannot_serve(reason)


def _cannot_serve(reason: str) -> LoopError:
    return LoopError(
        f"A private copy cannot serve here: {reason}. Without bubblewrap the copy has another "
        "path, so the wrong files would be changed or judged. Give --in-place to work in the "
        "folder itself."
    )
