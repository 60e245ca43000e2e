"""Commands in a Docker or Podman container: the sandbox for macOS and Windows."""

import asyncio
import json
import logging
import os
import re
import secrets
import subprocess
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from decode_lite.base.errors import ToolError, UsageError
from decode_lite.base.parts import Parts
from decode_lite.base.process import Completed, run_process
from decode_lite.base.text import read_text
from decode_lite.sandbox.caps import CAPS
from decode_lite.sandbox.environment import SHELL_DEFAULTS
from decode_lite.sandbox.local import LocalWorkspace
from decode_lite.sandbox.protection import Protection

IMAGE = "docker.io/library/python:3.12.11-bookworm"  # Not the slim one, which has no git.
#: All pure Python, so the host's copies work in a container that cannot download any.
PYTEST_MODULES = ("pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments")
_PROXIES = ("http_proxy", "https_proxy", "ftp_proxy", "all_proxy", "no_proxy")
_ENGINE_S, _PULL_S = 60, 1800


def image() -> str:
    """The image in which commands run."""
    return os.environ.get("DECODE_IMAGE", "").strip() or IMAGE


def mount(source: Path, target: Path | str, *, writable: bool = False) -> str:
    """The flag for a bind mount. It is a row of CSV, so a path may hold commas and colons."""
    fields = ["type=bind", f"source={source}", f"target={target}"]
    fields += [] if writable else ["readonly"]
    return "--mount=" + ",".join('"' + field.replace('"', '""') + '"' for field in fields)


class ContainerWorkspace(LocalWorkspace):
    """A folder on this machine whose commands run, one at a time, in one container."""

    def __init__(self, root: Path, parts: Parts | None = None, *, engine: str = "docker") -> None:
        super().__init__(root, parts)
        self.name, self._user = engine, _user_flags(engine)
        self._protection = Protection(self.root)
        self._holder: subprocess.Popen[bytes] | None = None
        self._container, self._turn = "", asyncio.Lock()

    def argv(self, command: str) -> list[str]:
        return self._new_container(f"decode-{secrets.token_hex(6)}", "serve", command)

    async def run(self, command: str, timeout_s: float) -> Completed:
        async with self._turn:
            try:
                if self._holder is None or self._holder.poll() is not None:
                    await self._start()
                return await self._exec(command, timeout_s)
            except BaseException:
                await self._remove()
                raise

    async def close(self) -> None:
        await self._remove()
        self._protection.tidy()

    async def _exec(self, command: str, timeout_s: float) -> Completed:
        # An engine's exit codes overlap a command's, so the command's comes after a mark instead.
        mark = secrets.token_hex(16)
        argv = [self.name, "exec", self._container, "bash", *_script("run", command, mark)]
        done = await run_process(argv, timeout_s=timeout_s)
        if ended := re.search(rf"{mark}(\d+);", done.output):
            return Completed(int(ended[1]), done.output[: ended.start()])
        if not done.timed_out:
            raise self._failure("lost the command, and the next gets a new container", done.output)
        await self._remove()  # Killing the engine's client leaves the command running.
        return done

    async def _start(self) -> None:
        await self._remove()
        if (await self._engine("image", "inspect", image())).exit_code:
            logging.getLogger(__name__).warning("Fetching %s, once. It may take minutes.", image())
            if (pulled := await self._engine("pull", image(), timeout_s=_PULL_S)).exit_code:
                raise self._failure(f"could not fetch {image()}", pulled.output)
        self._container = f"decode-{secrets.token_hex(6)}"
        self._holder = holder = subprocess.Popen(
            self._new_container(self._container, "hold"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,  # Ctrl-C is for us, and we remove the container.
        )
        said = f"no answer in {_ENGINE_S} seconds"
        with suppress(TimeoutError):
            said = await asyncio.wait_for(asyncio.to_thread(_until_ready, holder), _ENGINE_S)
        if said:
            raise self._failure("could not start a container", said)

    async def _remove(self) -> None:
        holder, self._holder = self._holder, None
        if holder and holder.stdin:
            holder.stdin.close()  # Enough by itself, should we be cancelled below.
            await self._engine("rm", "--force", self._container)
            with suppress(subprocess.TimeoutExpired):
                await asyncio.to_thread(holder.wait, 5)
            holder.kill()

    def _new_container(self, name: str, *arguments: str) -> list[str]:
        # Both engines pass on proxy settings, passwords included, unless they are set.
        env = {spelling: "" for proxy in _PROXIES for spelling in (proxy, proxy.upper())}
        env |= SHELL_DEFAULTS | {"HOME": "/tmp"}
        return [
            *(self.name, "run", "--rm", "--interactive", "--init=false", f"--name={name}"),
            *("--network=none", "--cap-drop=ALL", "--security-opt=no-new-privileges"),
            "--stop-timeout=0",  # Or Podman's `rm --force` lets a command run ten seconds more.
            "--security-opt=label=disable",  # Or SELinux refuses the workspace's files.
            *("--read-only", f"--tmpfs=/tmp:rw,exec,mode=1777,size={CAPS.file_bytes}"),
            *(f"--memory={CAPS.memory_bytes}", f"--memory-swap={CAPS.memory_bytes}"),
            *(f"--pids-limit={CAPS.processes}", *self._user, *self._mounts()),
            *(f"--env={key}={value}" for key, value in env.items()),
            *(f"--workdir={self.root}", "--entrypoint=bash", image(), *_script(*arguments)),
        ]

    def _mounts(self) -> list[str]:
        layers = [(self.root, True), *self._protection.mounts()]
        own = [mount(path, path, writable=writable) for path, writable in layers]
        files = [Path(s.origin) for s in map(find_spec, PYTEST_MODULES) if s and s.origin]
        modules = [file.parent if file.stem == "__init__" else file for file in files]
        return own + [mount(module, f"/opt/decode/{module.name}") for module in modules]

    async def _engine(self, *arguments: str, timeout_s: float = _ENGINE_S) -> Completed:
        return await run_process([self.name, *arguments], timeout_s=timeout_s)

    def _failure(self, what: str, said: str) -> ToolError:
        return ToolError(f"{self.name} {what}. Check that it works. It said: {said[-2000:]}")


def _script(*arguments: str) -> list[str]:
    """Arguments that make bash run container.sh under the file size cap."""
    setup = f"ulimit -c 0 -f {CAPS.file_bytes // 1024}; PATH=$PATH:~/.local/bin\n"
    return ["-c", setup + read_text(Path(__file__).with_suffix(".sh")), "decode", *arguments]


def _until_ready(holder: "subprocess.Popen[bytes]") -> str:
    """Wait for the container to start. Returns nothing, or else the engine's error."""
    said = b""
    for line in holder.stdout or ():
        if line == b"ready\n":
            return ""
        said += line
    return said.decode(errors="replace") or "nothing"


def _user_flags(engine: str) -> list[str]:
    """The flags that make a container's new files the user's. Raises if the engine is unusable."""
    try:  # Not `run_process`, because an event loop may be running already.
        argv = [engine, "info", "--format={{json .}}"]
        done = subprocess.run(argv, input=b"", capture_output=True, timeout=20, check=True)
        info = json.loads(done.stdout)
        if errors := info.get("ServerErrors"):
            raise ValueError(errors[0])
    except FileNotFoundError:
        raise UsageError(f"{engine} is not installed. Install Docker or Podman.") from None
    except (OSError, ValueError, subprocess.SubprocessError) as error:
        said = (getattr(error, "stderr", None) or b"").decode(errors="replace").strip() or error
        start = "Start Docker" if engine == "docker" else "On macOS, run `podman machine start`"
        raise UsageError(f"{engine} did not answer ({said}). {start}, then try again.") from None
    podman = info.get("host", {})  # Going by the report, since `docker` may be Podman's alias.
    has_caps = {"memory", "pids"} <= set(podman.get("cgroupControllers") or ())
    if not (has_caps or (info.get("MemoryLimit") and info.get("PidsLimit"))):
        raise UsageError(
            f"{engine} cannot cap memory and processes. Use Linux containers with cgroup v2."
        )
    user, options = f"--user={os.getuid()}:{os.getgid()}", info.get("SecurityOptions") or ()
    if podman.get("security", {}).get("rootless"):
        return [user, "--userns=keep-id"]
    if "name=rootless" in options or "linuxkit" in info.get("KernelVersion", ""):
        return ["--user=0:0"]  # In rootless Docker and Docker Desktop's own VM, root is the user.
    return [user, "--userns=host"]
