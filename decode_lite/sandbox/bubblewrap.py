"""The Linux sandbox: each command sees only the files that are mounted for it."""

import os
import platform
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

from decode_lite.base.errors import PartError, UsageError
from decode_lite.base.home import decode_home
from decode_lite.base.packages import PACKAGES, plugin
from decode_lite.base.parts import Parts
from decode_lite.sandbox.caps import CAPS, Caps
from decode_lite.sandbox.environment import (
    SHELL_DEFAULTS,
    find_venv,
    python_paths,
    shell_environment,
)
from decode_lite.sandbox.local import LocalWorkspace
from decode_lite.sandbox.paths import check_root
from decode_lite.sandbox.protection import Protection
from decode_lite.sandbox.protocol import Mount

# A list of what may be seen. Binding all of `/` read-only would show every home and socket.
SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc/alternatives", "/etc/ld.so.cache"),
    *("/etc/passwd", "/etc/group", "/etc/hosts", "/etc/localtime"),
)
_PACKAGE = Path(__file__).resolve().parents[1]
_SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/sbin"
_DIES_WITH_PARENT = ("/usr/bin/setpriv", "--pdeathsig=KILL")


def bwrap_command(workspace: Path, command: str, read_only: Sequence[str]) -> list[str]:
    """The argv that runs `command` with only `workspace`, `read_only` and an empty /tmp in view."""
    argv = ["bwrap", "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    argv += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    for path in read_only:
        argv += ["--ro-bind", path, path]
    argv += ["--bind", str(workspace), str(workspace), "--chdir", str(workspace)]
    return [*argv, "bash", "-c", command]


class BubblewrapWorkspace(LocalWorkspace):
    """A folder whose commands run under `bwrap`, with `env` added to their variables."""

    name = "bubblewrap"

    def __init__(
        self,
        root: Path,
        parts: Parts | None = None,
        home: Path | None = None,
        *,
        mounts: Sequence[Mount] = (),
        at: str | None = None,
        caps: Caps = CAPS,
        env: Mapping[str, str] = {},
    ) -> None:
        super().__init__(root, parts)
        self.home, self.at = (home or decode_home()).resolve(), Path(at or self.root)
        self.mounts, self.caps, self.env = mounts, caps, env
        check_root(self.root, self.home)
        self.venv, self.protection = find_venv(self.at), Protection(self.root)
        shown = dict.fromkeys([*map(Path, SYSTEM), *python_paths(self.venv)])
        # What is in the workspace comes with it, and a command could have turned it into a link.
        self.read_only = [p for p in shown if p.exists() and not p.is_relative_to(self.at)]
        self._bwrap, self._process_cap = find_bwrap(), _process_cap_for_root(caps.processes)

    def argv(self, command: str) -> list[str]:
        # The cap's `unshare` ignores SIGTERM, so a shell goes first to take it. `run` sends
        # SIGKILL, and saves the time.
        shell = [*_DIES_WITH_PARENT, "/bin/sh", "-c", '"$@"; exit', "sh"]
        return [*(shell if self._process_cap else ()), *self._argv(command)]

    async def close(self) -> None:
        self.protection.tidy()

    def _argv(self, command: str) -> list[str]:
        core = self.parts.use(bwrap_command)(self.root, command, list(map(str, self.read_only)))
        if list(core[-2:]) != ["-c", command]:
            raise PartError('Your bwrap_command must end with "bash", "-c", command. Correct it.')
        caps, env = self.caps, shell_environment(self.venv)
        own = SHELL_DEFAULTS | {"PATH": env["PATH"], "HOME": "/tmp", "TMPDIR": "/tmp"}
        # Every program on the way in would load the locale, so it is set only inside.
        own |= {name: env.pop(name) for name in list(env) if name.startswith(("LANG", "LC_"))}
        added = [f"{name}={value}" for name, value in self.env.items()]
        return [
            # bwrap's own environment can be read from inside, so it is cleaned before bwrap starts.
            *("/usr/bin/env", *(f"--unset={name}" for name in os.environ if name not in env)),
            *(f"PATH={_SYSTEM_PATH}", *self._process_cap),
            *(self._bwrap, *self._adjusted(core[1:-3]), "--unshare-user", "--disable-userns"),
            *(word for name, value in own.items() for word in ("--setenv", name, value)),
            *self._layers(),
            *("--remount-ro", "/dev", "--remount-ro", "/proc", "--remount-ro", "/"),
            *("/usr/bin/prlimit", f"--data={caps.memory_bytes}", f"--nproc={caps.processes}"),
            *(f"--fsize={caps.file_bytes}", "--core=0"),
            # These come after the caps, since one such as LD_PRELOAD can name code to run.
            *(("/usr/bin/env", "--", *added) if added else ()),
            *core[-3:],
        ]

    def _adjusted(self, options: Sequence[str]) -> Iterator[str]:
        """The part's options, with a size for each tmpfs and the workspace moved to `at`."""
        for before, word in zip(["", *options], options, strict=False):
            if word == "--tmpfs":
                yield from ("--size", str(self.caps.file_bytes))
            if word != "--":
                yield str(self.at) if word == str(self.root) and before != "--bind" else word
            if before == "--dev":
                yield from ("--size", str(self.caps.file_bytes), "--tmpfs", "/dev/shm")

    def _layers(self) -> Iterator[str]:
        """The mounts that go on top of the part's. A later one covers an earlier one."""
        yield from self._masks()
        for path, writable in self.protection.mounts():
            yield from ("--bind" if writable else "--ro-bind", str(path), self._moved(path))
        for socket in _sockets_in(self.root, self.files()):
            yield from ("--ro-bind", os.devnull, self._moved(socket))
        for mount in self.mounts:
            flag = "--bind" if mount.writable else "--ro-bind"
            yield from (flag, str(mount.source.absolute()), mount.target)

    def _masks(self) -> Iterator[str]:
        """Empty folders over private ones that the allowlist holds, such as a checkout in /usr."""
        top = _PACKAGE.parent
        course = [top] if (top / "solutions").is_dir() else [top / name for name in PACKAGES]
        for folder in sorted({Path.home(), self.home, *course}):
            is_shown = any(path in folder.parents for path in self.read_only)
            if is_shown and folder.is_dir() and not folder.is_relative_to(self.root):
                yield from ("--size", "4096", "--tmpfs", str(folder))
                for path in (path for path in self.read_only if folder in path.parents):
                    yield from ("--ro-bind", str(path), str(path))
                if folder in self.at.parents:
                    yield from ("--bind", str(self.root), str(self.at))

    def _moved(self, path: Path) -> str:
        return str(self.at / path.relative_to(self.root))


def _sockets_in(root: Path, files: Iterable[str]) -> set[Path]:
    """The Unix sockets in `root` at which a program of the host is listening."""
    table = os.fsdecode(Path("/proc/net/unix").read_bytes())
    names = {Path(name) for name in re.findall(r"(?m)^\w+:(?: +\w+){6} ([^@].*)$", table)}
    found = {name for name in names if name.is_absolute()}
    if relative := {name.name for name in names - found}:  # Their folder is not listed.
        found |= {root / file for file in files if Path(file).name in relative}
    real = {Path(os.path.realpath(path)) for path in found}
    return {path for path in real if root in path.parents and path.is_socket()}


def _process_cap_for_root(processes: int) -> list[str]:
    """RLIMIT_NPROC does not bind root, so root gets a PID namespace that runs out of numbers."""
    kernel = [int(number) for number in re.findall(r"\d+", platform.release())[:2]]
    if os.getuid() != 0 or kernel < [6, 14]:  # Before 6.14, pid_max is the whole machine's.
        return []
    script = f'echo {processes + 300} > /proc/sys/kernel/pid_max && exec "$@"'  # 1-300 go once.
    unshare = ["unshare", "--map-root-user", "--pid", "--mount-proc", "--kill-child"]
    return [*_DIES_WITH_PARENT, *unshare, "sh", "-c", script, "sh"]


def find_bwrap() -> str:
    """Where the `bwrap` program is."""
    if found := shutil.which("bwrap"):
        return found
    raise UsageError(
        "bubblewrap is not installed. On Linux, install it with "
        "`sudo apt install bubblewrap` or `sudo dnf install bubblewrap`."
    )


@cache
def check_starts(bwrap: str) -> None:
    """Start one sandbox with every flag that we use, or raise why this machine will not."""
    with tempfile.TemporaryDirectory() as empty:
        argv = BubblewrapWorkspace(Path(empty)).argv("true")
        try:  # Not `run_process`, because an event loop may be running already.
            done = subprocess.run(argv, input=b"", capture_output=True, timeout=30)
        except subprocess.TimeoutExpired:
            raise UsageError(f"{bwrap} did not start in 30 seconds. Try again.") from None
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split())
        raise UsageError(f"{bwrap} did not start ({said}). {plugin('explain_refusal')(said)}")
