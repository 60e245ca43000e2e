"""The workspace with no sandbox: file tools stay inside it, but commands run as you."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import filterfalse
from pathlib import Path

from decode_lite.base.errors import ToolError, UsageError
from decode_lite.base.folders import is_clutter, walk
from decode_lite.base.parts import Parts
from decode_lite.base.process import Completed, run_process
from decode_lite.base.text import write_atomic
from decode_lite.sandbox.environment import find_venv, shell_environment
from decode_lite.sandbox.paths import confine
from decode_lite.sandbox.protection import protected_paths

MAX_FILE_BYTES = 10_000_000


class LocalWorkspace:
    """A folder on this machine. The sandboxes inherit its file tools."""

    name = "none"

    def __init__(self, root: Path, parts: Parts | None = None) -> None:
        self.root, self.parts = Path(root).expanduser().resolve(), parts or Parts()
        if not self.root.is_dir():
            raise UsageError(f"{root} is not a folder. Give --dir the project to work in.")
        self.at, self.venv = self.root, find_venv(self.root)  # Once, before an agent can make one.

    def resolve(self, path: str) -> str:
        with self._inside(path) as target:
            return target.relative_to(self.root).as_posix()

    def read(self, path: str) -> bytes:
        with self._inside(path) as target:
            size = target.stat().st_size
            if not target.is_file():  # Opening a named pipe would wait for ever.
                raise ToolError(f"{path} is not a file. Use glob to list a folder.")
            if size > MAX_FILE_BYTES:
                raise ToolError(f"{path} is over {MAX_FILE_BYTES} bytes. Use bash to see a part.")
            return target.read_bytes()

    def write(self, path: str, data: bytes) -> None:
        with self._inside(path) as target:
            if self.name != "none" and any(map(target.is_relative_to, protected_paths(self.root))):
                raise ToolError(f"{path} is read-only in a sandbox. Ask the person to change it.")
            is_there = target.exists() or target.is_symlink()  # A link that is left is a loop.
            if is_there and not (target.is_file() and os.access(target, os.W_OK)):
                raise ToolError(f"{path} is not a file that can be written. Choose another path.")
            write_atomic(target, data)

    def files(self, under: str = ".") -> Iterator[str]:
        with self._inside(under) as top:
            top.stat()  # A missing path is an error, not an empty folder.
        paths = [top] if top.is_file() else filterfalse(os.path.isdir, walk(top, is_clutter))
        yield from (path.relative_to(self.root).as_posix() for path in paths)

    def argv(self, command: str) -> list[str]:
        return self._argv(command)

    async def run(self, command: str, timeout_s: float) -> Completed:
        argv, env = self._argv(command), shell_environment(self.venv)
        return await run_process(argv, cwd=self.root, env=env, timeout_s=timeout_s)

    async def close(self) -> None:
        """There is nothing to release."""

    def _argv(self, command: str) -> list[str]:
        """What starts the shell. A sandbox on this machine puts itself in front."""
        return [shutil.which("bash") or "/bin/sh", "-c", command]

    @contextmanager
    def _inside(self, path: str) -> Iterator[Path]:
        """The real path, with the system's errors reworded for the model."""
        if self.at != self.root and Path(path).is_relative_to(self.at):
            path = str(Path(path).relative_to(self.at))
        try:
            yield self.parts.use(confine)(self.root, path)
        except FileNotFoundError:
            raise ToolError(f"{path} does not exist. Use glob to see what does.") from None
        except OSError as error:
            raise ToolError(f"{path}: {error.strerror}" if error.strerror else str(error)) from None
        except ValueError as error:
            raise ToolError(f"{path!r} is not a usable path: {error}") from None
