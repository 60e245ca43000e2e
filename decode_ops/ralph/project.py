"""The project's files during a loop: what is restored, and what is backed up first."""

from collections.abc import Iterable

from decode_ops.ralph.changes import changed_files
from decode_ops.ralph.checkpoints import MAX_BYTES, Checkpoint, Entry, Store, changed, mixed
from decode_ops.ralph.notes import Notes
from decode_ops.ralph.protection import Protection
from decode_ops.ralph.state import GRACE_S, State, StateFolder
from decode_ops.ralph.users_work import blob_ids, edited_next_door, is_blob, is_gits, uncommitted


class Project:
    """A folder, its latest good checkpoint, and the files in it that are not the agent's."""

    def __init__(self, folder: StateFolder, state: State, protection: Protection) -> None:
        self.folder, self.state, self.protection = folder, state, protection
        self.store = Store(folder.root, folder.objects, state.skipped, state.outside)
        self.notes = Notes(folder.root, state.note_files, state.notes)
        self._in_git: list[dict[str, str]] = []
        self.uncommitted: set[str] = set()

    @classmethod
    async def open(cls, folder: StateFolder, protection: Protection) -> "Project":
        """Take the first checkpoint, or go back to the last good one of a loop that was killed."""
        killed = folder.load()
        project = cls(folder, killed or await folder.new_state(), protection)
        if killed:
            project._recover()
        else:
            project.state.good = project.store.take(MAX_BYTES)
        await project.survey()
        return project

    async def survey(self) -> None:
        """Find the user's uncommitted work, in this folder and the rest of the repository."""
        root = self.folder.root
        self._in_git = await blob_ids(root)
        self.uncommitted = uncommitted(self.store, self.state.good, committed=self._in_git[0])
        edited = self.store.take_only(await edited_next_door(root))
        self.state.next_door = {path: (entry, self._ids(path)) for path, entry in edited.items()}

    def save(self) -> None:
        self.notes.save()
        self.folder.save(self.state)

    def look(self) -> Checkpoint:
        """Take a checkpoint, after restoring outside edits lost to `git stash` or `git reset`."""
        for path, (entry, ids) in self.state.next_door.items():
            now = self.store.take_only([path]).get(path)
            if now is None or (now != entry and self._is_one_of(now, ids)):
                self.store.write_out({path: entry}, [path], self.folder.root)
        return self.store.take()

    def permitted(self, now: Checkpoint) -> Checkpoint:
        """`now`, with protected files, git's state and the user's deleted files put back."""
        good = self.state.good

        def is_forbidden(path: str) -> bool:
            is_gone = path not in now or (path in good and now[path].kind != good[path].kind)
            is_lost = is_gone and path in self.uncommitted and not self.protection.excepts(path)
            return is_lost or is_gits(path) or self.protection.covers(path, good)

        return self.with_good(now, filter(is_forbidden, changed(good, now)))

    def reverted(self, now: Checkpoint) -> list[str]:
        """The files whose uncommitted edits are gone, as after `git checkout .`."""
        paths = self._users_files_changed_in(now)
        return [p for p in paths if self._is_one_of(now.get(p), self._ids(p))]

    def with_good(self, now: Checkpoint, paths: Iterable[str]) -> Checkpoint:
        """`now`, with these paths as they are in the good checkpoint."""
        return mixed(now, self.state.good, paths)

    def go_to(self, wanted: Checkpoint, now: Checkpoint, label: str | None = None) -> None:
        """Restore the folder to `wanted`. With a label, first back up what that would destroy."""
        if label:
            self._set_aside(now, changed_files(now, wanted), label)
        self.store.restore(wanted, now)

    def keep(self, now: Checkpoint, label: str) -> None:
        """Make `now` the good checkpoint, and back up the uncommitted files that it changes."""
        self._set_aside(self.state.good, self._users_files_changed_in(now), label)
        self.state.good = now

    def _ids(self, path: str) -> list[str]:
        return [ids[path] for ids in self._in_git if path in ids]

    def _is_one_of(self, entry: Entry | None, ids: list[str]) -> bool:
        return any(is_blob(self.store.read(entry), each) for each in ids)

    def _users_files_changed_in(self, now: Checkpoint) -> list[str]:
        return [path for path in changed(self.state.good, now) if path in self.uncommitted]

    def _set_aside(self, files: Checkpoint, paths: Iterable[str], label: str) -> None:
        # Each copy gets a new folder, so that it cannot land on an earlier one, or on a link.
        if copies := {p.replace("../", "_up/"): files[p] for p in paths if p in files}:
            self.store.write_out(copies, copies, self.folder.new_shelf(label))

    def _recover(self) -> None:
        """Go back to the good checkpoint, plus whatever the person changed after the kill."""
        good, now = self.state.good, self.look()
        paths = changed(good, now)
        if not self.state.is_waiting:
            later = [p for p in paths if p in now and self._changed_after_kill(p)]
            # Half of one repository state and half of another would be neither.
            paths = [*later, *filter(is_gits, paths)] if any(map(is_gits, later)) else later
        self.state.good, self.state.is_waiting = mixed(good, now, paths), False
        self._set_aside(good, changed_files(good, self.state.good), "before-the-kill")
        self.folder.save(self.state)
        self.go_to(self.state.good, now, "interrupted")

    def _changed_after_kill(self, path: str) -> bool:
        return (self.folder.root / path).lstat().st_ctime > self.folder.last_alive_s + GRACE_S
