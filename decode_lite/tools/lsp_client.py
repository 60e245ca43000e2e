"""A client for `ty server`. It talks in a thread, so a cancel never leaves half a message."""

import asyncio
import shlex
import threading
from contextlib import suppress
from pathlib import Path

from decode_lite.base.errors import ToolError
from decode_lite.base.text import NotTextError, decode
from decode_lite.permissions.gate import Gate
from decode_lite.sandbox.environment import shell_environment
from decode_lite.tools.json_rpc import Json, JsonRpcClient

PYTHON = (".py", ".pyi")
MAX_STARTS = 3
_WATCHED = (*PYTHON, "pyproject.toml", "ty.toml")
_CREATED, _CHANGED, _DELETED = 1, 2, 3
_VARIABLES = ("PATH", "HOME", "VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH")
#: Stands in for a file that may not be read. Any name can be imported from it, and has no value.
_BLANK = "def __getattr__(name): ...\n"


def own_ty() -> str:
    """The `ty` installed with us. One on the PATH could be the project's own program."""
    from ty import find_ty_bin

    return str(find_ty_bin())


class LanguageServer:
    """One server for an agent and its children. It starts with the first question."""

    def __init__(self, gate: Gate) -> None:
        self.gate, self.workspace = gate, gate.workspace
        #: What went wrong with the latest question, if anything did.
        self.failure = ""
        self._link: JsonRpcClient | None = None
        self._starts, self._turn = 0, threading.Lock()

    async def ask(self, method: str, path: str, text: str, timeout_s: float, **more: Json) -> Json:
        """The answer to `textDocument/<method>`, were the file at `path` to hold `text`."""
        link = self._link = self._link or self._start()
        try:
            answer = await asyncio.to_thread(self._ask, link, method, path, text, timeout_s, more)
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            cause = "it took too long" if link.timed_out else f"{error!s:.200}"
            raise self.give_up(cause) if link is self._link else self._error() from None
        self.failure = ""
        return answer

    def give_up(self, cause: str) -> ToolError:
        """End the server, and return the error for the model."""
        self.close()
        self.failure = cause
        return self._error()

    def close(self) -> None:
        link, self._link = self._link, None
        if link:
            link.end()

    def _error(self) -> ToolError:
        return ToolError(f"The language server (ty) is not available: {self.failure}. Use grep.")

    def _start(self) -> JsonRpcClient:
        if self.failure and self._starts >= MAX_STARTS:
            raise self._error()
        self._starts += 1
        is_here = self.workspace.name in ("none", "bubblewrap")
        kept = " ".join(f'${{{name}:+"{name}=${name}"}}' for name in _VARIABLES)
        try:
            program = shlex.quote(own_ty()) if is_here else "ty"
            argv = self.workspace.argv(f"exec /usr/bin/env -i {kept} {program} server")
            # A container engine needs our environment, and passes none of it on.
            return JsonRpcClient(
                argv, self.workspace.root, shell_environment() if is_here else None
            )
        except (ImportError, OSError, ToolError):
            raise self.give_up(f"it cannot start here (sandbox: {self.workspace.name})") from None

    def _ask(
        self, link: JsonRpcClient, method: str, path: str, text: str, timeout_s: float, more: Json
    ) -> Json:
        with self._turn:
            watchdog = threading.Timer(timeout_s, link.time_out)
            watchdog.start()
            try:
                if not link.requests:
                    link.greet(self.workspace.at.as_uri())
                self._catch_up(link)
                uri = (self.workspace.at / path).as_uri()
                earlier = link.shown.get(uri)
                link.show(uri, text)
                answer = link.request(f"textDocument/{method}", textDocument={"uri": uri}, **more)
                link.show(uri, earlier)
                return answer
            finally:
                watchdog.cancel()

    def _catch_up(self, link: JsonRpcClient) -> None:
        """Tell the server what has changed on disk, whether by an edit, a command or the person."""
        old, new = link.stamps, dict[str, tuple[int, ...]]()
        for path in self.workspace.files():
            if path.endswith(_WATCHED):
                with suppress(OSError):
                    stat = (self.workspace.root / path).stat()
                    new[path] = (stat.st_ino, stat.st_size, stat.st_ctime_ns)
        # It notices a new or removed package only if it is told of the folder too.
        folders = {path.rpartition("/")[0] for path in new}
        new |= {str(up): () for f in folders for up in Path(f, "_").parents[:-1]}
        changes = []
        for path in sorted({path for path, _ in old.items() ^ new.items()}):
            kind = _DELETED if path not in new else _CHANGED if path in old else _CREATED
            changes.append({"uri": (uri := (self.workspace.at / path).as_uri()), "type": kind})
            if path.endswith(PYTHON):
                link.show(uri, self._instead_of(path) if path in new else None)
        if changes:
            link.send("workspace/didChangeWatchedFiles", changes=changes)
        link.stamps = new

    def _instead_of(self, path: str) -> str | None:
        """What the server must see in place of a file, or None if it may read the file itself."""
        try:
            if self.gate.hides_content(path):
                return _BLANK  # Or a constant's value would show in the types of other files.
            data = self.workspace.read(path)
            file = None if data.isascii() else decode(data)
        except (ToolError, NotTextError):
            return _BLANK
        return file.text if file and file.encoding != "utf-8" else None
