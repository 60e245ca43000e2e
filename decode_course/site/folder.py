"""Putting a site in a folder, without touching a file that an earlier site did not write."""

from pathlib import Path

from decode_course.folders import Files, write_files
from decode_lite.base.errors import UsageError

#: Marks a folder as a site, and lists the site's files, one on each line.
RECORD = ".decode-lite-site"


def write_site(out: Path, files: Files) -> None:
    """Write a new site, or replace an earlier one. What was added to it, such as `.git`, stays."""
    if (out / RECORD).is_file():
        earlier = (out / RECORD).read_text(encoding="utf-8", errors="replace").splitlines()
        for path in list(out.rglob("*")):
            if path.relative_to(out).as_posix() in earlier:
                path.unlink()
    elif (out.exists() or out.is_symlink()) and (not out.is_dir() or any(out.iterdir())):
        raise UsageError(f"{out} exists, and `site` did not make it. Give a new or empty folder.")
    # The record goes first, so that a build that was interrupted can be run again.
    write_files(out, {RECORD: "".join(f"{name}\n" for name in sorted(files)).encode()} | files)
