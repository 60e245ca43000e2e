"""The data types of grading: students, submissions, marks and grades."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

#: A submission's files by relative path: `/` between folders, composed Unicode, no clutter.
Files = Mapping[str, bytes]


class SubmissionError(Exception):
    """One student's work cannot be opened. `status` is a word for the table, such as `corrupt`."""

    def __init__(self, status: str, message: str) -> None:
        super().__init__(status, message)
        self.status, self.message = status, message


@dataclass(frozen=True)
class Student:
    """`id` is unique in the class, and is the `student` column."""

    id: str
    name: str = ""
    #: canvas, moodle, classroom or "", and the student's number or login there.
    platform: str = ""
    platform_id: str = ""
    late: bool = False


@dataclass(frozen=True)
class Handin:
    """One student's work, not yet read. `load` raises `SubmissionError`."""

    student: Student
    load: Callable[[], Files]
    #: Where in the download it was found, and any choice that was made, for the person who grades.
    source: str = ""
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Mark:
    """One rubric item. `earned` is None while a person has to mark it, or if the grader failed."""

    item: str
    title: str
    points: float
    earned: float | None
    #: passed, failed, not_started, error or changed; for a written answer, to_mark or marked.
    status: str
    feedback: str = ""
    #: The student's code or prose for this item.
    answer: str = ""
    #: A label that is the same for students who made the same mistake.
    mistake: str = ""
    is_written: bool = False
    #: Reported, but outside the score.
    is_stretch: bool = False
    #: How many cases passed, such as "19 of 20".
    cases: str = ""
    #: Why a person changed the check's mark, and from what.
    appeal: str = ""


@dataclass(frozen=True)
class Grade:
    """One row of grades.csv, with the evidence for it."""

    student: Student
    #: `ok`, or a word and its cause, such as `timeout: backoff did not finish`.
    status: str
    marks: Sequence[Mark]
    source: str = ""
    notes: Sequence[str] = ()
    #: Other prose that a person should read, by file name.
    readings: Mapping[str, str] = field(default_factory=dict)

    @property
    def max_score(self) -> float:
        return sum(mark.points for mark in self.marks if not mark.is_stretch)

    @property
    def to_mark(self) -> int:
        """How many answers that carry points still wait for a person."""
        return sum(mark.status == "to_mark" and mark.points > 0 for mark in self.marks)

    @property
    def score(self) -> float | None:
        """The points so far, or None after a fault of the grader, which must never read as 0."""
        counted = [mark for mark in self.marks if not mark.is_stretch]
        if any(mark.status == "error" for mark in counted):
            return None
        return sum(mark.earned or 0 for mark in counted)
