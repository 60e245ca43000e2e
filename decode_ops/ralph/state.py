"""What a loop has to remember in order to go on after it is killed."""

import hashlib
import json
import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from decode_lite.base.errors import UsageError
from decode_lite.base.text import write_atomic
from decode_ops.headless.locks import try_lock
from decode_ops.ralph.backpressure import Iteration
from decode_ops.ralph.checkpoints import Checkpoint, Entry, installed_folders
from decode_ops.ralph.notes import find_notes
from decode_ops.ralph.users_work import git_state_outside

VERSION = 1
HEARTBEAT_S = 0.1
#: After the last heartbeat, a killed loop's processes may go on writing for this long.
GRACE_S = 0.4


@dataclass
class State:
    """`good` is the latest checkpoint that the verifier accepted."""

    good: Checkpoint
    #: Paths that no checkpoint covers, and git's files outside the folder that every one does.
    skipped: list[str]
    outside: list[str]
    #: The file that holds each note, and each note's bytes in hex.
    note_files: dict[str, str]
    notes: dict[str, str] = field(default_factory=dict)
    #: Uncommitted files elsewhere in the repository, each with the ids of its versions in git.
    next_door: dict[str, tuple[Entry, list[str]]] = field(default_factory=dict)
    is_waiting: bool = False
    iterations: list[Iteration] = field(default_factory=list)


class StateFolder:
    """One project's folder under DECODE_HOME/ralph. One loop holds it at a time."""

    def __init__(self, root: Path, home: Path) -> None:
        self.root = root
        self.path = home / "ralph" / hashlib.sha256(os.fsencode(root)).hexdigest()[:16]
        self.objects, self._file = self.path / "objects", self.path / "state.json"
        #: Where this run keeps a copy of each file that it overwrites or removes.
        self.set_aside = self.path / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
        #: When the loop before this one was last known to be alive.
        self.last_alive_s = 0.0

    @contextmanager
    def held(self) -> Iterator[None]:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (self.path / "lock").open("ab") as lock:
            if not try_lock(lock.fileno()):
                raise UsageError(f"A loop is running in {self.root} already. End it first.")
            self.last_alive_s = os.fstat(lock.fileno()).st_mtime
            # A thread, so that the beat goes on through a long checkpoint or rollback.
            stop = threading.Event()
            beating = threading.Thread(target=_beat, args=(lock.fileno(), stop), daemon=True)
            beating.start()
            try:
                yield
            finally:
                stop.set()
                beating.join()

    def new_shelf(self, label: str) -> Path:
        """A new, numbered folder under `set_aside`."""
        return self.set_aside / f"{len(list(self.set_aside.glob('*'))) + 1:02}-{label}"

    async def new_state(self) -> State:
        """The state of a loop that is about to take its first checkpoint."""
        root, note_files = self.root, find_notes(self.root)
        home = os.path.relpath(self.path.parents[1].resolve(), root)
        skipped = [*note_files.values(), *installed_folders(root), home]
        return State({}, skipped, await git_state_outside(root), note_files)

    def load(self) -> State | None:
        """The state of a loop that was killed, if there was one."""
        if not self._file.exists():
            return None
        try:
            saved = json.loads(self._file.read_bytes())
            if saved.pop("version") != VERSION:
                raise ValueError("it is from another version")
            saved["good"] = {path: Entry(*entry) for path, entry in saved["good"].items()}
            saved["next_door"] = {p: (Entry(*e), i) for p, (e, i) in saved["next_door"].items()}
            saved["iterations"] = [Iteration(**each) for each in saved["iterations"]]
            return State(**saved)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise UsageError(
                f"A killed loop left {self._file}, which cannot be read ({error}). Check the "
                "project for its half-done changes, then delete that file."
            ) from None

    def save(self, state: State) -> None:
        iterations = [asdict(each) for each in state.iterations]
        os.utime(self.path / "lock")
        saved = vars(state) | {"version": VERSION, "iterations": iterations}
        write_atomic(self._file, json.dumps(saved))

    def clear(self) -> None:
        """Delete the loop's state. Backups are kept."""
        self._file.unlink(missing_ok=True)
        shutil.rmtree(self.objects, ignore_errors=True)


def _beat(file: int, stop: threading.Event) -> None:
    while not stop.wait(HEARTBEAT_S):
        os.utime(file)
