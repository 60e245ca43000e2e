"""A folder as a dict of its files, and back again."""

import os
from pathlib import Path

#: Each file's bytes, by its path from the top of the folder, with `/` between the names.
Files = dict[str, bytes]

_LEFT_OUT = (".git", "__pycache__", ".pytest_cache")


def read_files(folder: str | Path) -> Files:
    """The ordinary files in `folder`. Links, git's records and Python's caches are left out."""
    files = {}
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in _LEFT_OUT]
        for path in (Path(parent, name) for name in names if name not in _LEFT_OUT):
            if path.is_file() and not path.is_symlink():
                files[path.relative_to(folder).as_posix()] = path.read_bytes()
    return dict(sorted(files.items()))


def write_files(folder: str | Path, files: Files) -> None:
    """Write these files into `folder`, making any folders that they need. It deletes nothing."""
    for name, data in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
