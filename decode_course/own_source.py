"""A real codebase to search: a throwaway copy of the agent's own source."""

import shutil
import tempfile
from pathlib import Path

from decode_course.scratch import scratch_root
from decode_lite.base.packages import ROOT

PACKAGE = ROOT / "decode_lite"
FOLDERS = ("agent", "base", "permissions", "sandbox", "tools")


def source_copy() -> Path:
    """The Python files of the package's core, alone in a temporary folder."""
    project = Path(tempfile.mkdtemp(dir=scratch_root())) / "source"
    for folder in FOLDERS:
        (project / folder).mkdir(parents=True)
        for path in (PACKAGE / folder).glob("*.py"):
            shutil.copyfile(path, project / folder / path.name)
    return project
