"""A task in Harbor's layout, read into memory so that a trial can carry it anywhere."""

import hashlib
import math
import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from decode_lite.base.errors import UsageError
from decode_lite.base.text import decode
from decode_lite.sandbox.paths import confine

BENCHMARK = Path(__file__).parent / "tasks"
#: The folder, beside the bundled tasks, of the files that are the same in all of them.
SHARED = "_shared"
MAX_TASK_BYTES = 200_000_000
_COPY_HINT = " To copy a bundled task whole, use `eval NAME --export DIR`."
_MARKS = ("task.toml", "instruction.md")
# Benchmarks mark their files with a comment, to find them in training data. Agents must not see it.
_CANARY = re.compile(r"\A(?:[ \t]*(?:<!--.*canary.*-->|#.*canary.*)[ \t]*\n)+", re.IGNORECASE)


class Unsupported(Exception):
    """The task is broken, or needs something unavailable here. The agent is not at fault."""


class File(NamedTuple):
    #: None is a folder, which may be empty.
    data: bytes | None
    executable: bool = False


Files = Mapping[str, File]


@dataclass(frozen=True)
class Task:
    """A task's files by their relative paths, or the `problem` that kept us from reading them."""

    name: str
    files: Files = field(default_factory=dict, repr=False)
    problem: str | None = None
    #: Where it was read from, so that a sandbox can hide that.
    folder: Path | None = None

    @property
    def digest(self) -> str:
        """Changes whenever the task does."""
        return digest(self.files)

    @property
    def instruction(self) -> str:
        """What the agent is told."""
        return _CANARY.sub("", self.text("instruction.md")).strip()

    def under(self, folder: str) -> Files:
        """The files in one of the task's folders."""
        start = f"{folder}/"
        return {p.removeprefix(start): f for p, f in self.files.items() if p.startswith(start)}

    def text(self, path: str) -> str:
        """A file that the task must have."""
        if (data := self.files.get(path, File(None)).data) is None:
            is_bare_copy = "tests/hidden.txt" in self.files and (BENCHMARK / SHARED / path).exists()
            raise Unsupported(f"The task has no {path}. Add one.{_COPY_HINT * is_bare_copy}")
        try:
            return decode(data).text
        except ValueError as error:
            raise Unsupported(f"{path} cannot be read: {error}.") from None

    def setting(self, key: str) -> Any:
        """The value in task.toml at a key such as `agent.timeout_sec`, or None."""
        try:
            value: Any = tomllib.loads(self.text("task.toml"))
            for name in key.split("."):
                value = (value or {}).get(name)
        except (tomllib.TOMLDecodeError, AttributeError) as error:
            raise Unsupported(f"task.toml is malformed ({error}). Correct it.") from None
        return value

    def seconds(self, key: str) -> float | None:
        """A time limit from task.toml."""
        value = self.setting(key)
        if value is None or (type(value) in (int, float) and 0 < value < math.inf):
            return value and float(value)
        raise Unsupported(f"{key} in task.toml is {value!r}. Give a number of seconds above 0.")


def find_tasks(path: Path = BENCHMARK) -> list[Task]:
    """The task at `path`, or all those below it, each named by its folder."""
    if not path.exists() and (BENCHMARK / path / "task.toml").is_file():
        path = BENCHMARK / path  # A bundled task can be given by its name.
    if not path.is_dir():
        raise UsageError(f"{path} is not a folder. Give a task, or a folder of tasks.")
    if not (folders := _task_folders(path := path.resolve())):
        raise UsageError(f"{path} holds no task. A task is a folder with a task.toml in it.")
    return [load_task(f, "" if f == path else f.relative_to(path).as_posix()) for f in folders]


def _task_folders(path: Path, depth: int = 4) -> list[Path]:
    if any((path / mark).is_file() for mark in _MARKS):
        return [path]
    below = sorted(p for p in path.iterdir() if p.is_dir() and p.name[0] != ".") if depth else []
    return [folder for child in below for folder in _task_folders(child, depth - 1)]


def load_task(folder: Path, name: str = "") -> Task:
    """The task in `folder`. An unreadable task is still returned, and its trials report why."""
    folder, name = folder.resolve(), name or folder.resolve().name
    try:
        return Task(name, {**_shared_files(folder), **read_files(folder)}, folder=folder)
    except (OSError, Unsupported) as error:
        return Task(name, problem=f"The task cannot be read: {error}.")


def _shared_files(folder: Path) -> Files:
    """The rest of a bundled task, in this copy of the package or another. No other task has any."""
    is_bundled = folder.parent.match("decode_ops/evals/tasks")
    return read_files(folder.with_name(SHARED)) if is_bundled else {}


def export_tasks(tasks: Sequence[Task], out: Path) -> list[Path]:
    """Write each task as a whole Harbor folder, `out/NAME`. Nothing is overwritten."""
    out = Path(out).expanduser().resolve()
    folders = [out / task.name for task in tasks]
    for task, folder in zip(tasks, folders, strict=True):
        if task.problem:
            raise UsageError(f"{task.name} cannot be exported. {task.problem}")
        if os.path.lexists(folder) or folders.count(folder) > 1:
            raise UsageError(f"{folder} is taken, so nothing was exported. Give another folder.")
        if task.folder and out.is_relative_to(task.folder):
            raise UsageError(f"{out} is inside a task, and would change it. Give another folder.")
    try:
        for task, folder in zip(tasks, folders, strict=True):
            folder.mkdir(parents=True)
            write_files(folder.resolve(), task.files)
    except OSError as error:
        raise UsageError(f"Cannot export to {out}: {error}. Give another folder.") from None
    return folders


def read_files(folder: Path) -> Files:
    """All that is in a folder but caches. A link to a file in the folder counts as that file."""
    files, size = {}, 0
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        if name.parts[0] == ".git" or {"__pycache__", ".ipynb_checkpoints"} & set(name.parts):
            continue
        if path.is_symlink() and not (path.is_file() and folder in path.resolve().parents):
            raise Unsupported(f"{name} is a link, and not to a file of the task. Put a copy there")
        if (size := size + path.stat().st_size) > MAX_TASK_BYTES:
            raise Unsupported(f"it is over {MAX_TASK_BYTES:,} bytes. Run it with Harbor")
        data = path.read_bytes() if path.is_file() else None
        files[name.as_posix()] = File(data, bool(path.stat().st_mode & 0o100))
    return files


def write_files(root: Path, files: Files, at: str = ".") -> None:
    """Put `files` in the folder `at` of `root`. No link that is there can lead them outside it."""
    for name, (data, executable) in files.items():
        path = confine(root, f"./{at}/{name}")
        (path if data is None else path.parent).mkdir(parents=True, exist_ok=True)
        if data is not None:
            path.write_bytes(data)
            path.chmod(0o755 if executable else 0o644)


def digest(files: Files) -> str:
    """A short fingerprint of these files' names and contents."""
    sums = [(n, hashlib.sha256(f.data).hexdigest()) for n, f in files.items() if f.data is not None]
    return hashlib.sha256(ascii(sorted(sums)).encode()).hexdigest()[:16]
