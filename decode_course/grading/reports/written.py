"""Written answers: listed in a sheet for a person to mark, whose marks are merged back."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from decode_course.grading.records import Grade, Mark, Student
from decode_course.grading.reports.sheets import (
    figure,
    headings,
    read_figure,
    unguard,
    write_sheet,
)
from decode_course.grading.tables import read_table
from decode_course.notebook_files import digest
from decode_lite.base.errors import UsageError
from decode_lite.base.text import write_atomic

# The key comes last, so a row that a stray comma has shifted matches nothing and is reported.
COLUMNS = ("student", "item", "out_of", "mark", "comment", "note", "answer", "key")
NEEDED = ("mark", "comment", "key")


def key_of(student: Student, mark: Mark) -> str:
    """The format's version, whose answer, and which wording. No spreadsheet reformats it."""
    whose, wording = digest(f"{student.id}\n{mark.item}"), digest(" ".join(mark.answer.split()))
    return f"v1x{whose[:12]}_{wording[:8]}"


@dataclass(frozen=True)
class Entry:
    """A row of the sheet as the person left it."""

    row: int
    about: str
    mark: str
    out_of: str
    comment: str
    key: str

    def maximum(self, points: float) -> float:
        """What the mark was given out of. The item's weight may have changed since."""
        return read_figure(self.out_of) or points

    def earned(self, points: float) -> float | None:
        """The mark as a part of `points`, or None if it is no number in its row's range."""
        value, most = read_figure(self.mark), self.maximum(points)
        if value is None or not 0 <= value <= most:
            return None
        return value if most == points else round(value * points / most, 9)

    def __str__(self) -> str:
        return f"written.csv, row {self.row} ({self.about})"


class MarkingSheet:
    """written.csv. Rows are only ever added to it, so nothing that a person typed is lost."""

    def __init__(self, out: Path, encoding: str | None = None) -> None:
        self.path = out / "written.csv"
        saved = read_table(self.path, encoding) if self.path.exists() else []
        self.rows = [[unguard(cell) for cell in row] for row in saved] or [list(COLUMNS)]
        self.header = self._header()
        self.entries: dict[str, list[Entry]] = defaultdict(list)
        for number, row in enumerate(self.rows, 1):
            if headings(row) != self.header:
                entry = self._entry(number, row)
                self.entries[entry.key.partition("_")[0]].append(entry)
        self.added: list[list[str]] = []
        self.faults: dict[Entry, str] = {}
        self.questions: dict[str, list[tuple[str, Mark, str]]] = defaultdict(list)
        self.readings: dict[str, Mapping[str, str]] = {}

    def merge(self, grade: Grade) -> Grade:
        """`grade` with the sheet's marks."""
        marks = [self._marked(grade.student, m) if _is_open(m) else m for m in grade.marks]
        return replace(grade, marks=marks)

    def set_out(self, grade: Grade) -> None:
        """Give each written answer its place on the page and, if it has none, a row."""
        if grade.readings:
            self.readings[grade.student.id] = grade.readings
        for mark in filter(_is_open, grade.marks):
            key = key_of(grade.student, mark)
            entries = self.entries.pop(key.partition("_")[0], [])
            old = [entry for entry in entries if entry.key != key and entry.mark]
            note = ""
            if old and mark.earned is None:
                note = f"The answer changed after it was marked {old[-1].mark}."
                self.faults[old[-1]] = f"{note} Mark it again in its new row, whose key is {key}."
            if all(entry.key != key for entry in entries):
                excerpt = " ".join(mark.answer.split())[:120]
                known = (grade.student.id, mark.item, figure(mark.points), "", "", note, excerpt)
                cells = dict(zip(COLUMNS, (*known, key), strict=True))
                self.added.append([cells.get(name, "") for name in self.header])
            self.questions[mark.item].append((grade.student.id, mark, note))

    def save(self) -> Path:
        """Keep a copy of the sheet as it was found, then add the new rows, if there are any."""
        if self.path.exists():
            found = self.path.read_bytes()
            write_atomic(self.path.parent / "backups" / f"written-{digest(found)}.csv", found)
        return write_sheet(self.path, self.rows + self.added) if self.added else self.path

    def problems(self) -> list[str]:
        """Each mark that was not used, and why. Call it once every grade is set out."""
        stray = "This mark is not used: its answer is blank or absent now, or its key is damaged."
        unused = {e: stray for entries in self.entries.values() for e in entries if e.mark}
        found = unused | self.faults
        return [f"{entry}: {found[entry]}" for entry in sorted(found, key=lambda e: e.row)]

    def _marked(self, student: Student, mark: Mark) -> Mark:
        if not mark.answer.strip():
            return replace(mark, earned=0, status="not_started", feedback="No answer was written.")
        key = key_of(student, mark)
        given = [e for e in self.entries.get(key.partition("_")[0], []) if e.key == key and e.mark]
        faults = {e: fault for e in given if (fault := _fault(e, given[0], mark.points))}
        self.faults |= faults
        if faults or not given:
            return replace(mark, earned=None, status="to_mark")
        comment = "\n".join(dict.fromkeys(entry.comment for entry in given if entry.comment))
        return replace(mark, earned=given[0].earned(mark.points), status="marked", feedback=comment)

    def _header(self) -> list[str]:
        for names in map(headings, self.rows):
            if all(names.count(name) == 1 for name in NEEDED):
                return names
        raise UsageError(
            f"{self.path} needs one column each named mark, comment and key. It was left as it is. "
            f"Put the headings back, or take a copy from {self.path.parent / 'backups'}."
        )

    def _entry(self, number: int, row: list[str]) -> Entry:
        cells = dict(zip(self.header, row, strict=True))
        about = f"{cells.get('student', '?')}, {cells.get('item', '?')}"
        given = cells["mark"], cells.get("out_of", ""), cells["comment"]
        return Entry(number, about, *given, cells["key"].lower())


def _is_open(mark: Mark) -> bool:
    return mark.is_written and mark.status in ("to_mark", "marked")


def _fault(entry: Entry, first: Entry, points: float) -> str:
    if (earned := entry.earned(points)) is None:
        most = figure(entry.maximum(points))
        return f'"{entry.mark}" is not a number from 0 to {most}, the row\'s out_of. Correct it.'
    if first.earned(points) not in (None, earned):
        return f"Row {first.row} gives the same answer another mark. Clear one of them."
    return ""
