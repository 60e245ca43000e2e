"""From a download to one `Handin` for each student. No submission is read until it is loaded."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from decode_course.exercises import Unit
from decode_course.grading.archives import gather, on_disk, tidy
from decode_course.grading.choosing import work_in
from decode_course.grading.layouts import Share, shares_in
from decode_course.grading.records import Files, Handin, SubmissionError
from decode_course.grading.rosters import Roster, as_enrolled
from decode_lite.base.errors import UsageError
from decode_lite.base.text import NotTextError, decode
from decode_ops.wording import printable

_TEXT = (".ipynb", ".py", ".md", ".sh", ".log")


def find_handins(
    path: Path, unit: Unit, roster: Path | None = None, encoding: str | None = None
) -> list[Handin]:
    """Every student, sorted by id. Loading a handin adds the choices it made to its `notes`."""
    shares = _shares(path, unit)
    absent = _enrol(shares, Roster(roster, encoding)) if roster else []
    _make_ids_unique(shares + absent)
    handins = [Handin(s.student, partial(_load, s, unit), s.source, s.notes) for s in shares]
    handins += [Handin(each.student, _nothing, notes=each.notes) for each in absent]
    return sorted(handins, key=lambda handin: handin.student.id)


def _shares(path: Path, unit: Unit) -> list[Share]:
    advice = "Give a folder or a zip with one notebook, folder or zip for each student."
    if not path.exists():
        raise UsageError(f"{path} does not exist. {advice}")
    top = on_disk(path.resolve())
    if not top.inside and not top.is_zip and ".ipynb" not in top.name.lower():
        raise UsageError(f"{path} is not a folder, a zip or a notebook. {advice}")
    try:
        shares = shares_in(top, unit)
    except SubmissionError as error:
        raise UsageError(error.message) from None
    if not shares:
        raise UsageError(f"{path} holds no submissions. {advice}")
    return shares


def _enrol(shares: list[Share], roster: Roster) -> list[Share]:
    """Name each submission as the roster does, and return an empty one for each other student."""
    absent, strangers = dict(roster.students), 0
    for share in shares:
        found = roster.candidates(share.student)
        if len(found) == 1:
            share.student = as_enrolled(share.student, found[0])
            absent.pop(found[0].id, None)
            continue
        strangers += 1
        ids = " or ".join(each.id for each in found)
        share.notes.append(f"On the roster, this could be {ids}." if ids else "Not on the roster.")
    doubt = [f"Submissions that match nobody on the roster: {strangers}. One may be theirs."]
    return [Share(student, "", [], doubt[:strangers]) for student in absent.values()]


def _make_ids_unique(shares: list[Share]) -> None:
    """Give every submission a unique id, even on a disk that ignores letter case."""
    for share in shares:
        plain = re.sub(r"[/~\n\t]", "_", printable(share.student.id)).strip(". ")
        share.student = replace(share.student, id=plain or "unnamed")
    total, seen = Counter(share.student.id.casefold() for share in shares), Counter[str]()
    for share in shares:
        seen[key := share.student.id.casefold()] += 1
        if total[key] > 1:
            share.notes.append(f"{total[key]} rows have the id {share.student.id}. Choose one.")
        if seen[key] > 1:
            share.student = replace(share.student, id=f"{share.student.id}~{seen[key]}")


def _load(share: Share, unit: Unit) -> Files:
    notes: list[str] = []
    nodes = share.nodes
    if len(nodes) == 1 and nodes[0].inside and nodes[0].name not in ("..", "/"):
        nodes = tidy(nodes[0].children())
    files = work_in(gather(nodes, notes), unit, notes)
    for name, data in files.items():
        with suppress(NotTextError):
            if name.lower().endswith(_TEXT) and (encoding := decode(data).encoding) != "utf-8":
                notes.append(f"{name} was read as {encoding}.")
    share.notes += [note for note in notes if note not in share.notes]
    return files


def _nothing() -> Files:
    raise SubmissionError("missing", "On the roster, but nothing was handed in.")
