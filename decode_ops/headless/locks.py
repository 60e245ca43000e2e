"""File locks between runs in different processes. The system frees a lock when its holder dies."""

import asyncio
import fcntl
import hashlib
import json
import os
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

from decode_lite.base.errors import UsageError
from decode_lite.base.settings import Settings
from decode_ops.headless.handback import source_of

_POLL_S = 0.2


@contextmanager
def locking(folder: Path) -> Iterator[bool]:
    """Whether we got the lock on `folder`. It lasts until the block ends."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield try_lock(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def claiming(settings: Settings, kind: str, *details: str) -> Iterator[Path]:
    """Lock and yield a folder in `DECODE_HOME/kind` for this project and these details."""
    project = source_of(settings.repo) if settings.repo else str(settings.dir)
    name = hashlib.sha256(json.dumps([project, *details]).encode()).hexdigest()[:16]
    (folder := settings.home / kind / name).mkdir(mode=0o700, parents=True, exist_ok=True)
    with locking(folder) as is_ours:
        if not is_ours:
            raise UsageError(f"The same `{kind}` is already running for {project}. End that first.")
        yield folder


@asynccontextmanager
async def wait_for_lock(settings: Settings) -> AsyncIterator[None]:
    """Wait until no other served or scheduled run is working in the folder."""
    # A clone is private anyway, and a folder that has gone is for the run to report.
    while settings.repo is None and os.access(settings.dir, os.R_OK):
        with locking(settings.dir) as is_ours:
            if is_ours:
                yield
                return
        await asyncio.sleep(_POLL_S)
    yield


def try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
