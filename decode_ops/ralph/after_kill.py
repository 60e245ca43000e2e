"""What the watchdog does when a loop dies. It imports little, since agents run until it acts."""

import os
import time
from contextlib import suppress
from pathlib import Path

import psutil

_SWEEPS = 100  # A process may start another while we are ending it.


def main(tag: str, owner: str, root: str, home: str) -> None:
    for _ in range(_SWEEPS):
        if not (survivors := _started_by(tag, owner)):
            break
        for process in survivors:
            with suppress(psutil.Error):
                process.kill()
        time.sleep(0.01)
    from decode_ops.ralph.recovery import record_what_was_left
    from decode_ops.ralph.state import StateFolder

    record_what_was_left(StateFolder(Path(root), Path(home)))


def _started_by(tag: str, owner: str) -> set[psutil.Process]:
    """The processes with the dead loop's tag, their descendants, and the rest of their sessions."""
    found, sessions = set(), {}
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.status() != psutil.STATUS_ZOMBIE:
                sessions[process] = os.getsid(process.pid)
                if process.environ().get(tag, "").startswith(owner):
                    found |= {process, *process.children(recursive=True)}
    theirs = {sessions[process] for process in found if process in sessions}
    return found | {process for process, session in sessions.items() if session in theirs}
