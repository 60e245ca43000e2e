"""What a sandbox keeps read-only in a workspace, because the host runs it or obeys it later."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from decode_lite.sandbox.environment import UNTRUSTED_VENV, VENV, python_paths

SETTINGS_FOLDER = ".decode"


def protected_paths(root: Path) -> list[Path]:
    """Git's data, the agent's own settings, and any Python that we run, where under `root`."""
    # All of `.git`: one new file there, `commondir`, would swap in another config and other hooks.
    paths = [root / name for name in (".git", ".gitmodules", SETTINGS_FOLDER, VENV)]
    paths += [root / folder for folder in _git_setting(root / ".git/config", "hooksPath")]
    paths += [root / ".git" / included for included in _git_setting(root / ".git/config", "path")]
    paths += [root / submodule for submodule in _git_setting(root / ".gitmodules", "path")]
    real = {Path(os.path.realpath(path)) for path in [*paths, *python_paths()]}
    return sorted(path for path in real if root in path.parents)


def _git_setting(file: Path, key: str) -> list[str]:
    text = os.fsdecode(file.read_bytes()) if os.access(file, os.R_OK) and file.is_file() else ""
    return re.findall(rf'(?im)^[ \t]*{key}[ \t]*=[ \t]*"?([^"\0\r\n]+)', text)


class Protection:
    """One session's read-only `paths`. Found once, so a repository that a command makes is its."""

    def __init__(self, root: Path, paths: Iterable[Path] | None = None) -> None:
        self.root, self._settings, self._made_settings = root, root / SETTINGS_FOLDER, False
        if paths is None:
            paths = [*filter(Path.exists, protected_paths(root)), self._settings]
        self.paths = set(paths)

    def mounts(self) -> list[tuple[Path, bool]]:
        """What to mount on itself, outermost first, and whether each stays writable."""
        if self._settings in self.paths:
            made = SETTINGS_FOLDER if self.root / VENV in self.paths else UNTRUSTED_VENV
            with suppress(OSError):  # Only a folder that exists can be made read-only.
                self._made_settings |= not self._settings.exists()
                (self.root / made).mkdir(parents=True)  # Marked first, so a kill cannot skip it.
        kept = {path for path in self.paths if path.exists() and path.resolve() == path}
        kept = {path for path in kept if kept.isdisjoint(path.parents)}
        # A mount cannot be renamed, so mounting the folders above stops a swap of the whole branch.
        above = {folder for path in kept for folder in path.parents if self.root in folder.parents}
        return [(path, path in above) for path in sorted(kept | above)]

    def tidy(self) -> None:
        """Remove the folders that `mounts` made, unless there is now a `.venv`, or a saved rule."""
        with suppress(OSError):
            if (self.root / VENV).is_symlink() or not (self.root / VENV).exists():
                (self.root / UNTRUSTED_VENV).rmdir()
        with suppress(OSError):
            if self._made_settings:
                self._settings.rmdir()
