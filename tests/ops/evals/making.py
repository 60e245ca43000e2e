"""Small tasks, written to disk as a person would write them."""

import pytest

from decode_lite.sandbox.choose import available_sandbox

needs_bubblewrap = pytest.mark.skipif(
    available_sandbox() != "bubblewrap", reason="bubblewrap does not start"
)


def rewarding(condition):
    """A test.sh that gives 1 if the shell condition holds."""
    return f"if {condition}; then r=1; else r=0; fi\necho $r > /logs/verifier/reward.txt\n"


GREETING = {
    "instruction.md": "Make /app/word.txt say hello.",
    "task.toml": 'schema_version = "1.4"\n',
    "environment/Dockerfile": "FROM python:3.12-slim\nWORKDIR /app\nCOPY word.txt .\n",
    "environment/word.txt": "goodbye\n",
    "solution/solve.sh": "#!/bin/bash\necho hello > word.txt\n",
    "tests/test.sh": rewarding("grep -q hello /app/word.txt"),
}


def make_task(folder, changes=None):
    """The greeting task with these files changed. None leaves a file out."""
    for name, text in (GREETING | (changes or {})).items():
        if text is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text.encode())
    return folder
