"""The session log: one JSON line for each event, only ever appended to."""

import fcntl
import json
import os
import secrets
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO

from decode_lite.base.errors import UsageError
from decode_lite.base.events import Event, TextDelta
from decode_lite.base.records import from_record, to_record
from decode_lite.base.settings import LATEST

VERSION = 1


class Session:
    """One conversation's log. The file appears with the first event, and has one writer."""

    def __init__(self, home: Path, workspace: Path, model: str, resume: str | None = None) -> None:
        self.id = find_session(home, resume, workspace).stem if resume else _new_id()
        self.path = home / "sessions" / f"{self.id}.jsonl"
        self._header = {"type": "session", "version": VERSION, "session_id": self.id}
        self._header |= {"dir": str(workspace), "model": model}
        self._file: BinaryIO | None = None
        if resume:
            self.open()

    def open(self) -> None:
        """Take the file for writing, and start it or mend its end."""
        if self._file is not None:
            return
        try:
            has_header = self.path.exists() and any(read_records(self.path))
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            file = open(self.path, "a+b", buffering=0, opener=_private)  # noqa: SIM115
        except OSError as error:
            raise self._unwritable(error) from None
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            raise UsageError(f"Session {self.id} is open elsewhere. End that run first.") from None
        self._file = file
        if (size := file.seek(0, os.SEEK_END)) and os.pread(file.fileno(), 1, size - 1) != b"\n":
            self._put(b"\n")  # A torn line stays as it is; what follows starts afresh.
        if not has_header:
            self._write(self._header)

    def append(self, event: Event) -> None:
        if not isinstance(event, TextDelta):
            self._write(to_record(event))

    def close(self) -> None:
        if self._file is not None:
            self._file.close()
            self._file = None

    def _write(self, record: dict[str, Any]) -> None:
        self.open()
        time = datetime.now(UTC).isoformat(timespec="milliseconds")
        self._put(json.dumps(record | {"time": time}).encode() + b"\n")

    def _put(self, data: bytes) -> None:
        assert self._file is not None
        try:
            while data:  # A disk that is nearly full takes only a part.
                data = data[self._file.write(data) :]
        except OSError as error:
            self.close()  # Opening it again mends the torn line.
            raise self._unwritable(error) from None

    def _unwritable(self, error: OSError) -> UsageError:
        return UsageError(
            f"Cannot write the session log {self.path}: {error.strerror}. "
            "Set DECODE_HOME to a folder that you can write to."
        )


def read_events(path: Path) -> list[Event]:
    """The events in a log. Torn lines and kinds of event that we do not know are passed over."""
    return [event for record in read_records(path) if (event := from_record(record))]


def find_session(home: Path, wanted: str, workspace: Path) -> Path:
    """The log whose id starts with `wanted`, or the latest one in `workspace`."""
    logs = newest_first(home)
    if wanted == LATEST:
        if here := next((log for log in logs if session_dir(log) == workspace), None):
            return here
        raise UsageError(f"There is no session to resume in {workspace}. Leave out --resume.")
    found = [log for log in logs if log.stem.startswith(wanted)]
    if len(found) != 1:
        count = len(found) or "No"
        raise UsageError(f"{count} sessions match {wanted!r}. `decode-lite sessions` lists ids.")
    return found[0]


def session_dir(path: Path) -> Path | None:
    """The folder that a session worked in, if its log says."""
    try:
        folder = next(read_records(path), {}).get("dir")
    except (UsageError, OSError):
        return None
    return Path(folder) if isinstance(folder, str) else None


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _new_id() -> str:
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"


def newest_first(home: Path) -> list[Path]:
    logs = filter(Path.is_file, (home / "sessions").glob("*.jsonl"))
    return sorted(logs, key=lambda log: (log.stat().st_mtime_ns, log.name), reverse=True)


def read_records(path: Path) -> Iterator[dict[str, Any]]:
    with path.open("rb") as file:
        for line in file:
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):
                continue
            if isinstance(record, dict):
                if record.get("type") == "session" and record.get("version") != VERSION:
                    raise UsageError(f"{path} is from a newer decode-lite. Update to open it.")
                yield record
