"""Once the tests pass: which edits might the fix do without, and what is the fix without one?"""

import re
from itertools import takewhile

from decode_course.practice_model.changes import Edit, Patch, patched, to_change, to_edit
from decode_course.practice_model.project import parse
from decode_course.practice_model.search import Search
from decode_course.practice_model.suspects import Suspects

#: Where a text was changed, from and to, and what was put there.
Span = tuple[int, int, str]


def smaller_patches(search: Search) -> list[Patch | None]:
    """The patch less each edit that may be needless, or None where that needs an unseen file."""
    memory = search.memory
    files, patch = memory.files, memory.patch
    # The search made its last edit because the tests failed without it.
    doubted = range(len(patch) if len(patch) > 1 and patch in memory.probes else len(patch) - 1)
    smaller: list[Patch | None] = []
    for index in (n for n in doubted if not _has_its_own_test(search, n)):
        edit, later = patch[index], patch[index + 1 :]
        if not any(_share_text(edit, other) for other in later):
            smaller.append(patch[:index] + later)
        elif edit.path not in files:
            smaller.append(None)
        elif rest := _rebased(later, edit, patched(files, patch[:index])[edit.path]):
            smaller.append(patch[:index] + rest)
    return smaller


def _has_its_own_test(search: Search, index: int) -> bool:
    """Whether the edit fixed a test that no later edit could have fixed."""
    memory, patch = search.memory, search.memory.patch
    before, after = memory.reports.get(patch[:index]), memory.reports.get(patch[: index + 1])
    places = [search.place(patch[: n + 1]) for n in range(index, len(patch))]
    if not (before and after and before.whole) or None in places:
        return False
    files = patched(memory.files, patch[:index])
    code = {path: text for path, text in files.items() if path.endswith(".py")}
    catches = any(re.search(r"\b(except|suppress)\b", text) for text in code.values())
    for failure, reach in Suspects(code, before, search.job.test_command).failing.items():
        reached = {(unit.path, unit.name) for unit in reach}
        if places[0] not in reached or any(failure.test == f.test for f in after.failures):
            continue
        rivals = [n for n, place in enumerate(places[1:], index + 1) if place in reached]
        # A guard that raises cannot mend a wrong value, unless something catches the error.
        if not catches and failure.error.startswith(("assert ", "AssertionError: assert ")):
            rivals = [n for n in rivals if not _only_raises(patch[n])]
        if not rivals:
            return True
    return False


def _only_raises(edit: Edit) -> bool:
    change = to_change(edit, "")
    return bool(re.fullmatch(rf"\s*if .*:\n\s*raise .*\n{re.escape(change.before)}", change.after))


def _share_text(one: Edit, other: Edit) -> bool:
    ours, theirs = (f"{edit.old}\n{edit.new}".split("\n") for edit in (one, other))
    pairs = ((a, b) for a in ours for b in theirs if a.strip() and b.strip())
    return one.path == other.path and any(a in b or b in a for a, b in pairs)


def _rebased(later: Patch, dropped: Edit, text: str) -> Patch:
    """`later` for `text`, which lacks `dropped`. It is empty if they rewrite what that wrote."""
    full = text.replace(dropped.old, dropped.new, 1)
    rest = []
    for edit in later:
        if edit.path == dropped.path:
            edited = full.replace(edit.old, edit.new, 1)
            spans = sorted([_span(full, text), _span(full, edited)])
            (start, end, words), (next_start, next_end, next_words) = spans
            merged = full[:start] + words + full[end:next_start] + next_words + full[next_end:]
            if end > next_start or merged == text or not parse(merged).body:
                return ()
            edit = to_edit(to_change(Edit(edit.path, text, merged), text), text)
            full, text = edited, merged
        rest.append(edit)
    return tuple(rest)


def _span(before: str, after: str) -> Span:
    """The whole words and operators in which two texts differ."""
    old, new = (re.findall(r"(?s)\w+|[-+*/%<>=!]+|.", text) for text in (before, after))
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    start, kept = len("".join(old[:head])), len("".join(old[len(old) - tail :]))
    return start, len(before) - kept, after[start : len(after) - kept]


def _shared(one: list[str], other: list[str]) -> int:
    """How many items the lists have in common at their start."""
    return sum(takewhile(bool, (a == b for a, b in zip(one, other, strict=False))))
