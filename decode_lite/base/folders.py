"""The one way to walk a folder, and the one list of what tools leave in a project."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

#: Only these are safe to delete. The rest of the clutter may hold a person's work.
CACHES = {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"}
INSTALLED = {"node_modules", ".tox"}
CLUTTER = {*CACHES, *INSTALLED, ".git", ".hg", ".ipynb_checkpoints", ".*_cache"}


def is_clutter(folder: Path, names: set[str] = CLUTTER) -> bool:
    """Whether `folder` matches one of these names, or is a virtual environment."""
    return any(map(folder.match, names)) or os.access(folder / "pyvenv.cfg", os.F_OK)


def walk(top: Path, skip: Callable[[Path], bool], *, strict: bool = False) -> Iterator[Path]:
    """All below `top` but the folders to `skip`. If `strict`, an unreadable one is an error."""

    def failed(error: OSError) -> None:
        if strict and (error.filename == str(top) or os.path.lexists(error.filename)):
            raise error

    for parent, folders, names in os.walk(top, onerror=failed):
        folders[:] = sorted(name for name in folders if not skip(Path(parent, name)))
        yield from (Path(parent, name) for name in sorted(names + folders))
