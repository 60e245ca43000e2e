"""Tells the person which Python a workspace's commands get. It is looked up, and never run."""

import os
import shutil
from pathlib import Path

from decode_lite.sandbox.environment import UNTRUSTED_VENV, VENV, shell_environment
from decode_lite.sandbox.local import LocalWorkspace
from decode_lite.sandbox.protocol import Workspace


def path_variables(workspace: Workspace) -> dict[str, str]:
    """The PATH of the workspace's commands, and their VIRTUAL_ENV if they have one."""
    env = shell_environment(workspace.venv if isinstance(workspace, LocalWorkspace) else None)
    return {name: env[name] for name in ("PATH", "VIRTUAL_ENV") if name in env}


def find_python(workspace: Workspace) -> Path | None:
    """What `python` means in the workspace, unless its commands run in an image."""
    if workspace.name not in ("none", "bubblewrap"):
        return None
    found = shutil.which("python", path=path_variables(workspace)["PATH"])
    return Path(found) if found else None


def describe_python(workspace: Workspace, project: Path) -> list[str]:
    """A line that names the Python, and one more if that is not the project's own."""
    if not (python := find_python(workspace)):
        return []
    venv, lines = project / VENV, [f"Python: {python}"]
    if not os.path.lexists(venv) or os.path.realpath(python.parents[1]) == os.path.realpath(venv):
        return lines
    if not os.access(venv / "bin/python", os.X_OK):
        why = "it has no working bin/python. Make it again"
    elif venv.is_symlink():
        why = "it is a link. Activate it to use it"
    elif os.path.lexists(project / UNTRUSTED_VENV):
        why = f"a sandbox may have written it. If you trust it, remove the folder {UNTRUSTED_VENV}"
    else:
        why = "another environment is active. Deactivate that one to use it"
    return [*lines, f"{venv} is not used, because {why}."]
