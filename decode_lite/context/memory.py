"""Notes that last across sessions: people write AGENTS.md, and the agent writes MEMORY.md."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from decode_lite.base.parts import Parts
from decode_lite.base.text import read_text

MEMORY = ".decode/MEMORY.md"
MAX_LINES, MAX_BYTES = 200, 25_000
#: The text of a workspace's file, or "" if it is missing or may not be read.
Reader = Callable[[str], str]


def trim_memory(text: str, max_lines: int, max_bytes: int) -> str:
    """The newest whole lines that fit both limits. Notes are added at the end."""
    kept: list[str] = []
    for line in reversed(text.splitlines()):
        max_bytes -= len(line.encode()) + 1
        if len(kept) == max_lines or max_bytes < 0:
            break
        kept.append(line)
    return "".join(f"{line}\n" for line in reversed(kept))


def notes(root: Path, read: Reader, parts: Parts, *, inherit: bool) -> Iterator[str]:
    """Each note under a heading, from the most general to the nearest."""
    for folder in reversed(root.parents) if inherit else ():
        with suppress(OSError, ValueError):
            if (path := folder / "AGENTS.md").is_file():
                yield _section(f"Notes from {path}", _start_of(read_text(path)))
    yield _section("Notes from AGENTS.md", _start_of(read("AGENTS.md")))
    memory = parts.use(trim_memory)(whole := read(MEMORY), MAX_LINES, MAX_BYTES)
    older = "[older notes are left out]\n" if len(memory.strip()) < len(whole.strip()) else ""
    yield _section(f"Your notes from earlier sessions ({MEMORY})", older + memory)


def with_new_notes(memory: str, answer: str) -> str:
    """`memory` with the bullets from a model's answer that it does not hold yet."""
    known = {line.strip().lower() for line in memory.splitlines()}
    bullets = [f"- {line[2:].strip()}" for line in answer.splitlines() if line[:2] in ("- ", "* ")]
    new = [line for line in dict.fromkeys(bullets) if line.lower() not in known and line[2:]]
    gap = "\n" if new and memory and not memory.endswith("\n") else ""
    return memory + gap + "".join(f"{line[:500]}\n" for line in new[:10])


def _start_of(text: str) -> str:
    if len(data := text.encode()) <= MAX_BYTES:
        return text
    return data[:MAX_BYTES].decode(errors="ignore") + "\n[cut here; read the file for the rest]"


def _section(title: str, text: str) -> str:
    return f"# {title}\n{text.strip()}" if text.strip() else ""
