import csv
import re
from dataclasses import replace

import pytest

from decode_course.exercises import UNITS
from decode_course.grading.records import Grade, Mark, Student
from decode_course.grading.reports import write_reports
from decode_course.grading.reports.pages import file_name
from decode_course.grading.reports.similarity import Similarity, starter_texts
from decode_lite.base.errors import UsageError

LAB = UNITS["lab-03"]
BONUS = Mark("bonus", "Bonus", 1, 1, "passed", is_stretch=True)


def graded(who, earned=3, prose=None, code="pass", **mark):
    status = {None: "error", 3: "passed"}.get(earned, "failed")
    marks = [Mark("backoff", "Back off", 3, earned, status, answer=code, **mark)]
    if prose is not None:
        marks.append(Mark("why", "Why wait?", 2, None, "to_mark", answer=prose, is_written=True))
    return Grade(who if isinstance(who, Student) else Student(who), "ok", marks)


def report(out, grades, export=None):
    gradebook = out / "export.csv" if export else None
    if gradebook:
        gradebook.write_text(export, encoding="utf-8-sig")
    write_reports(out, LAB, iter(grades), gradebook)
    return {row[0]: row[1:] for row in rows(out / "grades.csv")}


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def text(path):
    return path.read_text(encoding="utf-8")


def still_to_do(out):
    return text(out / "to-do.txt").splitlines() if (out / "to-do.txt").exists() else []


def edit(out, change, separator=",", encoding="utf-8"):
    table = change(rows(out / "written.csv"))
    with (out / "written.csv").open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=separator).writerows(table)


def fill(out, *given, comment=""):
    def change(table):
        for row, mark in zip(table[1:], given, strict=False):
            row[3:5] = mark, comment
        return table

    edit(out, change)


def test_the_table_leaves_faults_and_unmarked_answers_empty(tmp_path):
    whole = graded("김민준", 1.5, "Because.")
    grades = [replace(whole, marks=[*whole.marks, BONUS]), graded("b", None, " \n")]
    assert report(tmp_path, grades) == {
        "student": ["score", "max_score", "status", "backoff", "why", "bonus (stretch)"],
        "김민준": ["1.5", "5", "ok; 1 written answer to mark", "1.5", "", "1"],
        "b": ["", "5", "ok", "", "0", ""],
    }
    assert (tmp_path / "grades.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert [row[0] for row in rows(tmp_path / "written.csv")] == ["student", "김민준"]


def test_an_empty_class_still_gets_its_reports(tmp_path):
    assert report(tmp_path, []) == {"student": ["score", "max_score", "status"]}


@pytest.mark.parametrize("lead", ["=", "+", "-", "@", "\t", "\r", " ="])
def test_student_text_is_never_a_formula(tmp_path, lead):
    report(tmp_path, [graded(f"{lead}1+1", prose="=2+2")])
    assert rows(tmp_path / "grades.csv")[1][0].startswith("'")
    assert rows(tmp_path / "written.csv")[1][6] == "'=2+2"
    fill(tmp_path, "2")
    assert [*report(tmp_path, [graded(f"{lead}1+1", prose="=2+2")]).values()][1][0] == "5"


def test_student_text_is_never_markup_and_stays_on_its_own_page(tmp_path):
    tag = "<script>\ud800"
    grade = graded(Student(tag, tag), 0, tag, tag, feedback=tag)
    grade = replace(grade, status=tag, notes=[tag], readings={tag: tag + "notes"})
    report(tmp_path, [grade, graded("zoe", prose="Mine.")])
    for page in ("report.html", "written.html", f"feedback/{file_name(tag)}"):
        assert "<script" not in text(tmp_path / page)
        assert "&lt;script&gt;" in text(tmp_path / page)
    assert "ud800notes" in text(tmp_path / "written.html")
    assert "script" not in text(tmp_path / "feedback/zoe.html")


def test_prose_files_are_set_out_even_with_nothing_to_mark(tmp_path):
    report(tmp_path, [replace(graded("a"), readings={"AGENTS.md": "What I learned."})])
    assert "What I learned." in text(tmp_path / "written.html")
    assert not (tmp_path / "written.csv").exists()


def test_page_names_are_safe_and_distinct():
    ids = ["kim", "Kim", "../kim", "kim/", "con", ".", "", "가" * 300, "가" * 301]
    names = {file_name(each).casefold() for each in ids}
    assert len(names) == len(ids)
    assert all(re.fullmatch(r"[\w~-]{1,60}\.html", name) for name in names - {"con.html"})
    assert "con.html" not in names


@pytest.mark.parametrize(
    ("separator", "encoding"), [(";", "cp949"), ("\t", "utf-16"), (",", "utf-8-sig")]
)
def test_marks_survive_a_spreadsheet_and_a_latecomer(tmp_path, separator, encoding):
    grades = [graded("007", prose="하나"), graded("07", prose="둘")]
    report(tmp_path, grades)
    fill(tmp_path, "1,5", "0", comment="- 좋아요")

    def resave(table):
        return [[row[0].lstrip("0"), *row[1:], "mine"] for row in reversed(table)]

    edit(tmp_path, resave, separator, encoding)
    saved = (tmp_path / "written.csv").read_bytes()
    assert report(tmp_path, grades)["007"] == ["4.5", "5", "ok", "3", "1.5"]
    assert (tmp_path / "written.csv").read_bytes() == saved
    assert still_to_do(tmp_path) == []
    for _ in range(2):
        table = report(tmp_path, [*grades, graded("late", prose="셋")])
        assert [table[who][-1] for who in ("007", "07", "late")] == ["1.5", "0", ""]
        assert ">- 좋아요<" in text(tmp_path / "feedback/007.html")
    assert [row[-1] for row in rows(tmp_path / "written.csv")] == ["mine"] * 3 + [""]
    assert saved in [copy.read_bytes() for copy in (tmp_path / "backups").iterdir()]


@pytest.mark.parametrize("mark", ["1.50", " 1,5", "1.5E+00", "'1.5", "１.５"])
def test_a_mark_is_read_however_it_is_spelled(tmp_path, mark):
    report(tmp_path, [graded("a", prose="One.")])
    fill(tmp_path, mark)
    assert report(tmp_path, [graded("a", prose="One.")])["a"][-1] == "1.5"


@pytest.mark.parametrize("mark", ["2.5", "-1", "good", "nan", "1/2", "02-Jan"])
def test_a_bad_mark_is_named_with_its_row_and_costs_no_other(tmp_path, mark):
    grades = [graded("a", prose="One."), graded("b", prose="Two.")]
    report(tmp_path, grades)
    fill(tmp_path, "2", mark)
    table = report(tmp_path, grades)
    assert (table["a"][-1], table["b"][-1]) == ("2", "")
    assert f'row 3 (b, why): "{mark}" is not a number from 0 to 2' in still_to_do(tmp_path)[-1]


def test_a_changed_answer_is_flagged_until_it_is_marked_again(tmp_path):
    report(tmp_path, [graded("a", prose="First try.")])
    fill(tmp_path, "1")
    assert report(tmp_path, [graded("a", prose="First\r\ntry. ")])["a"][-1] == "1"
    assert report(tmp_path, [graded("a", prose="Second try.")])["a"][-1] == ""
    assert "changed after it was marked 1" in still_to_do(tmp_path)[-1]
    fill(tmp_path, "1", "2")
    assert report(tmp_path, [graded("a", prose="Second try.")])["a"][-1] == "2"
    assert still_to_do(tmp_path) == []


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda t: [*t, [*t[1][:3], "2", *t[1][4:]]], "another mark"),
        (lambda t: [t[0], [*t[1][:4], "5", *t[1][4:]]], "is not used"),
    ],
)
def test_a_doubled_or_shifted_row_is_reported(tmp_path, change, said):
    report(tmp_path, [graded("a", prose="One.")])
    fill(tmp_path, "1")
    edit(tmp_path, change)
    assert report(tmp_path, [graded("a", prose="One.")])["a"][-1] == ""
    assert said in still_to_do(tmp_path)[-1]


def test_a_sheet_without_its_headings_is_refused_and_kept(tmp_path):
    (tmp_path / "written.csv").write_bytes(b"a,why,2\n")
    with pytest.raises(UsageError, match="mark, comment and key"):
        report(tmp_path, [graded("a", prose="One.")])
    assert (tmp_path / "written.csv").read_bytes() == b"a,why,2\n"


def test_canvas_gets_its_ids_no_faults_and_a_warning_name(tmp_path):
    ann, bo = Student("ann_11", "ann", "canvas", "11"), Student("bo_12", "bo", "canvas", "12")
    grades = [graded(ann, prose="One."), graded(bo, None, "")]
    report(tmp_path, grades)
    assert not (tmp_path / "canvas.csv").exists()
    assert rows(tmp_path / "canvas-incomplete.csv")[2][-1] == "3"
    fill(tmp_path, "1")
    report(tmp_path, grades)
    assert not (tmp_path / "canvas-incomplete.csv").exists()
    assert rows(tmp_path / "canvas.csv") == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "lab-03"],
        ["Points Possible", "", "", "", "", "5"],
        ["ann", "11", "", "", "", "4"],
    ]


def test_a_canvas_export_gives_the_column_the_scale_and_the_students(tmp_path):
    export = (
        "Student;ID;SIS User ID;SIS Login ID;Section;Lab 30 (8);Lab 3 (9);Lab 3 Current Score\n"
        ";;;;;;Manual Posting;\n    Points Possible;;;;;5;10,00;(read only)\n"
        "Lee, Ann;11;42;ann@example.edu;A;1;;\nKim, Bo;12;;bo;A;1;EX;\n"
        "Park, Cy;13;;p1;A;;;\nPark, Cy;14;;p2;A;;;\n"
    )
    report(tmp_path, [graded("0042", 2), graded("bo"), graded("Cy Park")], export)
    header, possible, *students = rows(tmp_path / "canvas.csv")
    assert (header[-1], possible[-1]) == ("Lab 3 (9)", "10")
    assert students == [["Lee, Ann", "11", "42", "ann@example.edu", "A", "6.67"]]
    excused, namesake = still_to_do(tmp_path)
    assert excused.startswith("bo is excused")
    assert namesake.startswith("Cy Park matches no single student")


@pytest.mark.parametrize(("maximum", "grade"), [("100,00", "66,67"), ("100", "66.67")])
def test_a_translated_moodle_worksheet_is_filled_in_and_scaled(tmp_path, maximum, grade):
    header = "ID,Name,Matrikel,Status,Bewertung,Bestwertung,Änderbar,Zuletzt geändert,Kommentar"
    export = (
        f'Mein Kurs\n{header}\nTeilnehmer/in7,=Ann,1,Abgegeben,,"{maximum}",Ja,-,- gut\n'
        f'Teilnehmer/in8,Bo,2,Abgegeben,50,"{maximum}",Ja,-,\n'
    )
    ann, bo = Student("ann_7", "Ann", "moodle", "7"), Student("bo_8", "Bo", "moodle", "8")
    report(tmp_path, [graded(ann, 2)])
    assert "--gradebook" in still_to_do(tmp_path)[0]
    report(tmp_path, [graded(ann, 2), graded(bo, None)], export)
    assert rows(tmp_path / "moodle.csv") == [
        header.split(","),
        ["Teilnehmer/in7", "'=Ann", "1", "Abgegeben", grade, maximum, "Ja", "-", "- gut"],
    ]


@pytest.mark.parametrize("export", ["\n", "name,age\nann,3\n"])
def test_another_table_is_no_gradebook(tmp_path, export):
    with pytest.raises(UsageError, match="neither a Canvas"):
        report(tmp_path, [graded("a")], export)


def test_the_commonest_mistake_comes_first(tmp_path):
    wrong = [graded(f"s{n}", 0, feedback=f"case {n}", mistake=f"m{min(n, 1)}") for n in range(4)]
    report(tmp_path, wrong)
    found = re.findall(r"(?s)(\d) students?, such as.*?(case \d)", text(tmp_path / "report.html"))
    assert found == [("3", "case 1"), ("1", "case 0")]


OWN = """
def stuck(history, window=3):
    seen = {}
    for index, entry in enumerate(reversed(history)):
        if index >= window * 2 or not entry:
            break
        seen[entry] = seen.get(entry, 0) + 1
    counts = sorted(seen.values(), reverse=True)
    while counts and counts[-1] < 2:
        counts.pop()
    try:
        return counts[0] >= window or (len(counts) == 2 and sum(counts) > window + 1)
    except IndexError:
        return bool([entry for entry in history[-window:] if entry is None]) and window % 2 != 0
"""


def alike(answers, starter=()):
    similarity = Similarity(starter)
    for number, answer in enumerate(answers):
        similarity.add(graded(f"s{number}", code=answer))
    return [(group.students, group.items) for group in similarity.groups()]


def test_a_copy_is_found_despite_new_names_and_comments():
    copy = OWN.replace("seen", "tally").replace("counts", "xs").replace("\n", "  # mine\n")
    documented = OWN.replace("3):\n", '3):\n    """All my own work."""\n')
    assert alike([OWN, "pass", copy, documented]) == [(["s0", "s2", "s3"], ["backoff"])]


def test_short_common_and_starter_code_is_no_lead():
    assert alike(["def backoff(n):\n    return min(2**n, 60)"] * 2) == []
    assert alike([OWN] * 30) == []
    given = max(starter_texts(UNITS["lab-04"]), key=len)
    assert alike([given] * 2) != []
    assert alike([given] * 2, starter_texts(UNITS["lab-04"])) == []


def weighed(who, points):
    grade = graded(who, prose="One.")
    return replace(grade, marks=[grade.marks[0], replace(grade.marks[1], points=points)])


@pytest.mark.parametrize(("points", "due"), [(6, ["6", "4.5"]), (1, ["1", "0.75"])])
def test_written_marks_keep_their_share_when_the_weight_changes(tmp_path, points, due):
    report(tmp_path, [weighed(who, 2) for who in "ab"])
    fill(tmp_path, "2", "1,5")
    grades = [weighed(who, points) for who in "abc"]
    report(tmp_path, grades)
    fill(tmp_path, "2", "1,5", "1")  # The latecomer's row is out of the new weight.
    table = report(tmp_path, grades)
    assert [table[who][-1] for who in "abc"] == [*due, "1"]
    assert still_to_do(tmp_path) == []


def test_a_mark_above_its_rows_maximum_waits_until_that_is_raised(tmp_path):
    report(tmp_path, [weighed("a", 2)])
    fill(tmp_path, "5")
    assert report(tmp_path, [weighed("a", 6)])["a"][-1] == ""
    assert "from 0 to 2, the row's out_of" in still_to_do(tmp_path)[-1]
    edit(tmp_path, lambda table: [table[0], [*table[1][:2], "6", *table[1][3:]]])
    assert report(tmp_path, [weighed("a", 6)])["a"][-1] == "5"


def test_an_absentee_is_named_but_not_counted_against_an_exercise(tmp_path):
    untried = Mark("backoff", "Back off", 3, 0, "not_started")
    absent = Grade(Student("a", "Absent One"), "missing: Nothing came.", [untried])
    assert report(tmp_path, [absent, graded("b")])["a"][-1] == "0"
    page = text(tmp_path / "report.html")
    assert "1 passed" in page and "not started" not in page
    assert "Absent One" in page.partition("Exercises and common mistakes")[0]


@pytest.mark.parametrize("lab", [unit.id for unit in UNITS.values() if unit.is_lab])
def test_the_marker_and_the_student_see_the_question_and_its_points(tmp_path, lab):
    write_reports(tmp_path, UNITS[lab], [graded("a", prose="One.")])
    for page in map(text, (tmp_path / "written.html", tmp_path / "feedback/a.html")):
        assert page.count("(1 point)") == 2 and "last cell" not in page


def test_a_written_question_with_no_weight_holds_up_no_import(tmp_path):
    table = report(tmp_path, [weighed(Student("ann_11", "ann", "canvas", "11"), 0)])
    assert table["ann_11"][:3] == ["3", "3", "ok"]
    assert rows(tmp_path / "canvas.csv")[2][-1] == "3" and still_to_do(tmp_path) == []


def test_a_students_page_names_no_classmate(tmp_path):
    report(tmp_path, [replace(graded("a"), notes=["On the roster, this could be ann or bo."])])
    assert "ann or bo" in text(tmp_path / "report.html")
    assert "ann or bo" not in text(tmp_path / "feedback/a.html")
