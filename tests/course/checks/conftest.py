import json
from unittest.mock import patch

import pytest

from decode_course import exercises
from decode_course.checks.exercise import Exercise


def judge_double(case, seen):
    return None if seen - 2 * case["n"] == 0 else f"Twice {case['n']} is not {seen}."


async def probe_later(answer, case):
    return await answer(case["n"])


def small(name, signature, probe, judge=judge_double):
    return Exercise(
        name,
        name.title(),
        signature,
        cases=lambda random: [{"n": 0}, {"n": 2}, {"n": random.randint(3, 99)}],
        probe=probe,
        judge=judge,
        show=lambda case: f"n = {case['n']}",
        points=2,
        timeout_s=0.3,
    )


SMALL = {
    each.name: each
    for each in (
        small("double", "def double(n)", lambda answer, case: answer(case["n"])),
        small("later", "async def later(n)", probe_later),
        small("WORD", "", lambda word, _: word.upper(), lambda _, w: None if w == "HI" else "No."),
    )
}


class SmallUnit(exercises.Unit):
    def exercise(self, name):
        return SMALL[name]


@pytest.fixture
def small_course(monkeypatch, tmp_path):
    """A course of one lab with three tiny exercises. The working folder is empty."""
    unit = SmallUnit("lab-09", "Small", "labs/lab-09.ipynb", 5, tuple(SMALL))
    monkeypatch.chdir(tmp_path)
    with patch.dict(exercises.UNITS, {unit.id: unit}, clear=True):
        yield SMALL


@pytest.fixture
def notebook(tmp_path):
    """Saves code cells as a notebook with no metadata."""

    def save(*cells, name="answers.ipynb", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        cells = [{"cell_type": "code", "source": cell.splitlines(True)} for cell in cells]
        path.write_bytes(json.dumps({"cells": cells}, ensure_ascii=False).encode(encoding))
        return path

    return save
