"""Applies a kept step to the person's folder, file by file, and loses nothing of theirs."""

import errno
import os
import tempfile
from contextlib import suppress
from itertools import count
from pathlib import Path

from decode_ops.git import GitError, git_environment, git_sync
from decode_ops.ralph.backups import Backups
from decode_ops.ralph.changes import listed
from decode_ops.ralph.checkpoints import Entry, Store, draft_name, is_folder
from decode_ops.ralph.installs import installed_folder_of
from decode_ops.ralph.open_files import open_files
from decode_ops.ralph.scanning import stamp_of, status_of
from decode_ops.ralph.state import Step

#: Stands for what no checkpoint can hold, such as a socket or a file that cannot be read.
_OTHER = Entry("other")
FULL_DISK = (errno.ENOSPC, errno.EDQUOT)


def apply_step(step: Step, theirs: Store, backups: Backups) -> list[str]:
    """Change the folder that `theirs` reads, and return what the person should be told.

    Every file is written in full before any is renamed into place, so a full disk changes
    nothing. Applying a step again, as after a kill, finishes it.
    """
    if not step:
        return []
    folder = _Folder(theirs)
    plan, conflicts = folder.plan(step)
    merged = [path for path, (_, new) in plan.items() if new != step[path][1]]
    try:
        conflicts += folder.write_drafts(plan)
        conflicts += folder.commit({p: change for p, change in plan.items() if p not in conflicts})
    finally:
        folder.remove_drafts()
    notices = [f"Merged with your changes: {listed(merged)}."] if merged else []
    versions = {p: new for p in conflicts if (new := step[p][1]) and not is_folder(new)}
    under = backups.save(versions, versions, "not-applied")
    if packages := [path for path in conflicts if installed_folder_of(path)]:
        notices.append(f"Part of an install was not applied, as you changed {listed(packages)}.")
    for path in (path for path in conflicts if not installed_folder_of(path)):
        notice = f"{path} is left as yours: it was changed meanwhile, is in use or is read-only."
        if path in versions:
            where = folder.put_beside(path, versions[path]) or under / path
            notice += f" The agent's version is {where}."
        notices.append(notice)
    return notices


class _Folder:
    """The person's folder. No link in it is followed, and no file is written through."""

    def __init__(self, store: Store) -> None:
        self.store, self.root, self._drafts = store, store.root, dict[str, Path]()

    def plan(self, step: Step) -> tuple[Step, list[str]]:
        """What each path holds now and what it should hold, and the paths that must stay."""
        in_use = {path for path, is_written in open_files(self.root).items() if is_written}
        plan: Step = {}
        conflicts = []
        for path, (old, new) in sorted(step.items()):
            self._remove_old_drafts(path)
            now = self._entry(path)
            if now == new or (is_folder(now) and is_folder(new) and now != old):
                continue
            # A kill may have come between removing a folder and putting a file there.
            is_halfway = now is None and old and new and is_folder(old) != is_folder(new)
            if path in in_use:
                conflicts.append(path)
            elif now == old or is_halfway:
                plan[path] = now, new
            elif merged := self._merge(old, now, new):
                plan |= {path: (now, merged)} if merged != now else {}
            else:
                conflicts.append(path)
        return plan, conflicts

    def write_drafts(self, plan: Step) -> list[str]:
        """Write each new file under another name. Returns those that cannot be written."""
        refused = []
        for path, (_, new) in plan.items():
            if new and not is_folder(new):
                try:
                    self._write_draft(path, new)
                except (PermissionError, FileNotFoundError, NotADirectoryError):
                    refused.append(path)
        return refused

    def commit(self, plan: Step) -> list[str]:
        """Remove, then create. Returns the paths that changed, or lost their folder, just now."""
        refused = []
        for path, (now, new) in reversed(plan.items()):
            if now and (not new or is_folder(now) != is_folder(new)):
                refused += [] if self._change(path, now, None) or is_folder(now) else [path]
        for path, (now, new) in plan.items():
            if new and path not in refused:
                expected = now if is_folder(now) == is_folder(new) else None
                refused += [] if self._change(path, expected, new) else [path]
        return refused

    def remove_drafts(self) -> None:
        for draft in self._drafts.values():
            with suppress(OSError):
                draft.unlink()

    def put_beside(self, path: str, entry: Entry) -> str | None:
        """Save the agent's version next to the person's, if that folder is still there."""
        names = (f"{path}.ralph{f'-{n}' if n > 1 else ''}" for n in count(1))
        with suppress(OSError):
            name = next(name for name in names if self._entry(name) in (None, entry))
            if self._has_folder(path) and not os.path.lexists(self.root / name):
                self.store.create(path, entry, self.root / name)
            return name if self._has_folder(path) else None
        return None

    def _change(self, path: str, expected: Entry | None, new: Entry | None) -> bool:
        """Look once more, as late as possible, and then make the change."""
        target = self.root / path
        try:
            stamp = _stamp(target)
            if not self._has_folder(path) or self._entry(path) != expected:
                return False
            if _stamp(target) != stamp:  # Reading it took time.
                return False
            if new is None:
                target.rmdir() if is_folder(expected) else target.unlink()
            elif is_folder(new):
                target.mkdir(exist_ok=True)
                target.chmod(new.mode)
            else:
                self._drafts[path].replace(target)
        except OSError as error:
            if error.errno in FULL_DISK:
                raise
            return False
        return True

    def _write_draft(self, path: str, entry: Entry) -> None:
        # In the nearest folder that exists, so that the rename stays on one disk.
        folder = next(filter(_is_real_folder, self._parents(path)), self.root)
        self._drafts[path] = draft = folder / draft_name(path)
        self.store.create(path, entry, draft)
        if entry.kind == "file" and not installed_folder_of(path):  # Bytecode needs its old time.
            os.utime(draft)  # Newer than any build of the person's.
        if owner := status_of(self.root / path) or status_of(draft.parent):
            with suppress(OSError):
                os.lchown(draft, owner.st_uid if os.geteuid() == 0 else -1, owner.st_gid)

    def _remove_old_drafts(self, path: str) -> None:
        for folder in self._parents(path):
            with suppress(OSError):
                (folder / draft_name(path)).unlink()

    def _parents(self, path: str) -> list[Path]:
        return [self.root / parent for parent in Path(path).parents]

    def _has_folder(self, path: str) -> bool:
        return _is_real_folder((self.root / path).parent)

    def _entry(self, path: str) -> Entry | None:
        try:
            if not self._has_folder(path) or not os.path.lexists(self.root / path):
                return None
            return self.store.take_only([path]).get(path, _OTHER)
        except PermissionError:
            return _OTHER

    def _merge(self, old: Entry | None, now: Entry | None, new: Entry | None) -> Entry | None:
        """Both sets of changes to a file, if they do not touch."""
        if not (old and now and new and old.kind == now.kind == new.kind == "file"):
            return None
        mode = new.mode if now.mode == old.mode else now.mode
        if len(contents := {now.content, new.content} - {old.content}) < 2:
            return Entry("file", min(contents, default=old.content), mode)
        with tempfile.TemporaryDirectory(dir=self.store.folder.parent) as scratch:
            (merged := Path(scratch, "merged")).write_bytes(self.store.read(now))
            others = (self.store.folder / each.content for each in (old, new))
            try:
                git_sync("merge-file", merged, *others, cwd=Path("/"), env=git_environment({}))
            except (GitError, FileNotFoundError):
                return None
            return Entry("file", self.store.objects.add(merged.read_bytes()), mode)


def _stamp(path: Path) -> tuple[int, ...] | None:
    return stamp_of(status) if (status := status_of(path)) else None


def _is_real_folder(path: Path) -> bool:
    return os.access(path, os.F_OK) and path.is_dir() and os.path.realpath(path) == str(path)
