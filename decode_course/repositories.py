"""Git for scratch projects: the same for everyone, and blind to repositories above."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple


class GitError(Exception):
    """A git command failed."""


class Clone(NamedTuple):
    """The person's repository, the agent's clone of it, and the host's copy of that `.git`."""

    origin: Path
    workspace: Path
    git_dir: Path


def git(folder: Path, *arguments: str | Path) -> str:
    """What a git command prints in `folder`, less its last newline. Raises `GitError`."""
    if not Path(folder).is_dir():
        raise GitError(f"{folder} is not a folder. Name one first, as in git(folder, 'status').")
    command = ["git", *map(str, arguments)]
    done = subprocess.run(
        command, cwd=folder, env=_environment(folder), stdin=subprocess.DEVNULL, capture_output=True
    )
    if done.returncode:
        said = (done.stderr or done.stdout).decode(errors="replace").strip()
        raise GitError(f"`{' '.join(command)}` exited with {done.returncode}: {said}")
    return os.fsdecode(done.stdout).removesuffix("\n")


def start_repository(project: Path) -> None:
    """Make `project` a repository whose branch `main` has one commit, of all its files."""
    git(project, "init", "--template=", "--initial-branch=main")
    git(project, "add", "-A")
    git(project, "commit", "-m", "Start")


def cloned(project: Path) -> Clone:
    """Make a scratch folder a repository, clone it next door, and keep a copy of the `.git`."""
    clone = Clone(project, project.parent / "workspace", project.parent / "host.git")
    start_repository(project)
    git(project, "clone", "--template=", "--no-hardlinks", project, clone.workspace)
    (clone.workspace / ".git/hooks").mkdir()
    shutil.copytree(clone.workspace / ".git", clone.git_dir)
    return clone


def isolate_git(folder: Path) -> None:
    """Give this whole process `git`'s environment. For a probe, whose answer may run git itself."""
    environment = _environment(folder)
    os.environ.clear()
    os.environ.update(environment)


def _environment(folder: Path) -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    above = (Path(folder).resolve().parent, Path(tempfile.gettempdir()).resolve().parent)
    return kept | {
        # With no home, git finds no personal settings, ignore rules or attributes.
        "HOME": os.devnull,
        "XDG_CONFIG_HOME": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_ATTR_NOSYSTEM": "1",
        "GIT_CEILING_DIRECTORIES": os.pathsep.join(map(str, above)),
        # Otherwise each commit starts a second git, to see whether to tidy up.
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": "maintenance.auto",
        "GIT_CONFIG_VALUE_0": "false",
        "GIT_EDITOR": "true",
        "GIT_AUTHOR_NAME": "decode-lite",
        "GIT_AUTHOR_EMAIL": "course@example.invalid",
        "GIT_COMMITTER_NAME": "decode-lite",
        "GIT_COMMITTER_EMAIL": "course@example.invalid",
    }
