"""Throwaway copies of the bundled projects, so that no agent works in the course's own files."""

import atexit
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from decode_lite.base.errors import UsageError
from decode_lite.base.text import write_atomic
from decode_lite.permissions.store import PROJECT_SETTINGS
from decode_lite.sandbox.environment import shell_environment

PROJECTS = Path(__file__).parent / "projects"
# These keep a test run quick and quiet, and leave nothing in the project.
PYTEST_INI = "[pytest]\naddopts = -p no:cacheprovider -p no:nbval -p no:anyio -p no:xdist\n"


@cache
def scratch_root() -> Path:
    """This process's temporary folder. It is removed when the process ends."""
    root = Path(tempfile.mkdtemp(prefix="decode-lite-")).resolve()
    atexit.register(shutil.rmtree, root, ignore_errors=True)
    return root


def fresh_copy(name: str, *, allow: Sequence[str] = (), deny: Sequence[str] = ()) -> Path:
    """A copy of a bundled project, alone in a temporary folder, with these permission rules."""
    if name not in (names := sorted(path.name for path in PROJECTS.iterdir())):
        raise UsageError(f"There is no bundled project {name!r}. Choose from: {', '.join(names)}.")
    project = Path(tempfile.mkdtemp(dir=scratch_root())) / name
    shutil.copytree(PROJECTS / name, project, ignore=shutil.ignore_patterns("__pycache__"))
    (project / "pytest.ini").write_text(PYTEST_INI, encoding="utf-8")
    if allow or deny:
        rules = {"permissions": {"allow": allow, "deny": deny}}
        write_atomic(project / PROJECT_SETTINGS, json.dumps(rules))
    return project


def run_tests(project: Path) -> str:
    """What pytest says about a project, without the time that it took."""
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "--tb=short", "--no-header"],
        cwd=project,
        env=shell_environment(),
        capture_output=True,
        encoding="utf-8",
        timeout=60,
    )
    return re.sub(r" in \d+\.\d+s", "", done.stdout + done.stderr).strip()
