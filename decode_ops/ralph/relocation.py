"""For a copy at another path: finds what would lead its commands back to the original's code."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from decode_lite.base.text import write_atomic
from decode_ops.ralph.checkpoints import Checkpoint, Store
from decode_ops.ralph.file_kinds import is_source
from decode_ops.ralph.installs import installed_folder_of, site_packages
from decode_ops.ralph.protection import Protection

_MAX_FILE_BYTES = 1_000_000
_ANY_PATH = r"(?<![\w.])~?/[^\s'\"`;:|&(),]+"
_EDITABLE = ("*.pth", "*.egg-link", "*editable*.py")


class WaysBack:
    """Paths into the `root` that was copied. The `shared` folders there are meant to be used."""

    def __init__(self, root: Path, shared: Collection[str]) -> None:
        self.root, self.shared = root, [root / path for path in shared]
        self._path = re.compile(rf"{re.escape(str(root))}(?![\w.-])[^\s'\"`;:|&(),]*|{_ANY_PATH}")

    def named_in(self, text: str) -> list[str]:
        """The project's paths that `text` gives in full."""
        return [path for path in set(self._path.findall(text)) if self._leads_back(path)]

    def in_commands(self, commands: Iterable[str]) -> Iterator[str]:
        for command in commands:
            if self.named_in(os.path.expandvars(command)):
                yield f"`{command}` names the project's own path"
        for name in ("PYTHONPATH", "PATH"):
            if any(map(self._leads_back, os.environ.get(name, "").split(os.pathsep))):
                yield f"{name} leads into the project"

    def in_files(self, files: Checkpoint, store: Store, protection: Protection) -> Iterator[str]:
        for path, entry in files.items():
            if entry.kind == "link" and self._leads_back(entry.content):
                yield f"the link {path} holds the project's own path"
            elif entry.kind == "link" and _climbs_out(path, entry.content):
                yield f"the link {path} leads out of the project"
            elif entry.kind == "file" and _steers_the_verifier(path, files, protection):
                text = os.fsdecode(store.read(entry)[:_MAX_FILE_BYTES])
                if self.root.name in text and self.named_in(text):
                    yield f"{path} names the project's own path"

    def in_environments(self, python: Path | None, commands: Iterable[str]) -> Iterator[str]:
        """An editable install, in any Python that the commands are likely to start."""
        line = os.path.expandvars(" ".join(commands).replace("~/", "$HOME/"))
        named = re.findall(r"([^\s'\"=]+)/bin/(?:python|pytest)", line)
        places = [*self.shared, *(self.root / each for each in named)]
        places += python.parents[1:2] if python else ()
        if not (python and (python.parents[1] / "pyvenv.cfg").exists()):
            places += [Path.home() / ".local", *Path.home().glob("Library/Python/*")]
        for file in _editable_files(places):
            text = os.fsdecode(file.read_bytes())
            lines = [line.strip() for line in text.splitlines() if file.suffix != ".py"]
            folders = [file.parent / line for line in lines if line and "\0" not in line]
            if self.named_in(text) or any(map(self._is_imported_from, folders)):
                yield f"the project is installed in editable mode, by {file}"

    def _is_imported_from(self, folder: Path) -> bool:
        is_package = (self.root / "__init__.py").exists()
        is_above = self.root.is_relative_to(os.path.realpath(folder))
        return (is_package and is_above) or self._leads_back(str(folder))

    def _leads_back(self, text: str) -> bool:
        if not text.startswith(("/", "~/")) or "\0" in text:
            return False
        path = Path(os.path.realpath(Path(text).expanduser()))
        if not path.is_relative_to(self.root) or any(map(path.is_relative_to, self.shared)):
            return False
        return not installed_folder_of(path.relative_to(self.root).as_posix())


def point_back(environments: Iterable[Path], copy: Path, root: Path) -> None:
    """Mend what an install from the copy wrote in a shared environment, since the copy goes."""
    places, old, new = list(environments), os.fsencode(copy), os.fsencode(root)
    scripts = [file for place in places for file in place.glob("bin/*") if not file.is_symlink()]
    for file in [*scripts, *_editable_files(places)]:
        with suppress(OSError):
            if file.stat().st_size <= _MAX_FILE_BYTES and old in (data := file.read_bytes()):
                write_atomic(file, data if b"\0" in data else data.replace(old, new))


def _editable_files(environments: Iterable[Path]) -> list[Path]:
    folders = {folder for each in environments for folder in site_packages(each)}
    files = {file for folder in folders for name in _EDITABLE for file in folder.glob(name)}
    return sorted(file for file in files if file.is_file())


def _steers_the_verifier(path: str, files: Checkpoint, protection: Protection) -> bool:
    if path.endswith("CMakeCache.txt"):
        return True
    return (is_source(path) or "/" not in path) and protection.covers(path, files)


def _climbs_out(link: str, target: str) -> bool:
    return f"{os.path.normpath(Path(link).parent / target)}/".startswith("../")
