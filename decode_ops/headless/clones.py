"""Which clone a run works in: a new one for `--repo`, the kept one for `--resume`, or none."""

import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp

from decode_lite.base.errors import UsageError
from decode_lite.base.settings import LATEST, Settings
from decode_lite.sessions import find_session, session_dir
from decode_ops.git import GitError
from decode_ops.headless.handback import Clone, source_of
from decode_ops.headless.locks import locking
from decode_ops.session_list import clone_folder, list_sessions


@asynccontextmanager
async def clone_for(settings: Settings) -> AsyncIterator[tuple[Clone | None, Settings]]:
    """Lock the clone for this run. Gives the clone and the settings that put the agent in it."""
    if settings.repo is not None and settings.resume == LATEST:
        settings = replace(settings, resume=_latest_of(source_of(settings.repo), settings.home))
    clone = _kept(settings) if settings.resume else await _new(settings)
    if clone is None:
        yield None, settings
        return
    with locking(clone.folder) as is_ours:
        if not is_ours:
            raise UsageError(f"{clone.work} is in use by another run. End that first.")
        yield clone, replace(settings, dir=clone.work, repo=clone.repo, trust_project=False)


async def _new(settings: Settings) -> Clone | None:
    if settings.repo is None:
        return None
    repo, clones = source_of(settings.repo), settings.home.resolve() / "clones"
    clones.mkdir(mode=0o700, parents=True, exist_ok=True)
    clone = Clone(Path(mkdtemp(prefix="", dir=clones)), repo, settings.repo)
    try:
        await clone.create()
    except BaseException as error:
        shutil.rmtree(clone.folder, ignore_errors=True)
        if isinstance(error, GitError):
            raise UsageError(f"Cannot check out {repo}. Correct this first: {error}") from None
        raise
    return clone


def _kept(settings: Settings) -> Clone | None:
    log = find_session(settings.home, settings.resume or LATEST, settings.dir.resolve())
    folder = clone_folder(settings.home, session_dir(log))
    clone = Clone.load(folder, settings.repo or "") if folder else None
    if settings.repo is not None and (clone and clone.repo) != (repo := source_of(settings.repo)):
        raise UsageError(f"Session {log.stem} did not work on {repo}. Leave out --repo.")
    return clone


def _latest_of(repo: str, home: Path) -> str:
    for session in list_sessions(home):
        with suppress(UsageError):
            folder = clone_folder(home, Path(session.dir))
            if folder and Clone.load(folder).repo == repo:
                return session.session_id
    raise UsageError(f"There is no session to resume for {repo}. Leave out --resume.")
