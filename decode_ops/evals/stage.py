"""The file system of one trial: a scratch folder that replaces the root of the task's image."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from decode_lite.base.parts import Parts
from decode_lite.base.process import Completed
from decode_lite.base.text import decode
from decode_lite.sandbox.bubblewrap import SYSTEM, BubblewrapWorkspace
from decode_lite.sandbox.choose import open_workspace
from decode_lite.sandbox.environment import python_paths, shell_environment
from decode_lite.sandbox.paths import confine
from decode_lite.sandbox.protection import SETTINGS_FOLDER, Protection
from decode_lite.sandbox.protocol import Mount, Workspace
from decode_ops.evals.dockerfile import OWN_PATH, Run, read_recipe
from decode_ops.evals.needs import needs
from decode_ops.evals.task import File, Files, Task, Unsupported, read_files, write_files

BUILD_TIMEOUT_S = 600
EMPTY_LOGS = dict.fromkeys(["verifier", "agent", "artifacts"], File(None))
_ABSOLUTE_PATH = re.compile(r"(?<![\w.:/~<*})\]-])(?:/[A-Za-z][\w.-]{0,99}(?<!\.))+")
_SYSTEM = [Path(path) for path in (*SYSTEM, "/proc", "/dev", "/sys")]
_SOURCES = Path("/usr/src")  # A common WORKDIR, and nothing that the system runs.


class Stage:
    """The task's files under `root`, and sandboxes that show them where the task expects."""

    def __init__(self, task: Task, scratch: Path, sandbox: str) -> None:
        self.task, self.scratch, self.root = task, scratch, scratch / "root"
        self.recipe = read_recipe(task)
        self.workdir = Path(self.recipe.workdir)
        self.sandbox, self._built = sandbox, dict[str, Files]()
        self.root.mkdir()

    async def build(self) -> None:
        """Follow the Dockerfile. The folders that the task names are made, since / is read-only."""
        for path in python_paths():
            if path.is_relative_to(self.workdir) or path in self.workdir.parents:
                raise Unsupported(f"WORKDIR {self.workdir} would cover {path}. Run it with Harbor.")
        self._write({str(self.workdir): File(None)})
        write_files(self.root, EMPTY_LOGS, "logs")
        for step in self.recipe.steps:
            if not isinstance(step, Run):
                self._write(step)
                continue
            self._make_folders_in(step.command)
            limit_s = self.task.seconds("environment.build_timeout_sec") or BUILD_TIMEOUT_S
            command = f"cd {shlex.quote(step.folder)} || exit\n{step.command}"
            done = await self.run(command, step.env, limit_s)
            if done.exit_code or done.timed_out:
                said = "timed out" if done.timed_out else done.output.strip()[-300:]
                raise needs(f"a real image for `RUN {step.command[:200]}` ({said or 'it failed'})")
        self._built = {name: read_files(self.root / name) for name in ("tests", "solution")}
        self._make_folders_in(re.sub(r"\B/(tests|solution)\b\S*", "", self.task.instruction))

    def for_agent(self, parts: Parts) -> tuple[Workspace, str]:
        """The agent's workspace, and its instruction."""
        instruction, folder = self.task.instruction, self.folder
        if self.sandbox == "bubblewrap":
            return self._bubblewrap(self.recipe.env, parts, [folder / SETTINGS_FOLDER]), instruction
        moved = re.sub(_path([str(self.workdir)[1:]]), lambda _: str(folder), instruction)
        return open_workspace(self.sandbox, folder, parts), moved

    @property
    def folder(self) -> Path:
        """The host path of the WORKDIR."""
        return confine(self.root, f".{self.workdir}")

    def replace(self, name: str, files: Files) -> None:
        """Recreate the folder `/name`, discarding whatever the agent left there."""
        with suppress(FileNotFoundError):
            if not (old := self.root / name).is_symlink():
                old.chmod(0o700)
            old.rename(self.scratch / f"old-{name}")
        write_files(self.root, {"": File(None), **self._built.get(name, {}), **files}, name)

    async def run(self, command: str, env: Mapping[str, str], timeout_s: float) -> Completed:
        """Run one of the task's own commands in its WORKDIR. No learner's part is used."""
        if self.sandbox == "bubblewrap":
            workspace: Workspace = self._bubblewrap(env, None, [])
        else:
            workspace = open_workspace(self.sandbox, self.root)
            start = f"{_exports(env)}cd {shlex.quote(str(self.workdir))} || exit\n"
            command = self._relocate(start + command)
        try:
            return await workspace.run(command, timeout_s)
        finally:
            await workspace.close()

    def _bubblewrap(
        self, env: Mapping[str, str], parts: Parts | None, protected: list[Path]
    ) -> Workspace:
        """bubblewrap with the task's folders and variables."""
        own = shell_environment()["PATH"]
        env = {name: value.replace(OWN_PATH, own) for name, value in _with_own_path(env).items()}
        box = BubblewrapWorkspace(self.folder, parts, at=str(self.workdir), env=env)
        # `.git` is left out: the host never runs git here, and a task may ask for a commit.
        box.protection = Protection(box.root, protected)
        if (self.root / "usr").exists():  # Nothing can be mounted inside a read-only /usr.
            box.read_only.remove(usr := Path("/usr"))
            box.read_only[:0] = sorted(p for p in usr.iterdir() if p.exists() and p != _SOURCES)
        box.mounts = list(self._mounts(self.root, box.read_only))
        source = self.task.folder
        if source and source.is_dir() and any(map(source.is_relative_to, box.read_only)):
            (empty := self.scratch / "empty").mkdir(exist_ok=True)
            box.mounts.append(Mount(empty, str(source)))
        return box

    def _mounts(self, folder: Path, shown: list[Path]) -> Iterator[Mount]:
        """The mounts besides the WORKDIR. None is nested, since a nested one could be swapped."""
        for source in sorted(folder.iterdir()):
            target = "/" / source.relative_to(self.root)
            if source.is_symlink() or target == self.workdir:
                continue
            if any(target in path.parents for path in [self.workdir, *shown]):
                yield from self._mounts(source, shown) if source.is_dir() else ()
            else:
                yield Mount(source, str(target), writable=True)

    def _write(self, files: Files) -> None:
        for path in map(Path, files):
            if any(map(path.is_relative_to, _SYSTEM)) and not path.is_relative_to(_SOURCES):
                raise needs(f"to write {path}, in a system folder")
            is_beside = not path.is_relative_to(self.workdir) and files[str(path)].data is not None
            if is_beside and self.sandbox != "bubblewrap":
                raise Unsupported(f"{path} is outside the WORKDIR. Use --sandbox bubblewrap.")
        try:
            write_files(self.root, files)
        except OSError as error:
            raise Unsupported(f"The Dockerfile's files cannot be laid out: {error}.") from None

    def _make_folders_in(self, text: str) -> None:
        """For each path in `text`, make the outermost folder that a mount can go on."""
        if self.sandbox != "bubblewrap":
            return
        shown = (*_SYSTEM, *python_paths())
        taken = {folder for path in (self.workdir, *shown) for folder in path.parents}
        for path in map(Path, _ABSOLUTE_PATH.findall(text)):
            top = next((p for p in [*reversed(path.parents), path] if p not in taken), None)
            if top is None or top in shown or top.is_relative_to("/usr"):
                continue
            if os.path.lexists(f"{self.root}{top}"):
                continue
            if top != path or not path.suffix:
                self._write({str(top): File(None)})
            elif path.parent != Path("/"):  # A lone /name.html is more likely a URL's.
                raise needs(f"to write {path}, in a folder that must stay read-only")

    def _relocate(self, command: str) -> str:
        """Without mounts, rewrite the paths in the task's scripts to the real host folders."""
        at = str(self.root)
        paths = _path(["tests", "solution", "logs", str(self.workdir)[1:]])
        for name in ("tests", "solution"):
            for file in (file for file in (self.root / name).rglob("*") if file.is_file()):
                with suppress(ValueError):
                    text = decode(file.read_bytes())
                    file.write_bytes(text.encode(re.sub(paths, lambda m: at + m[0], text.text)))
        return re.sub(paths, lambda found: at + found[0], command)


def _with_own_path(env: Mapping[str, str]) -> Mapping[str, str]:
    """Keep this Python on the PATH, whatever the task sets the PATH to."""
    return {**env, "PATH": f"{env['PATH']}:{OWN_PATH}"} if "PATH" in env else env


def _exports(env: Mapping[str, str]) -> str:
    pairs = (shlex.quote(f"{name}={value}") for name, value in _with_own_path(env).items())
    return "".join(f"export {pair}; ".replace(OWN_PATH, "'\"$PATH\"'") for pair in pairs)


def _path(names: list[str]) -> str:
    """A pattern for the start of an absolute path in one of these folders."""
    return rf"(?:(?<![\w./}})*-])|(?<=:-))/(?:{'|'.join(map(re.escape, names))})(?![\w-]|\.\w)"
