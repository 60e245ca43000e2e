"""`start --update` on the real course, with real answers, through editions that change anything."""

import json
import shutil
from itertools import count
from pathlib import Path
from random import Random

import nbformat
import pytest

from decode_course.blanks import MARKDOWN, defined_names, worked
from decode_course.exercises import UNITS
from decode_course.install import FileStatus, install
from decode_course.notebook_files import source_of
from decode_lite.base.text import write_atomic
from tests.sampling import sampled

ROOT = Path(__file__).parents[2]
NOTEBOOKS = [unit for unit in UNITS.values() if not unit.is_folder]
HARNESS = "labs/lab-04/starter/harness.sh"


def load(path):
    return [each | {"source": source_of(each)} for each in json.loads(path.read_bytes())["cells"]]


def save(path, cells):
    notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}
    write_atomic(path, json.dumps(notebook))


def code(source, name):
    empty = {"metadata": {}, "outputs": [], "execution_count": None}
    return {"cell_type": "code", "id": name, "source": source, **empty}


def defines(cell):
    return defined_names(cell["source"]) if cell["cell_type"] == "code" else []


def in_force(cells, names):
    """The cell that gives each name its value when the notebook is run from the top."""
    return {name: each["source"] for each in cells for name in defines(each) if name in names}


def answer(cells, unit, random):
    """The notebook after a learner with untidy habits has solved it."""
    masters = load(next((ROOT / "solutions").rglob(Path(unit.path).name)))
    solved = {m["id"]: worked(m["source"]) for m in masters if "BEGIN SOLUTION" in m["source"]}
    mine, at_the_end = [], []
    for each in cells:
        if each["id"] not in solved:
            mine.append(each)
        elif each["cell_type"] == "markdown":
            mine.append(each | {"source": each["source"].replace(MARKDOWN.blank, "제 답입니다.")})
        else:
            text, name = solved[each["id"]] + "\n# mine", f"own-{len(mine)}"
            habit = random.choice(["in place", "in place", "below", "pasted", "tried again"])
            mine += {
                "below": [each, code(text, name)],
                "pasted": [code(f"def helper_{len(mine)}(): ...\n{text}", name)],
            }.get(habit, [each | {"source": text}])
            if habit == "tried again":
                at_the_end.append(code(f"{text}, and better", name))
    return mine + at_the_end


def revise(cells, unit, random):
    """A new edition, in which cells are reworded, renamed, moved, split, joined and removed."""
    cells = [dict(each) for each in cells]
    for _ in range(8):
        blanks = [i for i, each in enumerate(cells) if set(defines(each)) & set(unit.names)]
        at = random.choice(blanks if blanks and random.random() < 0.6 else range(len(cells)))
        cell, name = cells[at], f"new-{random.getrandbits(40)}"
        match random.choice(["reword", "rename", "move", "split", "join", "remove"]):
            case "reword":
                cell["source"] += f"\n# {name}"
            case "rename":
                cell["id"] = name
            case "move":
                cells.insert(random.randrange(len(cells)), cells.pop(at))
            case "split":  # The id stays with the first half, and the exercise goes to the second.
                cells[at : at + 1] = [code(f"print('{name}')", cell["id"]), cell | {"id": name}]
            case "join" if at in blanks and len(blanks) > 1:
                other = random.choice([i for i in blanks if i != at])
                cell["source"] += "\n\n" + cells.pop(other)["source"]
            case "remove":
                del cells[at]
    return cells


@pytest.mark.parametrize("seed", sampled(range(3 * len(NOTEBOOKS)), keep=range(len(NOTEBOOKS))))
def test_no_series_of_editions_loses_or_overrides_an_answer(seed, tmp_path):
    random, unit = Random(seed), NOTEBOOKS[seed % len(NOTEBOOKS)]
    source, work = tmp_path / "source", tmp_path / "work"
    save(source / unit.path, edition := load(ROOT / unit.path))
    install(source, work)
    save(work / unit.path, mine := answer(edition, unit, random))
    written = {each["source"] for each in mine} - {each["source"] for each in edition}
    answers = {n: text for n, text in in_force(mine, unit.names).items() if text in written}
    assert answers
    for _ in range(3):
        before = (work / unit.path).read_bytes()
        save(source / unit.path, edition := revise(edition, unit, random))
        report = install(source, work, update=True)
        now = load(work / unit.path)
        assert written <= {each["source"] for each in now}
        assert in_force(now, answers) == answers
        assert {
            e["source"] for e in edition if not defines(e) and MARKDOWN.blank not in e["source"]
        } <= {each["source"] for each in now}
        assert (report.backups / unit.path).read_bytes() == before
    nbformat.validate(json.loads((work / unit.path).read_bytes()))


@pytest.mark.parametrize("unit", NOTEBOOKS, ids=lambda unit: unit.id)
def test_a_new_title_changes_nothing_else_in_a_solved_notebook(unit, tmp_path):
    source, work = tmp_path / "source", tmp_path / "work"
    save(source / unit.path, edition := load(ROOT / unit.path))
    install(source, work)
    save(work / unit.path, mine := answer(edition, unit, Random(0)))
    save(source / unit.path, [title := edition[0] | {"source": "# New"}, *edition[1:]])
    install(source, work, update=True)
    expected = [each["source"] for each in (title, *mine[1:])]
    assert [each["source"] for each in load(work / unit.path)] == expected


def test_an_update_that_stops_at_any_write_loses_nothing_and_can_be_finished(tmp_path, monkeypatch):
    unit, source, start = UNITS["lab-01"], tmp_path / "source", tmp_path / "start"
    save(source / unit.path, edition := load(ROOT / unit.path))
    write_atomic(source / HARNESS, (ROOT / HARNESS).read_bytes())
    install(source, start)
    save(start / unit.path, answer(edition, unit, Random(1)))
    own = {HARNESS: b"mine", f"{HARNESS}.new": b"mine too", "labs/lab-04/s01/PROMPT.md": b"also"}
    for name, data in own.items():
        write_atomic(start / name, data)
    save(source / unit.path, revise(edition, unit, Random(1)))
    write_atomic(source / HARNESS, b"new")
    whole = shutil.copytree(start, tmp_path / "whole")
    assert install(source, whole, update=True).outcomes[HARNESS] is FileStatus.KEPT

    def write_until_stopped(path, data):
        if next(writes) == stop_at:
            raise KeyboardInterrupt
        write_atomic(path, data)

    monkeypatch.setattr("decode_course.install.write_atomic", write_until_stopped)
    for stop_at in range(6):  # A backup, the file and the record, for each of two files.
        work, writes = shutil.copytree(start, tmp_path / str(stop_at)), count()
        with pytest.raises(KeyboardInterrupt):
            install(source, work, update=True)
        install(source, work, update=True)
        assert load(work / unit.path) == load(whole / unit.path)
        assert (work / HARNESS).read_bytes() == b"mine"
        kept = {path.read_bytes() for path in work.rglob("*") if path.is_file()}
        assert {*own.values(), (start / unit.path).read_bytes()} <= kept
