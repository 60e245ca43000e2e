"""The one way to read a person's text file, and the one way to write any file."""

import codecs
import os
import re
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_MARKS = (  # UTF-32 comes first because its little-endian mark starts with UTF-16's.
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_DECLARED = re.compile(rb"(?:.*\n)?[ \t]*#.*?coding[:=][ \t]*([-\w.]+)")
# Much Windows-1252 text is valid CP949 too, so CP949 comes first only with a common character.
_KOREAN = re.compile(rb"[\xa1-\xc8][\xa1-\xfe]")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LINE_END = re.compile(r"\r\n|\r|\n")


class NotTextError(ValueError):
    """The bytes are not text in any encoding."""


@dataclass(frozen=True)
class TextFile:
    """A file's text with plain `\\n` line ends, and what it takes to save it as it was."""

    text: str = ""
    encoding: str = "utf-8"
    mark: bytes = b""
    line_ends: tuple[str, ...] = ()

    def encode(self, text: str) -> bytes:
        """`text` in this file's encoding. Lines around the change keep their own line ends."""
        old, new = self.text.split("\n")[:-1], normalise(text).split("\n")
        last = new.pop()
        head = _shared(old, new)
        tail = _shared(old[head:][::-1], new[head:][::-1])
        ends = list(self.line_ends)
        changed = ends[head : len(ends) - tail]
        if len(changed) != (count := len(new) - head - tail):
            changed = [max(sorted(set(ends)), key=ends.count, default="\n")] * count
        ends[head : len(ends) - tail] = changed
        body = "".join(line + end for line, end in zip(new, ends, strict=True)) + last
        return self.mark + body.encode(self.encoding)


def _shared(one: list[str], other: list[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((i for i, (a, b) in pairs if a != b), min(len(one), len(other)))


def normalise(text: str) -> str:
    """`text` with every line ending in a plain `\\n`."""
    return _LINE_END.sub("\n", text)


def printable(text: str) -> str:
    """`text` with control characters spelled out, so it cannot redraw a terminal or hide words."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def counted(number: int, noun: str) -> str:
    """Such as "1 task" or "1,200 tasks"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def decode(data: bytes) -> TextFile:
    """Text from bytes as people save them: UTF-8, any byte-order mark, CP949 or Windows-1252."""
    mark, marked = next(((m, name) for m, name in _MARKS if data.startswith(m)), (b"", ""))
    body = data[len(mark) :]
    declared = [found[1].decode()] if (found := _DECLARED.match(body)) else []
    for encoding in [marked] if mark else _guesses(body, declared):
        try:
            raw = body.decode(encoding)
            if "\0" not in raw and raw.encode(encoding) == body:
                return TextFile(normalise(raw), encoding, mark, tuple(_LINE_END.findall(raw)))
        except (UnicodeError, LookupError):
            continue
    raise NotTextError("it is a binary file, not text")


def _guesses(body: bytes, declared: list[str]) -> Iterator[str]:
    yield from ("utf-8", *declared)
    yield from ("cp949", "cp1252") if _KOREAN.search(body) else ("cp1252", "cp949")
    yield "latin-1"


def read_text(path: Path) -> str:
    """The text of a file that a person saved, with plain line ends."""
    return decode(path.read_bytes()).text


@cache
def packaged_text(name: str, package: str = "decode_lite") -> str:
    """A prompt or template that ships with a package, by its path inside that package."""
    return read_text(Path(__file__).parents[2] / package / name)


def write_atomic(path: Path, data: bytes | str) -> None:
    """Replace a file all at once, keeping its permissions. A crash leaves the old one whole."""
    path = Path(os.path.realpath(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".decode-{secrets.token_hex(6)}.tmp")
    try:
        with draft.open("xb") as file:
            if path.exists():
                os.fchmod(file.fileno(), path.stat().st_mode & 0o777)
            file.write(data.encode() if isinstance(data, str) else data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def numbered(path: Path | None, number: int) -> Path | None:
    """One of a series of files: run-2.jsonl for run.jsonl. No path stays no path."""
    return path and path.parent / f"{path.stem}-{number}{path.suffix}"
