"""After a loop that worked in place was killed: which changes has the person made since?"""

import json
import os
import stat
from collections.abc import Iterable
from itertools import accumulate
from pathlib import Path

from decode_lite.base.text import write_atomic
from decode_ops.ralph.checkpoints import Checkpoint, changed
from decode_ops.ralph.protection import Protection
from decode_ops.ralph.scanning import scan, status_of
from decode_ops.ralph.state import State, StateFolder
from decode_ops.ralph.users_work import is_git_state

#: A killed loop of version 1 could go on writing for this long after it was last alive.
GRACE_S = 0.4


def record_what_was_left(folder: StateFolder) -> None:
    """Note each path's size and time, once the loop's processes are dead. An older note stays."""
    state = folder.load()
    if state and not state.is_copy and folder.last_alive_s is None and not _note(folder).exists():
        write_atomic(_note(folder), json.dumps(_stamps(folder.root, state)))


def forget_what_was_left(folder: StateFolder) -> None:
    _note(folder).unlink(missing_ok=True)


def changed_by_the_person(
    folder: StateFolder, state: State, now: Checkpoint, protection: Protection
) -> list[str]:
    """Of the paths that differ from the good checkpoint, those that must not be rolled back."""
    paths = changed(state.good, now)
    if state.is_waiting:
        return paths
    if _note(folder).exists():
        left, stamps = json.loads(_note(folder).read_bytes()), _stamps(folder.root, state)
        theirs = [path for path in paths if left.get(path) != stamps.get(path)]
    else:  # The watchdog died too, so what might be the person's new file is left where it is.
        added = [p for p in paths if p not in state.good and not is_git_state(p)]
        theirs = [path for path in added if not protection.covers(path, state.good)]
    if folder.last_alive_s is not None:
        present = (path for path in paths if path in now)
        theirs = _changed_since(folder.last_alive_s + GRACE_S, folder.root, present, state.good)
    # Half of one repository state and half of another would be neither.
    return [*theirs, *filter(is_git_state, paths)] if any(map(is_git_state, theirs)) else theirs


def _changed_since(time_s: float, root: Path, paths: Iterable[str], good: Checkpoint) -> list[str]:
    """Renaming a folder gives it a new time, and what it holds keeps the old ones."""

    def is_later(path: str) -> bool:
        above = [] if is_git_state(path) else accumulate(path.split("/"), "{}/{}".format)
        times = (status_of(root / p) for p in [path, *(p for p in above if p not in good)])
        return any(status and status.st_ctime > time_s for status in times)

    return list(filter(is_later, paths))


def _stamps(root: Path, state: State) -> dict[str, str]:
    outside = {path: status for path in state.outside if (status := status_of(root / path))}
    found = scan(root, set(state.skipped)).found | outside
    return {path: _stamp(status) for path, status in found.items()}


def _stamp(status: os.stat_result) -> str:
    return "folder" if stat.S_ISDIR(status.st_mode) else f"{status.st_size} {status.st_mtime_ns}"


def _note(folder: StateFolder) -> Path:
    return folder.path / "left.json"
