"""What comes out of grading: a table, pages to read, and files that platforms import."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from decode_course.exercises import Unit
from decode_course.grading.prose import written_question
from decode_course.grading.records import Grade
from decode_course.grading.reports import pages, platforms
from decode_course.grading.reports.appeals import Appeals
from decode_course.grading.reports.sheets import write_sheet
from decode_course.grading.reports.similarity import Similarity, starter_texts
from decode_course.grading.reports.summary import Row, Summary
from decode_course.grading.reports.written import MarkingSheet
from decode_lite.base.text import write_atomic
from decode_ops.wording import counted, printable


class Reports(NamedTuple):
    """Each student's total, the files that were written, and what is left for a person."""

    rows: list[Row]
    files: list[Path]
    to_do: list[str]


def write_reports(
    out: Path,
    unit: Unit,
    grades: Iterable[Grade],
    gradebook: Path | None = None,
    encoding: str | None = None,
) -> Reports:
    """Merge the marks that a person gave, and write every report in one pass over the class."""
    sheet, appeals, summary = MarkingSheet(out, encoding), Appeals(out, encoding), Summary()
    similarity = Similarity(starter_texts(unit))
    lab = {"unit": unit, "question": written_question(unit)}
    for grade in map(appeals.merge, map(sheet.merge, grades)):
        sheet.set_out(grade)
        summary.add(grade)
        similarity.add(grade)
        page = out / "feedback" / pages.file_name(grade.student.id)
        pages.write(page, "feedback", grade=grade, **lab)
    paths = [write_sheet(out / "grades.csv", summary.table()), out / "feedback"]
    if sheet.questions:
        paths.append(sheet.save())
    if sheet.questions or sheet.readings:
        paths.append(pages.write(out / "written.html", "written", sheet=sheet, **lab))
    imports, gaps = platforms.write_imports(out, unit, summary.rows, gradebook, encoding)
    tasks = [*_unfinished(summary), *sheet.problems(), *appeals.problems(), *gaps]
    to_do = [" ".join(printable(task).split()) for task in tasks]
    facts = {"summary": summary, "to_do": to_do, "alike": similarity.groups()}
    paths += [pages.write(out / "report.html", "report", unit=unit, **facts), *imports]
    (listing := out / "to-do.txt").unlink(missing_ok=True)
    if to_do:
        write_atomic(listing, "\n".join(to_do) + "\n")
        paths.append(listing)
    return Reports(summary.rows, paths, to_do)


def _unfinished(summary: Summary) -> Iterator[str]:
    if n := sum(row.score is None for row in summary.rows):
        yield f"The grader failed for {counted(n, 'student')}. See grades.csv, and grade again."
    if n := sum(row.to_mark > 0 for row in summary.rows):
        yield (
            f"Written marks are missing from the totals of {counted(n, 'student')}. "
            "Read written.html, fill in written.csv, and run the same command again."
        )
