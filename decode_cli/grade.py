"""`decode-lite grade`: mark a class, and write the files that an instructor needs."""

import json
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from decode_cli.signals import exiting_on_sigterm
from decode_course.grading.containment import choose_sandbox
from decode_course.grading.intake import find_handins
from decode_course.grading.pipeline import Grading
from decode_course.grading.records import Student
from decode_course.grading.reports import Reports, write_reports
from decode_course.grading.rubric import load_rubric, remember_rubric
from decode_course.grading.tables import table_file
from decode_lite.base.errors import UsageError
from decode_ops.wording import counted, printable


@exiting_on_sigterm()
def main(args: Namespace) -> int:
    rubric = load_rubric(args.lab, args.rubric)
    if args.out.resolve().is_relative_to(args.submissions.resolve()):
        raise UsageError(f"--out {args.out} is among the submissions. Give a folder outside them.")
    if args.gradebook and not args.gradebook.is_file():
        raise UsageError(f"--gradebook {args.gradebook} is not a file. Give the exported CSV.")
    _name_encodings(args)
    sandbox = choose_sandbox(args.sandbox)
    if sandbox == "none":
        print("There is no sandbox, so students' code runs as you.", file=sys.stderr)
    handins = find_handins(args.submissions, rubric.unit, args.roster, args.encoding)
    remember_rubric(args.out, args.rubric)
    grading = Grading(rubric, handins, args.out, sandbox)
    with _progress_bar(rubric.lab, len(handins)) as advance:
        marked = grading.run(args.jobs, args.scheduler, advance)
    reports = write_reports(args.out, rubric.unit, grading.grades(), args.gradebook, args.encoding)
    run = {"lab": rubric.lab, "sandbox": sandbox, "marked": marked}
    print(json.dumps(run | _as_json(reports)) if args.json else _as_text(args.lab, marked, reports))
    return 0


def _name_encodings(args: Namespace) -> None:
    """Say how each of the instructor's tables is read, unless it is UTF-8."""
    try:
        "".encode(args.encoding or "utf-8")
    except LookupError:
        raise UsageError(f"--encoding {args.encoding} is unknown. Try cp949 or cp1252.") from None
    tables = [args.roster, args.gradebook, args.out / "written.csv", args.out / "appeals.csv"]
    for path in (path for path in dict.fromkeys(tables) if path and path.is_file()):
        if (file := table_file(path, args.encoding)).encoding != "utf-8":
            advice = "" if args.encoding or file.mark else " If that is wrong, give --encoding."
            line = printable(f"{path} was read as {file.encoding}.{advice}")
            print(line, file=sys.stderr if args.json else sys.stdout)


@contextmanager
def _progress_bar(title: str, total: int) -> Iterator[Callable[[], object]]:
    # Imported here because each worker imports this module again, and draws nothing.
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), refresh_per_second=4) as progress:
        task = progress.add_task(title, total=total)
        yield lambda: progress.advance(task)


def _as_json(reports: Reports) -> dict[str, object]:
    students = [
        {"student": r.student.id, "score": r.score, "max_score": r.max_score, "status": r.status}
        for r in reports.rows
    ]
    return {"students": students, "files": list(map(str, reports.files)), "to_do": reports.to_do}


def _as_text(lab: str, marked: int, reports: Reports) -> str:
    counts = Counter(row.status.partition(":")[0] for row in reports.rows)
    tally = ", ".join(f"{count} {word}" for word, count in counts.most_common())
    lines = [f"{lab}: {counted(counts.total(), 'student')} ({tally}); checks ran for {marked}."]
    for row in reports.rows:
        lines += [f"  {_named(row.student)}: {x}" for x in (row.status, *row.notes) if x != "ok"]
    if late := [row.student.id for row in reports.rows if row.student.late]:
        lines.append(f"Late, with no penalty: {', '.join(late)}")
    if counts["grader_error"]:
        lines.append("A grader_error has no score. Fix its cause and run this again to retry it.")
    lines += [f"Wrote {file}" for file in reports.files]
    return printable("\n".join([*lines, *(f"To do: {task}" for task in reports.to_do)]))


def _named(student: Student) -> str:
    return student.id if student.name in student.id else f"{student.id} ({student.name})"
