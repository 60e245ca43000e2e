"""Takes a snapshot of a workspace as data, and restores a workspace from a snapshot."""

import os
import shutil
import stat
import time
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from decode_lite.base.errors import UsageError
from decode_lite.base.folders import CLUTTER, is_clutter, walk
from decode_lite.permissions.gate import Gate
from decode_ops.replay.entries import MAGIC, File

MAX_FILE_BYTES, MAX_TOTAL_BYTES, MAX_PATHS = 1_000_000, 20_000_000, 10_000
#: A file modified more recently than this may change again with no new timestamp.
_SETTLED_S = 2
Snapshot = dict[str, File]


class Snapshotter:
    """Takes snapshots of what the gate lets the agent read. Unchanged files are read once."""

    def __init__(self, gate: Gate, redact: Callable[[str], str]) -> None:
        self.gate, self.root, self.redact = gate, gate.workspace.root, redact
        self._seen: dict[str, tuple[object, File]] = {}

    def take(self) -> Snapshot:
        snapshot, room = {}, MAX_TOTAL_BYTES
        for path in islice(self._paths(), MAX_PATHS):
            with suppress(OSError):  # It was deleted, or its folder is not readable.
                found = (self.root / path).lstat()
                if file := self._file(path, found, min(room, MAX_FILE_BYTES)):
                    snapshot[path] = file
                    room -= found.st_size if file.kind in ("text", "binary") else 0
        return snapshot

    def _paths(self) -> Iterator[str]:
        for found in walk(self.root, lambda folder: is_clutter(folder) or folder == self.gate.home):
            path = str(found.relative_to(self.root))
            if found.name not in CLUTTER and not self.gate.hides(path):  # `.git` can be a file.
                yield path

    def _file(self, path: str, found: os.stat_result, room: int) -> File | None:
        full = self.root / path
        if stat.S_ISLNK(found.st_mode):
            is_inward = (target := full.readlink()).is_relative_to(self.root)
            return File("link", os.path.relpath(target, full.parent) if is_inward else str(target))
        if not stat.S_ISREG(found.st_mode):
            return File("folder") if stat.S_ISDIR(found.st_mode) else None
        if found.st_size > room or not os.access(full, os.R_OK):
            return File("omitted")
        mark = (found.st_ctime_ns, found.st_size, found.st_ino)
        if path not in self._seen or self._seen[path][0] != mark:
            is_settled = time.time() - found.st_ctime > _SETTLED_S
            file = self._stored(full.read_bytes(), found.st_mode & 0o777)
            self._seen[path] = (mark if is_settled else None, file)
        return self._seen[path][1]

    def _stored(self, data: bytes, mode: int) -> File:
        if data.startswith(MAGIC):  # Each recording would otherwise hold all those before it.
            return File("omitted")
        data = self.redact(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")
        with suppress(UnicodeError):
            if b"\0" not in data:
                return File("text", data.decode(), mode)
        return File("binary", b64encode(data).decode(), mode)


def changes(old: Mapping[str, File], new: Mapping[str, File]) -> dict[str, File | None]:
    """Each path that differs, with what it has become."""
    return {path: new.get(path) for path in sorted({*old, *new}) if old.get(path) != new.get(path)}


def restore(snapshot: Mapping[str, File], root: Path) -> None:
    """Fill the empty folder `root`. Nothing is written through a link, and none leads outside."""
    links = [root / path for path, file in snapshot.items() if file.kind == "link"]
    for path, file in sorted(snapshot.items()):
        try:
            if any(parent.is_symlink() for parent in (root / path).parents):
                raise ValueError("it lies under a link")
            _create(root / path, file)
        except (OSError, ValueError) as error:
            cause = f"The recording's {path!r} cannot be restored ({error})"
            raise UsageError(f"{cause}. Record the run again.") from None
    for link in [link for link in links if not Path(os.path.realpath(link)).is_relative_to(root)]:
        link.unlink()


def apply_changes(changed: Mapping[str, File | None], root: Path) -> None:
    """Make these changes in a restored folder, with the same care over links."""
    for name in changed:
        path = root / name
        if any(parent.is_symlink() for parent in path.parents):
            continue
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        elif os.path.lexists(path):
            path.unlink()
    restore({name: file for name, file in changed.items() if file}, root)


def _create(path: Path, file: File) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if file.kind == "folder":
        path.mkdir()
    elif file.kind == "link":
        path.symlink_to(file.content)
    else:
        with path.open("xb") as opened:
            opened.write(file.data())
        path.chmod(file.mode & 0o777)
