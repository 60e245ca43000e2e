import json

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

from decode_course.install import MANIFEST, FileStatus, install
from decode_lite.base.errors import UsageError

NAME = "notebooks/01-the-loop.ipynb"
FIRST = {"intro": "# old", "answer": "def f(): ...", "gone": "# gone", "end": "check(f)"}
SECOND = {"intro": "# new", "more": "# more", "answer": "def f(x): ...", "end": "check(f)"}


def save(folder, cells):
    (folder / "notebooks").mkdir(parents=True, exist_ok=True)
    made = [new_code_cell(source, id=name) for name, source in cells.items()]
    nbformat.write(new_notebook(cells=made), folder / NAME)


def sources(folder):
    notebook = json.loads((folder / NAME).read_bytes())
    nbformat.validate(notebook)
    return ["".join(cell["source"]) for cell in notebook["cells"]]


@pytest.fixture
def source(tmp_path):
    return tmp_path / "source"


@pytest.fixture
def work(tmp_path, source):
    """A learner's folder with the first edition, after the second came out."""
    save(source, FIRST)
    (source / "notebooks/a.svg").write_bytes(b"old")
    install(source, tmp_path / "내 수업")
    save(source, SECOND)
    (source / "notebooks/a.svg").write_bytes(b"new")
    return tmp_path / "내 수업"


def test_a_plain_start_only_adds_and_reports_news(source, work):
    (work / "notebooks/a.svg").unlink()
    report = install(source, work)
    assert report.outcomes == {NAME: FileStatus.OUTDATED, "notebooks/a.svg": FileStatus.ADDED}
    assert sources(work) == list(FIRST.values())


def test_a_notebook_that_was_only_run_is_replaced(source, work):
    notebook = nbformat.read(work / NAME, 4)
    notebook.cells[0].outputs = [new_output("stream", text="hello")]
    notebook.cells.append(new_code_cell(""))
    nbformat.write(notebook, work / NAME)
    report = install(source, work, update=True)
    assert set(report.outcomes.values()) == {FileStatus.REPLACED}
    assert sources(work) == list(SECOND.values())
    assert [path.name for path in report.backups.rglob("*.*")] == ["01-the-loop.ipynb"]
    assert b"hello" in (report.backups / NAME).read_bytes()


def test_an_update_keeps_edited_and_added_cells_and_a_backup(source, work):
    save(work, FIRST | {"answer": "def f(): return 1", "gone": "# my note", "own": "f()"})
    before = (work / NAME).read_bytes()
    report = install(source, work, update=True)
    kept = ["def f(): return 1", "# my note", "check(f)", "f()"]
    assert sources(work) == ["# new", "# more", *kept]
    assert (report.backups / NAME).read_bytes() == before
    assert install(source, work).outcomes[NAME] is FileStatus.CURRENT
    save(source, SECOND | {"intro": "# third"})
    install(source, work, update=True)
    assert sources(work) == ["# third", "# more", *kept]


def test_an_answer_whose_id_was_lost_still_takes_the_place_of_its_stub(source, work):
    save(work, {"a": "# old", "b": "def f(): return 1", "c": "check(f)"})
    install(source, work, update=True)
    assert sources(work) == ["# new", "# more", "def f(): return 1", "check(f)"]


def test_a_split_puts_no_blank_below_its_answer_and_a_new_exercise_arrives(source, tmp_path):
    save(source, {"both": "def describe(): ...\ndef dispatch(): ...", "third": "def old(): ..."})
    install(source, work := tmp_path / "work")
    mine = {"both": "def describe(): 1\ndef dispatch(): 2", "third": "def old(): 3"}
    save(work, mine)
    half = "import json\n@cache\ndef dispatch():\n    ...\n"
    save(source, {"both": "def describe(): ...", "half": half, "third": "def agent_loop(): ..."})
    install(source, work, update=True)
    assert sources(work) == [mine["both"], "import json", "def agent_loop(): ...", mine["third"]]


@pytest.mark.parametrize("manifest", [b"", b"[]", b'{"version": 1, "files": {"a": 1}}'])
def test_a_damaged_manifest_loses_no_answer(source, work, manifest):
    save(work, FIRST | {"answer": "def f(): return 1"})
    (work / MANIFEST).write_bytes(manifest)
    install(source, work, update=True)
    assert "def f(): return 1" in sources(work)


@pytest.mark.parametrize("name", [NAME, "notebooks/a.svg"])
def test_a_changed_file_that_cannot_be_merged_is_kept(source, work, name):
    (work / name).write_bytes(b"mine")
    assert install(source, work, update=True).outcomes[name] is FileStatus.KEPT
    assert (work / name).read_bytes() == b"mine"
    assert (work / f"{name}.new").read_bytes() == (source / name).read_bytes()


def test_unsuitable_folders_are_refused(source, work):
    (work / MANIFEST).write_bytes(b'{"version": 2}')
    for target, cause in [(work, "newer"), (source, "own files"), (work / NAME, "Not a dir")]:
        with pytest.raises(UsageError, match=cause):
            install(source, target)
