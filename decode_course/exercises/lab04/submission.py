"""Finding a submission and reading its files, however they were named and saved."""

import unicodedata
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from decode_lite.base.errors import UsageError
from decode_lite.base.folders import walk
from decode_lite.base.text import NotTextError, decode

PROSE = ("PROMPT.md", "AGENTS.md", "README.md")
FILES = (*PROSE, "harness.sh", "backpressure.py", "harness.log", "src/calculator.py")
#: The files that a run makes.
RESULTS = ("harness.log", "AGENTS.md", "src/calculator.py")
MAX_FILE_BYTES = 2_000_000
MAX_FILES = 500
_SKIPPED = ("__pycache__", "__macosx", "venv", "node_modules", "tests")


def locate(start: Path) -> Path:
    """The one submission at or below `start`, as an absolute path."""
    start = start / "assignments" if (start / "assignments").is_dir() else start
    telling = {"harness.sh", "backpressure.py", "harness.log", "prompt.md"}
    found = {path.parent for path in files_in(start) if path.name.lower() in telling}
    outermost = sorted(folder for folder in found if found.isdisjoint(folder.parents))
    if not outermost:
        raise UsageError(f"{start} holds no harness.sh. Give the folder of a lab-04 submission.")
    if len(outermost) > 1:
        names = ", ".join(str(folder.relative_to(start)) for folder in outermost[:5])
        raise UsageError(f"{start} holds several submissions ({names}). Give the path of one.")
    return outermost[0].absolute()


def files_in(folder: Path) -> Iterator[Path]:
    """Its ordinary files, outermost first. Links are left out, since they could lead anywhere."""
    found = walk(folder, lambda inner: inner.name[0] == "." or inner.name.lower() in _SKIPPED)
    return islice((path for path in found if path.is_file() and not path.is_symlink()), MAX_FILES)


def read(folder: Path, name: str) -> str | None:
    """The text of a file of that name in any letter case, or None if there is no such text."""
    found = [p for p in files_in(folder) if str(p.relative_to(folder)).lower() == name.lower()]
    return text_of(min(found, key=lambda path: path != folder / name)) if found else None


def text_of(path: Path) -> str | None:
    """A file's text with plain line ends and whole Hangul syllables. Of a huge one, the start."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES) + file.readline(MAX_FILE_BYTES)
        return unicodedata.normalize("NFC", _decoded(data, path.suffix.lower() == ".log"))
    except (OSError, NotTextError):
        return None


def _decoded(data: bytes, is_log: bool) -> str:
    # A log is what programs printed, so one character cut in half must not garble the rest.
    if is_log and "이터레이션" in (text := data.decode("utf-8-sig", "replace")):
        data = text.replace("\0", "").encode()
    return decode(data).text


def missing(name: str) -> str:
    """The feedback for a file that `read` could not give."""
    advice = " The notebook's real run makes it." * (name in RESULTS)
    return f"{name} is missing from the submission folder, or is not a text file.{advice}"
