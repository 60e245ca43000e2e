"""Synchronises two copies of a folder. Run as a program, this is the remote end of a command."""

import asyncio
import ctypes
import json
import shutil
import sys
from base64 import b64decode, b64encode
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import psutil

from decode_lite.base.folders import CACHES, INSTALLED, is_clutter, walk
from decode_lite.base.process import run_process
from decode_lite.base.text import write_atomic

#: Each path's kind and content, as in `file:<base64>`. Among changes, `GONE` is a deletion.
Snapshot = dict[str, str]
GONE, FOLDER = "gone:", "folder:"
MAX_BYTES, MAX_PATHS = 100_000_000, 50_000
_PR_SET_CHILD_SUBREAPER = 36


def snapshot(root: Path) -> Snapshot:
    """Everything under `root` but caches and installed packages. Links are not followed."""
    found: Snapshot = {}
    total = 0
    for path in walk(root, _is_skipped, strict=True):
        total += path.lstat().st_size
        if total > MAX_BYTES or len(found) >= MAX_PATHS:
            raise ValueError(f"the workspace is over {MAX_BYTES} bytes or {MAX_PATHS} paths")
        found[path.relative_to(root).as_posix()] = entry(path)
    return found


def _is_skipped(folder: Path) -> bool:
    return not folder.is_symlink() and is_clutter(folder, CACHES | INSTALLED)


def entry(path: Path) -> str:
    """What is at `path`. A pipe or a socket counts as nothing."""
    if path.is_symlink():
        return f"link:{path.readlink()}"
    if not path.is_file():
        return FOLDER if path.is_dir() else GONE
    kind = "program" if path.stat().st_mode & 0o100 else "file"
    return f"{kind}:{b64encode(path.read_bytes()).decode()}"


def changes(old: Snapshot, new: Snapshot) -> Snapshot:
    """What turns `old` into `new`: deletions from the deepest up, then the rest from the top."""
    gone = {name: GONE for name in sorted(old, reverse=True) if name not in new}
    return gone | {name: new[name] for name in sorted(new) if new[name] != old.get(name)}


def place(root: Path, name: str) -> Path:
    """The path of `name` under `root`, unless that path has `..` or a link in it."""
    path = root / name
    is_plain = not {"", ".", ".."} & set(name.split("/"))
    if not (is_plain and path.parent.is_dir() and path.parent.resolve() == path.parent):
        raise PermissionError("it is not in a real folder of the workspace")
    return path


def put(path: Path, wanted: str) -> None:
    """Make `path` what `wanted` says. A folder goes only if no more than caches are left in it."""
    kind, _, content = wanted.partition(":")
    if path.is_symlink() or (path.is_file() and kind not in ("file", "program")):
        path.unlink()
    elif path.is_dir() and wanted != FOLDER:
        shutil.rmtree(path / "__pycache__", ignore_errors=True)
        path.rmdir()
    if wanted == FOLDER:
        path.mkdir(exist_ok=True)
    elif kind == "link":
        path.symlink_to(content)
    elif wanted != GONE:
        write_atomic(path, b64decode(content))
        mode = path.stat().st_mode & 0o666
        path.chmod(mode | (mode & 0o444) >> 2 if kind == "program" else mode)


def serve() -> None:
    """Read one request, take its changes, run its command, and print what the command changed."""
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # Orphans become our children.
    request = json.load(sys.stdin)
    root = Path(request["root"])
    root.mkdir(parents=True, exist_ok=True)
    for name, wanted in request["changes"].items():
        if wanted == GONE:  # Skipped folders may be left in it; this copy is disposable.
            shutil.rmtree(place(root, name), ignore_errors=True)
        put(place(root, name), wanted)
    before = snapshot(root)
    done = asyncio.run(run_process(request["argv"], cwd=root, timeout_s=request["timeout_s"]))
    while strays := psutil.Process().children(recursive=True):
        for stray in strays:
            with suppress(psutil.Error):
                stray.kill()
        psutil.wait_procs(strays, timeout=1)
    json.dump({"done": asdict(done), "changes": changes(before, snapshot(root))}, sys.stdout)


if __name__ == "__main__":
    try:
        serve()
    except (OSError, ValueError) as error:
        print(error)
        sys.exit(1)
