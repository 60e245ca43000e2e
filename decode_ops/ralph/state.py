"""What a loop has to remember in order to go on after it is killed."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from decode_lite.base.errors import UsageError
from decode_lite.base.text import write_atomic
from decode_ops.headless.locks import try_lock
from decode_ops.ralph.backpressure import Iteration
from decode_ops.ralph.checkpoints import Checkpoint, Entry
from decode_ops.ralph.notes import find_notes
from decode_ops.ralph.scanning import remove
from decode_ops.ralph.watchdog import watchdog

VERSION = 2
#: For each path that a step changed, its entry before and after. None means absent.
Step = dict[str, tuple[Entry | None, Entry | None]]


@dataclass
class State:
    """`good` is the latest checkpoint that the verifier accepted."""

    good: Checkpoint
    #: Paths that no checkpoint covers, and git's files outside the folder that every one does.
    skipped: list[str]
    outside: list[str]
    #: The file that holds each note, and in place, each note's bytes in hex.
    note_files: dict[str, str]
    notes: dict[str, str] = field(default_factory=dict)
    #: Uncommitted files elsewhere in the repository, each with the ids of its versions in git.
    next_door: dict[str, tuple[Entry, list[str]]] = field(default_factory=dict)
    #: Whether nothing of ours is running, so that any change is the person's.
    is_waiting: bool = False
    iterations: list[Iteration] = field(default_factory=list)
    #: With a private copy: the kept step that has yet to reach the person's folder.
    is_copy: bool = False
    unapplied: Step = field(default_factory=dict)


class StateFolder:
    """One project's folder under DECODE_HOME/ralph. One loop holds it at a time."""

    def __init__(self, root: Path, home: Path) -> None:
        self.root, self.home = root, home.resolve()
        self.path = self.home / "ralph" / hashlib.sha256(os.fsencode(root)).hexdigest()[:16]
        self.objects, self._file = self.path / "objects", self.path / "state.json"
        self.copy = self.path / "copy" / root.name
        #: Where this run keeps a copy of each file that it overwrites or removes.
        self.set_aside = self.path / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
        #: When a killed loop of version 1 was last alive. It had no watchdog, and kept this time.
        self.last_alive_s: float | None = None
        self._needs_objects = True

    @contextmanager
    def held(self) -> Iterator[None]:
        """Lock the folder and watch over the loop. Afterwards, delete what no resume needs."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (self.path / "lock").open("ab") as lock:
            if not try_lock(lock.fileno()):
                raise UsageError(f"A loop is running in {self.root} already. End it first.")
            with watchdog(self.path / "watchdog.lock", self.root, self.home):
                try:
                    yield
                finally:
                    with suppress(OSError):
                        remove(self.copy.parent)
                        if not (self._needs_objects and self._file.exists()):
                            remove(self.objects)

    def new_backup_folder(self, label: str) -> Path:
        """A new, numbered folder under `set_aside`."""
        return self.set_aside / f"{len(list(self.set_aside.glob('*'))) + 1:02}-{label}"

    async def new_state(self) -> State:
        """The state of a loop that is about to take its first checkpoint."""
        note_files = find_notes(self.root)
        ours = [os.path.relpath(folder, self.root) for folder in (self.home, self.path.parent)]
        return State({}, [*note_files.values(), *ours], [], note_files)

    def load(self) -> State | None:
        """The state of a loop that was killed, if there was one."""
        if not self._file.exists():
            return None
        try:
            saved = json.loads(self._file.read_bytes())
            if saved["version"] == 1:
                saved |= {"is_copy": False, "unapplied": {}}
                self.last_alive_s = (self.path / "lock").stat().st_mtime
            elif saved["version"] != VERSION:
                raise ValueError("it is from a newer version")
            state = _from_json(saved)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise UsageError(
                f"A killed loop left {self._file}, which cannot be read ({error}). Check the "
                "project for its half-done changes, then delete that file."
            ) from None
        self._needs_objects = bool(state.unapplied) or not state.is_copy
        return state

    def save(self, state: State) -> None:
        write_atomic(self._file, json.dumps(_to_json(state)))
        self._needs_objects = bool(state.unapplied) or not state.is_copy

    def clear(self) -> None:
        """Forget the loop, so that the next one starts afresh. Backups are kept."""
        self._file.unlink(missing_ok=True)


def _to_json(state: State) -> dict[str, Any]:
    return {
        "version": VERSION,
        "good": {} if state.is_copy else state.good,  # A copy is made again from the project.
        "skipped": state.skipped,
        "outside": state.outside,
        "note_files": state.note_files,
        "notes": state.notes,
        "next_door": state.next_door,
        "is_waiting": state.is_waiting,
        "iterations": [asdict(each) for each in state.iterations],
        "is_copy": state.is_copy,
        "unapplied": state.unapplied,
    }


def _from_json(saved: dict[str, Any]) -> State:
    return State(
        good={path: Entry(*entry) for path, entry in saved["good"].items()},
        skipped=saved["skipped"],
        outside=saved["outside"],
        note_files=saved["note_files"],
        notes=saved["notes"],
        next_door={p: (Entry(*entry), ids) for p, (entry, ids) in saved["next_door"].items()},
        is_waiting=saved["is_waiting"],
        iterations=[Iteration(**each) for each in saved["iterations"]],
        is_copy=saved["is_copy"],
        unapplied={
            path: (old and Entry(*old), new and Entry(*new))
            for path, (old, new) in saved["unapplied"].items()
        },
    )
