"""What the tools need from the place where they work."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from decode_lite.base.process import Completed


@dataclass(frozen=True)
class Mount:
    """A file or folder of the host that commands in a sandbox also see, at the path `target`."""

    source: Path
    target: str
    writable: bool = False


class Workspace(Protocol):
    """A folder of files and a shell that sees the same files.

    Paths are relative to `root`. One that leads outside it raises `ToolError`.
    """

    root: Path
    #: Where commands see `root`.
    at: Path
    #: The back end: "none", "bubblewrap", "docker", "podman" or "modal".
    name: str

    def resolve(self, path: str) -> str:
        """The true relative path that `path` names, with `..` and links followed."""

    def read(self, path: str) -> bytes:
        """A file's bytes."""

    def write(self, path: str, data: bytes) -> None:
        """Create or replace a file, and any missing folders above it."""

    def files(self, under: str = ".") -> Iterator[str]:
        """The files at or below `under`, in order, without caches and installed packages."""

    def argv(self, command: str) -> list[str]:
        """What runs `command` for as long as you like. Start it in `root`, and end it yourself."""

    async def run(self, command: str, timeout_s: float) -> Completed:
        """Run a command line in a fresh shell that starts in the workspace."""

    async def close(self) -> None:
        """Release whatever the back end holds. The files stay."""
