"""The class as a whole: a small row for each student, and a tally for each rubric item."""

import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from decode_course.grading.records import Grade, Mark, Student
from decode_course.grading.reports.sheets import figure
from decode_ops.wording import counted


@dataclass(frozen=True)
class Row:
    """A grade without its answers and feedback."""

    student: Student
    score: float | None
    max_score: float
    status: str
    to_mark: int
    notes: Sequence[str]
    cells: dict[str, str]


@dataclass
class Tally:
    """How the class did on one item. `mark` is any one of its marks, for the title and points."""

    mark: Mark
    statuses: Counter[str] = field(default_factory=Counter)
    mistakes: Counter[str] = field(default_factory=Counter)
    examples: dict[str, tuple[str, str]] = field(default_factory=dict)

    def add(self, student: Student, mark: Mark) -> None:
        self.statuses[mark.status] += 1
        if mark.status == "failed":
            label = (mark.mistake or mark.feedback.partition("\n")[0])[:200]
            self.mistakes[label] += 1
            self.examples.setdefault(label, (student.id, mark.feedback[:600]))


class Summary:
    """What grades.csv and the class report are made of."""

    def __init__(self) -> None:
        self.rows: list[Row] = []
        self.tallies: dict[str, Tally] = {}

    def add(self, grade: Grade) -> None:
        for mark in grade.marks:
            tally = self.tallies.setdefault(mark.item, Tally(mark))
            if not grade.status.startswith("missing"):
                tally.add(grade.student, mark)
        cells = {mark.item: _cell(mark) for mark in grade.marks}
        totals = (grade.score, grade.max_score, grade.status, grade.to_mark)
        self.rows.append(Row(grade.student, *totals, grade.notes, cells))

    def table(self) -> Iterator[list[str]]:
        """The rows of grades.csv."""
        items = [item + " (stretch)" * t.mark.is_stretch for item, t in self.tallies.items()]
        yield ["student", "score", "max_score", "status", *items]
        for row in self.rows:
            waiting = f"; {counted(row.to_mark, 'written answer')} to mark" if row.to_mark else ""
            head = [row.student.id, figure(row.score), figure(row.max_score), row.status + waiting]
            yield head + [row.cells.get(item, "") for item in self.tallies]

    def shares(self) -> list[float]:
        """Each score as a percentage, for those who handed something in and were graded."""
        present = (row for row in self.rows if not row.status.startswith("missing"))
        return [100 * r.score / r.max_score for r in present if r.score is not None and r.max_score]

    def averages(self) -> dict[str, float]:
        """The median and the mean percentage, if anyone has a score."""
        if not (shares := self.shares()):
            return {}
        return {"median": statistics.median(shares), "mean": statistics.fmean(shares)}

    def histogram(self) -> list[int]:
        """How many students are in each tenth of the range. Full marks are in the last."""
        tenths = Counter(min(int(share // 10), 9) for share in self.shares())
        return [tenths[tenth] for tenth in range(10)]


def _cell(mark: Mark) -> str:
    if mark.status == "error":
        return ""
    return figure(mark.earned) if mark.points else mark.status
