"""A folder as a dict of its files, and back again."""

from pathlib import Path

from decode_lite.base.folders import CACHES, walk

#: Each file's bytes, by its path from the top of the folder, with `/` between the names.
Files = dict[str, bytes]


def read_files(folder: str | Path) -> Files:
    """The ordinary files in `folder`. Links, git's records and Python's caches are left out."""

    def is_left_out(path: Path) -> bool:
        return path.name == ".git" or path.name in CACHES

    found = (path for path in walk(Path(folder), is_left_out) if not is_left_out(path))
    files = (path for path in found if path.is_file() and not path.is_symlink())
    return dict(sorted((path.relative_to(folder).as_posix(), path.read_bytes()) for path in files))


def write_files(folder: str | Path, files: Files) -> None:
    """Write these files into `folder`, making any folders that they need. It deletes nothing."""
    for name, data in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
