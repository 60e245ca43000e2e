"""How commands see the private copy: at the project's own path, wherever bubblewrap works."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from decode_lite.base.parts import Parts
from decode_lite.sandbox.choose import open_workspace
from decode_lite.sandbox.environment import VENV, find_venv, python_paths
from decode_lite.sandbox.local import LocalWorkspace
from decode_lite.sandbox.protocol import Mount, Workspace
from decode_ops.ralph.installs import installed_folders
from decode_ops.ralph.scanning import remove, scan
from decode_ops.ralph.state import StateFolder
from decode_ops.ralph.users_work import git_folders_outside

#: A folder of installed packages that is larger than this is shared with the copy.
MAX_INSTALLED_BYTES = 1024**3


@dataclass(frozen=True)
class CopyView:
    folder: StateFolder
    sandbox: str
    #: Whether commands see the copy at the project's path.
    keeps_path: bool
    #: The folders of installed packages that are copied, and those that are the person's own.
    copied: Sequence[str]
    shared: Sequence[str]
    #: A repository that reaches beyond the project. Git may read it, and not change it.
    git_folders: Sequence[str]

    @classmethod
    async def choose(cls, folder: StateFolder, sandbox: str) -> "CopyView":
        root = folder.root
        keeps_path = sandbox == "bubblewrap" or (sandbox == "none" and bool(_working_bwrap()))

        def is_shared(path: str) -> bool:
            if sandbox not in ("none", "bubblewrap"):
                return False
            if not keeps_path and not path.endswith("node_modules"):  # A venv knows its path.
                return True
            is_ours = any(each.is_relative_to(root / path) for each in python_paths())
            size = sum(status.st_size for status in scan(root / path).found.values())
            return size > MAX_INSTALLED_BYTES or (is_ours and sandbox != "none")

        shared = list(filter(is_shared, installed := installed_folders(root)))
        copied = [path for path in installed if path not in shared]
        return cls(folder, sandbox, keeps_path, copied, shared, await git_folders_outside(root))

    @property
    def has_another_path(self) -> bool:
        """Whether commands run on this machine, and can tell the copy from the project."""
        return self.sandbox == "none" and not self.keeps_path

    def open_workspace(self, parts: Parts | None = None) -> Workspace:
        root, copy, home = self.folder.root, self.folder.copy, self.folder.home
        if self.sandbox == "none":
            return _UnsandboxedCopy(self, parts)
        if not self.keeps_path:
            return open_workspace(self.sandbox, copy, parts, home)
        mounts = [Mount(root / path, str(root / path)) for path in self.shared]
        if VENV in self.copied:  # This one is private, so an install may change it.
            mounts.append(Mount(copy / VENV, str(root / VENV), writable=True))
        return open_workspace(self.sandbox, copy, parts, home, mounts=mounts, at=str(root))

    def link_shared_folders(self) -> None:
        """Where they cannot be mounted. An agent may have removed a link, or replaced it."""
        for path in self.shared if self.has_another_path else ():
            link, target = self.folder.copy / path, self.folder.root / path
            is_inside = link.parent.is_dir() and link.parent.resolve() == link.parent
            if is_inside and not (link.is_symlink() and link.readlink() == target):
                remove(link)
                link.symlink_to(target)


class _UnsandboxedCopy(LocalWorkspace):
    """Commands run as the person, and see all that the person does, except the project itself."""

    def __init__(self, view: CopyView, parts: Parts | None) -> None:
        super().__init__(view.folder.copy, parts)
        self._view, self.venv = view, find_venv(view.folder.root)
        self.at = view.folder.root if view.keeps_path else self.root

    def _argv(self, command: str) -> list[str]:
        view, shell = self._view, super()._argv(command)
        if not view.keeps_path:  # Or git would find a repository above DECODE_HOME.
            return ["/usr/bin/env", f"GIT_CEILING_DIRECTORIES={self.root.parent}", *shell]
        argv = [str(_working_bwrap()), "--dev-bind", "/", "/", "--tmpfs", str(view.folder.path)]
        for folder in view.git_folders:
            argv += ["--ro-bind-try", folder, folder]
        argv += ["--bind", str(self.root), str(self.at)]
        for path in view.shared:
            argv += ["--bind-try", str(self.at / path), str(self.at / path)]
        return [*argv, "--chdir", str(self.at), *shell]


def _working_bwrap() -> str | None:
    found = shutil.which("bwrap")
    return found if found and _can_mount(found) else None


@cache
def _can_mount(bwrap: str) -> bool:
    argv = [
        bwrap,
        "--dev-bind",
        "/",
        "/",
        "--ro-bind",
        os.devnull,
        os.devnull,
        "/bin/sh",
        "-c",
        ":",
    ]
    with suppress(OSError, subprocess.TimeoutExpired):
        return subprocess.run(argv, input=b"", capture_output=True, timeout=30).returncode == 0
    return False
