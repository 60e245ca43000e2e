"""The process of a stdio MCP server: how it starts, what it last said, and how all of it ends."""

import os
import secrets
import shutil
import tempfile
from pathlib import Path

import psutil

from decode_lite.base.process import TAG, end_tree
from decode_lite.sandbox.environment import shell_environment
from decode_ops.mcp_file import ServerEntry

_TAIL_BYTES = 16_000
# The MCP library starts this in a new session but keeps the id to itself, so the log's first line
# gives it. The loop ends the whole group if the server dies, or if we are killed.
_LAUNCHER = """echo $$ >&2
( (while kill -0 $PPID && kill -0 $$; do sleep 0.5; done; kill -KILL 0) >/dev/null 2>&1 & )
exec "$@"
"""


class ServerProcess:
    """What the MCP library needs to start a server. Its stderr goes to `log`, not the terminal."""

    def __init__(self, entry: ServerEntry) -> None:
        self._tag, self._earlier = secrets.token_hex(8), set(psutil.pids())
        self.env = shell_environment() | entry.env | {TAG: self._tag}
        self.cwd = Path(entry.cwd or ".").expanduser().absolute()
        if not self.cwd.is_dir():
            raise FileNotFoundError(f"its cwd, {self.cwd}, is not a folder")
        command = str(self.cwd / Path(entry.command).expanduser())
        program = shutil.which(
            command if "/" in entry.command else entry.command, path=self.env["PATH"]
        )
        if program is None:
            raise FileNotFoundError(f"the program `{entry.command}` was not found")
        self.argv = ["/bin/sh", "-c", _LAUNCHER, "mcp", program, *entry.args]
        self.log = tempfile.TemporaryFile("a+", encoding="utf-8")  # noqa: SIM115

    def stderr(self) -> str:
        """The end of what the server wrote there, in whole lines."""
        start = max(0, os.fstat(self.log.fileno()).st_size - _TAIL_BYTES)
        tail = os.pread(self.log.fileno(), _TAIL_BYTES, start)
        return tail.partition(b"\n")[2].decode(errors="replace")

    def end(self) -> None:
        """Kill whatever is left of the server and of all that it started."""
        with self.log:
            if (group := os.pread(self.log.fileno(), 20, 0).partition(b"\n")[0]).isdigit():
                end_tree(int(group), self._tag, self._earlier)
