"""Lists a project's paths with their status, quickly enough to do so several times a step."""

import os
import re
import shutil
import stat
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from decode_lite.base.folders import CACHES
from decode_ops.ralph.installs import installed_folder_of

#: The loop's own short-lived files: a verifier's report, and the draft of a file.
_SCRATCH = re.compile(r"\.ralph-[0-9a-f]{16}\.(xml|tmp)")


@dataclass
class Scan:
    """What a folder holds, by path from it. Caches and what cannot be read are listed apart."""

    found: dict[str, os.stat_result] = field(default_factory=dict)
    caches: list[str] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)


def scan(root: Path, skipped: Collection[str] = ()) -> Scan:
    """All below `root` but the `skipped` paths. It follows no link, and changes nothing."""
    # `folders.walk` gives no status, and making a Path for each file takes longer than the rest.
    result, folders = Scan(), [""]
    while folders:
        prefix = folders.pop()
        try:
            with os.scandir(f"{root}/{prefix}") as children:
                for child in children:
                    if (path := prefix + child.name) in skipped:
                        continue
                    if _is_cache(child.name, prefix):
                        result.caches.append(path)
                        continue
                    with suppress(FileNotFoundError):
                        result.found[path] = status = child.stat(follow_symlinks=False)
                        if stat.S_ISDIR(status.st_mode):
                            folders.append(f"{path}/")
        except (FileNotFoundError, NotADirectoryError, PermissionError) as error:
            if not prefix:
                raise
            if isinstance(error, PermissionError):
                result.unreadable.append(prefix[:-1])
    return result


def status_of(path: Path) -> os.stat_result | None:
    with suppress(FileNotFoundError, NotADirectoryError):
        return path.lstat()
    return None


def stamp_of(status: os.stat_result) -> tuple[int, ...]:
    """What any change to a file changes too. Nobody can set a file's ctime."""
    return status.st_ino, status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def remove(path: Path) -> None:
    """Delete whatever is at `path`. A link is never followed."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except PermissionError:  # It holds a read-only folder.
        path.chmod(0o700)
        for child in path.iterdir():
            remove(child)
        path.rmdir()


def _is_cache(name: str, folder: str) -> bool:
    if name in CACHES:  # Without its bytecode, an installed package is compiled on every import.
        return not installed_folder_of(folder)
    return name[0] == "." and bool(_SCRATCH.fullmatch(name))
