import json
import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from decode_course import blanks, worked
from decode_course.derive import WORKED, main
from decode_lite.base.errors import UsageError

ANSWER = "def double(n):\n    ### BEGIN SOLUTION\n    return n + n\n    ### END SOLUTION"
LAB = 'PROMPT = ""\n### BEGIN SOLUTION: PROMPT = ""\nPROMPT = "private"\n### END SOLUTION'
QUESTION = "Why?\n<!-- BEGIN SOLUTION -->\nBecause.\n<!-- END SOLUTION -->"


def save(path, *cells):
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(new_notebook(cells=list(cells)), path)


@pytest.fixture
def root(tmp_path):
    ran = new_code_cell(ANSWER, outputs=[new_output("stream", text="4")], execution_count=1)
    save(tmp_path / "solutions/01.ipynb", ran, new_markdown_cell(QUESTION))
    save(tmp_path / "solutions/labs/lab-01/lab-01.ipynb", new_code_cell(LAB))
    (tmp_path / "solutions/figures").mkdir()
    (tmp_path / "solutions/figures/a.svg").write_bytes(b"<svg/>")
    assert main(["--root", str(tmp_path)]) == 0
    return tmp_path


def test_the_learners_edition_has_blanks_and_no_outputs(root):
    notebook = nbformat.read(root / "notebooks/01.ipynb", 4)
    nbformat.validate(notebook)
    code, question = notebook.cells
    assert code.source == f"def double(n):\n    {blanks.CODE.blank}"
    assert (code.outputs, code.execution_count) == ([], None)
    assert question.source == "Why?\n*Write your answer here.*"
    assert notebook.metadata.decode_lite.version == 1
    assert (root / "notebooks/figures/a.svg").read_bytes() == b"<svg/>"


def test_a_labs_solution_is_in_nothing_derived(root):
    lab = root / "labs/lab-01/lab-01.ipynb"
    assert nbformat.read(lab, 4).cells[0].source == 'PROMPT = ""\nPROMPT = ""'
    assert b"private" not in lab.read_bytes() + (root / WORKED).read_bytes()


@pytest.mark.parametrize(
    "source",
    [
        "### BEGIN SOLUTION\nx",
        "x\n### END SOLUTION",
        "### BEGIN SOLUTION\n### BEGIN SOLUTION\n### END SOLUTION",
        "# begin solution\nx\n# end solution",
        "x = 1  ### BEGIN SOLUTION",
        QUESTION,
    ],
)
def test_unbalanced_or_misspelt_markers_are_refused(source):
    with pytest.raises(UsageError, match=r"line \d"):
        blanks.blank(source, blanks.CODE)


def test_check_names_each_difference_and_derive_mends_it(root, capsys):
    (root / "notebooks/01.ipynb").write_bytes(b"{}")
    (root / "notebooks/figures/a.svg").rename(root / "labs/b.svg")
    assert main(["--root", str(root), "--check"]) == 1
    said = capsys.readouterr().out
    assert all(s in said for s in ("01.ipynb is stale", "a.svg is missing", "b.svg is extra"))
    assert main(["--root", str(root)]) == main(["--root", str(root), "--check"]) == 0


def test_running_a_master_twice_stores_the_same_portable_outputs(root):
    master = root / "solutions/02.ipynb"
    code = (
        "import os, sys, ipywidgets\nprint(sys.executable, flush=True)\n"
        "print(os.environ['DECODE_HOME'])\nipywidgets.Button()"
    )
    stored = []
    for _ in range(2):
        save(master, new_code_cell(ANSWER), new_code_cell(code))
        assert main(["--root", str(root), "--run", str(master)]) == 0
        stored.append(master.read_text(encoding="utf-8"))
    assert stored[0] == stored[1] and sys.prefix not in stored[0]
    answer, shown = json.loads(stored[0])["cells"]
    assert answer["id"] == "answer-double"
    assert shown["outputs"][0]["text"][1] == "/tmp/scratch\n"


def test_a_master_that_fails_is_left_as_it_was(root, capsys):
    save(master := root / "solutions/01.ipynb", new_code_cell("1 / 0"))
    before = master.read_bytes()
    assert main(["--root", str(root), "--run", str(master)]) == 2
    assert "ZeroDivisionError" in capsys.readouterr().err and master.read_bytes() == before


def test_a_notebook_shows_worked_and_blank_cells_but_a_lab_only_blank(root, monkeypatch, capsys):
    shown = []
    monkeypatch.setattr(worked, "_DATA", root / WORKED)
    monkeypatch.setattr(worked, "display", lambda page: shown.append(page.data))
    for name in ("double", "PROMPT", "dubble"):
        worked.solution(name)
        worked.stub(name)
    solution, stub, lab_stub = shown
    assert "def double(n):\n    return n + n\n" in solution
    assert "NotImplementedError" in stub and 'PROMPT = ""' in lab_stub
    said = capsys.readouterr().out
    assert "PROMPT is part of a lab" in said and "in quotes: double." in said
