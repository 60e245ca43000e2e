"""Describes the stored sessions, for the commands that list and resume them."""

from dataclasses import dataclass
from pathlib import Path

from decode_lite.base.errors import UsageError
from decode_lite.base.events import Finished
from decode_lite.base.messages import Prompt
from decode_lite.base.records import from_record
from decode_lite.sessions import newest_first, read_records


@dataclass(frozen=True)
class SessionInfo:
    """One row of `decode-lite sessions`."""

    session_id: str
    dir: str
    model: str
    started: str
    updated: str
    task: str
    #: How the latest run ended, or None if it is still going or was killed.
    exit_reason: str | None


def list_sessions(home: Path) -> list[SessionInfo]:
    """Every stored session that this version can read, the most recently used first."""
    return [info for path in newest_first(home) if (info := _info(path))]


def clone_folder(home: Path, workspace: Path | None) -> Path | None:
    """The folder of the `--repo` clone that a session worked in, if it worked in one."""
    is_clone = workspace and workspace.parent.parent == home.resolve() / "clones"
    return workspace.parent if workspace and is_clone else None


def _info(path: Path) -> SessionInfo | None:
    try:
        header, *records = read_records(path)
    except (UsageError, ValueError, OSError):
        return None
    marks = [e for e in map(from_record, records) if isinstance(e, Prompt | Finished)]
    return SessionInfo(
        session_id=path.stem,
        dir=header.get("dir", ""),
        model=header.get("model", ""),
        started=header.get("time", ""),
        updated=[header, *records][-1].get("time", ""),
        task=next((mark.text for mark in marks if isinstance(mark, Prompt)), ""),
        exit_reason=marks[-1].exit_reason if marks and isinstance(marks[-1], Finished) else None,
    )
