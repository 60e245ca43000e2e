"""Keeping a path inside the workspace."""

import os
from pathlib import Path

from decode_lite.base.errors import UsageError


def confine(root: Path, path: str) -> Path:
    """Where `path` really leads from `root`. Raises `PermissionError` if that is outside it."""
    root = Path(os.path.realpath(root))
    target = Path(os.path.realpath(root / path))
    # At a loop of links `realpath` stops resolving, so links after the loop are still unfollowed.
    if not target.is_relative_to(root) or Path(os.path.realpath(target)) != target:
        raise PermissionError(f"{path} is outside the workspace; use a path inside it")
    return target


def check_root(root: Path, home: Path) -> None:
    """Refuse a workspace that would bring the user's own files into a sandbox with it."""
    for name, folder in {"your home directory": Path.home(), "DECODE_HOME": home}.items():
        if folder.resolve().is_relative_to(root.expanduser().resolve()):
            raise UsageError(
                f"A sandbox cannot hide {name} ({folder}), because it is in the workspace {root}. "
                "Give --dir a folder that holds only the project."
            )
