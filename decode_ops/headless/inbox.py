"""The queue of runs that a server has accepted: one file each, run one at a time, oldest first."""

import asyncio
import json
import secrets
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter

from decode_lite.base.errors import UsageError
from decode_lite.base.events import Finished
from decode_lite.base.settings import Settings
from decode_lite.base.text import write_atomic
from decode_ops.headless.admission import Admission, admit
from decode_ops.headless.job import Job, is_stopping, run_catching_errors, succeeded
from decode_ops.headless.locks import wait_for_lock

VERSION = 1
_KILLED = "The server died during this run. `decode-lite sessions` lists it for --resume."


@dataclass(frozen=True)
class Run:
    id: str
    #: Its place in the order of arrival.
    number: int
    task: str
    key: str | None
    status: Literal["queued", "running", "finished", "failed"] = "queued"
    summary: Finished | None = None


class Inbox:
    """The runs stored in `folder`. At most `room` of them may be waiting."""

    def __init__(self, folder: Path, room: int) -> None:
        self.folder, self.room = folder, room
        self.runs: dict[str, Run] = {}
        self._arrival = asyncio.Event()
        for run in sorted(map(_load, folder.glob("*.json")), key=lambda run: run.number):
            self.runs[run.id] = run
            if run.status == "running":  # It may have been partly done, so it is not run again.
                self._end(run, Finished("", "error", _KILLED))

    @property
    def waiting(self) -> list[Run]:
        return [run for run in self.runs.values() if run.status == "queued"]

    def submit(self, task: str, key: str | None) -> tuple[Admission, Run | None]:
        """The decision, and the run if there is one. It never waits, so requests cannot race."""
        keyed = {run.key: run for run in self.runs.values() if run.key is not None}
        seen = {its_key: run.task for its_key, run in keyed.items()}
        admission = admit(task, key, seen, len(self.waiting), self.room)
        if admission != "accept":
            return admission, keyed.get(key) if key else None
        number = max((run.number for run in self.runs.values()), default=0) + 1
        self._store(run := Run(secrets.token_hex(8), number, task, key))
        self._arrival.set()
        return admission, run

    async def work(self, job: Job, settings: Settings) -> None:
        """Do the waiting runs, and those that arrive, until cancelled."""
        while not is_stopping():
            while not self.waiting:
                self._arrival.clear()
                await self._arrival.wait()
            async with wait_for_lock(settings):
                self._store(run := replace(self.waiting[0], status="running"))
                self._end(run, await run_catching_errors(job, run.task))

    def _end(self, run: Run, summary: Finished) -> None:
        is_done = succeeded(summary)
        self._store(replace(run, status="finished" if is_done else "failed", summary=summary))

    def _store(self, run: Run) -> None:
        write_atomic(self.folder / f"{run.id}.json", json.dumps({"version": VERSION} | asdict(run)))
        self.runs[run.id] = run


def _load(path: Path) -> Run:
    try:
        record = json.loads(path.read_bytes())
        if record["version"] == VERSION:
            return TypeAdapter(Run).validate_python(record)
        why = f"has version {record['version']}, not {VERSION}"
    except (ValueError, KeyError, TypeError):
        why = "is damaged"
    raise UsageError(f"The stored run {path} {why}. Move it away and start again.")
