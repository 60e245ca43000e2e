"""Text for a person to read: safe for a terminal, with plurals and numbered file names."""

import re
from pathlib import Path

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """`text` with control characters spelled out, so it cannot redraw a terminal or hide words."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def counted(number: int, noun: str) -> str:
    """Such as "1 task" or "1,200 tasks"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def numbered(path: Path | None, number: int) -> Path | None:
    """One of a series of files: run-2.jsonl for run.jsonl. No path stays no path."""
    return path and path.parent / f"{path.stem}-{number}{path.suffix}"
