"""Saves and loads traces in the database. The caller holds the transaction (`with db:`)."""

import sqlite3
from collections.abc import Mapping
from typing import Any

from decode_lite.base.errors import UsageError
from decode_ops.traces.shapes import ToolUse, Trace, Turn

_LISTING = """
SELECT id, agent, cwd, model, updated,
    (SELECT count(*) FROM turns WHERE session = id AND prompt != '') AS turns,
    (SELECT count(*) FROM tool_calls WHERE session = id) AS tool_calls,
    (SELECT count(*) FROM flags WHERE session = id) AS flags,
    (SELECT prompt FROM turns WHERE session = id ORDER BY prompt = '', turn LIMIT 1) AS task
FROM sessions ORDER BY updated DESC, id"""


def save_trace(db: sqlite3.Connection, trace: Trace, source: str) -> str:
    """Store a session in place of any earlier version, and return its id."""
    session = stored_id(trace)
    times = [t.started + s for t in trace.turns if t.started for s in (0, t.latency_s or 0)] or [0]
    span = {"started": min(times), "updated": max(times)}
    row = _without(vars(trace), "session_id", "turns")
    db.execute("DELETE FROM sessions WHERE id = ?", [session])
    _insert(db, "sessions", row | span | {"id": session, "source": source})
    for position, turn in enumerate(trace.turns, 1):
        _save_turn(db, {"session": session, "turn": position}, turn)
    return session


def load_trace(db: sqlite3.Connection, session_id: str) -> Trace:
    """The session with exactly this stored id, such as `codex:0199`."""
    if not (head := db.execute("SELECT * FROM sessions WHERE id = ?", [session_id]).fetchone()):
        raise UsageError(f"There is no session {session_id!r}. `decode-lite traces list` has ids.")
    turns = [Turn(**_without(row, "session", "turn")) for row in rows_of(db, session_id, "turns")]
    for row in rows_of(db, session_id, "tool_calls"):
        row["ok"] = bool(row["ok"])
        fields = _without(row, "session", "turn", "number")
        turns[row["turn"] - 1].calls.append(ToolUse(**fields))
    for row in rows_of(db, session_id, "files"):
        turns[row["turn"] - 1].calls[row["number"] - 1].paths.append(row["path"])
    return Trace(head["agent"], session_id.partition(":")[2], head["cwd"], head["model"], turns)


def rows_of(db: sqlite3.Connection, session_id: str, table: str) -> list[dict[str, Any]]:
    """One session's rows of a table, by turn, and within a turn in the order that they came."""
    query = f"SELECT * FROM {table} WHERE session = ? ORDER BY turn, rowid"
    return [dict(row) for row in db.execute(query, [session_id])]


def listing(db: sqlite3.Connection) -> list[dict[str, Any]]:
    """Each session with its counts and its first prompt, the most recently used first."""
    return [dict(row) for row in db.execute(_LISTING)]


def find_id(db: sqlite3.Connection, wanted: str) -> str:
    """The id that starts with `wanted`, with or without its agent. A subagent's adds `/NAME`."""
    names = {each: (each, each.partition(":")[2]) for each in session_ids(db)}
    found = [each for each in names if any(name.startswith(wanted) for name in names[each])]
    found = [each for each in found if wanted in names[each]] or found
    found = [each for each in found if each.rpartition("/")[0] not in found]
    if len(found) != 1:
        count = len(found) or "No"
        raise UsageError(f"{count} sessions match {wanted!r}. `decode-lite traces list` has ids.")
    return found[0]


def session_ids(db: sqlite3.Connection) -> list[str]:
    """Every stored id, the most recently used first."""
    return [row[0] for row in db.execute("SELECT id FROM sessions ORDER BY updated DESC, id")]


def stored_id(trace: Trace) -> str:
    return storable(f"{trace.agent}:{trace.session_id}")


def totals(db: sqlite3.Connection) -> dict[str, int]:
    """How much is stored. Only what a person said counts as a turn."""
    query = """SELECT (SELECT count(*) FROM sessions) AS sessions,
                      (SELECT count(*) FROM turns WHERE prompt != '') AS turns,
                      (SELECT count(*) FROM tool_calls) AS tool_calls"""
    return dict(db.execute(query).fetchone())


def storable(text: str) -> str:
    """`text` without lone surrogates, which JSON allows and SQLite does not."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _save_turn(db: sqlite3.Connection, key: dict[str, Any], turn: Turn) -> None:
    _insert(db, "turns", key | _without(vars(turn), "calls"))
    for number, use in enumerate(turn.calls, 1):
        _insert(db, "tool_calls", key | {"number": number} | _without(vars(use), "paths"))
        touch = {"number": number, "kind": use.kind, "time": use.started or turn.started}
        for path in dict.fromkeys(map(storable, use.paths)):
            _insert(db, "files", key | touch | {"path": path})


def _insert(db: sqlite3.Connection, table: str, row: Mapping[str, Any]) -> None:
    values = [storable(value) if isinstance(value, str) else value for value in row.values()]
    db.execute(f"INSERT INTO {table} ({','.join(row)}) VALUES ({','.join('?' * len(row))})", values)


def _without(row: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in row.items() if name not in names}
