"""Transcripts in another agent's SQLite database, which that agent may be writing right now."""

import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from decode_lite.base.errors import UsageError
from decode_ops.traces.readers import hermes, opencode
from decode_ops.traces.readers.fields import Record
from decode_ops.traces.shapes import Trace


def is_database(path: Path) -> bool:
    return _header(path).startswith(b"SQLite format 3\0")


def read_tables(path: Path, is_stored: Callable[[str, str], bool]) -> Iterator[tuple[Trace, str]]:
    """Each session with its stamp, except those whose id and stamp `is_stored` knows."""
    try:
        with closing(_connect(path)) as db:
            tables = {row["name"] for row in db.execute("SELECT name FROM sqlite_master")}
            if not (reader := next((r for r in (hermes, opencode) if r.recognises(tables)), None)):
                raise UsageError("it is a database, but not Hermes's or OpenCode's")
            for session in reader.sessions(db, tables):
                stamp = str(zlib.crc32(ascii(session).encode()))
                if not is_stored(str(session["id"]), stamp):
                    yield reader.read(db, tables, session), stamp
    except sqlite3.DatabaseError as error:
        raise UsageError(f"the database cannot be read ({error})") from None
    except KeyError as column:
        raise UsageError(f"the database has no column {column}") from None


def _connect(path: Path) -> sqlite3.Connection:
    # Even a read-only open leaves two files beside an idle WAL database, unless it is immutable.
    is_idle = _header(path)[18:19] == b"\2" and not Path(f"{path}-wal").exists()
    db = sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable={is_idle:d}", uri=True, timeout=2)
    db.text_factory = lambda data: data.decode(errors="replace")
    db.row_factory = _record
    return db


def _record(cursor: sqlite3.Cursor, row: tuple[object, ...]) -> Record:
    return {column[0]: value for column, value in zip(cursor.description, row, strict=True)}


def _header(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(20)
