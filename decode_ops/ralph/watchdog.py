"""Sees to it that no agent outlives its loop, even when the loop is sent SIGKILL."""

import fcntl
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from decode_lite.base.packages import ROOT
from decode_lite.base.process import OWNER, TAG

_AFTER_KILL = (
    "import sys; sys.path.append(sys.argv[1]); "
    "from decode_ops.ralph.after_kill import main; main(*sys.argv[2:])"
)


@contextmanager
def watchdog(lock_file: Path, root: Path, home: Path) -> Iterator[None]:
    """If this process dies inside the block, its pipe closes and `after_kill.main` runs."""
    # -E and -P, or a module in the project could be loaded in place of one of ours.
    python = [sys.executable, "-E", "-P", "-X", f"utf8={sys.flags.utf8_mode}", "-c", _AFTER_KILL]
    after_kill = [*python, str(ROOT), TAG, OWNER, str(root), str(home.absolute())]
    with lock_file.open("ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # A killed loop's watchdog holds it until it is done.
        shell = subprocess.Popen(
            ["/bin/sh", "-c", 'read -r all_is_well || exec "$@"', "sh", *after_kill],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            pass_fds=[lock.fileno()],
            start_new_session=True,
        )
        try:
            yield
        finally:
            shell.communicate(b"\n")


def with_parent_shell(command: str) -> str:
    """`command`, in a shell that stays, so that even `env -i AGENT` has a parent with our tag."""
    return f"trap : EXIT\n{command}"
