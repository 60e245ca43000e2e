"""The one way to read a person's text file, and the one way to write any file."""

import codecs
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import suppress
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
#: A few words fit many encodings, so those that the course's users save in get a head start.
_HEAD_START: dict[str | None, float] = {"cp949": 0.2, "cp1252": 0.2}
#: What says anything about an encoding: a `coding:` line, and the phrases that are not ASCII.
_CLUES = re.compile(rb"\A(?:.*\n)?[ \t]*#.*coding[:=].*|(?:\b[A-Za-z]+)?[\x80-\xff][ @-\xff]*")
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
    #: Another encoding fits the bytes better, so new characters could be written wrongly.
    is_doubtful: bool = False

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


def decode(data: bytes, encoding: str | None = None) -> TextFile:
    """Text from bytes: by their byte-order mark, as UTF-8, or else in `encoding` or chardet's."""
    mark, marked = next(((m, name) for m, name in _MARKS if data.startswith(m)), (b"", ""))
    body = data[len(mark) :]
    for name, is_doubtful in [(marked, False)] if mark else _encodings(body, encoding):
        with suppress(UnicodeError, LookupError):
            if "\0" not in (raw := body.decode(name)) and raw.encode(name) == body:
                ends = tuple(_LINE_END.findall(raw))
                return TextFile(normalise(raw), name, mark, ends, is_doubtful)
    raise NotTextError("it is a binary file, not text")


def _encodings(data: bytes, given: str | None) -> Iterator[tuple[str, bool]]:
    """The encodings to try, each with whether it is doubtful."""
    yield "utf-8", False
    if given:
        yield given, False
    elif b"\0" not in data:
        from chardet import detect_all  # It takes 0.1 s to import, and most files are UTF-8.

        clues = b"\n".join(dict.fromkeys(_CLUES.findall(data)))  # A repeated word misleads it.
        found = detect_all(clues, True, prefer_superset=True, compat_names=False)
        ranked = sorted(found, key=lambda f: -f["confidence"] - _HEAD_START.get(f["encoding"], 0))
        yield from ((str(each["encoding"]), each is not found[0]) for each in ranked)
        yield "latin-1", True  # It fits any bytes, so a damaged file can still be mended.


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
