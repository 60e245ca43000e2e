"""Who is in the class, and which of them a submission belongs to."""

import re
from dataclasses import replace
from pathlib import Path

from decode_course.grading.records import Student
from decode_course.grading.tables import read_table
from decode_lite.base.errors import UsageError

#: Headers in lower case, without spaces or punctuation. An earlier spelling has priority.
_HEADERS = {
    "id": "studentid studentnumber studentno 학번 학생번호 idnumber sisuserid id identifier 식별자",
    "login": "githubusername github sisloginid username login netid userid 아이디",
    "email": "email emailaddress 이메일 이메일주소",
    "name": "fullname studentname name 이름 성명 학생명 학생이름 전체이름 student 학생",
    "first": "firstname givenname",
    "last": "lastname surname familyname 성",
}
_PARTICIPANT = re.compile(r"(?i)(?:participant|참여자|참가자) ?(\d+)")
_NOBODY = ("pointspossible", "studenttest", "teststudent", "total", "합계")


class Roster:
    """The students in a table, in its order."""

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.students: dict[str, Student] = {}
        self._known_as: dict[str, set[str]] = {}
        header, rows = _split(read_table(path, encoding), path)
        for row in rows:
            if entry := _entry(dict(zip(header, row, strict=True)), path):
                self._add(*entry, path)
        if not self.students:
            raise UsageError(f"{path} lists no students. Give a table with one student a row.")
        self._platforms = {student.platform for student in self.students.values()}

    def candidates(self, student: Student) -> list[Student]:
        """The students who may match, by the most reliable key that fits: number, id, then name."""
        signs = [[f"{student.platform}:{student.platform_id.casefold()}"]]
        if not student.platform or student.platform not in self._platforms:
            whole = student.name or student.id
            numbers = [f"id:{_key(each)}" for each in re.findall(r"[a-zA-Z]?\d{4,}", whole)]
            signs = [[f"id:{_key(whole)}"], numbers, [f"name:{_key(whole)}"]]
        for keys in signs:
            if ids := {found for key in keys for found in self._known_as.get(key, ())}:
                return [self.students[each] for each in sorted(ids)]
        return []

    def _add(self, student: Student, aliases: list[str], path: Path) -> None:
        if (first := self.students.setdefault(student.id, student)).name != student.name:
            names = f"{first.name} and {student.name}"
            raise UsageError(f"{path} gives the id {student.id} to both {names}. Correct one.")
        words = student.name.replace(",", " ").split()
        keys = [f"name:{_key(''.join(words[n:] + words[:n]))}" for n in range(len(words))]
        keys += [f"id:{_key(each)}" for each in (student.id, *aliases) if each]
        for key in (*keys, f"{student.platform}:{student.platform_id.casefold()}"):
            self._known_as.setdefault(key, set()).add(student.id)


def as_enrolled(student: Student, entry: Student) -> Student:
    """`student` under the roster's id and name, keeping what the download said."""
    known = student if student.platform else replace(entry, late=student.late)
    return replace(known, id=entry.id, name=entry.name or student.name)


def _split(rows: list[list[str]], path: Path) -> tuple[list[str], list[list[str]]]:
    """The header and the rows below it. A bare list of ids needs no header."""
    known = {word for words in _HEADERS.values() for word in words.split()}
    counts = [len(known.intersection(map(_header, row))) for row in rows[:30]]
    if any(counts):
        top = rows[at := counts.index(max(counts))]
        return [*map(_header, top)], [row for row in rows[at + 1 :] if row != top]
    if all(not any(row[1:]) for row in rows):
        return ["id"], [row[:1] for row in rows]
    raise UsageError(f"{path} has no column of students. Head one `student id` or `name`.")


def _entry(row: dict[str, str], path: Path) -> tuple[Student, list[str]] | None:
    """A row's student, with the other ids that they go by."""
    platform, number = _platform(row, path)
    id_, login, email, name, first, last = (
        next((row[word] for word in words.split() if row.get(word)), "")
        for words in _HEADERS.values()
    )
    if last and not row.get("fullname"):
        name = f"{first or name} {last}".strip()
    id_ = _as_typed(id_, path) or (f"{name}_{number}" if number and not login else "")
    id_ = id_ or login or email or name or first
    if not re.search(r"\w", id_) or {_key(id_), _key(name)} & {*_NOBODY}:
        return None
    return Student(id_, name, platform, number), [login, email, email.partition("@")[0]]


def _platform(row: dict[str, str], path: Path) -> tuple[str, str]:
    """The platform that exported this row, and its number, which is taken out of the row."""
    if "githubusername" in row:
        return "classroom", row["githubusername"]
    if "id" in row and (
        "sisloginid" in row or "sisuserid" in row or {"student", "section"} <= {*row}
    ):
        return "canvas", _as_typed(row.pop("id"), path)
    for header, value in row.items():
        if found := _PARTICIPANT.fullmatch(value):
            row[header] = ""
            return "moodle", found[1]
    return "", ""


def _as_typed(cell: str, path: Path) -> str:
    """An id as it was before a spreadsheet took it for a number."""
    if re.fullmatch(r"\d[.,]\d+[eE]\+\d+", cell):
        raise UsageError(f"{path} has an id rounded to {cell}. Format the column as text.")
    cell = re.sub(r"""^(?:="(.*)"|'(.*))$""", r"\1\2", cell)
    if re.fullmatch(r"\d{1,3}([,. '\xa0\u202f]\d{3})+", cell):
        return re.sub(r"\D", "", cell)
    return re.sub(r"^(\d+)[.,]00?$", r"\1", cell)


def _header(cell: str) -> str:
    return _key(re.sub(r"\(.*\)", "", cell))


def _key(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold()).lstrip("0") or text
