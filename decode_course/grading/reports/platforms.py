"""Files that Canvas and Moodle import. A student with no score gets no row, so nothing changes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from decode_course.exercises import Unit
from decode_course.grading.records import Student
from decode_course.grading.reports.sheets import as_csv, figure, guard, read_figure
from decode_course.grading.reports.summary import Row
from decode_course.grading.tables import read_table
from decode_lite.base.errors import UsageError
from decode_lite.base.text import write_atomic

Table = list[list[str]]
CANVAS = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]


@dataclass
class Upload:
    """An import file being built, and what the instructor should know before importing it."""

    platform: str
    table: Table
    notices: list[str] = field(default_factory=list)


def write_imports(
    out: Path, unit: Unit, rows: list[Row], gradebook: Path | None, encoding: str | None = None
) -> tuple[list[Path], list[str]]:
    """The files written, and notices. One that lacks written marks says so in its name."""
    for stale in ("canvas", "canvas-incomplete", "moodle", "moodle-incomplete"):
        if not gradebook or (out / f"{stale}.csv").resolve() != gradebook.resolve():
            (out / f"{stale}.csv").unlink(missing_ok=True)
    used = {row.student.platform for row in rows}
    scored = [row for row in rows if row.score is not None]
    if gradebook:
        upload = _from_export(gradebook, encoding, unit, scored)
    elif "canvas" in used:
        ids = [row.student for row in rows if row.student.platform == "canvas"]
        people = [[s.name or s.id, s.platform_id] for s in ids if s.platform_id.isdecimal()]
        upload = _canvas([CANVAS[:2], *people], unit, scored)
    else:
        needed = (
            "Moodle imports only its own worksheet. In the assignment, choose Download grading "
            "worksheet, and run the same command with --gradebook FILE."
        )
        return [], [needed] if "moodle" in used else []
    is_incomplete = any(row.to_mark for row in scored)
    path = out / f"{upload.platform}{'-incomplete' * is_incomplete}.csv"
    if gradebook and path.resolve() == gradebook.resolve():
        raise UsageError(f"{gradebook} would be overwritten. Move it out of {out}.")
    if is_incomplete:
        upload.notices.append(f"{path.name} has totals that lack written marks. Mark them first.")
    write_atomic(path, as_csv(upload.table))
    return [path], upload.notices


def _from_export(path: Path, encoding: str | None, unit: Unit, rows: list[Row]) -> Upload:
    table = read_table(path, encoding)
    # Title rows may come first. The header is the first row that fills every column in use.
    top = max(range(len(table)), key=lambda i: sum(map(bool, table[i])), default=0)
    table = [list(row) for row in zip(*filter(any, zip(*table[top:], strict=True)), strict=True)]
    if table and {"ID", "Section"} <= set(table[0]):
        return _canvas(table, unit, rows)
    people = [line for line in table[1:] if re.fullmatch(r"\D+\d+", line[0])]
    if people and (column := _moodle_grade_column(people)):
        return _moodle(table[0], people, column, rows)
    raise UsageError(
        f"{path} is neither a Canvas gradebook export nor a Moodle grading worksheet with a "
        "maximum grade. Export it again; in Moodle, grade the assignment by points, not by a scale."
    )


def _canvas(table: Table, unit: Unit, rows: list[Row]) -> Upload:
    named = [dict(zip(table[0], line, strict=True)) for line in table[1:]]
    people = [person for person in named if person["ID"]]
    possible = next((p for p in named if "Points Possible" in p.values()), {})
    upload = Upload("canvas", [])
    title = _canvas_title(table[0], unit, upload.notices)
    out_of = read_figure(possible.get(title, "")) or max((r.max_score for r in rows), default=0)
    upload.table += [[*CANVAS, guard(title)], ["Points Possible", "", "", "", "", figure(out_of)]]
    for person in people:
        person.setdefault("Student", f"{person.get('LastName')}, {person.get('FirstName')}")
    aliases = [[p.get(name, "") for name in ("Student", *CANVAS[2:4])] for p in people]
    for index, row in _matches(upload, rows, [p["ID"] for p in people], aliases):
        if people[index].get(title, "").upper() == "EX":
            upload.notices.append(f"{row.student.id} is excused in Canvas, and was left so.")
        else:
            cells = [guard(people[index].get(name, "")) for name in CANVAS]
            upload.table.append([*cells, _scaled(row, out_of)])
    return upload


def _canvas_title(header: list[str], unit: Unit, notices: list[str]) -> str:
    """The lab's column, such as "Lab 3: Backpressure (4711)", or else a new title."""
    number = unit.id.removeprefix("lab-").lstrip("0")
    pattern = rf"(?i).*(\blab[\W_]*0*{number}\b|{re.escape(unit.title)}).*\(\d+\)"
    found = [title for title in header if re.fullmatch(pattern, title)]
    if len(found) == 1:
        return found[0]
    if len(header) > 2:
        notices.append(
            f"The gradebook has {len(found)} assignments named like {unit.id}, so Canvas will ask "
            "which one is meant. To scale to its points, make it the only one with such a name."
        )
    return unit.id


def _moodle_grade_column(people: Table) -> int | None:
    """Headers are translated, but the grade always precedes a maximum that is the same for all."""
    columns = [set(column) for column in zip(*people, strict=True)]
    for index in range(len(columns) - 3, 1, -1):
        grades, (maximum, *others) = columns[index] - {"", "-"}, columns[index + 1]
        if not others and read_figure(maximum) and None not in map(read_figure, grades):
            return index
    return None


def _moodle(header: list[str], people: Table, column: int, rows: list[Row]) -> Upload:
    upload = Upload("moodle", [header])
    ids = [re.sub(r"\D", "", line[0]) for line in people]
    for index, row in _matches(upload, rows, ids, [line[1:column] for line in people]):
        # Moodle stores the last column, the teacher's own comment, so it goes back untouched.
        line = [*map(guard, people[index][:-1]), people[index][-1]]
        maximum = line[column + 1]
        line[column] = _scaled(row, read_figure(maximum) or 0)
        if "," in maximum:
            line[column] = line[column].replace(".", ",")
        upload.table.append(line)
    return upload


def _matches(
    upload: Upload, rows: list[Row], ids: list[str], aliases: Table
) -> Iterator[tuple[int, Row]]:
    """Each student's line in the export. Anything short of a one-to-one match is reported."""
    lines: dict[str, set[int]] = defaultdict(set)
    for index, (number, names) in enumerate(zip(ids, aliases, strict=True)):
        lines[f"#{number}"].add(index)
        for name in filter(None, names):
            lines[_plain(name)].add(index)
            lines[_plain(name.partition("@")[0])].add(index)

    def find(student: Student) -> int | None:
        if student.platform == upload.platform and student.platform_id:
            found = lines.get(f"#{student.platform_id}", set())
        else:
            names = filter(None, map(_plain, (student.id, student.platform_id, student.name)))
            found = next((lines[name] for name in names if name in lines), set())
        return min(found) if len(found) == 1 else None

    places = [find(row.student) for row in rows]
    claims = Counter(places)
    for place, row in zip(places, rows, strict=True):
        if place is not None and claims[place] == 1:
            yield place, row
        else:
            upload.notices.append(
                f"{row.student.id} matches no single student in {upload.platform.title()} and is "
                "not in its file. Give this assignment's export as --gradebook, or enter the mark."
            )


def _plain(name: str) -> str:
    """A name or a number, whatever its case, punctuation, word order and leading zeros."""
    words = re.findall(r"[^\W_]+", name.casefold())
    return " ".join(words if re.search(r"\d", name) else sorted(words)).lstrip("0")


def _scaled(row: Row, out_of: float) -> str:
    return figure(row.score and row.score * out_of / row.max_score)
