"""The Language Server Protocol's wire format: JSON-RPC over a process's pipes."""

import json
import os
import signal
import subprocess
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Any

Json = Any
_MAX_MESSAGE_BYTES = 50_000_000


class JsonRpcClient:
    """One server process, and what it has been told."""

    def __init__(self, argv: list[str], cwd: Path, env: dict[str, str] | None) -> None:
        pipe, drop = subprocess.PIPE, subprocess.DEVNULL
        # Should we be killed, its input closes, and it exits.
        process = subprocess.Popen(
            argv, cwd=cwd, env=env, stdin=pipe, stdout=pipe, stderr=drop, start_new_session=True
        )
        assert process.stdin and process.stdout
        self._input, self._output = process.stdin, process.stdout
        self.end = weakref.finalize(self, _end, process)
        self.requests, self.timed_out = 0, False
        self.shown: dict[str, str] = {}
        self.stamps: dict[str, tuple[int, ...]] = {}

    def greet(self, root: str) -> None:
        self.request(
            "initialize",
            processId=None,  # The protocol requires it, but a sandbox cannot see our process.
            rootUri=root,
            workspaceFolders=[{"uri": root, "name": "workspace"}],
            capabilities={"textDocument": {"diagnostic": {}}},
            initializationOptions={"untrustedWorkspace": True},  # It then runs no other program.
        )
        self.send("initialized")

    def show(self, uri: str, text: str | None) -> None:
        """Have the server take `text` as a file's text, or with None go back to the disk."""
        if self.shown.pop(uri, None) is not None:
            self.send("textDocument/didClose", textDocument={"uri": uri})
        if text is not None:
            self.shown[uri] = text
            document = {"uri": uri, "languageId": "python", "version": 1, "text": text}
            self.send("textDocument/didOpen", textDocument=document)

    def request(self, method: str, **params: Json) -> Json:
        self.requests += 1
        self._write(id=self.requests, method=method, params=params)
        while "method" in (message := self._read()) or message["id"] != self.requests:
            if "method" in message and "id" in message:  # It waits for an answer of its own.
                self._write(id=message["id"], result=None)
        if "error" in message:
            raise ValueError(message["error"]["message"])
        return message["result"]

    def send(self, method: str, **params: Json) -> None:
        self._write(method=method, params=params)

    def time_out(self) -> None:
        self.timed_out = True
        self.end()

    def _write(self, **message: Json) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._input.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self._input.flush()

    def _read(self) -> Json:
        size = 0
        while header := self._output.readline(200).strip().lower():
            if header.startswith(b"content-length:"):
                size = int(header.partition(b":")[2])
            elif not header.startswith(b"content-type:"):
                raise ValueError("its answer made no sense")
        if not 0 < size < _MAX_MESSAGE_BYTES:
            raise ValueError("it has stopped, or is not installed where commands run")
        return json.loads(self._output.read(size))


def _end(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError):
        os.killpg(process.pid, signal.SIGKILL)
    with suppress(OSError), process:  # Leaving this block closes the pipes and reaps it.
        pass
