"""Checkpoints of a folder, byte for byte, in a store that lies outside it.

Git is not used for this: it skips ignored files, rewrites line ends, and obeys settings that the
agent can write. Here `.git` is just more files, so a rollback undoes commits and staging too.
"""

import hashlib
import os
import re
import shutil
import stat
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from decode_lite.base.errors import UsageError
from decode_lite.base.folders import CACHES, INSTALLED, is_clutter, walk

MAX_BYTES = 2 * 1024**3
_TEST_REPORT = re.compile(r"\.ralph-[0-9a-f]{16}\.xml")


class Entry(NamedTuple):
    """A `file` and the digest of its bytes, a `link` and its target, or a `folder`."""

    kind: str
    content: str = ""
    mode: int = 0


#: Entries by their path relative to the folder.
Checkpoint = dict[str, Entry]


def changed(one: Checkpoint, other: Checkpoint) -> list[str]:
    """The paths at which two checkpoints differ, folders before what they hold."""
    return sorted(path for path in one.keys() | other.keys() if one.get(path) != other.get(path))


def mixed(base: Checkpoint, other: Checkpoint, paths: Iterable[str]) -> Checkpoint:
    """`base` with these paths taken from `other`. Every entry's parents remain real folders."""
    result = dict(base)

    def gaps_above(path: str) -> list[str]:
        above = [path[:index] for index, letter in enumerate(path) if letter == "/"]
        return [p for p in above if p not in result or result[p].kind != "folder"]

    for path in paths:
        result.pop(path, None)
        if path in other:
            result |= {p: other[p] for p in (*gaps_above(path), path) if p in other}
    return {p: entry for p, entry in result.items() if p.startswith("../") or not gaps_above(p)}


def installed_folders(root: Path) -> list[str]:
    """Environments and packages, which are too large to copy and can be installed again."""

    def is_skipped(folder: Path) -> bool:
        is_inside = folder.parent != root and is_clutter(folder.parent, INSTALLED)
        return is_inside or folder.name == ".git"

    folders = (path for path in walk(root, is_skipped) if path.is_dir() and not path.is_symlink())
    return [str(folder.relative_to(root)) for folder in folders if is_clutter(folder, INSTALLED)]


class Store:
    """Takes and restores checkpoints of `root`, without `skipped` paths, with `outside` ones."""

    def __init__(
        self, root: Path, folder: Path, skipped: Collection[str], outside: Collection[str] = ()
    ) -> None:
        self.root, self.folder, self.skipped, self.outside = root, folder, skipped, outside
        self._digests: dict[tuple[int, ...], str] = {}
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def take(self, max_bytes: int | None = None) -> Checkpoint:
        """Take a checkpoint. Caches are removed: stale or planted bytecode could sway a verdict."""
        if self.root.is_symlink() or not self.root.is_dir():
            remove(self.root)
            self.root.mkdir(parents=True)
        found = list(self._walk())
        size = sum(status.st_size for _, status in found)
        if max_bytes is not None and size > max_bytes:
            raise UsageError(
                f"{self.root} holds {size:,} bytes, and a checkpoint takes {max_bytes:,}. "
                "Move large data elsewhere, or give --dir a smaller folder."
            )
        return self.take_only([*(path for path, _ in found), *self.outside])

    def take_only(self, paths: Iterable[str]) -> Checkpoint:
        found = ((path, self._status(path)) for path in paths)
        return {p: entry for p, status in found if status and (entry := self._entry(p, status))}

    def restore(self, wanted: Checkpoint, now: Checkpoint) -> None:
        """Turn the folder from `now` into `wanted`, touching only what differs."""
        paths = changed(now, wanted)
        folders = [path for path in paths if path in now and now[path].kind == "folder"]
        for path in folders:  # One that was made read-only would stop all the rest.
            (self.root / path).chmod(0o700)
        staying = {path for path in folders if path in wanted and wanted[path].kind == "folder"}
        for path in reversed(paths):
            if path in now and path not in staying:
                remove(self.root / path)
        self.write_out(wanted, paths, self.root)

    def write_out(self, checkpoint: Checkpoint, paths: Iterable[str], under: Path) -> None:
        """Create these paths of a checkpoint in the folder `under`."""
        entries = [(under / p, checkpoint[p]) for p in paths if p in checkpoint]
        for target, entry in entries:
            target.parent.mkdir(parents=True, exist_ok=True)
            if entry.kind == "folder":
                target.mkdir(exist_ok=True)
                continue
            remove(target)
            if entry.kind == "link":
                target.symlink_to(entry.content)
            else:  # With its old time, or `make` would take a restored build for a fresh one.
                shutil.copy2(self.folder / entry.content, target)
        for target, entry in reversed(entries):
            if entry.kind != "link":
                target.chmod(entry.mode)

    def read(self, entry: Entry | None) -> bytes:
        """A file's bytes, or a link's target."""
        if entry and entry.kind == "file":
            return (self.folder / entry.content).read_bytes()
        return os.fsencode(entry.content) if entry else b""

    def _walk(self) -> Iterator[tuple[str, os.stat_result]]:
        def is_skipped(folder: Path) -> bool:
            return str(folder.relative_to(self.root)) in self.skipped

        for child in walk(self.root, is_skipped, strict=True):
            path = str(child.relative_to(self.root))
            if child.name in CACHES or _TEST_REPORT.fullmatch(child.name):
                remove(child)
            elif path not in self.skipped and (status := self._status(path)):
                yield path, status

    def _status(self, path: str) -> os.stat_result | None:
        with suppress(FileNotFoundError, NotADirectoryError):
            status = (self.root / path).lstat()
            needed = stat.S_IRUSR | (stat.S_IXUSR if stat.S_ISDIR(status.st_mode) else 0)
            if status.st_mode & needed != needed:  # What cannot be read cannot be compared.
                (self.root / path).chmod(status.st_mode | needed)
            return status
        return None

    def _entry(self, path: str, status: os.stat_result) -> Entry | None:
        source, mode = self.root / path, stat.S_IMODE(status.st_mode)
        if stat.S_ISLNK(status.st_mode):
            return Entry("link", str(source.readlink()))
        if stat.S_ISDIR(status.st_mode):
            return Entry("folder", mode=mode)
        if not stat.S_ISREG(status.st_mode) or _is_our_output(status):
            return None
        # Nobody can set a file's ctime, so it shows any change, unless both fall in one tick.
        stamp = (status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns)
        digest = self._digests.get(stamp) or self._keep(source)
        if time.time() - status.st_ctime > 2:
            self._digests[stamp] = digest
        return Entry("file", digest, mode)

    def _keep(self, source: Path) -> str:
        with source.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        if not (self.folder / digest).exists():
            draft, status = Path(shutil.copyfile(source, self.folder / "draft")), source.stat()
            os.utime(draft, ns=(status.st_atime_ns, status.st_mtime_ns))
            draft.replace(self.folder / digest)
        return digest


def _is_our_output(status: os.stat_result) -> bool:
    """Whether this is the file in `ralph 2> file`, which a rollback must not replace."""
    with suppress(OSError):
        return any(os.path.samestat(status, os.fstat(stream)) for stream in (1, 2))
    return False


def remove(path: Path) -> None:
    """Delete whatever is at `path`. A link is never followed."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
