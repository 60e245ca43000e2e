"""Describes an attempt's changes, for the notes and the log."""

import difflib
import re
from collections.abc import Iterable

from decode_lite.base.text import NotTextError, decode
from decode_ops.ralph.checkpoints import Checkpoint, Store, changed
from decode_ops.ralph.installs import installed_folder_of

MAX_LINES, MAX_CHARS, MAX_FILE_BYTES = 12, 200, 200_000


def changed_files(before: Checkpoint, after: Checkpoint) -> list[str]:
    """The paths that differ, without folders."""
    return [p for p in changed(before, after) if (after.get(p) or before[p]).kind != "folder"]


def describe_changes(store: Store, before: Checkpoint, after: Checkpoint) -> list[str]:
    """Lines such as "cart.py:12 `a < b` -> `a <= b`"."""
    lines, paths = [], changed_files(before, after)
    for path in [path for path in paths if not installed_folder_of(path)][:MAX_LINES]:
        if path in before and path in after:
            old, new = store.read(before[path]), store.read(after[path])
            lines += _edits(path, old, new) or [f"{path} was changed"]
        else:
            lines.append(f"{path} was {'created' if path in after else 'deleted'}")
    installs = sorted(set(map(installed_folder_of, paths)) - {""})
    return [*lines, *(f"packages were installed in {folder}" for folder in installs)][:MAX_LINES]


def listed(paths: Iterable[str], most: int = 5) -> str:
    """Such as "a.py, b.py and 3 more". A folder of installed packages is named once."""
    names = list(dict.fromkeys(installed_folder_of(path) or path for path in paths))
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def reported_tries(said: str) -> list[str]:
    """Edits that the agent says it tried and undid itself, so that no diff shows them."""
    return [line[: 3 * MAX_CHARS] for line in re.findall(r"(?m)^\W*Tried: (.+)$", said)[:MAX_LINES]]


def _edits(path: str, before: bytes, after: bytes) -> list[str]:
    try:
        old, new = (decode(data[:MAX_FILE_BYTES]).text.split("\n") for data in (before, after))
    except NotTextError:
        return []
    return [
        f"{path}:{i + 1} `{_squeezed(old[i:j])}` -> `{_squeezed(new[k:m])}`"
        for tag, i, j, k, m in difflib.SequenceMatcher(None, old, new).get_opcodes()
        if tag != "equal"
    ]


def _squeezed(lines: list[str]) -> str:
    return " ".join(line.strip() for line in lines)[:MAX_CHARS]
