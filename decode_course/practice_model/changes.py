"""A change to one line, the `edit` call that makes it, and the `Tried:` line that records it."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

MAX_WORDS = 8
TRIED = re.compile(r"Tried: (.+?)(?::(\d+))? `(.*?)` -> `(.*)`")


class Edit(NamedTuple):
    """The arguments of the edit tool. `old` and `new` are always whole lines."""

    path: str
    old: str
    new: str

    @property
    def undo(self) -> "Edit":
        return Edit(self.path, self.new, self.old)


class Change(NamedTuple):
    """`before` is one line. `after` takes its place, and is longer when it adds a guard."""

    path: str
    line: int
    before: str
    after: str

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}" if self.line else self.path
        return f"{place} `{flat(self.before)}` -> `{flat(self.after)}`"

    @property
    def in_words(self) -> str:
        if self.after.endswith("\n" + self.before):
            guard = flat(self.after.removesuffix(self.before))
            return f"add `{guard}` above {self.path}:{self.line}"
        if flat(self.before) == flat(self.after):
            return f"change how far `{flat(self.before)}` is indented at {self.path}:{self.line}"
        old, new = flat(self.before).split(" "), flat(self.after).split(" ")
        # Of a long line, quote only the words around the difference.
        while len(old) > MAX_WORDS and old[:3] == new[:3]:
            old, new = old[1:], new[1:]
        while len(old) > MAX_WORDS and old[-3:] == new[-3:]:
            old, new = old[:-1], new[:-1]
        return f"change `{' '.join(old)}` to `{' '.join(new)}` at {self.path}:{self.line}"


#: The edits that are in place, oldest first.
Patch = tuple[Edit, ...]


def flat(code: str) -> str:
    """The code on one line, without its indentation."""
    return " ".join(line.strip() for line in code.strip().split("\n"))


def to_edit(change: Change, text: str) -> Edit:
    """The change with just enough lines around it that both it and its undo match once."""
    lines = text.split("\n")
    above, below = lines[: change.line - 1], lines[change.line :]
    edited = "\n".join([*above, change.after, *below])
    for reach in range(2 * len(lines) + 1):
        head, tail = above[max(0, len(above) - (reach + 1) // 2) :], below[: reach // 2]
        old, new = ("\n".join([*head, line, *tail]) for line in (change.before, change.after))
        if _once(old, text) and _once(new, edited) and new not in text:
            break
    return Edit(change.path, old, new)


@lru_cache(maxsize=2048)
def to_change(edit: Edit, text: str) -> Change:
    """The change that `edit` makes to `text`. Its line is 0 when the text is not known."""
    old, new = edit.old.split("\n"), edit.new.split("\n")
    skipped = 0
    while len(old) > 1 and old[-1] == new[-1] and old[:-1] != new[: len(old) - 1]:
        old, new = old[:-1], new[:-1]
    while len(old) > 1 and old[0] == new[0]:
        old, new, skipped = old[1:], new[1:], skipped + 1
    while len(old) > 1 and old[-1] == new[-1]:
        old, new = old[:-1], new[:-1]
    start = text.find(edit.old)
    line = text.count("\n", 0, start) + 1 + skipped if start >= 0 else 0
    return Change(edit.path, line, "\n".join(old), "\n".join(new))


def patched(files: dict[str, str], patch: Patch) -> dict[str, str]:
    """The files as they are with the patch in place."""
    files = dict(files)
    for edit in patch:
        if edit.path in files:
            files[edit.path] = files[edit.path].replace(edit.old, edit.new, 1)
    return files


def noted(texts: Iterable[str]) -> set[Change]:
    """The changes that `Tried:` lines in these texts name."""
    found = TRIED.findall("\n".join(texts))
    return {Change(path, int(line or 0), before, after) for path, line, before, after in found}


def is_noted(change: Change, notes: set[Change], text: str) -> bool:
    """Whether a note names this change. It may quote part of the line, or an old line number."""
    before, after = flat(change.before), flat(change.after)
    for note in notes:
        if note.path == change.path and before.replace(note.before, note.after, 1) == after:
            there = "".join(text.split("\n")[note.line - 1 : note.line])
            if note.before in before and (note.line == change.line or note.before not in there):
                return True
    return False


def _once(part: str, text: str) -> bool:
    return text.find(part) == text.rfind(part)
