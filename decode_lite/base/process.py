"""The one way to run a process: with a time limit, bounded output, and nothing left behind."""

import asyncio
import os
import secrets
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

#: Of a flood of output, this much is kept from the start and as much again from the end.
KEEP_BYTES = 1_000_000
TAG, OWNER = "DECODE_PROCESS_TAG", secrets.token_hex(8)  # Each tag that we give starts with OWNER.
_SWEEPS = 10  # A process may start another while we are ending it.


@dataclass(frozen=True)
class Completed:
    """How a process ended. `output` is stdout and stderr in the order they were written."""

    exit_code: int
    output: str
    timed_out: bool = False


class _Capture(asyncio.SubprocessProtocol):
    """Collects output, and tells a process that exited from a pipe that closed."""

    def __init__(self) -> None:
        self.data, self.dropped = bytearray(), 0
        self.exited, self.drained = asyncio.Event(), asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        self.data += data.encode() if isinstance(data, str) else data
        if (extra := len(self.data) - 2 * KEEP_BYTES) > 0:
            del self.data[KEEP_BYTES : KEEP_BYTES + extra]
            self.dropped += extra

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1:
            self.drained.set()

    def process_exited(self) -> None:
        self.exited.set()

    def text(self) -> str:
        gap = f"\n[{self.dropped} bytes dropped]\n".encode() if self.dropped else b""
        return (self.data[:KEEP_BYTES] + gap + self.data[KEEP_BYTES:]).decode(errors="replace")


async def run_process(
    argv: Sequence[str],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    timeout_s: float | None = None,
    stdin: bytes = b"",
) -> Completed:
    """Run `argv` to its end. However that comes, every process that it started ends too."""
    tag, earlier = OWNER + secrets.token_hex(8), set(psutil.pids())
    transport, capture = await asyncio.get_running_loop().subprocess_exec(
        _Capture,
        *argv,
        cwd=cwd,
        env={**(os.environ if env is None else env), TAG: tag},
        stdin=subprocess.PIPE if stdin else subprocess.DEVNULL,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    try:
        if isinstance(pipe := transport.get_pipe_transport(0), asyncio.WriteTransport):
            pipe.write(stdin)
            pipe.write_eof()
        timed_out = not await _within(timeout_s, capture.exited)
    finally:
        end_tree(transport.get_pid(), tag, earlier)
        with closing(transport):
            await _within(2, capture.exited)
            await _within(0.5, capture.drained)
    code = transport.get_returncode()
    code = -signal.SIGKILL if code is None else code
    return Completed(code if code >= 0 else 128 - code, capture.text(), timed_out)


async def _within(timeout_s: float | None, event: asyncio.Event) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(timeout_s):
            await event.wait()
    return event.is_set()


def end_tree(group: int, tag: str, seen: set[int]) -> None:
    """Kill the process group, and descendants that left it but still carry the tag."""
    # Only processes that are new since the start are examined, and usually there are none.
    for _ in range(_SWEEPS):
        new = set(psutil.pids()) - seen
        seen |= new
        doomed = [process for pid in new for process in _family(pid, group, tag)]
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, signal.SIGKILL)
        for process in doomed:
            with suppress(psutil.Error):
                process.kill()
        if not new:
            return


def _family(pid: int, session: int, tag: str) -> list[psutil.Process]:
    """The process and its descendants if it is one of ours, or else nothing."""
    with suppress(psutil.Error, OSError):
        process = psutil.Process(pid)
        if os.getsid(pid) == session or process.environ().get(TAG) == tag:
            return [process, *process.children(recursive=True)]
    return []
