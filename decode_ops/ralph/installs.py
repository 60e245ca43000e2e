"""Installed packages: where a project keeps them, and what an agent may do to them."""

import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

_INSTALLED = re.compile(
    r"(.*?/)??(node_modules|\.tox|\.venv|lib/python[\d.t]+/site-packages)(?=/|$)"
)
_OF_A_VENV = {
    *("bin", "etc", "include", "lib", "lib64", "man", "share"),
    *("pyvenv.cfg", ".gitignore", ".lock", "CACHEDIR.TAG"),
}
_RECORD = re.compile(r".*/([^/]+\.dist-info/RECORD|\.?package(-lock)?\.json)")
#: What runs in place of a runner or before it, and what running a package leaves behind.
_NOT_A_PACKAGE = re.compile(r".*/(bin|__pycache__|\.[^/]+|(site|user)customize[^/]*)(/.*)?|.*\.pth")
_CACHE = re.compile(r"/(__pycache__|\.cache|\.vite[^/]*)/")
_INTERPRETER = re.compile(r"/(bin/python[\d.]*|pyvenv\.cfg)")


def installed_folder_of(path: str) -> str:
    """The folder of installed packages that is or holds `path`, or else nothing."""
    return found[0] if (found := _INSTALLED.match(path)) else ""


def is_package_cache(path: str) -> bool:
    """Whether `path` is what merely using an installed package leaves in its folder."""
    return bool((folder := installed_folder_of(path)) and _CACHE.search(path.removeprefix(folder)))


def installed_folders(root: Path) -> list[str]:
    """Environments and packages. Of a venv that also holds other things, only its packages."""
    found = []
    for parent, folders, files in os.walk(root):
        path = Path(parent).relative_to(root).as_posix()
        is_venv = "pyvenv.cfg" in files and _OF_A_VENV.issuperset(folders + files) and path != "."
        if is_venv or installed_folder_of(path):
            found.append(path)
            folders.clear()
        folders[:] = [name for name in folders if name != ".git"]
    return sorted(found)


def not_installed(paths: Iterable[str], old: Collection[str], new: Collection[str]) -> list[str]:
    """Of the changed paths in installed folders, those that no package manager would explain.

    A manager writes a record of what it installs. Without one, packages may only be added.
    """
    inside = [(path, folder) for path in paths if (folder := installed_folder_of(path))]
    recorded = {folder for path, folder in inside if path in new and _RECORD.fullmatch(path)}

    def is_explained(path: str, folder: str) -> bool:
        rest = path.removeprefix(folder)
        if folder in recorded:
            return not (path in old and _INTERPRETER.fullmatch(rest))
        return path not in old and not _NOT_A_PACKAGE.fullmatch(rest)

    return [path for path, folder in inside if not is_explained(path, folder)]


def site_packages(environment: Path) -> list[Path]:
    """Where a Python environment keeps its packages. It may be that very folder."""
    is_itself = environment.name == "site-packages"
    return [environment] if is_itself else sorted(environment.glob("lib/python*/*-packages"))


def package_names(folders: Iterable[Path]) -> set[Path]:
    """What is installed in these folders, cheaply: a name changes with any install in Python."""
    places = [place for folder in folders for place in site_packages(folder) or [folder]]
    paths = (path for place in places for pattern in ("*", "@*/*") for path in place.glob(pattern))
    return {path for path in paths if not path.name.startswith((".", "__pycache__"))}
