"""Finding transcripts, and storing the ones that have changed."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from decode_lite.base.errors import UsageError
from decode_ops.traces.agent_folders import agent_folder, path_from_env
from decode_ops.traces.readers.lines import read_lines
from decode_ops.traces.readers.tables import is_database, read_tables
from decode_ops.traces.shapes import Trace
from decode_ops.traces.store import save_trace, storable, stored_id

#: Increase this when a reader changes, so that every file is read again.
READERS_VERSION = 2
# A commit waits for the disk, and a long one would keep the hook waiting.
_BATCH = 25
_SUFFIXES = (".jsonl", ".jsonl.zst", ".ndjson", ".db", ".sqlite", ".sqlite3")


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str


@dataclass(frozen=True)
class _Update:
    """What was read from a file, or from one session of a database, and its stamp at the time."""

    source: str
    key: str
    stamp: str
    traces: list[Trace]


def ingest(db: sqlite3.Connection, paths: Iterable[Path]) -> list[Skipped]:
    """Store the transcripts in these files and folders. Returns what could not be read."""
    skipped: list[Skipped] = []
    files = dict.fromkeys(file for path in paths for file in _files(path, skipped))
    updates = (update for file in files for update in _updates_or_skip(db, file, skipped))
    while batch := list(islice(updates, _BATCH)):
        with db:
            for update in batch:
                _store(db, update)
    return skipped


def usual_places(home: Path) -> list[Path]:
    """Where the five agents keep their transcripts on this machine. `home` is DECODE_HOME."""
    codex, hermes = agent_folder("codex"), agent_folder("hermes")
    opencode = path_from_env("XDG_DATA_HOME", "~/.local/share") / "opencode"
    places = [
        home / "sessions",
        agent_folder("claude") / "projects",
        *(codex / "sessions", codex / "archived_sessions"),
        *(hermes / "state.db", *hermes.glob("profiles/*/state.db")),
        *(opencode / path_from_env("OPENCODE_DB", "opencode.db"), *opencode.glob("opencode-*.db")),
    ]
    return [place for place in places if os.path.lexists(place)]


def _files(path: Path, skipped: list[Skipped]) -> Iterator[Path]:
    def refused(error: OSError) -> None:
        skipped.append(Skipped(error.filename, error.strerror or str(error)))

    path = Path(os.path.realpath(path))
    if not (os.access(path, os.F_OK) and path.is_dir()):
        yield path
        return
    for folder, _, names in sorted(os.walk(path, onerror=refused)):
        yield from (Path(folder, name) for name in sorted(names) if name.endswith(_SUFFIXES))


def _updates_or_skip(
    db: sqlite3.Connection, path: Path, skipped: list[Skipped]
) -> Iterator[_Update]:
    try:
        yield from _updates(db, path)
    except OSError as error:
        skipped.append(Skipped(str(path), error.strerror or str(error)))
    except (UsageError, RecursionError) as error:
        skipped.append(Skipped(str(path), str(error)))


def _updates(db: sqlite3.Connection, path: Path) -> Iterator[_Update]:
    # The stamp comes first, so whatever is written while we read is read next time.
    source, stamp = storable(str(path)), _stamp(path)
    if _is_stored(db, source, stamp):
        return
    if is_database(path):
        changed = read_tables(path, lambda name, mark: _is_stored(db, f"{source}#{name}", mark))
        for trace, mark in changed:
            yield _Update(source, f"{source}#{trace.session_id}", mark, [trace])
        yield _Update(source, source, stamp, [])
    else:
        yield _Update(source, source, stamp, list(read_lines(path)))


def _is_stored(db: sqlite3.Connection, key: str, stamp: str) -> bool:
    row = db.execute("SELECT stamp FROM sources WHERE path = ?", [key]).fetchone()
    return bool(row) and row[0] == f"{READERS_VERSION} {stamp}"


def _store(db: sqlite3.Connection, update: _Update) -> None:
    stamp = f"{READERS_VERSION} {update.stamp}"
    db.execute("REPLACE INTO sources VALUES (?, ?)", [update.key, stamp])
    for trace in update.traces:
        if trace.turns and not _is_lesser_copy(db, trace, update.source):
            save_trace(db, trace, update.source)


def _stamp(path: Path) -> str:
    """Text that changes when the file does. A live database changes in its `-wal` file first."""
    status = path.stat()
    if not path.is_file():
        raise UsageError("it is not a regular file")
    stats = [status, *(wal.stat() for wal in [Path(f"{path}-wal")] if wal.exists())]
    return str([(each.st_size, each.st_mtime_ns, each.st_ino) for each in stats])


def _is_lesser_copy(db: sqlite3.Connection, trace: Trace, source: str) -> bool:
    """Whether another file, such as the original of a backup, gave more of the same session."""
    query = """SELECT (SELECT count(*) FROM turns WHERE session = id)
                    + (SELECT count(*) FROM tool_calls WHERE session = id), updated
               FROM sessions WHERE id = ? AND source != ?"""
    stored = db.execute(query, [stored_id(trace), source]).fetchone()
    size, last = sum(1 + len(turn.calls) for turn in trace.turns), trace.turns[-1]
    return bool(stored) and tuple(stored) > (size, last.started + (last.latency_s or 0))
