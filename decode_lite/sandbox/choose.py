"""Opens a workspace in the named sandbox. A missing sandbox is an error: there is no fallback."""

import tempfile
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import cast

from decode_lite.base.errors import UsageError
from decode_lite.base.home import decode_home
from decode_lite.base.packages import plugin
from decode_lite.base.parts import Parts
from decode_lite.base.settings import SANDBOXES
from decode_lite.sandbox.bubblewrap import BubblewrapWorkspace, check_starts, find_bwrap
from decode_lite.sandbox.local import LocalWorkspace
from decode_lite.sandbox.paths import check_root
from decode_lite.sandbox.protocol import Mount, Workspace

AUTO = ("bubblewrap", "docker", "podman")


def open_workspace(
    sandbox: str,
    root: Path,
    parts: Parts | None = None,
    home: Path | None = None,
    *,
    mounts: Sequence[Mount] = (),
    at: str | None = None,
) -> Workspace:
    """`root` in a sandbox, where commands see it `at` another path if given, and the `mounts`."""
    if sandbox not in SANDBOXES:
        raise UsageError(f"There is no sandbox {sandbox!r}. Choose from: {', '.join(SANDBOXES)}.")
    if sandbox == "auto":
        sandbox = available_sandbox() or first_sandbox()
    if sandbox == "bubblewrap":
        check_starts(find_bwrap())
        return BubblewrapWorkspace(root, parts, home, mounts=mounts, at=at)
    if mounts or at:
        raise UsageError(f"--sandbox {sandbox} cannot mount extra folders. Use bubblewrap.")
    if sandbox == "none":
        return LocalWorkspace(root, parts)
    check_root(Path(root), home or decode_home())
    if sandbox == "modal":
        return cast(Workspace, plugin("ModalWorkspace")(root, parts))
    return cast(Workspace, plugin("ContainerWorkspace")(root, parts, engine=sandbox))


@cache
def available_sandbox() -> str | None:
    """The sandbox that `auto` means on this machine, if there is one."""
    with suppress(UsageError):
        return first_sandbox()
    return None


def first_sandbox() -> str:
    """The first of `AUTO` that opens. If none does, the error gives the reason for each."""
    reasons = []
    with tempfile.TemporaryDirectory() as empty:
        for name in AUTO:
            try:
                return open_workspace(name, Path(empty)).name
            except UsageError as error:
                reasons.append(str(error))
    raise UsageError(" ".join(["No sandbox works on this machine.", *reasons]))
