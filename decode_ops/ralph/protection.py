"""Which files the agent must not be able to change: whatever decides the verdict."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import dropwhile
from pathlib import PurePosixPath

from decode_ops.ralph.checkpoints import Checkpoint

DEFAULTS = (
    *("PROMPT.md", "test", "tests", "__tests__", "test_*.py", "*_test.*", "*.test.*", "*.spec.*"),
    *("tests.py", "conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"),
    *("tox.ini", "setup.cfg", "pyproject.toml", "Makefile", "package.json"),
    *("sitecustomize*", "usercustomize*", "*.pth", "*.dist-info", "*.egg-info", ".decode"),
)
_RUNNERS_MODULES = {"pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py"}
_INTERPRETER = re.compile(r"(.*/)?(python[\d.]*|(ba|da|z)?sh|node|ruby|perl)")
_WRAPPER = re.compile(r"env|time|timeout|nice|exec|uv|poetry|pdm|run|[\d.]+[smh]?|-.*|.*=.*")


@dataclass(frozen=True)
class Protection:
    """A glob protects a path if it matches the whole path, or any name or folder along it."""

    globs: Sequence[str]
    exceptions: Sequence[str] = ()

    def excepts(self, path: str) -> bool:
        return _fits(path, self.exceptions)

    def covers(self, path: str, start: Checkpoint) -> bool:
        if ".git" in path.split("/") or self.excepts(path):
            return False
        # `python -m` looks in the project first, so a new pytest.py or argparse.py would be run.
        top = path.partition("/")[0]
        shadows = top.partition(".")[0] in sys.stdlib_module_names | _RUNNERS_MODULES
        return _fits(path, self.globs) or (shadows and top not in start)


def scripts_run_by(command: str) -> list[str]:
    """The programs that a command line runs, such as check.py in `python check.py data.txt`."""
    return [script for piece in re.split(r"[;&|\n]", command) for script in _scripts(piece)]


def _scripts(command: str) -> list[str]:
    words = list(dropwhile(_WRAPPER.fullmatch, (word.strip("'\"()") for word in command.split())))
    if "pytest" in words and "--doctest-modules" not in words:
        return [name for word in words if (name := word.partition("::")[0]).endswith(".py")]
    if words and _INTERPRETER.fullmatch(words[0]):
        is_inline = bool({"-m", "-c"} & set(words[1:3]))
        return [] if is_inline else [word for word in words[1:] if word[:1] != "-"][:1]
    return [word for word in words[:1] if "." in word or "/" in word]


def _fits(path: str, globs: Sequence[str]) -> bool:
    whole = PurePosixPath(path.lower())
    forms = {str(whole), *whole.parts, *map(str, whole.parents[:-1])}
    patterns = [glob.lower().removeprefix("./").removeprefix("**/").rstrip("/") for glob in globs]
    patterns += [pattern.replace("/**/", "/") for pattern in patterns]
    return any(fnmatchcase(form, pattern) for form in forms for pattern in patterns)
